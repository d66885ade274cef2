package analyze

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/builtin/timeseries"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// gapCall is a call of time_bucket_gapfill, locf or interpolate.
type gapCall struct {
	*plan.Call
	at int32
}

func (c gapCall) misplaced(format string) bailout {
	return failure(c.at, pgerr.FeatureNotSupported, format, c.Function.Name)
}

func (s *scope) noteGapCall(call gapCall) {
	if call.Function.GapFill != function.GapBucket && !s.clause.windows && s.clause != windowClause {
		panic(call.misplaced("%s is allowed only in the select list, and in the clauses that follow HAVING"))
	}
	s.gapCalls = append(s.gapCalls, call)
}

func isFill(e plan.Expr) bool {
	call, ok := e.(*plan.Call)
	return ok && call.Function.GapFill > function.GapBucket
}

// gaps checks the gap filling of a query whose clauses have all been analysed.
func (a *analyzer) gaps(s *scope) *plan.Gaps {
	if s.gapCalls == nil {
		return nil
	}
	q := s.query
	i := slices.IndexFunc(s.gapCalls, func(c gapCall) bool { return c.Function.GapFill == function.GapBucket })
	if i < 0 {
		panic(s.gapCalls[0].misplaced("%s requires time_bucket_gapfill in the GROUP BY of its query"))
	}
	bucket := s.gapCalls[i]
	gaps := &plan.Gaps{Key: indexOf(q.GroupBy, bucket.Call)}
	if gaps.Key < 0 {
		panic(bucket.misplaced("%s must be an item of GROUP BY by itself"))
	}
	if s.groupingSets {
		panic(unsupported(bucket.at, "time_bucket_gapfill with grouping sets"))
	}
	for _, call := range s.gapCalls {
		if isFill(call.Call) {
			a.checkFill(s, call, bucket.Call)
			gaps.Fills = append(gaps.Fills, call.Call)
		} else if !plan.Equal(call.Call, bucket.Call) {
			panic(call.misplaced("a query can have only one %s"))
		}
	}
	for i, arg := range bucket.Args {
		if i != timeseries.TimeArgument && !a.isFixed(s, arg) {
			panic(bucket.misplaced("only the time of %s can vary from row to row"))
		}
	}
	if !a.Printing {
		a.findGapBounds(s, gaps, bucket)
	}
	return gaps
}

func (a *analyzer) isFixed(s *scope, e plan.Expr) bool {
	return !a.readsRow(s, e) && !plan.IsVolatile(e) && !plan.Contains(e, plan.ReturnsSet)
}

func (a *analyzer) checkFill(s *scope, call gapCall, bucket *plan.Call) {
	isCall := func(e plan.Expr) bool { return plan.Equal(e, call.Call) }
	holdsCall := func(e *plan.Expr) bool { return plan.Contains(*e, isCall) }
	for _, aggregate := range s.query.Aggregates {
		if slices.ContainsFunc(aggregate.Exprs(), holdsCall) {
			panic(call.misplaced("%s cannot stand inside an aggregate"))
		}
	}
	for _, key := range s.query.GroupBy {
		if holdsCall(&key) {
			panic(call.misplaced("%s is not allowed in GROUP BY"))
		}
	}
	for i, arg := range call.Args {
		if plan.Contains(arg, isFill) || plan.Contains(arg, plan.ReturnsSet) || a.readsResult(s, arg, windowResult) {
			panic(call.misplaced("%s cannot contain locf, interpolate, a window function or a set-returning function"))
		}
		if i == 0 {
			continue
		}
		isBucket := func(e plan.Expr) bool { return plan.Equal(e, bucket) }
		if a.readsResult(s, arg, aggregateResult) || plan.Contains(arg, isBucket) {
			panic(call.misplaced("only the first argument of %s can differ from bucket to bucket"))
		}
		if _, isConst := arg.(*plan.Const); call.Function.GapFill != function.Interpolate || isConst {
			continue
		}
		fields := plan.FieldsOf(arg)
		if len(fields) != 2 || fields[0].Type != bucket.Result || fields[1].Type != call.Result {
			panic(failure(call.at, pgerr.DatatypeMismatch,
				"argument %s of interpolate must be a row of types %s and %s",
				call.Function.ArgNames[i], bucket.Result, call.Result))
		}
	}
}

// readsResult reports whether e reads an aggregate, or a window function, of this level of query.
func (a *analyzer) readsResult(s *scope, e plan.Expr, r role) (found bool) {
	plan.EachUse(e, func(c *plan.Column) { found = found || a.definitions[c].scope == s && a.definitions[c].role == r })
	return found
}

// findGapBounds collects the comparisons of the time with a fixed value from WHERE.
func (a *analyzer) findGapBounds(s *scope, gaps *plan.Gaps, bucket gapCall) {
	time := withoutImplicitCasts(bucket.Args[timeseries.TimeArgument])
	for _, condition := range plan.Conjuncts(s.query.Where) {
		call, ok := condition.(*plan.Call)
		if !ok || comparisonOf(call) < function.Less {
			continue
		}
		subject, value := call.Args[0], call.Args[1]
		test := comparisonOf(call)
		if !a.isFixed(s, value) {
			subject, value = value, subject
			test = test.Commuted()
		}
		if !a.isFixed(s, value) || !plan.Equal(withoutImplicitCasts(subject), time) {
			continue
		}
		bound := plan.GapBound{
			Value:     a.asGapBound(value, bucket.Result),
			Inclusive: test == function.LessOrEqual || test == function.GreaterOrEqual,
		}
		switch {
		case bound.Value == nil:
		case test >= function.Greater:
			gaps.Starts = append(gaps.Starts, bound)
		default:
			gaps.Finishes = append(gaps.Finishes, bound)
		}
	}
	for i, bounds := range [][]plan.GapBound{gaps.Starts, gaps.Finishes} {
		position := len(bucket.Args) - 2 + i
		if given, ok := bucket.Args[position].(*plan.Const); ok && given.Value.IsNull(0) && bounds == nil {
			panic(failure(bucket.at, pgerr.InvalidParameterValue, "time_bucket_gapfill has no %s",
				bucket.Function.ArgNames[position]).
				hint("Give the start and the finish as arguments, or bound the time on both sides in WHERE."))
		}
	}
}

// asGapBound returns a value as one of the type of the time, or nil if that would round it.
func (a *analyzer) asGapBound(value plan.Expr, time *types.Type) plan.Expr {
	switch t := value.Type().Underlying(); {
	case plan.Hashable(t, time):
		return value
	case time.Category == types.CategoryDateTime && time != types.Date:
		return a.coerce(value, time, types.NoMod, function.Assignment)
	}
	return nil
}

func withoutImplicitCasts(e plan.Expr) plan.Expr {
	for {
		cast, ok := e.(*plan.Cast)
		if !ok || cast.Explicit {
			return e
		}
		e = cast.Args[0]
	}
}
