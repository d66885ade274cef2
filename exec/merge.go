package exec

import (
	"cmp"
	"slices"
	"sort"
	"sync"

	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// mergedGroups is the groups of one set, over the whole input. They stay in the parts that the workers
// made. Where several parts have a group, the first holds its state, and the others are passed over.
//
// Groups are numbered through all parts: slot s of part p is number offsets[p] + s.
type mergedGroups struct {
	*aggregation
	set     []int
	parts   partialGroups
	offsets []int
	count   int
	account account
	// holders has, for each number, the first one of its group, and next the following one, or
	// hash.Missing. Both are nil if no group is in two parts.
	holders, next []int32
	// finder finds the first number of a key. It is there only if rows were spilled.
	finder *hash.Finder
	// results guards each part's states of each call, which are not made to be read by several workers.
	results []sync.Mutex
}

// merge takes over parts. The result has to be closed, also after an error.
func (a *aggregation) merge(parts partialGroups) (*mergedGroups, error) {
	m := &mergedGroups{aggregation: a, set: parts[0].set, parts: parts, account: a.newAccount(a.stats)}
	m.results = make([]sync.Mutex, len(parts)*len(a.calls))
	m.offsets = []int{0}
	for _, part := range parts {
		m.count += part.keys.Len()
		m.offsets = append(m.offsets, m.count)
	}
	if err := m.findDuplicates(); err != nil || m.next == nil {
		return m, err
	}
	tasks := m.mergeTasks()
	return m, a.Query.ForEach(len(tasks), func(_, i int) error { return m.mergeInto(tasks[i]) })
}

// mergeTask changes the states of one call in a block. It only reads those of later parts, at slots that no task changes.
type mergeTask struct {
	groupBlock
	call int
}

func (m *mergedGroups) mergeTasks() (tasks []mergeTask) {
	for call, layout := range m.calls {
		for i, part := range m.parts[:len(m.parts)-1] {
			slots := part.keys.Len()
			height := slots
			if plain, ok := part.states[call].(function.PlainStates); ok && plain.IsPlain() {
				height = vector.BatchRows
			}
			for lo := 0; lo < slots && !layout.sorts(); lo += height {
				tasks = append(tasks, mergeTask{groupBlock{i, lo, min(lo+height, slots)}, call})
			}
		}
	}
	return tasks
}

func (m *mergedGroups) mergeInto(task mergeTask) error {
	states, first := m.parts[task.part].states[task.call], m.offsets[task.part]
	for slot := task.lo; slot < task.hi; slot++ {
		if m.holder(first+slot) != first+slot {
			continue
		}
		other := task.part
		for later := int(m.next[first+slot]); later != hash.Missing; later = int(m.next[later]) {
			for later >= m.offsets[other+1] {
				other++
			}
			if err := states.Merge(slot, m.parts[other].states[task.call], later-m.offsets[other]); err != nil {
				return err
			}
		}
	}
	return nil
}

// holder returns the number that holds the state of a number's group.
func (m *mergedGroups) holder(number int) int {
	if m.holders == nil {
		return number
	}
	return int(m.holders[number])
}

// partOf returns the part that a number lies in.
func (m *mergedGroups) partOf(number int) int { return sort.SearchInts(m.offsets, number+1) - 1 }

// addKnown adds the rows of the flattened input whose group is held, and emits the others.
func (m *mergedGroups) addKnown(b *vector.Batch, unknown flow.Emit) error {
	rows, slots := make([][]int32, len(m.parts)), make([][]int32, len(m.parts))
	var others []int32
	for row, number := range m.finder.First(pick(nil, b, m.set), b.Rows) {
		if number == hash.Missing {
			others = append(others, int32(row))
			continue
		}
		part := m.partOf(int(number))
		rows[part] = append(rows[part], int32(row))
		slots[part] = append(slots[part], number-int32(m.offsets[part]))
	}
	for i, part := range m.parts {
		add := func(own *vector.Batch) error { return part.addToCalls(own, slots[i]) }
		err := emitRows(b, rows[i], &part.known, add)
		if err := cmp.Or(err, part.account.must(part.footprint())); err != nil {
			return err
		}
	}
	return emitRows(b, others, new(vector.Batch), unknown)
}

// addSorted feeds the calls that sort the rows that they have put aside, by group and in their order.
func (m *mergedGroups) addSorted() error {
	for i, call := range m.calls {
		if !call.sorts() {
			continue
		}
		rows, err := m.sortPending(i)
		if err != nil {
			return err
		}
		var slots []int32
		err = m.consume(rows, func(b *vector.Batch) error {
			numbers := b.Columns[0].Ints
			for lo, hi := 0, 0; lo < b.Rows; lo = hi {
				index := m.partOf(int(numbers[lo]))
				slots = slots[:0]
				for ; hi < b.Rows && int(numbers[hi]) < m.offsets[index+1]; hi++ {
					slots = append(slots, int32(int(numbers[hi])-m.offsets[index]))
				}
				part := m.parts[index]
				err := part.states[i].Add(slots, b.Slice(lo, hi).Columns[1:1+len(call.Args)])
				if err := cmp.Or(err, part.account.must(part.footprint())); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// sortPending returns the rows of one call: the number of their group, their arguments and their sort keys.
func (m *mergedGroups) sortPending(index int) (*flow.Source, error) {
	call := m.calls[index]
	columns := []*plan.Column{{Of: types.Int8}}
	for _, t := range m.flat[call.args:][:len(call.Args)+len(call.OrderBy)] {
		columns = append(columns, &plan.Column{Of: t})
	}
	keys, firstKey := []order.Key{{Column: 0}}, 1+len(call.Args)
	for k, key := range call.OrderBy {
		keys = append(keys, order.Key{Column: firstKey + k, Direction: key.Direction})
	}
	for arg := 0; call.Distinct && arg < len(call.Args); arg++ {
		keys = append(keys, order.Key{Column: 1 + arg})
	}
	var sources []*flow.Source
	for i, part := range m.parts {
		source, err := part.pending[index].handOver(nil)
		if err != nil {
			return nil, err
		}
		sources = append(sources, m.renumbered(source, m.offsets[i]))
	}
	rows, err := order.Sort(m.Query, concatenate(sources), plan.TypesOf(columns), keys, -1, m.stats)
	if err != nil || !call.Distinct {
		return rows, err
	}
	return m.serial(rows, firstOfEachRun(m.rowKeys(columns, plan.Exprs(columns[:firstKey])))), nil
}

// renumbered replaces the slots of one part, in the first column, by the numbers that hold their groups.
func (m *mergedGroups) renumbered(pending *flow.Source, offset int) *flow.Source {
	if len(m.parts) == 1 {
		return pending
	}
	source := pending.Through(func() flow.Stage {
		numbers := vector.New(vector.Int)
		return func(b *vector.Batch, emit flow.Emit) error {
			numbers.Resize(b.Rows)
			for row, slot := range b.Columns[0].Ints {
				numbers.Ints[row] = int64(m.holder(offset + int(slot)))
			}
			return emit(&vector.Batch{Columns: append([]*vector.Vector{numbers}, b.Columns[1:]...), Rows: b.Rows})
		}
	})
	source.Rows = pending.Rows
	return source
}

// groupBlock is slots [lo, hi) of one part.
type groupBlock struct{ part, lo, hi int }

func (m *mergedGroups) blocks() (blocks []groupBlock) {
	for i, part := range m.parts {
		for lo := 0; lo < part.keys.Len(); lo += vector.BatchRows {
			blocks = append(blocks, groupBlock{i, lo, min(lo+vector.BatchRows, part.keys.Len())})
		}
	}
	return blocks
}

// survivors returns the slots of a block that hold their group, in the memory of dst.
func (m *mergedGroups) survivors(block groupBlock, dst []int32) []int32 {
	dst = dst[:0]
	for slot := block.lo; slot < block.hi; slot++ {
		if number := m.offsets[block.part] + slot; m.holder(number) == number {
			dst = append(dst, int32(slot))
		}
	}
	return dst
}

// source yields a row for each group, and leaves m open. The results are computed as they are read.
func (m *mergedGroups) source() *flow.Source {
	blocks := m.blocks()
	m.next, m.finder = nil, nil
	m.account.shrink(4 * len(m.holders))
	return &flow.Source{Parts: len(blocks), Rows: m.count, NewReader: func() flow.Reader {
		out := newBatch(m.node.Output())
		var slots []int32
		return func(part int, emit flow.Emit) error {
			slots = m.survivors(blocks[part], slots)
			for rest := slots; len(rest) > 0; {
				if err := m.fill(out, blocks[part].part, rest); err != nil {
					return err
				}
				rest = rest[out.Rows:]
				if err := flow.Split(out, emit); err != nil {
					return err
				}
			}
			return m.Query.Err()
		}
	}}
}

// fill sets out to the rows of the first of some slots: all, unless their results are large.
func (m *mergedGroups) fill(out *vector.Batch, index int, slots []int32) error {
	n, part := m.node, m.parts[index]
	results, groupings := out.Columns[len(n.Keys):], out.Columns[len(n.Keys)+len(n.Calls):]
	for call := range part.states {
		results[call].Reset()
		done, err := m.appendResults(index, call, slots, results[call])
		if err != nil {
			return err
		}
		slots = slots[:done]
	}
	for call, result := range results[:len(n.Calls)] {
		if result.Len() > len(slots) {
			results[call] = result.Slice(0, len(slots))
		}
	}
	keys := part.keys.Batch()
	for key, column := range out.Columns[:len(n.Keys)] {
		if position := slices.Index(m.set, key); position >= 0 {
			column.Gather(keys.Columns[position], slots)
		} else {
			column.Repeat(vector.OfNulls(column.Kind, 1), 0, len(slots))
		}
	}
	for i, grouping := range n.Groupings {
		groupings[i].Repeat(vector.OfInts(m.omitted(grouping.Keys)), 0, len(slots))
	}
	out.Rows = len(slots)
	return nil
}

func (m *mergedGroups) appendResults(part, call int, slots []int32, out *vector.Vector) (done int, err error) {
	lock := &m.results[part*len(m.calls)+call]
	lock.Lock()
	defer lock.Unlock()
	states := m.parts[part].states[call]
	for ; done < len(slots) && len(out.Data) < vector.BatchBytes && err == nil; done++ {
		err = states.Result(int(slots[done]), out)
	}
	return done, err
}

// omitted is the value of GROUPING(keys).
func (m *mergedGroups) omitted(keys []int) (bits int64) {
	for _, key := range keys {
		bits <<= 1
		if !slices.Contains(m.set, key) {
			bits |= 1
		}
	}
	return bits
}

// release gives back the groups, but not the rows that their parts have spilled.
func (m *mergedGroups) release() {
	m.account.release()
	m.finder, m.holders = nil, nil
	for _, part := range m.parts {
		part.release()
	}
}

func (m *mergedGroups) close() {
	m.release()
	m.parts.close()
}
