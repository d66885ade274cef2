package routine

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/plpgsql"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// This file runs a function on many rows at once, each in a lane. The lanes that are at the same
// statement form a batch with a column for each variable, so an expression costs what it would in a
// query. A condition splits a batch, and the parts are joined again where their paths meet.
//
// Nothing that is done here has an effect. So at the first thing that lanes cannot do, an error
// included, the work is thrown away, and the rows are called one by one.

var (
	// laneRows keeps the variables of a batch in the cache.
	laneRows = tuning.Size("routine.laneRows", 1024, 2)
	// fewestLanes is the number of rows from which lanes repay their copying.
	fewestLanes = tuning.Size("routine.fewestLanes", 8, 2)
)

const (
	// mostSetbacks is how often a frame tries lanes in vain before it gives them up.
	mostSetbacks = 2
	// mostLaneBytes bounds one variable over all lanes.
	mostLaneBytes = 8 << 20
)

var errNeedsRows = errors.New("the routine must be run a row at a time")

// laneMachine is a frame's state while it runs lanes.
type laneMachine struct {
	*frame
	setbacks int
	// results has the values that were returned, and places says where among them each lane's is.
	results vector.Vector
	places  []int32
	// waiting holds the lanes that have left for a label, until control gets there.
	waiting map[destination]*vector.Batch
	idle    []*vector.Batch
	// The selections of a split.
	chosen, others []int32
}

type destination struct {
	label     *plpgsql.Label
	continues bool
}

// callInLanes appends the results for some rows of a call, and reports whether it could.
func (f *frame) callInLanes(c *function.Call, lo, hi int) bool {
	m := &f.lanes
	if f.tree == nil || hi-lo < fewestLanes || m.setbacks >= mostSetbacks || f.result.isRow() || len(f.outputs) > 0 ||
		f.result.Type == types.Void || slices.ContainsFunc(f.slots, func(t valueType) bool { return t.Type == types.Record }) {
		return false
	}
	m.frame, m.waiting = f, map[destination]*vector.Batch{}
	m.results.Kind = f.result.Kind
	m.results.Reset()
	m.results.AppendNull()
	m.places = append(m.places[:0], make([]int32, hi-lo)...)
	f.refresh()
	left, err := m.statement(f.tree.Body, m.start(c, lo, hi))
	if err != nil || left != nil {
		m.setbacks++
		return false
	}
	var ordered vector.Vector
	ordered.Gather(&m.results, m.places)
	c.Out.Append(&ordered, 0, hi-lo)
	return true
}

// start returns the lanes of a call. After the variables comes a column with the number of each lane,
// and then three for each FOR loop that is running. A variable that has no value yet is an empty column.
func (m *laneMachine) start(c *function.Call, lo, hi int) *vector.Batch {
	all := &vector.Batch{Rows: hi - lo}
	for range m.slots {
		all.Columns = append(all.Columns, new(vector.Vector))
	}
	for i, slot := range m.inputs {
		all.Columns[slot] = c.Args[i].Slice(lo, hi)
	}
	numbers := vector.New(vector.Int)
	m.chosen = m.chosen[:0]
	for lane := range hi - lo {
		numbers.AppendInt(int64(lane))
		if !c.IsNull(lo + lane) {
			m.chosen = append(m.chosen, int32(lane))
		}
	}
	all.Columns = append(all.Columns, numbers)
	return m.pick(all, m.chosen)
}

// pick returns a copy of some lanes, or nil if there are none. Each batch owns its columns.
func (m *laneMachine) pick(from *vector.Batch, rows []int32) *vector.Batch {
	if len(rows) == 0 {
		return nil
	}
	to := new(vector.Batch)
	if last := len(m.idle) - 1; last >= 0 {
		to, m.idle = m.idle[last], m.idle[:last]
	}
	to.Rows, to.Columns = len(rows), to.Columns[:min(len(to.Columns), len(from.Columns))]
	for i, column := range from.Columns {
		if i == len(to.Columns) {
			to.Columns = append(to.Columns, new(vector.Vector))
		}
		own := to.Columns[i]
		own.Reset()
		own.Kind = column.Kind
		switch {
		case column.Len() == 0:
		case column.Layout() != vector.Bytes:
			own.Gather(column, rows)
		default: // A gathered vector would share its bytes with the source.
			for _, row := range rows {
				own.AppendRow(column, int(row))
			}
		}
	}
	return to
}

// join returns the lanes of two batches, either of which may be nil, with the first width columns.
func (m *laneMachine) join(a, b *vector.Batch, width int) *vector.Batch {
	if a == nil || b != nil && b.Rows > a.Rows {
		a, b = b, a
	}
	if a == nil {
		return nil
	}
	a.Columns = a.Columns[:width]
	if b == nil {
		return a
	}
	for i, column := range a.Columns {
		other := b.Columns[i]
		if column.Len() == 0 || other.Len() == 0 || column.Kind != other.Kind {
			column.Reset() // The variable's block has ended on one of the paths.
		} else {
			column.Append(other, 0, b.Rows)
			column.Constant = false
		}
	}
	a.Rows += b.Rows
	m.idle = append(m.idle, b)
	return a
}

// split divides lanes by a test.
func (m *laneMachine) split(lanes *vector.Batch, holds func(row int) bool) (chosen, others *vector.Batch) {
	m.chosen, m.others = m.chosen[:0], m.others[:0]
	for row := range lanes.Rows {
		if holds(row) {
			m.chosen = append(m.chosen, int32(row))
		} else {
			m.others = append(m.others, int32(row))
		}
	}
	switch {
	case len(m.others) == 0:
		return lanes, nil
	case len(m.chosen) == 0:
		return nil, lanes
	}
	chosen, others = m.pick(lanes, m.chosen), m.pick(lanes, m.others)
	m.idle = append(m.idle, lanes)
	return chosen, others
}

// test divides lanes by a condition. One that is nil holds for all.
func (m *laneMachine) test(condition *plpgsql.Query, lanes *vector.Batch) (chosen, others *vector.Batch, err error) {
	if condition == nil {
		return lanes, nil, nil
	}
	v, _, err := m.compute(condition, lanes, plain(types.Bool))
	if err != nil {
		return nil, nil, err
	}
	chosen, others = m.split(lanes, func(row int) bool { return v.Bools[row] && !v.IsNull(row) })
	return chosen, others, nil
}

// compute returns the values of an expression, which have the given type unless that is zero.
func (m *laneMachine) compute(q *plpgsql.Query, lanes *vector.Batch, to valueType) (*vector.Vector, valueType, error) {
	if q.Form == plpgsql.Assignment {
		return nil, to, errNeedsRows
	}
	e, err := m.evaluatorOf(q, nil, to)
	if err != nil {
		return nil, to, err
	}
	unset := func(slot int) bool { return lanes.Columns[slot].Len() != lanes.Rows }
	if !e.repeatable || to.Type != nil && e.result.Type != to.Type || slices.ContainsFunc(e.used, unset) {
		return nil, to, errNeedsRows
	}
	results, err := e.program.Eval(lanes)
	if err == nil && results[0].VariableBytes(0, lanes.Rows) > mostLaneBytes {
		err = errNeedsRows
	}
	return results[0], e.result, err
}

// set copies values into a column.
func (m *laneMachine) set(lanes *vector.Batch, slot int, values *vector.Vector) {
	next := m.spare[slot]
	next.Reset()
	next.Kind = values.Kind
	next.Append(values, 0, lanes.Rows)
	m.spare[slot], lanes.Columns[slot] = lanes.Columns[slot], next
}

func (m *laneMachine) assign(v *plpgsql.Variable, q *plpgsql.Query, lanes *vector.Batch) error {
	values, t, err := m.compute(q, lanes, m.slots[v.Slot])
	if err != nil {
		return err
	}
	if v.NotNull && slices.Contains(values.Nulls, true) {
		return errNeedsRows
	}
	if m.slots[v.Slot].Type == nil {
		m.held[v.Slot] = t
	}
	m.set(lanes, v.Slot, values)
	return nil
}

func (m *laneMachine) statements(list []plpgsql.Statement, lanes *vector.Batch) (_ *vector.Batch, err error) {
	for i := 0; i < len(list) && lanes != nil && err == nil; i++ {
		lanes, err = m.statement(list[i], lanes)
	}
	return lanes, err
}

// statement takes over some lanes, and returns those that go on to the next statement.
func (m *laneMachine) statement(statement plpgsql.Statement, lanes *vector.Batch) (*vector.Batch, error) {
	if lanes == nil {
		return nil, nil
	}
	switch s := statement.(type) {
	case *plpgsql.Assign:
		if s.Target.Field == "" {
			return lanes, m.assign(s.Target.Variable, s.Value, lanes)
		}
	case *plpgsql.Branch:
		return m.branch(s, lanes)
	case *plpgsql.Block:
		return m.block(s, lanes)
	case *plpgsql.Loop:
		return m.loop(s, lanes, func(lanes *vector.Batch) (_, _ *vector.Batch, _ error) { return m.test(s.While, lanes) })
	case *plpgsql.ForRange:
		return m.forRange(s, lanes)
	case *plpgsql.Exit:
		leaving, staying, err := m.test(s.When, lanes)
		if leaving != nil {
			to := destination{s.Label, s.Continue}
			width := len(leaving.Columns)
			if earlier := m.waiting[to]; earlier != nil {
				width = min(width, len(earlier.Columns))
			}
			m.waiting[to] = m.join(m.waiting[to], leaving, width)
		}
		return staying, err
	case *plpgsql.Return:
		return nil, m.giveResults(s, lanes)
	}
	return nil, errNeedsRows
}

// arrive adds to some lanes those that have left for a destination.
func (m *laneMachine) arrive(lanes *vector.Batch, at destination, width int) *vector.Batch {
	lanes = m.join(lanes, m.waiting[at], width)
	delete(m.waiting, at)
	return lanes
}

func (m *laneMachine) giveResults(s *plpgsql.Return, lanes *vector.Batch) error {
	values, _, err := m.compute(s.Value, lanes, m.result)
	if err != nil {
		return err
	}
	for row, lane := range lanes.Columns[len(m.slots)].Ints {
		m.places[lane] = int32(m.results.Len() + row)
	}
	m.results.Append(values, 0, lanes.Rows)
	m.idle = append(m.idle, lanes)
	return nil
}

// block needs no handlers, as an error sends the rows to be called one by one.
func (m *laneMachine) block(b *plpgsql.Block, lanes *vector.Batch) (*vector.Batch, error) {
	width := len(lanes.Columns)
	for _, v := range b.Declared {
		t := m.slots[v.Slot]
		switch {
		case v.Default != nil:
			if err := m.assign(v, v.Default, lanes); err != nil {
				return nil, err
			}
		case t.Base != nil:
			return nil, errNeedsRows
		default:
			m.set(lanes, v.Slot, vector.OfNulls(t.Kind, lanes.Rows))
		}
	}
	lanes, err := m.statements(b.Body, lanes)
	return m.arrive(lanes, destination{label: b.Label}, width), err
}

func (m *laneMachine) branch(s *plpgsql.Branch, lanes *vector.Batch) (done *vector.Batch, err error) {
	width := len(lanes.Columns)
	if s.Subject != nil {
		err = m.assign(s.Held, s.Subject, lanes)
	}
	for i := 0; i < len(s.Arms) && lanes != nil && err == nil; i++ {
		var chosen *vector.Batch
		chosen, lanes, err = m.test(s.Arms[i].Condition, lanes)
		if err == nil {
			chosen, err = m.statements(s.Arms[i].Body, chosen)
		}
		done = m.join(done, chosen, width)
	}
	if err != nil || lanes != nil && s.MustMatch {
		return nil, errNeedsRows
	}
	lanes, err = m.statements(s.Else, lanes)
	return m.join(done, lanes, width), err
}

// loop runs a body for as long as admit lets any lanes in.
func (m *laneMachine) loop(
	s *plpgsql.Loop, lanes *vector.Batch, admit func(*vector.Batch) (in, out *vector.Batch, err error),
) (done *vector.Batch, _ error) {
	width := len(lanes.Columns)
	for lanes != nil {
		in, out, err := admit(lanes)
		if err == nil {
			in, err = m.statements(s.Body, in)
		}
		if err = errors.Join(err, m.context.Err()); err != nil {
			return nil, err
		}
		done = m.join(done, out, width)
		lanes = m.arrive(in, destination{s.Label, true}, width)
	}
	return m.arrive(done, destination{label: s.Label}, width), nil
}

func (m *laneMachine) forRange(s *plpgsql.ForRange, lanes *vector.Batch) (*vector.Batch, error) {
	width := len(lanes.Columns)
	for _, q := range []*plpgsql.Query{s.From, s.To, s.Step} {
		values := vector.OfInts(slices.Repeat([]int64{1}, lanes.Rows)...)
		if q != nil {
			computed, _, err := m.compute(q, lanes, plain(types.Int4))
			if err != nil || slices.Contains(computed.Nulls, true) || q == s.Step && slices.Min(computed.Ints) <= 0 {
				return nil, errNeedsRows
			}
			copy(values.Ints, computed.Ints)
		}
		lanes.Columns = append(lanes.Columns, values)
	}
	sign := int64(1)
	if s.Reverse {
		sign = -1
	}
	lanes, err := m.loop(&s.Loop, lanes, func(lanes *vector.Batch) (in, out *vector.Batch, _ error) {
		next, end := lanes.Columns[width].Ints, lanes.Columns[width+1].Ints
		in, out = m.split(lanes, func(row int) bool { return inRange(next[row], end[row], s.Reverse) })
		if in != nil {
			m.set(in, s.Counter.Slot, in.Columns[width])
			for row, step := range in.Columns[width+2].Ints {
				in.Columns[width].Ints[row] += sign * step
			}
		}
		return in, out, nil
	})
	return m.join(lanes, nil, width), err
}
