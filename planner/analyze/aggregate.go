package analyze

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// aggregateOrWindow finishes a call of an aggregate or window function, and returns its column.
func (a *analyzer) aggregateOrWindow(s *scope, site *callSite, call *plan.Call) plan.Expr {
	site.checkDecorations(call)
	site.kind = call.Function.Window
	invocation := plan.Invocation{Output: plan.NewColumn(call.Function.Name, call), Function: call.Function, Args: call.Args, Distinct: site.AggDistinct}
	invocation.Words = call.Words
	for i, arg := range invocation.Args {
		invocation.Args[i] = a.known(arg)
		if site.AggDistinct {
			requireOrder(arg.Type(), "equality", site.Location)
		}
		// These arguments are sorted, and the result shows in what order.
		if site.AggWithinGroup || site.AggDistinct && call.Function.Aggregate.Kind != function.Count {
			invocation.Args[i] = a.ordered(invocation.Args[i], site.Location)
		}
	}
	if f := call.Function; f.IsWindow() && site.AggOrder != nil {
		invocation.Function = f.Reordered
	} else if f.Aggregate != nil && f.Aggregate.Kind == function.Picked {
		requireOrder(call.Args[1].Type(), "ordering", startOf(site.Args, 1))
		call.Args[1] = a.ordered(call.Args[1], site.Location)
	}
	for i, node := range site.AggOrder {
		by := node.GetSortBy()
		var key plan.Expr
		if site.AggWithinGroup {
			key = call.Args[len(site.Args)+i]
		} else {
			key = a.known(a.expr(s, by.Node))
		}
		if site.AggDistinct {
			arg := indexOf(site.written, key)
			if arg < 0 && (a.frozen != nil ||
				slices.Contains(plan.TypesOf(site.written), types.Unknown) && !plan.Contains(key, isColumn)) {
				arg = indexOf(call.Args, key)
			}
			if arg < 0 {
				panic(failure(start(by.Node), pgerr.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"))
			}
			key = call.Args[arg]
		}
		invocation.OrderBy = append(invocation.OrderBy, a.sortKey(a.ordered(key, start(by.Node)), by))
	}
	invocation.Filter = a.condition(s, filterClause, "FILTER", site.AggFilter)
	a.bindSteps(&invocation)
	if site.Over != nil {
		return a.windowCall(s, site, invocation)
	}
	if s.pattern != nil {
		return a.patternAggregate(s, site, invocation)
	}
	s.refuseSets(site.sets, "aggregate function calls cannot contain set-returning function calls")
	if u, found := a.findUse(site.mark, s, windowResult); found {
		panic(failure(u.location, pgerr.GroupingError, "aggregate function calls cannot contain window function calls"))
	}
	owner := a.ownerOf(s, site.aggregated)
	for _, u := range a.uses[site.mark:site.aggregated] {
		if inner := a.definitions[u.column].scope; inner != nil && inner.depth > owner.depth && inner.depth <= s.depth {
			panic(failure(u.location, pgerr.GroupingError,
				"outer-level aggregate cannot contain a lower-level variable in its direct arguments"))
		}
	}
	a.claimUses(owner, site.mark, "aggregate functions", site.Location)
	q := owner.query
	// Calls that are written alike share one result, unless each must draw its own values.
	if i := slices.IndexFunc(q.Aggregates, invocation.Same); i >= 0 && a.volatiles == site.volatiles {
		return a.use(q.Aggregates[i].Output, site.Location)
	}
	q.Aggregates = append(q.Aggregates, &invocation)
	a.definitions[invocation.Output] = definition{scope: owner, role: aggregateResult}
	return a.use(invocation.Output, site.Location)
}

func isColumn(e plan.Expr) bool {
	_, ok := e.(*plan.Column)
	return ok
}

// ownerOf finds the query that an aggregate belongs to: the innermost whose columns it has read since mark.
func (a *analyzer) ownerOf(s *scope, mark int) *scope {
	var owner *scope
	for _, u := range a.uses[mark:] {
		if d := a.definitions[u.column]; d.scope != nil && d.scope.depth <= s.depth && (owner == nil || d.scope.depth > owner.depth) {
			owner = d.scope
		}
	}
	return cmp.Or(owner, s)
}

// claimUses takes an aggregate's reads of its own query out of the log, as they happen in its grouping.
func (a *analyzer) claimUses(owner *scope, mark int, what string, at int32) {
	if u, found := a.findUse(mark, owner, aggregateResult); found {
		panic(failure(u.location, pgerr.GroupingError, "aggregate function calls cannot be nested"))
	}
	if !owner.clause.aggregates {
		panic(failure(at, pgerr.GroupingError, "%s are not allowed in %s", what, owner.clause.name))
	}
	rest := slices.DeleteFunc(a.uses[mark:], func(u use) bool { return a.definitions[u.column].scope == owner })
	a.uses = a.uses[:mark+len(rest)]
}

func (c *callSite) checkDecorations(call *plan.Call) {
	f := call.Function
	withinGroup := f.Aggregate != nil && f.Aggregate.WithinGroup
	switch {
	case f.IsWindow() && c.Over == nil:
		panic(c.fail(pgerr.WrongObjectType, "window function %s requires an OVER clause", c.name))
	case f.IsWindow() && c.AggWithinGroup:
		panic(c.fail(pgerr.WrongObjectType, "window function %s cannot have WITHIN GROUP", c.name))
	case f.IsWindow() && c.AggDistinct:
		panic(c.fail(pgerr.FeatureNotSupported, "DISTINCT is not implemented for window functions"))
	case f.IsWindow() && c.AggOrder != nil && (f.Reordered == nil || !f.IsBuiltin()):
		panic(c.fail(pgerr.FeatureNotSupported, "aggregate ORDER BY is not implemented for window functions"))
	case f.IsWindow() && c.AggFilter != nil:
		panic(c.fail(pgerr.FeatureNotSupported, "FILTER is not implemented for non-aggregate window functions"))
	case f.IsWindow():
	case withinGroup && !c.AggWithinGroup:
		panic(c.fail(pgerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", c.name))
	case !withinGroup && c.AggWithinGroup:
		panic(c.fail(pgerr.WrongObjectType, "%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", c.name))
	case withinGroup && c.AggDistinct:
		panic(c.fail(pgerr.SyntaxError, "cannot use DISTINCT with WITHIN GROUP"))
	case withinGroup && f.Aggregate.Hypothetical && c.Over != nil:
		panic(c.fail(pgerr.FeatureNotSupported, "OVER is not supported for ordered-set aggregate %s", c.name))
	case withinGroup && !f.Aggregate.Hypothetical && len(c.Args) != f.Aggregate.DirectArgs:
		panic(noSuchFunction(c.name, plan.TypesOf(call.Args), nil, false, c.Location))
	case len(call.Args) == 0 && !c.AggStar:
		panic(c.fail(pgerr.WrongObjectType, "%s(*) must be used to call a parameterless aggregate function", c.name))
	case call.Spread:
		panic(unsupported(c.Location, "VARIADIC in an aggregate call"))
	}
}

// matchHypothetical gives each direct argument of rank(…) WITHIN GROUP the type of its sort key.
func (a *analyzer) matchHypothetical(site *callSite, args []plan.Expr) {
	keys := len(site.AggOrder)
	if len(site.Args) != keys {
		panic(noSuchFunction(site.name, plan.TypesOf(args), nil, false, site.Location).
			hint("To use the hypothetical-set aggregate %s, the number of hypothetical direct arguments (here %d) must match the number of ordering columns (here %d).", site.name, len(site.Args), keys))
	}
	for i := range keys {
		pair := []plan.Expr{args[keys+i], args[i]}
		a.unify(pair, "WITHIN GROUP", []*pg.Node{nil, site.Args[i]})
		args[keys+i], args[i] = pair[0], pair[1]
	}
}

type pendingGrouping struct {
	args  []plan.Expr
	nodes []*pg.Node
}

// maxGroupingArguments is the number of bits in the integer that GROUPING returns.
const maxGroupingArguments = 31

func (a *analyzer) grouping(s *scope, call *pg.GroupingFunc) plan.Expr {
	if len(call.Args) > maxGroupingArguments {
		panic(failure(call.Location, pgerr.TooManyArguments, "GROUPING must have fewer than 32 arguments"))
	}
	mark := len(a.uses)
	args := a.exprs(s, call.Args)
	owner := a.ownerOf(s, mark)
	a.claimUses(owner, mark, "grouping operations", call.Location)
	if i := slices.IndexFunc(owner.groupings, func(g pendingGrouping) bool { return plan.EqualLists(g.args, args) }); i >= 0 {
		return a.use(owner.query.Groupings[i].Output, call.Location)
	}
	output := &plan.Column{Name: "grouping", Of: types.Int4, Mod: types.NoMod}
	owner.groupings = append(owner.groupings, pendingGrouping{args, call.Args})
	owner.query.Groupings = append(owner.query.Groupings, plan.Grouping{Output: output})
	a.definitions[output] = definition{scope: owner, role: aggregateResult}
	return a.use(output, call.Location)
}
