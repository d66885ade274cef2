package analyze

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
)

// This file analyses read_parquet. Its columns depend on its argument, so it is no entry of the registry.

// callsReadParquet reports whether an entry of ROWS FROM is that call. A user's function of the name comes first.
func (a *analyzer) callsReadParquet(entry *pg.Node) bool {
	path := parser.Names(entry.GetList().Items[0].GetFuncCall().GetFuncname())
	switch {
	case slices.Equal(path, []string{"pg_catalog", plan.ReadParquet}):
		return true
	case !slices.Equal(path, []string{plan.ReadParquet}):
		return false
	case a.frozen != nil:
		return len(a.frozen.Files) > 0
	}
	return len(a.Catalog.Functions("", plan.ReadParquet)) == 0
}

func (a *analyzer) externalTable(s *scope, node *pg.RangeFunction) *relation {
	pair := node.Functions[0].GetList().Items
	call := pair[0].GetFuncCall()
	if len(node.Functions) > 1 || node.Ordinality {
		panic(unsupported(start(pair[0]), "%s beside other functions or WITH ORDINALITY", plan.ReadParquet))
	}
	table := &plan.Table{Name: plan.ReadParquet, Kind: plan.External, Files: a.patterns(s, call)}
	need := a.need(table, privilege.Select)
	for _, each := range slices.Concat(pair[1].GetList().GetItems(), node.Coldeflist) {
		definition := each.GetColumnDef()
		t, mod := a.resolveType(definition.TypeName)
		switch {
		case table.OrdinalOf(definition.Colname) >= 0:
			panic(failure(nowhere, pgerr.DuplicateColumn,
				`column name "%s" specified more than once`, definition.Colname))
		case t.Category == types.CategoryPseudo || t == types.Unknown:
			panic(failure(nowhere, pgerr.InvalidTableDefinition,
				`column "%s" has pseudo-type %s`, definition.Colname, t))
		case definition.CollClause != nil:
			panic(unsupported(start(each), "COLLATE in the columns of %s", plan.ReadParquet))
		}
		table.Columns = append(table.Columns, plan.TableColumn{Name: definition.Colname, Type: t, Mod: mod})
	}
	var found []plan.FileColumn
	if table.Columns == nil && table.Files == nil {
		panic(unsupported(start(call.Args[0]), "%s of a parameter without a list of columns", plan.ReadParquet).
			hint("The columns must be known before the path is. Give them as in AS t (id bigint, name text)."))
	}
	if table.Columns == nil {
		found = a.fileColumns(need, call.Location)
	}
	for _, c := range found {
		table.Columns = append(table.Columns, plan.TableColumn{Name: c.Name, Type: types.ByOID(c.Type), Mod: c.Mod})
	}
	if a.recording != nil {
		a.recording.Files = append(a.recording.Files, plan.BoundFiles{Patterns: table.Files, Columns: found})
	}
	ref, row := &plan.TableRef{Table: table}, plan.RowOf(table)
	for i := range table.Columns {
		table.Columns[i].ID, ref.Ordinals = i+1, append(ref.Ordinals, i)
	}
	return a.name(s, ref, plan.ReadParquet, namesOf(row), row, node.Alias)
}

// fileColumns looks at the files, unless the text is stored. Not even their names may be seen without the privilege.
func (a *analyzer) fileColumns(need *plan.Need, at int32) (found []plan.FileColumn) {
	if a.frozen != nil {
		for _, bound := range a.frozen.Files {
			if slices.Equal(bound.Patterns, need.Table.Files) && len(bound.Columns) > 0 {
				return bound.Columns
			}
		}
	}
	check(at, a.Catalog.Check(need))
	columns, err := a.Files.Columns(need.Table.Files)
	check(at, err)
	for _, c := range columns {
		found = append(found, plan.FileColumn{Name: c.Name, Type: c.Type.OID, Mod: c.Mod})
	}
	return found
}

// patterns evaluates the argument: a text, or an array of them. It returns nil if that cannot be done yet.
func (a *analyzer) patterns(s *scope, call *pg.FuncCall) (patterns []string) {
	decorated := call.AggDistinct || call.AggOrder != nil || call.AggFilter != nil || call.Over != nil
	if len(call.Args) != 1 || call.Args[0].GetNamedArgExpr() != nil || decorated {
		panic(failure(call.Location, pgerr.UndefinedFunction,
			"%s takes one argument, and no options", plan.ReadParquet).
			hint("Give a path, a pattern or an array of them. Folders and columns are always matched by name."))
	}
	at := start(call.Args[0])
	e, wanted := a.expr(s, call.Args[0]), types.Text
	if e.Type().IsArray() {
		wanted = wanted.Array
	}
	if t := e.Type(); t != types.Unknown && cmp.Or(t.Elem, t).Category != types.CategoryString {
		panic(failure(at, pgerr.DatatypeMismatch, "argument of %s must be type text, not type %s", plan.ReadParquet, t))
	}
	e = a.require(e, wanted, plan.ReadParquet, at)
	if plan.HasSubquery(e) || plan.Contains(e, variesInStatement) {
		panic(unsupported(at, "%s of a path that can change within the statement", plan.ReadParquet).
			hint("The files are listed when the statement is planned."))
	}
	if a.recording != nil && plan.Contains(e, variesByStatement) {
		panic(unsupported(at, "%s of a path that is not a constant, in stored SQL", plan.ReadParquet))
	}
	values, err := a.Files.Patterns(e)
	check(at, err)
	if values == nil {
		return nil
	}
	if wanted.IsArray() && !values.IsNull(0) {
		var array types.Array
		array.Unpack(types.Text, values.Bytes(0))
		values = &array.Elems
	}
	for i := 0; i < values.Len() && !values.IsNull(i); i++ {
		patterns = append(patterns, values.Text(i))
	}
	if len(patterns) < max(values.Len(), 1) {
		panic(failure(at, pgerr.NullValueNotAllowed, "%s needs a path, and takes no NULL", plan.ReadParquet))
	}
	return patterns
}

// variesInStatement reports whether e itself keeps an expression from having one value for a whole statement.
func variesInStatement(e plan.Expr) bool {
	switch e := e.(type) {
	case *plan.Const, *plan.Param, *plan.Form, *plan.Cast, *plan.Case:
	case *plan.Call:
		if !e.Function.IsBuiltin() || plan.ReturnsSet(e) {
			return true
		}
	default:
		return true
	}
	return plan.VolatilityOf(e) == function.Volatile
}

func variesByStatement(e plan.Expr) bool {
	_, isParam := e.(*plan.Param)
	return isParam || plan.VolatilityOf(e) != function.Immutable
}
