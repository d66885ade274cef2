package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

var joinKinds = map[pg.JoinType]plan.JoinKind{
	pg.JoinType_JOIN_INNER: plan.InnerJoin, pg.JoinType_JOIN_LEFT: plan.LeftJoin,
	pg.JoinType_JOIN_RIGHT: plan.RightJoin, pg.JoinType_JOIN_FULL: plan.FullJoin,
}

func bar(relations []*relation, reason string) {
	for _, r := range relations {
		r.barred = reason
	}
}

func (a *analyzer) join(s *scope, node *pg.JoinExpr) (*relation, []*relation) {
	ref, outside := &plan.JoinRef{Kind: joinKinds[node.Jointype]}, s.visible
	leftOptional := ref.Kind == plan.RightJoin || ref.Kind == plan.FullJoin
	first := len(s.all)
	left, leftNames := a.fromItem(s, node.Larg)
	ref.Left = left.item
	if s.visible = slices.Concat(outside, leftNames); leftOptional {
		bar(leftNames, "The combining JOIN type must be INNER or LEFT for a LATERAL reference.")
	}
	right, rightNames, isAsOf := a.rightSide(s, node, ref, slices.Clip(s.all[first:]))
	bar(leftNames, "")
	ref.Right = right.item

	sides := joinNamespaces(leftNames, rightNames)
	s.visible = sides
	ref.Condition = a.condition(s, joinClause, "JOIN/ON", node.Quals)
	s.visible = outside

	using := parser.Names(node.UsingClause)
	if node.IsNatural {
		using = slices.DeleteFunc(slices.Clone(left.names),
			func(name string) bool { return !slices.Contains(right.names, name) })
	}
	whole := &relation{item: ref, names: slices.Clone(using), columns: a.using(s, ref, using, left, right, isAsOf)}
	for _, side := range []*relation{left, right} {
		for i, name := range side.names {
			if !slices.Contains(using, name) {
				whole.names, whole.columns = append(whole.names, name), append(whole.columns, side.columns[i])
			}
		}
	}
	for i, r := range sides {
		r.qualifiedOnly = true
		if i < len(leftNames) && leftOptional || i >= len(leftNames) && (ref.Kind == plan.LeftJoin || ref.Kind == plan.FullJoin) {
			makeOptional(r)
		}
	}
	a.declare(s, whole)
	if alias := node.JoinUsingAlias; alias != nil {
		merged := len(using)
		ref.UsingAlias = alias.Aliasname
		sides = joinNamespaces(sides, []*relation{{
			name: alias.Aliasname, names: whole.names[:merged], columns: whole.columns[:merged], item: ref,
			qualifiedOnly: true, usingAlias: true,
		}})
	}
	if node.Alias == nil {
		return whole, append(sides, whole)
	}
	if len(node.Alias.Colnames) > len(whole.names) {
		panic(failure(nowhere, pgerr.InvalidColumnReference, `join expression "%s" has %d columns available but %d columns specified`,
			node.Alias.Aliasname, len(whole.names), len(node.Alias.Colnames)))
	}
	whole.name = node.Alias.Aliasname
	ref.Name, ref.Written = whole.name, true
	ref.Renamed = map[*plan.Column]string{}
	for i, name := range parser.Names(node.Alias.Colnames) {
		whole.names[i], ref.Renamed[whole.columns[i]] = name, name
	}
	return whole, []*relation{whole}
}

// rightSide analyses the second item of a join, and reports whether that was written with ASOF.
func (a *analyzer) rightSide(
	s *scope, node *pg.JoinExpr, ref *plan.JoinRef, left []*relation,
) (_ *relation, _ []*relation, isAsOf bool) {
	syntax, written := a.stmt.AsOf(node)
	if written == nil {
		whole, names := a.fromItem(s, syntax)
		return whole, names, false
	}
	join := s.beginAsOf(written, node, ref, left)
	first, mark := len(s.all), len(a.uses)
	whole, names := a.fromItem(s, syntax)
	join.right = slices.Clip(s.all[first:])
	leftColumns := columnsOfAll(left)
	join.lateral = slices.ContainsFunc(a.uses[mark:], func(u use) bool { return leftColumns[u.column] })
	return whole, names, true
}

func makeOptional(r *relation) {
	if ref, ok := r.item.(*plan.CTERef); ok && ref.Working {
		panic(failure(nowhere, pgerr.InvalidRecursion, `recursive reference to query "%s" must not appear within an outer join`, ref.CTE.Name))
	}
	r.nullable = true
}

// using sets the condition of JOIN … USING, and returns the merged columns.
func (a *analyzer) using(
	s *scope, ref *plan.JoinRef, names []string, left, right *relation, isAsOf bool,
) (merged []*plan.Column) {
	var equalities []plan.Expr
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			panic(failure(nowhere, pgerr.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name))
		}
		pair := []plan.Expr{a.usingColumn(left, name, "left"), a.usingColumn(right, name, "right")}
		columns := slices.Clone(pair)
		equalities = append(equalities, a.require(a.operator("=", nowhere, columns...), types.Bool, "JOIN/USING", nowhere))
		common := a.unify(pair, "JOIN/USING", nil)
		value := pair[0]
		switch {
		case ref.Kind == plan.FullJoin:
			value = plan.NewForm(plan.Coalesce, common, pair...)
		case isAsOf && ref.Kind == plan.InnerJoin: // The right side's time is another.
		case ref.Kind == plan.RightJoin, ref.Kind == plan.InnerJoin && pair[0] != columns[0] && pair[1] == columns[1]:
			value = pair[1]
		}
		column, ok := value.(*plan.Column)
		if !ok {
			column = plan.NewColumn(name, value)
			ref.Merged = append(ref.Merged, plan.Item{Column: column, Expr: value})
			a.definitions[column] = definition{scope: s, merged: value}
		}
		key := plan.UsingKey{Name: name, Left: columns[0].(*plan.Column), Right: columns[1].(*plan.Column),
			Output: column}
		ref.Using = append(ref.Using, key)
		merged = append(merged, column)
	}
	if len(equalities) > 0 {
		ref.Condition = plan.Conjunction(equalities)
	}
	return merged
}

func (a *analyzer) usingColumn(r *relation, name, side string) *plan.Column {
	i := slices.Index(r.names, name)
	if i < 0 {
		panic(failure(nowhere, pgerr.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side))
	}
	if slices.Contains(r.names[i+1:], name) {
		panic(failure(nowhere, pgerr.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, side))
	}
	return a.use(r.columns[i], nowhere)
}
