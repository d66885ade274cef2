package windowexec

import (
	"slices"
	"sync"

	"github.com/orieldb/oriel/sql/builtin/aggregate"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// Plan is a checked Window. It is read-only, and can serve any number of inputs and workers.
type Plan struct {
	window Window
	calls  []plannedCall
}

type plannedCall struct {
	call.Aggregate
	// window is set, in place of the aggregate, for a function that exists only over a window.
	window      windowFunction
	ignoreNulls bool
	orderKeys   int
	algorithm   *algorithm
}

// Compile checks a window, and chooses an algorithm for each call.
func Compile(w Window) (*Plan, error) {
	if w.Env == nil {
		w.Env = new(types.Env)
	}
	p := &Plan{window: w, calls: make([]plannedCall, len(w.Calls))}
	for i := range w.Calls {
		if err := p.calls[i].plan(&w, &w.Calls[i]); err != nil {
			return nil, err
		}
	}
	if w.Top != nil && !p.isRanking(w.Top.Call) {
		return nil, invalid("Top must name a ranking call")
	}
	return p, nil
}

func (p *Plan) isRanking(call int) bool {
	return call >= 0 && call < len(p.calls) && p.calls[call].window.kind.IsRanking() && p.calls[call].OrderBy == nil
}

// Algorithm names the way in which a call is evaluated.
func (p *Plan) Algorithm(call int) string { return p.calls[call].algorithm.name }

func invalid(format string, args ...any) error {
	return pgerr.New(pgerr.WindowingError, format, args...)
}

func operands(list []Operand) []block.Operand {
	ops := make([]block.Operand, len(list))
	for i, o := range list {
		ops[i] = o.op
	}
	return ops
}

func (p *plannedCall) plan(w *Window, c *Call) error {
	p.Args = operands(c.Args)
	p.Filter = c.Filter.op
	p.Distinct = c.Distinct
	p.ignoreNulls, p.orderKeys = c.IgnoreNulls, len(w.Order)-c.IgnoredKeys
	if uint(p.orderKeys) > uint(len(w.Order)) {
		return invalid("%s cannot ignore %d of %d order keys", c.Function, c.IgnoredKeys, len(w.Order))
	}
	p.Frame = frame.Clause{End: frame.Bound{Kind: frame.CurrentRow}}
	if f := c.Frame; f != nil {
		bound := func(b Bound) frame.Bound { return frame.Bound{Kind: frame.Kind(b.Kind), Offset: b.Offset.op} }
		p.Frame = frame.Clause{
			Mode: frame.Mode(f.Mode), Start: bound(f.Start), End: bound(f.End), Exclusion: frame.Exclusion(f.Exclusion),
		}
	}
	if err := checkFrame(p.Frame, w.Order[:p.orderKeys]); err != nil {
		return err
	}
	if p.orderKeys == 0 && p.Frame.Mode == frame.Range { // All rows are peers.
		p.Frame.Start.Kind, p.Frame.End.Kind = frame.UnboundedPreceding, frame.UnboundedFollowing
	}
	// With an OrderBy and arguments, a rank is the hypothetical-set aggregate of that name.
	f, ok := windowFunctions[c.Function]
	if ok && c.Aggregate == nil && (len(c.OrderBy) == 0 || f.maxArgs > 0 || len(c.Args) == 0) {
		return p.planFunction(f, c, w.Order[:p.orderKeys])
	}
	if c.IgnoreNulls {
		return pgerr.New(pgerr.WrongObjectType, "aggregate functions do not accept RESPECT/IGNORE NULLS")
	}
	if err := p.planAggregate(w, c); err != nil {
		return err
	}
	p.algorithm = choose(&p.Aggregate, w.Strategy)
	return nil
}

func (p *plannedCall) planFunction(f windowFunction, c *Call, order []Key) error {
	p.window, p.algorithm = f, f.algorithm
	err := f.check(c, p.Args)
	if err == nil && f.kind == function.Fill {
		return checkFill(c, order)
	}
	if len(c.OrderBy) > 0 {
		p.reorder(c.OrderBy)
	}
	return err
}

func sortKeys(list []Key) (keys []call.Key) {
	for _, key := range list {
		keys = append(keys, call.Key{Operand: key.op, Direction: key.Direction})
	}
	return keys
}

func checkFrame(f frame.Clause, order []Key) error {
	if f.Start.Kind == frame.UnboundedFollowing || f.End.Kind == frame.UnboundedPreceding ||
		f.End.Kind < f.Start.Kind ||
		f.End.Kind > frame.UnboundedFollowing || f.Mode > frame.Groups || f.Exclusion > frame.ExcludeTies {
		return invalid("invalid frame clause")
	}
	for _, b := range [...]frame.Bound{f.Start, f.End} {
		switch {
		case b.Offset.Present() != (b.Kind == frame.Preceding || b.Kind == frame.Following):
			return invalid("an offset goes with PRECEDING and FOLLOWING, and with no other bound")
		case !b.Offset.Present():
		case f.Mode != frame.Range:
			if b.Offset.Type.Kind != vector.Int {
				return invalid("an offset in ROWS or GROUPS must be an integer")
			}
		case len(order) != 1:
			return invalid("RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
		case !measures(b.Offset.Type, order[0].op.Type):
			return pgerr.Unsupported("RANGE with offset PRECEDING/FOLLOWING for column type %s and offset type %s",
				order[0].op.Type, b.Offset.Type)
		}
	}
	return f.Check()
}

// measures reports whether distances between keys can be given in a type.
func measures(offset, key *types.Type) bool {
	if key.Category == types.CategoryDateTime || key == types.Interval {
		return offset == types.Interval
	}
	return key.Category == types.CategoryNumeric && offset.Category == key.Category && offset.Kind == key.Kind
}

func (p *plannedCall) planAggregate(w *Window, c *Call) error {
	p.Aggregate.Aggregate, p.Site = c.Aggregate, &function.AggregateCall{Env: w.Env, Result: c.Result}
	for _, arg := range p.Args {
		p.Site.ArgTypes = append(p.Site.ArgTypes, arg.Type)
	}
	if c.Aggregate == nil && !p.resolve(c.Function) {
		return pgerr.New(pgerr.UndefinedFunction, "function %s%v does not exist", c.Function, p.Site.ArgTypes)
	}
	if p.Filter.Present() && p.Filter.Type != types.Bool {
		return pgerr.New(pgerr.DatatypeMismatch, "argument of FILTER must be type boolean, not type %s", p.Filter.Type)
	}
	p.OrderBy = sortKeys(c.OrderBy)
	for _, key := range c.OrderBy {
		p.Site.Order = append(p.Site.Order, key.Direction)
	}
	if p.WithinGroup {
		direct := len(p.Args) - len(p.OrderBy)
		if len(p.OrderBy) == 0 || direct < 0 || !p.Hypothetical && direct != p.DirectArgs {
			return pgerr.New(pgerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", c.Function)
		}
		p.Direct, p.Args = p.Args[:direct], p.Args[direct:]
	} else if p.Kind == function.MedianDeviation {
		p.OrderBy = []call.Key{{Operand: p.Args[0]}}
	} else if p.OrderFree {
		p.OrderBy = nil
		p.Distinct = p.Distinct && !p.Idempotent
	}
	return nil
}

var aggregates = sync.OnceValue(func() *function.Registry {
	r := function.NewRegistry()
	aggregate.Register(r)
	return r
})

// resolve finds the built-in aggregate that takes the arguments without a cast.
func (p *plannedCall) resolve(name string) bool {
	args := p.Site.ArgTypes
	takes := func(declared, given *types.Type) bool {
		switch declared {
		case types.AnyArray:
			return given.Elem != nil
		case types.AnyNonArray:
			return given.Elem == nil
		}
		return declared == given || declared == types.Any || declared == types.AnyElement
	}
	for _, f := range slices.Concat(aggregates().Overloads(name), aggregates().Supplements(name)) {
		if !slices.EqualFunc(f.Args, args, takes) {
			continue
		}
		p.Aggregate.Aggregate, p.Site.Result = f.Aggregate, f.Result
		if f.Result == types.AnyElement || f.Result == types.AnyArray {
			p.Site.Result = args[len(args)-1]
			if f.Aggregate.Kind == function.Picked {
				p.Site.Result = args[0]
			}
			if f.Result == types.AnyArray && p.Site.Result.Elem == nil {
				p.Site.Result = p.Site.Result.Array
			}
		}
		return p.Site.Result != nil
	}
	return false
}
