package exec

import (
	"hash/maphash"
	"slices"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// groups is one worker's state for one grouping set. When memory runs short it becomes full:
// the groups that it has go on, and the rows of all others are spilled.
type groups struct {
	*aggregation
	set      []int
	keyTypes []*types.Type
	account  account
	numbers  *hash.Table
	cursor   *hash.Cursor
	// keys has a row for each group, and states a column of states for each call.
	keys   *vector.Batch
	states []function.States
	// pending holds, for each call that sorts, the number of the group and the values of each row.
	pending []*spool

	seed           maphash.Seed
	maySpill, full bool
	spilled        *divider

	keyColumns, fresh, known, narrowed vector.Batch
	rows, slots, knownSlots            []int32
}

func (a *aggregation) newGroups(set []int, seed maphash.Seed, maySpill bool) *groups {
	g := &groups{aggregation: a, set: set, account: a.newAccount(a.stats), seed: seed, maySpill: maySpill && len(set) > 0}
	for _, key := range set {
		g.keyTypes = append(g.keyTypes, a.flat[key])
	}
	g.numbers, g.keys = hash.NewTable(g.keyTypes), vector.NewBatch(types.Kinds(g.keyTypes)...)
	g.cursor = g.numbers.Cursor()
	g.pending = make([]*spool, len(a.calls))
	for i, call := range a.calls {
		g.states = append(g.states, call.Function.Aggregate.NewStates(call.AggregateCall(a.Query.Env)))
		if call.sorts() {
			g.pending[i] = a.newSpool(a.stats)
		}
	}
	if len(set) == 0 {
		// The empty set has its one group even with no rows.
		g.admit(&vector.Batch{Rows: 1})
	}
	return g
}

func (g *groups) release() {
	g.account.release()
	for _, pending := range g.pending {
		if pending != nil {
			pending.close()
		}
	}
	g.numbers, g.cursor, g.keys, g.states = nil, nil, nil, nil
}

func (g *groups) close() {
	if g.release(); g.spilled != nil {
		g.spilled.close()
	}
}

// admit returns the group of each row of keys, making those that are new.
func (g *groups) admit(keys *vector.Batch) []int32 {
	slots, fresh := g.cursor.Add(keys.Columns, keys.Rows)
	if len(fresh) > 0 {
		g.fresh.Gather(keys, fresh)
		g.keys.Append(&g.fresh, 0, len(fresh))
		for _, states := range g.states {
			states.Grow(g.keys.Rows)
		}
	}
	return slots
}

func (g *groups) footprint() int {
	total := g.numbers.Footprint() + g.keys.Footprint()
	for _, states := range g.states {
		total += states.Footprint()
	}
	return total
}

// add takes a batch of the flattened input.
func (g *groups) add(b *vector.Batch) (err error) {
	g.keyColumns.Columns, g.keyColumns.Rows = g.keyColumns.Columns[:0], b.Rows
	for _, key := range g.set {
		g.keyColumns.Columns = append(g.keyColumns.Columns, b.Columns[key])
	}
	var slots []int32
	if !g.full {
		slots = g.admit(&g.keyColumns)
	} else if b, slots, err = g.spillUnknown(b); err != nil || len(slots) == 0 {
		return err
	}
	for i := range g.calls {
		if err := g.addToCall(i, b, slots); err != nil {
			return err
		}
	}
	// Tables double as they grow, so the next doubling is asked for while there is still a choice.
	size := g.footprint()
	if g.maySpill && !g.full && g.account.try(2*size) {
		return nil
	}
	g.full = g.maySpill
	return g.account.must(size)
}

// spillUnknown spills the rows whose group is not held, and returns the others with their groups.
func (g *groups) spillUnknown(b *vector.Batch) (*vector.Batch, []int32, error) {
	var unknown []int32
	g.rows, g.knownSlots = g.rows[:0], g.knownSlots[:0]
	for row, slot := range g.cursor.Find(g.keyColumns.Columns, b.Rows) {
		if slot == hash.Missing {
			unknown = append(unknown, int32(row))
		} else {
			g.rows, g.knownSlots = append(g.rows, int32(row)), append(g.knownSlots, slot)
		}
	}
	g.known.Gather(b, g.rows)
	if len(unknown) == 0 {
		return &g.known, g.knownSlots, nil
	}
	if g.spilled == nil {
		g.spilled = g.newDivider(g.seed, g.keyTypes, g.stats)
	}
	keyed := &vector.Batch{Columns: slices.Concat(g.keyColumns.Columns, b.Columns), Rows: b.Rows}
	return &g.known, g.knownSlots, emitRows(keyed, unknown, new(vector.Batch), g.spilled.add)
}

// withoutKeys turns spilled rows back into flattened input.
func (g *groups) withoutKeys(spilled *flow.Source) *flow.Source {
	return spilled.Through(func() flow.Stage {
		return func(b *vector.Batch, emit flow.Emit) error {
			return emit(&vector.Batch{Columns: b.Columns[len(g.set):], Rows: b.Rows})
		}
	})
}

func (g *groups) addToCall(i int, b *vector.Batch, slots []int32) error {
	call := g.calls[i]
	values := &vector.Batch{Columns: b.Columns[call.args:][:len(call.Args)+len(call.OrderBy)], Rows: b.Rows}
	if call.filter >= 0 {
		passes := b.Columns[call.filter]
		g.rows, g.slots = g.rows[:0], g.slots[:0]
		for row, value := range passes.Bools {
			if value && !passes.IsNull(row) {
				g.rows, g.slots = append(g.rows, int32(row)), append(g.slots, slots[row])
			}
		}
		if len(g.rows) == 0 {
			return nil
		}
		g.narrowed.Columns = g.narrowed.Columns[:min(len(g.narrowed.Columns), len(values.Columns))]
		g.narrowed.Gather(values, g.rows)
		values, slots = &g.narrowed, g.slots
	}
	switch {
	case call.sorts():
		numbers := vector.New(vector.Int)
		numbers.Resize(len(slots))
		for row, slot := range slots {
			numbers.Ints[row] = int64(slot)
		}
		return g.pending[i].add(&vector.Batch{Columns: append([]*vector.Vector{numbers}, values.Columns...), Rows: values.Rows})
	case len(g.set) == 0:
		return g.states[i].AddRange(0, values.Columns, 0, values.Rows)
	}
	return g.states[i].Add(slots, values.Columns)
}

// addSorted feeds a call the rows that it has put aside, by group and in its order.
func (g *groups) addSorted(i int) error {
	call := g.calls[i]
	columns := []*plan.Column{{Of: types.Int8}}
	for _, t := range g.flat[call.args:][:len(call.Args)+len(call.OrderBy)] {
		columns = append(columns, &plan.Column{Of: t})
	}
	keys, firstKey := []order.Key{{Column: 0}}, 1+len(call.Args)
	for k, key := range call.OrderBy {
		keys = append(keys, order.Key{Column: firstKey + k, Direction: key.Direction})
	}
	for arg := 0; call.Distinct && arg < len(call.Args); arg++ {
		keys = append(keys, order.Key{Column: 1 + arg})
	}
	rows, err := g.pending[i].handOver(nil)
	if err == nil {
		rows, err = order.Sort(g.Query, rows, plan.TypesOf(columns), keys, -1, g.stats)
	}
	if err != nil {
		return err
	}
	if call.Distinct {
		rows = g.serial(rows, firstOfEachRun(g.rowKeys(columns, plan.Exprs(columns[:firstKey]))))
	}
	return g.consume(rows, func(b *vector.Batch) error {
		g.slots = g.slots[:0]
		for _, slot := range b.Columns[0].Ints {
			g.slots = append(g.slots, int32(slot))
		}
		if err := g.states[i].Add(g.slots, b.Columns[1:firstKey]); err != nil {
			return err
		}
		return g.account.must(g.footprint())
	})
}

// merge takes in the groups of another worker, whose rows came later, and releases it.
func (g *groups) merge(other *groups) error {
	// Its memory is let go of in advance, as most of it only moves.
	other.account.release()
	defer other.release()
	from := 0
	return flow.Split(other.keys, func(keys *vector.Batch) error {
		for _, slot := range g.admit(keys) {
			for i, states := range g.states {
				if err := states.Merge(int(slot), other.states[i], from); err != nil {
					return err
				}
			}
			from++
		}
		if err := g.Query.Err(); err != nil {
			return err
		}
		return g.account.must(g.footprint())
	})
}

// emit yields a row for each group, and releases them.
func (g *groups) emit(emit flow.Emit) error {
	defer g.release()
	for i, call := range g.calls {
		if call.sorts() {
			if err := g.addSorted(i); err != nil {
				return err
			}
		}
	}
	n := g.node
	out, first := newBatch(n.Output()), 0
	results, groupings := out.Columns[len(n.Keys):], out.Columns[len(n.Keys)+len(n.Calls):]
	return flow.Split(g.keys, func(keys *vector.Batch) error {
		out.Reset()
		for key, column := range out.Columns[:len(n.Keys)] {
			if position := slices.Index(g.set, key); position >= 0 {
				column.View(keys.Columns[position], 0, keys.Rows)
			} else {
				column.Repeat(vector.OfNulls(column.Kind, 1), 0, keys.Rows)
			}
		}
		for i, states := range g.states {
			for slot := first; slot < first+keys.Rows; slot++ {
				if err := states.Result(slot, results[i]); err != nil {
					return err
				}
			}
		}
		for i, grouping := range n.Groupings {
			groupings[i].Repeat(vector.OfInts(g.omitted(grouping.Keys)), 0, keys.Rows)
		}
		first, out.Rows = first+keys.Rows, keys.Rows
		if err := g.Query.Err(); err != nil {
			return err
		}
		return emit(out)
	})
}

// omitted is the value of GROUPING(keys).
func (g *groups) omitted(keys []int) (bits int64) {
	for _, key := range keys {
		if bits <<= 1; !slices.Contains(g.set, key) {
			bits |= 1
		}
	}
	return bits
}
