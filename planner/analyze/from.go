package analyze

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// fromClause analyses a list of FROM items. Meanwhile s.visible holds what a LATERAL item may see.
func (a *analyzer) fromClause(s *scope, nodes []*pg.Node) {
	for _, node := range nodes {
		whole, relations := a.fromItem(s, node)
		s.query.From = append(s.query.From, whole.item)
		s.visible = joinNamespaces(s.visible, relations)
	}
}

func joinNamespaces(left, right []*relation) []*relation {
	for _, l := range left {
		for _, r := range right {
			if l.name != "" && l.name == r.name && (l.schema == r.schema || l.schema == "" || r.schema == "") {
				panic(failure(nowhere, pgerr.DuplicateAlias, `table name "%s" specified more than once`, l.name))
			}
		}
	}
	return slices.Concat(left, right)
}

// fromItem returns the relation for the item as a whole, and all that it makes visible.
func (a *analyzer) fromItem(s *scope, node *pg.Node) (*relation, []*relation) {
	var r *relation
	switch n := node.Node.(type) {
	case *pg.Node_JoinExpr:
		return a.join(s, n.JoinExpr)
	case *pg.Node_RangeVar:
		r = a.named(s, n.RangeVar)
	case *pg.Node_RangeSubselect:
		r = a.derivedTable(s, n.RangeSubselect)
	case *pg.Node_RangeFunction:
		r = a.tableFunction(s, n.RangeFunction)
	case *pg.Node_RangeTableSample:
		r = a.sampled(s, n.RangeTableSample)
	case *pg.Node_JsonTable:
		r = a.jsonTable(s, n.JsonTable)
	default:
		panic(unsupported(start(node), "XMLTABLE"))
	}
	return r, []*relation{r}
}

// name applies an alias to an item's own columns. names are what the text calls them without it.
func (a *analyzer) name(s *scope, item plan.FromItem, name string, names []string, columns []*plan.Column, alias *pg.Alias) *relation {
	naming := item.Naming()
	naming.Name, naming.Columns = cmp.Or(alias.GetAliasname(), name), columns
	naming.Written, naming.ColumnsWritten = alias != nil, len(alias.GetColnames()) > 0
	if len(alias.GetColnames()) > len(columns) {
		panic(failure(nowhere, pgerr.InvalidColumnReference, `table "%s" has %d columns available but %d columns specified`,
			naming.Name, len(columns), len(alias.Colnames)))
	}
	for i, renamed := range parser.Names(alias.GetColnames()) {
		names[i], columns[i].Name = renamed, renamed
	}
	for _, column := range columns {
		column.Relation = cmp.Or(naming.Name, "unnamed_subquery")
	}
	return a.declare(s, &relation{name: naming.Name, names: names, columns: columns, item: item})
}

// named is a WITH query, a table or a view.
func (a *analyzer) named(s *scope, name *pg.RangeVar) *relation {
	if t := s.findCommonTable(name.Relname); t != nil && name.Schemaname == "" {
		ref, columns := a.commonTableRef(s, t, name.Location)
		r := a.name(s, ref, name.Relname, namesOf(columns), columns, name.Alias)
		if ref.Working {
			r.unstarred = len(t.addedNames())
		}
		return r
	}
	r := a.stored(s, name, a.lookUp(name))
	r.scanned = true
	return r
}

// stored is a table or a view.
func (a *analyzer) stored(s *scope, name *pg.RangeVar, found foundRelation) *relation {
	table := found.table
	var item plan.FromItem
	switch table.Kind {
	case plan.Index:
		panic(failure(name.Location, pgerr.WrongObjectType, `cannot open relation "%s"`, table.Name).
			detail("This operation is not supported for indexes."))
	case plan.View:
		item = &plan.QueryRef{Query: a.view(table, s.depth+1), View: table, Ordinals: found.ordinals}
	default:
		item = &plan.TableRef{Table: table, Ordinals: found.ordinals}
	}
	row, columns := plan.RowOf(table), make([]*plan.Column, len(found.ordinals))
	for i, ordinal := range found.ordinals {
		columns[i] = row[ordinal]
		if found.bound != nil {
			a.definitions[columns[i]] = definition{scope: s, bound: &found.bound[i]}
		}
	}
	r := a.name(s, item, name.Relname, found.names, columns, name.Alias)
	if name.Alias == nil {
		r.schema = cmp.Or(name.Schemaname, table.Schema)
	}
	return r
}

func (a *analyzer) derivedTable(s *scope, node *pg.RangeSubselect) *relation {
	defer s.enter(fromSubquery)()
	visible, mark := s.visible, len(a.uses)
	if !node.Lateral {
		s.visible = nil
	}
	q := a.resolved(a.query(node.Subquery.GetSelectStmt(), newScope(s)))
	s.visible = visible
	a.outerUses(s, mark)
	columns := copyColumns(q.Output())
	return a.name(s, &plan.QueryRef{Query: q, Lateral: node.Lateral}, "", namesOf(columns), columns, node.Alias)
}

func (a *analyzer) tableFunction(s *scope, node *pg.RangeFunction) *relation {
	defer s.enter(fromFunction)()
	ref := &plan.FunctionRef{Lateral: node.Lateral}
	first := ""
	for _, entry := range node.Functions {
		pair := entry.GetList().Items
		definitions := pair[1].GetList().GetItems()
		if len(node.Functions) == 1 && definitions == nil {
			definitions = node.Coldeflist
		}
		calls := splitUnnest(pair[0])
		for _, call := range calls {
			sets := len(s.sets)
			e := a.known(a.expr(s, call))
			if slices.ContainsFunc(e.Operands(), func(operand plan.Expr) bool { return plan.Contains(operand, plan.ReturnsSet) }) {
				panic(failure(s.sets[sets], pgerr.FeatureNotSupported, "set-returning functions must appear at top level of FROM"))
			}
			name := columnName(call, e)
			first = cmp.Or(first, name)
			if len(node.Functions) == 1 && len(calls) == 1 {
				name = cmp.Or(node.Alias.GetAliasname(), name)
			}
			ref.Scan.Calls = append(ref.Scan.Calls, tableCall(e, name, definitions, start(call)))
		}
	}
	if node.Ordinality {
		ref.Scan.Ordinality = &plan.Column{Name: "ordinality", Of: types.Int8, Mod: types.NoMod}
	}
	columns := ref.Scan.Output()
	return a.name(s, ref, first, namesOf(columns), columns, node.Alias)
}

// splitUnnest turns unnest(a, b) into unnest(a), unnest(b).
func splitUnnest(node *pg.Node) (calls []*pg.Node) {
	call := node.GetFuncCall()
	if len(call.GetArgs()) < 2 || lastName(call.Funcname) != "unnest" || call.AggDistinct || call.AggOrder != nil || call.FuncVariadic {
		return []*pg.Node{node}
	}
	for _, arg := range call.Args {
		calls = append(calls, pg.MakeFuncCallNode(call.Funcname, []*pg.Node{arg}, call.Location))
	}
	return calls
}

func tableCall(e plan.Expr, name string, definitions []*pg.Node, at int32) plan.TableCall {
	call, _ := e.(*plan.Call)
	fields := plan.FieldsOf(e)
	switch {
	case definitions != nil && (e.Type() != types.Record || call == nil):
		panic(failure(at, pgerr.SyntaxError, `a column definition list is only allowed for functions returning "record"`))
	case definitions != nil && call.Function.Columns != nil:
		panic(failure(at, pgerr.SyntaxError, "a column definition list is redundant for a function with OUT parameters"))
	case definitions != nil && fields != nil && call.Function.Args[0] == types.Record:
		panic(failure(startOf(definitions, 0), pgerr.SyntaxError, "a column definition list is redundant for a function returning a named composite type"))
	case e.Type() != types.Record:
		if call != nil && len(call.Function.Columns) == 1 {
			name = call.Function.Columns[0].Name
		}
		return plan.TableCall{Expr: e, Columns: []*plan.Column{plan.NewColumn(name, e)}}
	case definitions == nil && fields == nil:
		panic(failure(at, pgerr.SyntaxError, `a column definition list is required for functions returning "record"`))
	}
	result := plan.TableCall{Expr: e, Expand: true}
	if definitions == nil {
		for _, field := range fields {
			result.Columns = append(result.Columns, &plan.Column{Name: field.NameInText(), Of: field.Type, Mod: field.Mod})
		}
		return result
	}
	call.Fields = nil
	for _, node := range definitions {
		t, mod := resolveType(node.GetColumnDef().TypeName)
		call.Fields = append(call.Fields, types.Field{Name: node.GetColumnDef().Colname, Type: t, Mod: mod})
		result.Columns = append(result.Columns, &plan.Column{Name: node.GetColumnDef().Colname, Of: t, Mod: mod})
	}
	return result
}
