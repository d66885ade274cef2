package exec

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// groups is one worker's state for one grouping set. When memory runs short it becomes full:
// the groups that it has go on, and the rows of all others are spilled.
type groups struct {
	*aggregation
	set     []int
	key     spillKey
	account account
	numbers *hash.Table
	cursor  *hash.Cursor
	// keys has a row for each group, and states a column of states for each call. A group's slot is
	// its position in those.
	keys   *vector.Builder
	states []function.States
	// buffers are those of the calls that collect.
	buffers []*overflow.Buffers
	// pending holds, for each call that sorts, the slot and the values of each row.
	pending []*spool

	depth   int
	full    bool
	spilled *partitioner

	keyColumns, fresh, known, narrowed vector.Batch
	rows, slots, knownSlots            []int32
}

// partialGroups is the groups of each range of an input, in order.
type partialGroups []*groups

func (p partialGroups) spilled() (all spilled) {
	for _, g := range p {
		if g.spilled != nil {
			all = append(all, g.spilled)
		}
	}
	return all
}

// dropTables gives back the memory that only the admission of new groups needs.
func (p partialGroups) dropTables() {
	for _, g := range p {
		g.numbers, g.cursor = nil, nil
		g.account.shrink(g.footprint())
	}
}

func (p partialGroups) close() {
	for _, g := range p {
		g.close()
	}
}

// newGroups returns no groups yet, for rows that have been spilled depth times.
func (a *aggregation) newGroups(set []int, depth int) *groups {
	g := &groups{aggregation: a, set: set, account: a.newAccount(a.stats), depth: depth}
	g.key.positions = set
	for _, key := range set {
		g.key.types = append(g.key.types, a.flat[key])
	}
	g.numbers, g.keys = hash.NewTable(g.key.types), vector.NewBuilder(types.Kinds(g.key.types)...)
	g.cursor = g.numbers.Cursor()
	g.pending = make([]*spool, len(a.calls))
	for i, call := range a.calls {
		site := call.AggregateCall(a.Query.Env)
		if call.collects() {
			site.Buffers = a.Query.Overflow.NewBuffers()
			g.buffers = append(g.buffers, site.Buffers)
		}
		g.states = append(g.states, eval.Aggregate(a.ctx, call.Invocation).NewStates(site))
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

// release gives back the groups, but not the spilled rows.
func (g *groups) release() {
	g.account.release()
	for _, pending := range g.pending {
		if pending != nil {
			pending.close()
		}
	}
	for _, buffers := range g.buffers {
		buffers.Close()
	}
	g.numbers, g.cursor = nil, nil
	g.keys, g.states = nil, nil
}

func (g *groups) close() {
	g.release()
	if g.spilled != nil {
		g.spilled.close()
	}
}

// admit returns the slot of each row of keys, making the groups that are new.
func (g *groups) admit(keys *vector.Batch) []int32 {
	slots, fresh := g.cursor.Add(keys.Columns, keys.Rows)
	if len(fresh) > 0 {
		g.appendGroups(keys, fresh)
	}
	return slots
}

// appendGroups makes a group for each of some rows of keys.
func (g *groups) appendGroups(keys *vector.Batch, rows []int32) {
	g.fresh.Gather(keys, rows)
	g.keys.Append(&g.fresh)
	for _, states := range g.states {
		states.Grow(g.keys.Len())
	}
}

func (g *groups) footprint() int {
	total := g.keys.Footprint()
	if g.numbers != nil {
		total += g.numbers.Footprint()
	}
	for _, states := range g.states {
		total += states.Footprint()
	}
	return total
}

// add takes a batch of the flattened input.
func (g *groups) add(b *vector.Batch) (err error) {
	g.keyColumns.Columns, g.keyColumns.Rows = pick(g.keyColumns.Columns, b, g.set), b.Rows
	var slots []int32
	switch {
	// All rows are of the one group, and need no slots.
	case len(g.set) == 0 && !slices.ContainsFunc(g.calls, callLayout.sorts):
	case !g.full:
		slots = g.admit(&g.keyColumns)
	default:
		b, slots, err = g.spillUnknown(b)
		if err != nil || len(slots) == 0 {
			return err
		}
	}
	if err := g.addToCalls(b, slots); err != nil {
		return err
	}
	// Tables double as they grow, so the next doubling is asked for while there is still a choice.
	size, maySpill := g.footprint(), len(g.set) > 0 && g.depth < maxSpillDepth
	if maySpill && !g.full && g.account.try(2*size) {
		return nil
	}
	g.full = maySpill
	return g.account.must(size)
}

// spillUnknown spills the rows whose group is not held, and returns the others with their slots.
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
		g.spilled = g.newPartitioner(g.key, g.depth, g.stats)
	}
	return &g.known, g.knownSlots, emitRows(b, unknown, new(vector.Batch), g.spilled.add)
}

// addToCalls adds each row to the group in its slot. With no slots, all are of the only group.
func (g *groups) addToCalls(b *vector.Batch, slots []int32) error {
	for i := range g.calls {
		if err := g.addToCall(i, b, slots); err != nil {
			return err
		}
	}
	return nil
}

func (g *groups) addToCall(i int, b *vector.Batch, slots []int32) error {
	call := g.calls[i]
	values := &vector.Batch{Columns: b.Columns[call.args:][:len(call.Args)+len(call.OrderBy)], Rows: b.Rows}
	if call.filter >= 0 {
		values, slots = g.applyFilter(b.Columns[call.filter], values, slots)
		if values.Rows == 0 {
			return nil
		}
	}
	switch {
	case call.sorts():
		numbers := vector.New(vector.Int)
		numbers.Resize(len(slots))
		for row, slot := range slots {
			numbers.Ints[row] = int64(slot)
		}
		columns := append([]*vector.Vector{numbers}, values.Columns...)
		return g.pending[i].add(&vector.Batch{Columns: columns, Rows: values.Rows})
	case len(g.set) == 0:
		return g.states[i].AddRange(0, values.Columns, 0, values.Rows)
	}
	return g.states[i].Add(slots, values.Columns)
}

func (g *groups) applyFilter(passes *vector.Vector, values *vector.Batch, slots []int32) (*vector.Batch, []int32) {
	g.rows = g.rows[:0]
	for row, value := range passes.Bools {
		if value && !passes.IsNull(row) {
			g.rows = append(g.rows, int32(row))
		}
	}
	g.slots = g.slots[:0]
	for i := 0; slots != nil && i < len(g.rows); i++ {
		g.slots = append(g.slots, slots[g.rows[i]])
	}
	g.narrowed.Columns = g.narrowed.Columns[:min(len(g.narrowed.Columns), len(values.Columns))]
	g.narrowed.Gather(values, g.rows)
	return &g.narrowed, g.slots
}
