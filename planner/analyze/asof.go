package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// pendingAsOf is a join that was written with ASOF. To PostgreSQL the word is an alias of the table before
// it, and it stays one if any name refers to it. So the join is analysed as an ordinary one, and becomes
// an as-of join only once its whole query has been analysed.
type pendingAsOf struct {
	parser.AsOf
	ref *plan.JoinRef
	// left and right are all relations of each side.
	left, right []*relation
	lateral     bool
	isAlias     bool
}

// beginAsOf is called between the two sides of a join. left are the relations of the first.
func (s *scope) beginAsOf(written *parser.AsOf, node *pg.JoinExpr, ref *plan.JoinRef, left []*relation) *pendingAsOf {
	join := &pendingAsOf{AsOf: *written, ref: ref, left: left}
	s.asOfs = append(s.asOfs, join)
	if !written.MayBeAlias {
		return join
	}
	// The word follows the last table of a join that has no condition, and else the whole left side.
	item := ref.Left
	for syntax := node.Larg.GetJoinExpr(); syntax != nil && syntax.Quals == nil && syntax.UsingClause == nil; {
		inner, ok := item.(*plan.JoinRef)
		if !ok {
			break
		}
		item, syntax = inner.Right, syntax.Rarg.GetJoinExpr()
	}
	left[slices.IndexFunc(left, func(r *relation) bool { return r.item == item })].asOf = join
	return join
}

// takeAsOfAlias makes ASOF the alias of a relation that it follows, and reports whether it could.
func (r *relation) takeAsOfAlias() bool {
	if r.asOf == nil {
		return false
	}
	r.asOf.isAlias, r.asOf = true, nil
	r.name, r.schema = parser.AsOfAlias, ""
	naming := r.item.Naming()
	naming.Name, naming.Written = r.name, true
	for _, column := range naming.Columns {
		column.Relation = r.name
	}
	return true
}

// settleAsOfs completes the as-of joins of a query.
func (a *analyzer) settleAsOfs(s *scope) {
	for _, join := range s.asOfs {
		switch {
		case join.isAlias:
		case join.ref.Kind.KeepsRight():
			panic(unsupported(join.Location, "ASOF RIGHT JOIN or ASOF FULL JOIN"))
		case join.lateral:
			panic(unsupported(join.Location, "a LATERAL reference across an ASOF JOIN"))
		case a.Printing:
			join.ref.AsOf = new(plan.AsOf)
		default:
			join.ref.AsOf = a.asOfCondition(join)
		}
	}
	s.asOfs = nil
}

func columnsOfAll(relations []*relation) plan.ColumnSet {
	var columns []*plan.Column
	for _, r := range relations {
		columns = append(append(columns, r.columns...), r.added...)
		columns = append(columns, r.item.Naming().Present)
		if table, ok := r.item.(*plan.TableRef); ok {
			columns = append(columns, table.RowID)
		}
	}
	set := plan.SetOf(columns)
	delete(set, nil)
	return set
}

func (a *analyzer) asOfCondition(join *pendingAsOf) *plan.AsOf {
	conditions := plan.Conjuncts(join.ref.Condition)
	if using := join.ref.Using; len(using) > 0 {
		time := using[len(using)-1]
		atOrBefore := a.operator(">=", join.Location, time.Left, time.Right)
		conditions[len(conditions)-1] = a.require(atOrBefore, types.Bool, "JOIN/USING", join.Location)
	}
	left, right := columnsOfAll(join.left), columnsOfAll(join.right)
	areSides := func(x, y plan.Expr) bool { return !right.ReadBy(x) && !left.ReadBy(y) }
	asOf := new(plan.AsOf)
	var onLeft, onRight []plan.Expr
	hasOthers := false
	for _, condition := range conditions {
		condition = a.withinOneType(condition)
		key, isEquality := plan.AsEquality(condition)
		x, test, y := plan.AsComparison(condition)
		isInequality := test >= function.Less && !plan.IsVolatile(condition) && (areSides(x, y) || areSides(y, x))
		switch {
		case !right.ReadBy(condition):
			onLeft = append(onLeft, condition)
		case !left.ReadBy(condition):
			onRight = append(onRight, condition)
		case isEquality && areSides(key.Left, key.Right):
			asOf.Keys = append(asOf.Keys, key)
		case isEquality && areSides(key.Right, key.Left):
			asOf.Keys = append(asOf.Keys, plan.EquiKey{Left: key.Right, Right: key.Left, NullsMatch: key.NullsMatch})
		case !isInequality:
			hasOthers = true
		case asOf.Left != nil:
			panic(failure(join.Location, pgerr.SyntaxError, "ASOF JOIN can have only one inequality between its sides").
				hint("Put the others into WHERE."))
		case areSides(x, y):
			asOf.Left, asOf.Right = x, y
			asOf.Operator = test.Commuted()
		default:
			asOf.Left, asOf.Right = y, x
			asOf.Operator = test
		}
	}
	if asOf.Left == nil {
		panic(failure(join.Location, pgerr.SyntaxError, "ASOF JOIN requires an inequality between its sides").
			hint("To give a table the alias asof, write AS before it."))
	}
	if hasOthers {
		panic(unsupported(join.Location,
			"a condition on both sides of an ASOF JOIN, besides equalities and one inequality,"))
	}
	asOf.OnLeft, asOf.OnRight = plan.Conjunction(onLeft), plan.Conjunction(onRight)
	return asOf
}

// withinOneType converts the operands of a comparison between types that are stored differently,
// such as a date and a timestamp.
func (a *analyzer) withinOneType(condition plan.Expr) plan.Expr {
	call, ok := condition.(*plan.Call)
	if !ok || comparisonOf(call) == function.NoComparison || plan.Hashable(call.Args[0].Type(), call.Args[1].Type()) {
		return condition
	}
	operands := slices.Clone(call.Args)
	if attempt(func() { a.unify(operands, "JOIN/ON", nil) }) != nil {
		return condition
	}
	return a.operator(comparisonOf(call).String(), nowhere, operands...)
}

// comparisonOf also knows the built-in comparisons between two types, which are in the order of neither.
func comparisonOf(call *plan.Call) function.Comparison {
	for test := function.Equal; test <= function.GreaterOrEqual; test++ {
		if call.Function.BuiltinName() == test.String() {
			return test
		}
	}
	return call.Function.Comparison
}
