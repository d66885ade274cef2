package analyze

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// jsonTable rewrites JSON_TABLE into a lateral subquery. Each path becomes
//
//	SELECT JSON_VALUE(item, …), …
//	FROM jsonb_array_elements(JSON_QUERY(context, path WITH WRAPPER)) WITH ORDINALITY (item, position)
//	LEFT JOIN LATERAL (the first nested path UNION ALL the second …) ON true
//
// Its own names have a space in them, so as not to hide any of the user's.
type jsonTable struct {
	*pg.JsonTable
	analyzer *analyzer
	// names are those of the columns and paths so far.
	names []string
}

func (a *analyzer) jsonTable(s *scope, node *pg.JsonTable) *relation {
	switch node.OnError.GetBtype() {
	case pg.JsonBehaviorType_JSON_BEHAVIOR_TYPE_UNDEFINED, pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR, pg.JsonBehaviorType_JSON_BEHAVIOR_EMPTY_ARRAY:
	default:
		panic(failure(node.OnError.Location, pgerr.SyntaxError, "invalid ON ERROR behavior").
			detail("Only EMPTY [ ARRAY ] or ERROR is allowed in the top-level ON ERROR clause."))
	}
	table := &jsonTable{JsonTable: node, analyzer: a}
	query, alias := selectNode(table.rows(node.ContextItem, node.Pathspec, node.Columns)), node.Alias
	if alias == nil {
		alias = aliasNode("json_table")
	}
	r := a.derivedTable(s, subqueryNode(query, alias).GetRangeSubselect())
	if ref := r.item.(*plan.QueryRef); a.Printing {
		ref.Spelling = table.spell(s).call(types.Record)
		ref.Lateral, ref.Written = node.Lateral, node.Alias != nil
	}
	return r
}

// newLine starts a line of a spelling, some levels in.
func newLine(levels int) string { return "\x00" + strings.Repeat("    ", levels) }

func (t *jsonTable) spell(s *scope) *spelling {
	a := t.analyzer
	defer s.enter(fromFunction)()
	sp := spell("JSON_TABLE(", newLine(1), a.jsonValue(s, t.ContextItem), ", ", t.spellPath(s, t.Pathspec))
	_, passing := a.jsonPassing(s, t.Passing)
	for i, entry := range passing {
		sp.addIf(i == 0, newLine(1), "PASSING").addIf(i > 0, ",").add(newLine(2), entry)
	}
	sp.add(t.spellColumns(s, t.Columns, 1))
	sp.addIf(t.OnError.GetBtype() == pg.JsonBehaviorType_JSON_BEHAVIOR_ERROR, " ERROR ON ERROR")
	return sp.add(newLine(0), ")")
}

// spellPath gives a path that has no name the next free one.
func (t *jsonTable) spellPath(s *scope, path *pg.JsonTablePathSpec) *spelling {
	name := path.Name
	for n := 0; name == ""; n++ {
		if free := "json_table_path_" + strconv.Itoa(n); !slices.Contains(t.names, free) {
			name, t.names = free, append(t.names, free)
		}
	}
	return spell(t.analyzer.spellPath(t.analyzer.jsonPath(s, path.String_)), " AS ", parser.QuoteIdent(name))
}

func (t *jsonTable) spellColumns(s *scope, nodes []*pg.Node, level int) *spelling {
	var own, nested []*spelling
	for _, node := range nodes {
		sp := spell(newLine(level + 1))
		switch column := node.GetJsonTableColumn(); column.Coltype {
		case pg.JsonTableColumnType_JTC_NESTED:
			sp.add("NESTED PATH ", t.spellPath(s, column.Pathspec))
			nested = append(nested, sp.add(t.spellColumns(s, column.Columns, level+1)))
		case pg.JsonTableColumnType_JTC_FOR_ORDINALITY:
			own = append(own, sp.add(parser.QuoteIdent(column.Name), " FOR ORDINALITY"))
		default:
			own = append(own, sp.add(t.spellColumn(s, column)))
		}
	}
	return spell(newLine(level), "COLUMNS (", commas(append(own, nested...)), newLine(level), ")")
}

func (t *jsonTable) spellColumn(s *scope, column *pg.JsonTableColumn) *spelling {
	a, query := t.analyzer, t.value(nil, column).GetJsonFuncExpr()
	result, mod := a.resolveType(column.TypeName)
	sp := spell(parser.QuoteIdent(column.Name), " ", plan.TypeName(a.Catalog, result, mod))
	sp.addIf(query.Op == pg.JsonExprOp_JSON_EXISTS_OP, " EXISTS")
	sp.addIf(query.Op == pg.JsonExprOp_JSON_QUERY_OP && result.Category == types.CategoryString, " FORMAT JSON")
	return sp.add(" PATH ", a.spellPath(a.jsonPath(s, query.Pathspec)), a.jsonOptions(s, query, result, mod).spelling)
}

func (t *jsonTable) claim(name string, at int32) {
	if name != "" && slices.Contains(t.names, name) {
		panic(failure(at, pgerr.DuplicateAlias, "duplicate JSON_TABLE column or path name: %s", name))
	}
	t.names = append(t.names, name)
}

// rows returns the select list and the FROM item for one path. Its own columns come before the nested ones.
func (t *jsonTable) rows(context *pg.JsonValueExpr, path *pg.JsonTablePathSpec, columns []*pg.Node) (targets []*pg.Node, from *pg.Node) {
	t.claim(path.Name, path.NameLocation)
	level := "path " + strconv.Itoa(len(t.names))
	matches := &pg.JsonFuncExpr{
		Op: pg.JsonExprOp_JSON_QUERY_OP, ContextItem: context, Pathspec: path.String_, Passing: t.Passing,
		Wrapper: pg.JsonWrapper_JSW_UNCONDITIONAL, OnError: t.OnError, Location: t.Location,
	}
	elements := pg.MakeFuncCallNode(nameNodes("jsonb_array_elements"), []*pg.Node{{Node: &pg.Node_JsonFuncExpr{JsonFuncExpr: matches}}}, t.Location)
	from = &pg.Node{Node: &pg.Node_RangeFunction{RangeFunction: &pg.RangeFunction{
		Functions: []*pg.Node{pg.MakeListNode([]*pg.Node{elements, {}})}, Ordinality: true, Alias: aliasNode(level, "the item", "its position"),
	}}}
	item := &pg.JsonValueExpr{RawExpr: columnNode(level, "the item")}
	var nested []*pg.JsonTableColumn
	for _, node := range columns {
		switch column := node.GetJsonTableColumn(); column.Coltype {
		case pg.JsonTableColumnType_JTC_NESTED:
			nested = append(nested, column)
		case pg.JsonTableColumnType_JTC_FOR_ORDINALITY:
			t.claim(column.Name, column.Location)
			targets = append(targets, outputNode(column.Name, castNode(columnNode(level, "its position"), &pg.TypeName{Names: nameNodes("int4")})))
		default:
			t.claim(column.Name, column.Location)
			targets = append(targets, outputNode(column.Name, t.value(item, column)))
		}
	}
	if nested == nil {
		return targets, from
	}
	below, union := aliasNode(level+" nested"), t.siblings(item, nested)
	for i, column := range leafColumns(nested...) {
		name := "column " + strconv.Itoa(i+1)
		below.Colnames = append(below.Colnames, pg.MakeStrNode(name))
		targets = append(targets, outputNode(column.Name, columnNode(below.Aliasname, name)))
	}
	return targets, pg.MakeJoinExprNode(pg.JoinType_JOIN_LEFT, from, subqueryNode(union, below), nil)
}

// siblings returns the rows of each nested path in turn, with NULL in the columns of the others.
func (t *jsonTable) siblings(item *pg.JsonValueExpr, nested []*pg.JsonTableColumn) (union *pg.Node) {
	for _, path := range nested {
		own, from := t.rows(item, path.Pathspec, path.Columns)
		var targets []*pg.Node
		for _, other := range nested {
			if other == path {
				targets = append(targets, own...)
				continue
			}
			for _, column := range leafColumns(other) {
				typeName := column.TypeName
				if typeName == nil {
					typeName = &pg.TypeName{Names: nameNodes("int4")}
				}
				targets = append(targets, outputNode(column.Name, castNode(nullNode(), typeName)))
			}
		}
		union = unionAllNode(union, selectNode(targets, from))
	}
	return union
}

// leafColumns lists the columns of nested paths, in the order of the result.
func leafColumns(paths ...*pg.JsonTableColumn) (leaves []*pg.JsonTableColumn) {
	for _, path := range paths {
		var nested []*pg.JsonTableColumn
		for _, node := range path.Columns {
			if column := node.GetJsonTableColumn(); column.Coltype == pg.JsonTableColumnType_JTC_NESTED {
				nested = append(nested, column)
			} else {
				leaves = append(leaves, column)
			}
		}
		leaves = append(leaves, leafColumns(nested...)...)
	}
	return leaves
}

func (t *jsonTable) value(item *pg.JsonValueExpr, column *pg.JsonTableColumn) *pg.Node {
	query := &pg.JsonFuncExpr{
		Op: pg.JsonExprOp_JSON_VALUE_OP, ColumnName: column.Name, ContextItem: item, Pathspec: column.Pathspec.GetString_(), Passing: t.Passing,
		Output: &pg.JsonOutput{TypeName: column.TypeName}, OnEmpty: column.OnEmpty, OnError: column.OnError,
		Wrapper: column.Wrapper, Quotes: column.Quotes, Location: column.Location,
	}
	if query.Pathspec == nil {
		query.Pathspec = pg.MakeAConstStrNode(string(jsondoc.AppendQuoted([]byte("$."), []byte(column.Name))), nowhere)
	}
	switch result, _ := t.analyzer.resolveType(column.TypeName); {
	case column.Coltype == pg.JsonTableColumnType_JTC_EXISTS:
		query.Op = pg.JsonExprOp_JSON_EXISTS_OP
	case column.Coltype == pg.JsonTableColumnType_JTC_FORMATTED, isJSONType(result.Underlying()),
		result.Category == types.CategoryArray, result.Category == types.CategoryComposite,
		column.Wrapper != pg.JsonWrapper_JSW_UNSPEC, column.Quotes != pg.JsonQuotes_JS_QUOTES_UNSPEC:
		query.Op = pg.JsonExprOp_JSON_QUERY_OP
	}
	return &pg.Node{Node: &pg.Node_JsonFuncExpr{JsonFuncExpr: query}}
}
