package analyze

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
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
			if l.name != "" && l.name == r.name && (l.schema == r.schema || l.schema == "" || r.schema == "") &&
				!l.takeAsOfAlias() && !r.takeAsOfAlias() {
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
		input, pattern := a.stmt.MatchRecognize(n.JoinExpr)
		if pattern == nil {
			return a.join(s, n.JoinExpr)
		}
		r = a.matchRecognize(s, input, pattern, n.JoinExpr.Alias)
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
	found := a.lookUp(name)
	reading := a.need(found.table, privilege.Select)
	r := a.stored(s, name, found)
	a.watch(reading, r.item.Naming().Columns)
	r.scanned = true
	return r
}

// stored is a table or a view.
func (a *analyzer) stored(s *scope, name *pg.RangeVar, found foundRelation) *relation {
	table := found.table
	row, ordinals := plan.RowOf(table), make([]int, len(table.Columns))
	for i := range ordinals {
		ordinals[i] = i
	}
	var item plan.FromItem
	switch table.Kind {
	case plan.CompositeType:
		panic(failure(name.Location, pgerr.WrongObjectType, `cannot open relation "%s"`, table.Name).
			detail("This operation is not supported for composite types."))
	case plan.Index:
		panic(failure(name.Location, pgerr.WrongObjectType, `cannot open relation "%s"`, table.Name).
			detail("This operation is not supported for indexes."))
	case plan.View:
		item = &plan.QueryRef{Query: a.view(table, s.depth+1), View: table, Ordinals: ordinals}
	default:
		if table.Partitioned && !name.Inh {
			table = new(*table)
			table.Only, table.Rows = true, 0
		}
		item = &plan.TableRef{Table: table, Ordinals: ordinals, Only: !name.Inh}
	}
	columns, known := make([]*plan.Column, len(found.ordinals)), 0
	for i, ordinal := range found.ordinals {
		// A column that was dropped is never read, but keeps the place of its alias.
		columns[i] = &plan.Column{Of: types.Unknown, Mod: types.NoMod}
		if ordinal >= 0 {
			columns[i], known = row[ordinal], ordinal+1
		}
		if found.bound != nil {
			a.definitions[columns[i]] = definition{scope: s, bound: &found.bound[i]}
		}
	}
	r := a.name(s, item, name.Relname, found.names, columns, name.Alias)
	item.Naming().Columns, r.added = row, row[known:]
	for _, column := range r.added {
		a.definitions[column] = definition{scope: s}
	}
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
	if slices.ContainsFunc(node.Functions, a.callsReadParquet) {
		return a.externalTable(s, node)
	}
	ref := &plan.FunctionRef{Lateral: node.Lateral}
	implied := ""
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
			implied = cmp.Or(implied, name)
			if len(node.Functions) == 1 && len(calls) == 1 {
				name = cmp.Or(node.Alias.GetAliasname(), name)
			}
			ref.Scan.Calls = append(ref.Scan.Calls, a.tableCall(e, name, definitions, start(call)))
		}
	}
	if node.Ordinality {
		ref.Scan.Ordinality = &plan.Column{Name: "ordinality", Of: types.Int8, Mod: types.NoMod}
	}
	columns := ref.Scan.Output()
	names := namesOf(columns)
	// A column has its field's present name, and the text may know it by an older one or not at all.
	first := 0
	for _, call := range ref.Scan.Calls {
		if call.Expand && !call.Defined {
			fields, known := a.allFields(call.Expr.Type(), plan.FieldsOf(call.Expr))
			for i, field := range fields {
				names[first+i] = field.NameInText()
				if i >= known {
					names[first+i] = ""
				}
			}
		}
		first += len(call.Columns)
	}
	return a.name(s, ref, implied, names, columns, node.Alias)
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

func (a *analyzer) tableCall(e plan.Expr, name string, definitions []*pg.Node, at int32) plan.TableCall {
	if e.Type().Underlying().IsRow() {
		e = withoutDomain(e)
	}
	call, _ := e.(*plan.Call)
	fields, t := plan.FieldsOf(e), e.Type()
	switch {
	case definitions != nil && !t.IsRow():
		panic(failure(at, pgerr.SyntaxError, `a column definition list is only allowed for functions returning "record"`))
	case definitions != nil && t != types.Record:
		panic(failure(startOf(definitions, 0), pgerr.SyntaxError,
			"a column definition list is redundant for a function returning a named composite type"))
	case definitions != nil && call != nil && call.Function.Columns != nil:
		panic(failure(at, pgerr.SyntaxError, "a column definition list is redundant for a function with OUT parameters"))
	case !t.IsRow():
		if call != nil && len(call.Function.Columns) == 1 {
			name = call.Function.Columns[0].Name
		}
		return plan.TableCall{Expr: e, Columns: []*plan.Column{plan.NewColumn(name, e)}}
	case definitions != nil:
		fields = a.definedFields(e, definitions)
	case t == types.Record && fields == nil:
		panic(failure(at, pgerr.SyntaxError, `a column definition list is required for functions returning "record"`))
	}
	result := plan.TableCall{Expr: e, Expand: true, Defined: definitions != nil}
	for _, field := range fields {
		column := &plan.Column{Name: field.Name, Of: field.Type, Mod: field.Mod}
		if !field.Collation.IsDefault() {
			column.Collation = plan.Derivation{Collation: field.Collation, Strength: plan.Implicit}
		}
		result.Columns = append(result.Columns, column)
	}
	return result
}

// definedFields reads a column definition list, which gives a call its shape if it has none.
func (a *analyzer) definedFields(e plan.Expr, definitions []*pg.Node) (fields []types.Field) {
	for _, node := range definitions {
		t, mod := a.resolveType(node.GetColumnDef().TypeName)
		fields = append(fields, types.Field{Name: node.GetColumnDef().Colname, Type: t, Mod: mod})
	}
	own := plan.FieldsOf(e)
	if own != nil && !slices.EqualFunc(own, fields, func(x, y types.Field) bool { return x.Type == y.Type }) {
		panic(failure(nowhere, pgerr.DatatypeMismatch, "function return row and query-specified return row do not match"))
	}
	if call, ok := e.(*plan.Call); ok && own == nil {
		call.Fields = fields
	}
	return fields
}
