package analyze

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func endsInStar(fields []*pg.Node) bool {
	return len(fields) > 0 && fields[len(fields)-1].GetAStar() != nil
}

func (a *analyzer) columnRef(s *scope, ref *pg.ColumnRef) plan.Expr {
	at, path := ref.Location, parser.Names(ref.Fields)
	name, qualifier := path[len(path)-1], path[:len(path)-1]
	if s.clause == defaultClause {
		panic(failure(at, pgerr.FeatureNotSupported, "cannot use column reference in DEFAULT expression"))
	}
	if len(qualifier) > 0 {
		r := a.mustFindRelation(s, qualifier, at)
		if endsInStar(ref.Fields) {
			return a.wholeRow(r, at)
		}
		if column := r.column(name, at); column != nil {
			return r.ifExists(a.read(column, at))
		}
		if e := a.systemColumn(r, name, at); e != nil {
			return e
		}
		if e := a.computedField(a.wholeRow(r, at), name, at); e != nil {
			return e
		}
		panic(s.suggestColumn(failure(at, pgerr.UndefinedColumn, "column %s.%s does not exist", r.name, name), r.name, name))
	}
	for level := s; level != nil; level = level.parent {
		if column := level.localColumn(name, at); column != nil {
			return a.read(column, at)
		}
		if e := a.localSystemColumn(level, name, at); e != nil {
			return e
		}
		if e := a.outputAlias(level, name, at); e != nil {
			return e
		}
	}
	if r := s.findRelation(path, at); r != nil {
		return a.wholeRow(r, at)
	}
	panic(s.suggestColumn(failure(at, pgerr.UndefinedColumn, `column "%s" does not exist`, name), "", name))
}

func (a *analyzer) localSystemColumn(s *scope, name string, at int32) (found plan.Expr) {
	for _, r := range s.visible {
		if r.qualifiedOnly {
			continue
		}
		switch e := a.systemColumn(r, name, at); {
		case e == nil:
		case found != nil:
			panic(ambiguousColumn(name, at))
		default:
			found = e
		}
	}
	return found
}

// systemColumn returns tableoid or ctid, refuses the other system columns, and is nil for any other name.
func (a *analyzer) systemColumn(r *relation, name string, at int32) plan.Expr {
	table, ok := r.item.(*plan.TableRef)
	switch {
	case name == "tableoid" && r.owner != nil:
		return plan.Int(types.Oid, int64(r.owner.OID))
	case !ok || table.Table.Kind == plan.External:
	case a.Printing && (name == "tableoid" || name == "ctid"):
		return printedSystemColumn(table, name)
	case name == "tableoid" && table.Table.Partitioned:
		args := []plan.Expr{plan.Int(types.Oid, int64(table.Table.OID))}
		for _, ordinal := range table.Table.PartitionColumns {
			args = append(args, a.use(table.Columns[ordinal], at))
		}
		return r.ifExists(a.ifPresent(r, a.builtin(plan.PartitionOf, at, args...), at))
	case name == "tableoid":
		return a.ifPresent(r, plan.Int(types.Oid, int64(table.Table.OID)), at)
	case name == "ctid" && r.scanned && !table.Table.System && table.Table.Kind != plan.Sequence:
		id := rowID(table)
		a.definitions[id] = definition{scope: r.scope}
		operation := plan.Op(types.Tid, a.use(id, at))
		return &plan.Cast{Operation: operation, Method: plan.CastKernel, Entry: rowIDAsTid, Mod: types.NoMod}
	case slices.Contains([]string{"ctid", "xmin", "xmax", "cmin", "cmax"}, name):
		panic(unsupported(at, "system column %s", name))
	}
	return nil
}

func printedSystemColumn(table *plan.TableRef, name string) *plan.Column {
	if i := slices.Index(namesOf(table.System), name); i >= 0 {
		return table.System[i]
	}
	column := &plan.Column{Name: name, Of: types.Oid, Mod: types.NoMod}
	if name == "ctid" {
		column.Of = types.Tid
	}
	table.System = append(table.System, column)
	return column
}

// rowIDAsTid spreads row ids over blocks of 65,535, as clients take the offset 0 for no row at all.
var rowIDAsTid = &function.Cast{
	From: types.Int8, To: types.Tid, Total: true,
	Kernel: function.Lift1(func(id int64) (int64, error) { return id + id/math.MaxUint16 + 1, nil }),
}

// outputAlias resolves a name in QUALIFY that is no input column.
func (a *analyzer) outputAlias(s *scope, name string, at int32) plan.Expr {
	if !s.qualifying {
		return nil
	}
	i := s.outputNamed(name, "QUALIFY", at)
	if i < 0 {
		return nil
	}
	e := s.query.Targets[i].Expr
	if plan.IsVolatile(e) || plan.Contains(e, plan.ReturnsSet) {
		panic(unsupported(at, "QUALIFY on an output column that is volatile or returns a set"))
	}
	plan.EachUse(e, func(c *plan.Column) {
		switch d := a.definitions[a.use(c, at)]; {
		case d.scope != s:
		case d.role == windowResult && !s.clause.windows:
			panic(failure(at, pgerr.WindowingError, "window functions are not allowed in %s", s.clause.name))
		case d.role == aggregateResult && !s.clause.aggregates:
			panic(failure(at, pgerr.GroupingError, "aggregate functions are not allowed in %s", s.clause.name))
		}
	})
	return e
}

func (r *relation) ifExists(e plan.Expr) plan.Expr {
	if r.exists == nil {
		return e
	}
	return &plan.Case{Operation: plan.Op(e.Type(), r.exists, e, plan.Null(e.Type()))}
}

// ifPresent makes e NULL where an outer join found no row of r.
func (a *analyzer) ifPresent(r *relation, e plan.Expr, at int32) plan.Expr {
	if !r.nullable {
		return e
	}
	return &plan.Case{Operation: plan.Op(e.Type(), a.use(presence(r.item), at), e, plan.Null(e.Type()))}
}

func presence(item plan.FromItem) *plan.Column {
	alias := item.Naming()
	if alias.Present == nil {
		alias.Present = &plan.Column{Name: plan.PresenceName, Of: types.Bool, Mod: types.NoMod, Relation: alias.Name}
	}
	return alias.Present
}

// namedExpr is an entry of a list in which * may have been expanded.
type namedExpr struct {
	name string
	expr plan.Expr
}

// expandStar returns the columns of *, t.* or (record).*; ok is false for any other node.
func (a *analyzer) expandStar(s *scope, node *pg.Node) (list []namedExpr, ok bool) {
	if indirection := node.GetAIndirection(); endsInStar(indirection.GetIndirection()) {
		at := start(node)
		record := a.indirection(s, indirection.Arg, indirection.Indirection[:len(indirection.Indirection)-1])
		for i, field := range a.knownFields(record, at) {
			list = append(list, namedExpr{field.NameInText(), fieldOf(record, i, field)})
		}
		return list, true
	}
	ref := node.GetColumnRef()
	if record := a.starredVariable(s, ref); record != nil {
		for i, field := range a.knownFields(record, ref.Location) {
			list = append(list, namedExpr{field.NameInText(), fieldOf(record, i, field)})
		}
		return list, true
	}
	if !endsInStar(ref.GetFields()) {
		return nil, false
	}
	relations := slices.DeleteFunc(slices.Clone(s.visible), func(r *relation) bool { return r.qualifiedOnly })
	if path := parser.Names(ref.Fields); len(path) > 1 {
		relations = []*relation{a.mustFindRelation(s, path[:len(path)-1], ref.Location)}
	} else if len(relations) == 0 {
		panic(failure(ref.Location, pgerr.SyntaxError, "SELECT * with no tables specified is not valid"))
	}
	for _, r := range relations {
		for i, column := range r.columns[:len(r.columns)-r.unstarred] {
			if r.names[i] != "" {
				list = append(list, namedExpr{r.names[i], r.ifExists(a.read(column, ref.Location))})
			}
		}
	}
	return list, true
}
