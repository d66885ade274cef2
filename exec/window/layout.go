package window

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec"
)

// layout is the columns that are carried through the sort: keys, arguments and what is passed on.
type layout struct {
	node  *plan.Window
	input []*plan.Column
	types []*types.Type
	// carried has an entry for each expression. One that can fail also has a column of fault codes.
	carried []carried
	keys    []order.Key
	keep    []int
	// constant returns the value of an expression that is the same on all rows, or nil.
	constant func(e plan.Expr) *vector.Vector
	// wanted marks the columns that are read after the sort.
	wanted []bool
	// ranks maps the column of a key to one of its ranks, which serve wherever it is only compared.
	ranks map[int]int
}

type carried struct {
	expr           plan.Expr
	column, faults int
}

const noFaults = -1

func newLayout(node *plan.Window, input []*plan.Column, constant func(plan.Expr) *vector.Vector) *layout {
	l := &layout{node: node, input: input, constant: constant}
	for _, key := range node.Keys() {
		l.keys = append(l.keys, order.Key{Column: l.carry(key.Expr, false).column, Direction: key.Direction})
	}
	for _, column := range node.Keep {
		l.keep = append(l.keep, l.carry(column, false).column)
	}
	return l
}

// carry finds or adds the column for an expression. If deferred, its errors are carried too.
func (l *layout) carry(e plan.Expr, deferred bool) carried {
	_, isColumn := e.(*plan.Column)
	deferred = deferred && !isColumn
	if i := slices.IndexFunc(l.carried, func(c carried) bool {
		return (c.faults != noFaults) == deferred && (c.expr == e || plan.Equal(c.expr, e) && !plan.IsVolatile(e))
	}); i >= 0 {
		return l.carried[i]
	}
	c := carried{expr: e, column: l.addColumn(e.Type()), faults: noFaults}
	if deferred {
		c.faults = l.addColumn(types.Int8)
	}
	l.carried = append(l.carried, c)
	return c
}

func (l *layout) addColumn(t *types.Type) int {
	l.types, l.wanted = append(l.types, t), append(l.wanted, false)
	return len(l.types) - 1
}

// useRanks notes the keys that the sort has ranked, and reports whether there are any.
func (l *layout) useRanks(sorted *order.Sorted) bool {
	for i, key := range l.keys {
		if column, ok := sorted.Ranks(i); ok {
			if l.ranks == nil {
				l.ranks = map[int]int{}
			}
			l.ranks[key.Column] = column
			l.wanted = append(l.wanted, make([]bool, max(column+1-len(l.wanted), 0))...)
		}
	}
	return l.ranks != nil
}

// describe translates the node for windowexec, and finds the wanted columns.
// failed tells which columns of fault codes hold any.
func (l *layout) describe(failed func(column int) bool) windowexec.Window {
	clear(l.wanted)
	for _, column := range l.keep {
		l.wanted[column] = true
	}
	operand := func(e plan.Expr, deferred bool) windowexec.Operand {
		if e == nil {
			return windowexec.Operand{}
		}
		if value := l.constant(e); value != nil {
			return windowexec.Constant(value, e.Type())
		}
		c := l.carry(e, deferred)
		o := windowexec.Column(c.column, e.Type())
		l.wanted[c.column] = true
		if c.faults != noFaults && failed(c.faults) {
			o, l.wanted[c.faults] = o.Failing(c.faults), true
		}
		return o
	}
	keyOperand := func(key plan.SortKey, measured bool) windowexec.Operand {
		if column, ok := l.ranks[l.carry(key.Expr, false).column]; ok && !measured {
			l.wanted[column] = true
			return windowexec.Column(column, types.Int8)
		}
		return operand(key.Expr, false)
	}
	var w windowexec.Window
	for _, key := range l.node.Partition {
		w.Partition = append(w.Partition, keyOperand(key, false))
	}
	compared := 0
	for _, c := range l.node.Calls {
		if comparesKeys(c) {
			compared = max(compared, c.OrderKeys)
		}
	}
	measured := slices.ContainsFunc(l.node.Calls, measuresKey)
	for _, key := range l.node.Order[:compared] {
		w.Order = append(w.Order, windowexec.Key{Operand: keyOperand(key, measured), Direction: key.Direction})
	}
	for _, c := range l.node.Calls {
		w.Calls = append(w.Calls, describeCall(c, compared, operand))
	}
	return w
}

func describeCall(
	c *plan.WindowCall, orderKeys int, operand func(e plan.Expr, deferred bool) windowexec.Operand,
) windowexec.Call {
	bound := func(b plan.Bound) windowexec.Bound {
		return windowexec.Bound{Kind: windowexec.BoundKind(b.Kind), Offset: operand(b.Offset, false)}
	}
	call := windowexec.Call{
		Function: cmp.Or(c.Function.StandsFor, c.Function.Name), Aggregate: c.Function.Aggregate, Result: c.Output.Of,
		IgnoreNulls: c.IgnoreNulls, Distinct: c.Distinct, Filter: operand(c.Filter, true),
		IgnoredKeys: max(orderKeys-c.OrderKeys, 0),
		Frame: &windowexec.Frame{
			Mode: windowexec.Mode(c.Frame.Mode), Start: bound(c.Frame.Start), End: bound(c.Frame.End),
			Exclusion: windowexec.Exclusion(c.Frame.Exclusion),
		},
	}
	for _, arg := range c.Args {
		call.Args = append(call.Args, operand(arg, true))
	}
	for _, key := range c.OrderBy {
		call.OrderBy = append(call.OrderBy, windowexec.Key{Operand: operand(key.Expr, true), Direction: key.Direction})
	}
	return call
}

// measuresKey reports whether a call, or its frame, depends on the distances between values of its key.
func measuresKey(c *plan.WindowCall) bool {
	return c.Function.Window == function.Fill ||
		c.Frame.Mode == plan.Range && (c.Frame.Start.Offset != nil || c.Frame.End.Offset != nil)
}

// comparesKeys reports whether a call needs the order keys once the rows are sorted.
func comparesKeys(c *plan.WindowCall) bool {
	f := c.Frame
	if measuresKey(c) {
		return true
	}
	if kind := c.Function.Window; kind != function.NoWindow && !kind.ReadsFrame() {
		return kind.TreatsPeersAlike()
	}
	whole := f.Start.Kind == plan.UnboundedPreceding && f.End.Kind == plan.UnboundedFollowing
	return f.Mode != plan.Rows && !whole || f.Exclusion >= plan.ExcludeGroup
}

// constants evaluates, once each, the expressions of a node that read no row.
type constants struct {
	ctx   *eval.Context
	input []*plan.Column
	// values is complete once a window has been described, and from then on only read.
	values map[plan.Expr]*vector.Vector
}

// newConstants evaluates the offsets that are the same for all rows, whose errors are raised at once.
func newConstants(ctx *eval.Context, node *plan.Window, input []*plan.Column) (*constants, error) {
	c := &constants{ctx: ctx, input: input, values: map[plan.Expr]*vector.Vector{}}
	var offsets []plan.Expr
	for _, call := range node.Calls {
		for _, b := range [...]plan.Bound{call.Frame.Start, call.Frame.End} {
			if b.Offset == nil || b.PerRow {
				continue
			}
			// Equal offsets share a vector, by which their calls are known to share a frame.
			if i := slices.IndexFunc(offsets, func(e plan.Expr) bool { return plan.Equal(e, b.Offset) }); i >= 0 {
				c.values[b.Offset] = c.values[offsets[i]]
				continue
			}
			value, err := eval.Scalar(ctx, b.Offset)
			if err != nil {
				return nil, err
			}
			c.values[b.Offset], offsets = value, append(offsets, b.Offset)
		}
	}
	return c, nil
}

// valueOf returns nil for an argument that fails, as it must do so only on the rows that use it.
func (c *constants) valueOf(e plan.Expr) *vector.Vector {
	value, known := c.values[e]
	if !known {
		if !readsRow(e, c.input) {
			value, _ = eval.Scalar(c.ctx, e)
		}
		c.values[e] = value
	}
	return value
}

func readsRow(e plan.Expr, input []*plan.Column) bool {
	reads := plan.IsVolatile(e) || plan.HasSubquery(e)
	plan.Walk(e, func(e plan.Expr) {
		column, ok := e.(*plan.Column)
		reads = reads || ok && slices.Contains(input, column)
	})
	return reads
}
