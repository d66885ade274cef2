package tablescan

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/sql/vector"
)

// Filter is a condition on some columns of a Request. No value makes it fail, and it has no effects,
// so filters can run in any order.
type Filter struct {
	// Columns are positions in Request.Ordinals.
	Columns []int
	// NewTest prepares the condition for one worker.
	NewTest func() Test
	// Cost is the work for a row, in comparisons of integers.
	Cost float64
	// Redundant filters only repeat what an operator above does, and are dropped if few rows fail them.
	Redundant bool
}

// Test returns, in order, the rows of a batch that pass. They are valid until the next call.
type Test func(*vector.Batch) ([]int32, error)

// Filters keep the rows that pass them all.
type Filters []Filter

// Apply filters a source whose columns are already decoded, and which it takes over.
func (f Filters) Apply(in *flow.Source) *flow.Source {
	if len(f) == 0 {
		return in
	}
	return in.Through(func() flow.Stage {
		selector := f.NewSelector()
		var block batchBlock
		var out vector.Batch
		return func(b *vector.Batch, emit flow.Emit) error {
			block.reset(b)
			rows, err := selector.Select(&block, b.Rows, nil)
			switch {
			case err != nil || len(rows) == 0:
				return err
			case len(rows) == b.Rows:
				return emit(b)
			}
			out.Gather(b, rows)
			return emit(&out)
		}
	})
}

// Block is some rows whose columns are decoded only when they are asked for.
type Block interface {
	// Column returns the given rows, which ascend and are not empty, of the column at a position in
	// the Request. They are valid until the next call for that position.
	Column(position int, rows []int32) (*vector.Vector, error)
}

type batchBlock struct {
	batch    *vector.Batch
	gathered []vector.Vector
}

func (b *batchBlock) reset(batch *vector.Batch) {
	b.batch = batch
	if b.gathered == nil {
		b.gathered = make([]vector.Vector, len(batch.Columns))
	}
}

func (b *batchBlock) Column(position int, rows []int32) (*vector.Vector, error) {
	if len(rows) == b.batch.Rows {
		return b.batch.Columns[position], nil
	}
	b.gathered[position].Gather(b.batch.Columns[position], rows)
	return &b.gathered[position], nil
}

// Selector applies filters for one worker, each to the rows that the earlier ones kept. It counts
// what each rejects, and runs first those that reject most for their cost.
type Selector struct {
	steps []*step
	// all counts up from 0, and rows holds what is left of it.
	all, rows []int32
	blocks    int
}

type step struct {
	Filter
	test           Test
	input          vector.Batch
	tested, passed int
}

// NewSelector returns a selector for one worker.
func (f Filters) NewSelector() *Selector {
	s := new(Selector)
	for _, filter := range f {
		columns := make([]*vector.Vector, len(filter.Columns))
		s.steps = append(s.steps, &step{Filter: filter, test: filter.NewTest(), input: vector.Batch{Columns: columns}})
	}
	return s
}

// Select returns the rows that pass, of the given ones or else of all height rows of the block.
// They are valid until the next call.
func (s *Selector) Select(block Block, height int, rows []int32) ([]int32, error) {
	if rows == nil {
		for len(s.all) < height {
			s.all = append(s.all, int32(len(s.all)))
		}
		rows = s.all[:height]
	}
	s.blocks++
	if s.blocks == 2 || s.blocks%reorderEvery == 0 {
		s.reorder()
	}
	for _, step := range s.steps {
		if len(rows) == 0 {
			break
		}
		if step.isIdle() && s.blocks%reorderEvery != 0 {
			continue
		}
		passed, err := step.run(block, rows)
		if err != nil {
			return nil, err
		}
		rows = s.narrow(rows, passed, height)
	}
	return rows, nil
}

// narrow returns the elements of rows at the positions in passed.
func (s *Selector) narrow(rows, passed []int32, height int) []int32 {
	switch {
	case len(passed) == len(rows):
		return rows
	case len(rows) == height:
		return passed
	}
	// rows may be s.rows itself: no element is written before it is read, as passed ascends.
	narrowed := slices.Grow(s.rows[:0], len(passed))[:len(passed)]
	for i, position := range passed {
		narrowed[i] = rows[position]
	}
	s.rows = narrowed
	return narrowed
}

func (s *step) run(block Block, rows []int32) ([]int32, error) {
	for i, position := range s.Columns {
		column, err := block.Column(position, rows)
		if err != nil {
			return nil, err
		}
		s.input.Columns[i] = column
	}
	s.input.Rows = len(rows)
	passed, err := s.test(&s.input)
	s.tested += len(rows)
	s.passed += len(passed)
	return passed, err
}

// reorderEvery is the number of blocks after which the order is reconsidered, and idle filters get
// another try: in a sorted table, what a filter rejects changes along the way.
const reorderEvery = 8

// isIdle reports whether a redundant filter has lately rejected too few rows to pay for itself.
func (s *step) isIdle() bool {
	return s.Redundant && s.tested > 0 && 10*s.passed > 9*s.tested
}

// rank is the cost of rejecting a row. A filter that has seen no row counts as rejecting half.
func (s *step) rank() float64 {
	rejected := float64(s.tested-s.passed+1) / float64(s.tested+2)
	return s.Cost / rejected
}

func (s *Selector) reorder() {
	slices.SortStableFunc(s.steps, func(a, b *step) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, step := range s.steps {
		// Old counts fade.
		step.tested /= 2
		step.passed /= 2
	}
}
