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

// The bits of WindowDef.FrameOptions. The bit of each end bound is twice that of the start's.
const (
	frameWritten            = 0x00001
	frameRows               = 0x00004
	frameGroups             = 0x00008
	frameBetween            = 0x00010
	startUnboundedPreceding = 0x00020
	startUnboundedFollowing = 0x00080
	startOffsetPreceding    = 0x00800
	startOffsetFollowing    = 0x02000
	excludeCurrentRow       = 0x08000
	excludeGroup            = 0x10000
	excludeTies             = 0x20000
)

func (a *analyzer) windowCall(s *scope, site *callSite, invocation plan.Invocation) plan.Expr {
	treatment := a.stmt.NullTreatment(site.FuncCall)
	if treatment != parser.NoTreatment && !site.kind.ReturnsValue() {
		panic(site.fail(pgerr.WrongObjectType, "function %s does not accept RESPECT NULLS or IGNORE NULLS", site.name))
	}
	s.refuseSets(site.sets, "window function calls cannot contain set-returning function calls")
	if u, found := a.findUse(site.mark, s, windowResult); found {
		panic(failure(u.location, pgerr.WindowingError, "window function calls cannot be nested"))
	}
	if !s.clause.windows {
		panic(site.fail(pgerr.WindowingError, "window functions are not allowed in %s", s.clause.name))
	}
	q, volatile := s.query, a.volatiles > site.volatiles
	call := &plan.OverCall{Invocation: invocation, IgnoreNulls: treatment == parser.IgnoreNulls, Window: a.over(s, site.Over)}
	if site.kind == function.Fill {
		checkFillOrder(site, call.Window.Order)
	}
	for _, other := range q.WindowCalls {
		if !volatile && other.Window == call.Window && other.IgnoreNulls == call.IgnoreNulls &&
			other.Same(&invocation) {
			return a.use(other.Output, site.Location)
		}
	}
	q.WindowCalls = append(q.WindowCalls, call)
	a.definitions[call.Output] = definition{scope: s, role: windowResult}
	return a.use(call.Output, site.Location)
}

func checkFillOrder(site *callSite, order []plan.SortKey) {
	if len(order) != 1 {
		panic(site.fail(pgerr.WindowingError, "fill requires exactly one ORDER BY column"))
	}
	if key := order[0].Expr.Type().Uncollated(); offsetTypes[key] == nil || key == types.TimeTZ {
		panic(unsupported(site.Location, "fill over an ORDER BY column of type %s", key))
	}
}

// readsRow reports whether e reads a column of this level of query.
func (a *analyzer) readsRow(s *scope, e plan.Expr) (found bool) {
	plan.EachUse(e, func(c *plan.Column) { found = found || a.definitions[c].scope == s })
	return found
}

func (s *scope) namedWindow(name string, at int32) *plan.WindowClause {
	for _, w := range s.query.Windows {
		if w.Name == name {
			return w
		}
	}
	panic(failure(at, pgerr.UndefinedObject, `window "%s" does not exist`, name))
}

// over returns the window of a call: a named one, or an equal one met before, or a new one.
func (a *analyzer) over(s *scope, def *pg.WindowDef) *plan.WindowClause {
	if def.Name != "" {
		return s.namedWindow(def.Name, def.Location)
	}
	w := a.windowDefinition(s, def)
	for _, other := range s.query.Windows {
		if other.Pattern == w.Pattern &&
			other.Base == w.Base && other.HasFrame == w.HasFrame && other.Between == w.Between && other.Frame.Same(w.Frame) &&
			plan.EqualKeys(other.Partition, w.Partition) && plan.EqualKeys(other.Order, w.Order) {
			return other
		}
	}
	s.query.Windows = append(s.query.Windows, w)
	return w
}

// namedWindows analyses the WINDOW clause, and returns the condition of QUALIFY, which hides in it.
func (a *analyzer) namedWindows(s *scope, nodes []*pg.Node) (qualify *pg.Node) {
	for _, node := range nodes {
		def := node.GetWindowDef()
		if condition := a.stmt.Qualify(def); condition != nil {
			if qualify != nil {
				panic(failure(def.Location, pgerr.SyntaxError, "multiple QUALIFY clauses not allowed"))
			}
			qualify = condition
			continue
		}
		if slices.ContainsFunc(s.query.Windows, func(w *plan.WindowClause) bool { return w.Name == def.Name }) {
			panic(failure(def.Location, pgerr.WindowingError, `window "%s" is already defined`, def.Name))
		}
		s.query.Windows = append(s.query.Windows, a.windowDefinition(s, def))
	}
	return qualify
}

func (a *analyzer) windowDefinition(s *scope, def *pg.WindowDef) *plan.WindowClause {
	if pattern := a.stmt.WindowPattern(def); pattern != nil {
		return a.patternWindow(s, def.Name, pattern)
	}
	defer s.enter(windowClause)()
	return a.windowParts(s, def)
}

// windowParts analyses the keys and the frame of a window.
func (a *analyzer) windowParts(s *scope, def *pg.WindowDef) *plan.WindowClause {
	// A set-returning function in a key is not an argument of the call.
	defer func(sets int) { s.sets = s.sets[:sets] }(len(s.sets))
	w := &plan.WindowClause{Name: def.Name, Base: def.Refname, HasFrame: def.FrameOptions&frameWritten != 0, Between: def.FrameOptions&frameBetween != 0}
	var base *plan.WindowClause
	if def.Refname != "" {
		base = s.namedWindow(def.Refname, def.Location)
	}
	for _, node := range def.OrderClause {
		by := node.GetSortBy()
		key := withoutDomain(a.known(a.expr(s, by.Node)))
		w.Order = addKey(w.Order, a.sortKey(a.ordered(key, start(by.Node)), by))
	}
	for _, node := range def.PartitionClause {
		key := plan.SortKey{Expr: a.known(a.expr(s, node))}
		requireOrder(key.Expr.Type(), "equality", start(node))
		// As in PostgreSQL, a key that is also in ORDER BY sorts the way that it does there.
		if i := indexOfKey(w.Order, key.Expr); i >= 0 {
			key = w.Order[i]
		}
		w.Partition = addKey(w.Partition, key)
	}
	if base != nil {
		inherit(w, base, def.Location)
	}
	w.Frame = a.frame(s, def, w.Order)
	return w
}

func inherit(w, base *plan.WindowClause, at int32) {
	switch {
	case len(w.Partition) > 0:
		panic(failure(at, pgerr.WindowingError, `cannot override PARTITION BY clause of window "%s"`, base.Name))
	case len(w.Order) > 0 && len(base.Order) > 0:
		panic(failure(at, pgerr.WindowingError, `cannot override ORDER BY clause of window "%s"`, base.Name))
	case base.HasFrame:
		refusal := failure(at, pgerr.WindowingError, `cannot copy window "%s" because it has a frame clause`, base.Name)
		if w.Name == "" && len(w.Order) == 0 && !w.HasFrame {
			refusal = refusal.hint("Omit the parentheses in this OVER clause.")
		}
		panic(refusal)
	}
	w.Partition = base.Partition
	if len(w.Order) == 0 {
		w.Order, w.InheritsOrder = base.Order, true
	}
}

func boundKind(options int32) plan.BoundKind {
	switch {
	case options&startUnboundedPreceding != 0:
		return plan.UnboundedPreceding
	case options&startUnboundedFollowing != 0:
		return plan.UnboundedFollowing
	case options&startOffsetPreceding != 0:
		return plan.Preceding
	case options&startOffsetFollowing != 0:
		return plan.Following
	}
	return plan.CurrentRow
}

func (a *analyzer) frame(s *scope, def *pg.WindowDef, order []plan.SortKey) (frame plan.Frame) {
	options := def.FrameOptions
	switch {
	case options&frameRows != 0:
		frame.Mode = plan.Rows
	case options&frameGroups != 0:
		frame.Mode = plan.Groups
		if len(order) == 0 {
			panic(failure(def.Location, pgerr.WindowingError, "GROUPS mode requires an ORDER BY clause"))
		}
	case (def.StartOffset != nil || def.EndOffset != nil) && len(order) != 1:
		panic(failure(def.Location, pgerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column"))
	}
	switch {
	case options&excludeCurrentRow != 0:
		frame.Exclusion = plan.ExcludeCurrentRow
	case options&excludeGroup != 0:
		frame.Exclusion = plan.ExcludeGroup
	case options&excludeTies != 0:
		frame.Exclusion = plan.ExcludeTies
	}
	frame.Start = a.bound(s, boundKind(options), def.StartOffset, frame.Mode, order)
	frame.End = a.bound(s, boundKind(options>>1), def.EndOffset, frame.Mode, order)
	return frame
}

func (a *analyzer) bound(s *scope, kind plan.BoundKind, node *pg.Node, mode plan.FrameMode, order []plan.SortKey) plan.Bound {
	if node == nil {
		return plan.Bound{Kind: kind}
	}
	at, offset := start(node), a.exprIn(s, clause{name: "window " + mode.String()}, node)
	if mode == plan.Range {
		offset = a.rangeOffset(order[0].Expr.Type().Uncollated(), offset, at)
	} else {
		offset = a.require(offset, types.Int8, mode.String(), at)
	}
	// A stored view was checked when it was made, under the setting of that time.
	perRow := a.readsRow(s, offset)
	if perRow && !a.RowOffsets && a.frozen == nil {
		panic(failure(at, pgerr.InvalidColumnReference, "argument of %s must not contain variables", mode))
	}
	return plan.Bound{Kind: kind, Offset: offset, PerRow: perRow}
}

// offsetTypes lists the offsets that each type of key takes: PostgreSQL's in_range functions.
var offsetTypes = map[*types.Type][]*types.Type{
	types.Int2: {types.Int2, types.Int4, types.Int8}, types.Int4: {types.Int4, types.Int2, types.Int8}, types.Int8: {types.Int8},
	types.Float4: {types.Float8}, types.Float8: {types.Float8}, types.Numeric: {types.Numeric},
	types.Date: {types.Interval}, types.Time: {types.Interval}, types.TimeTZ: {types.Interval},
	types.Timestamp: {types.Interval}, types.TimestampTZ: {types.Interval}, types.Interval: {types.Interval},
}

func (a *analyzer) rangeOffset(key *types.Type, offset plan.Expr, at int32) plan.Expr {
	const refusal = "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s"
	accepted := offsetTypes[key]
	if accepted == nil {
		if key == types.Varchar {
			key = types.Text
		}
		panic(failure(at, pgerr.FeatureNotSupported, refusal, key))
	}
	if slices.Contains(accepted, offset.Type().Underlying()) {
		return withoutDomain(offset)
	}
	if !a.coercesImplicitly(offset.Type(), accepted[0]) {
		panic(failure(at, pgerr.FeatureNotSupported, refusal+" and offset type %s", key, offset.Type()).
			hint("Cast the offset value to an appropriate type."))
	}
	return a.implicit(offset, accepted[0])
}
