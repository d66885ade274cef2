package window

import (
	"slices"
	"sort"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// stream evaluates input that is sorted already as it passes, holding one partition at a time.
// The input is cut at borders of partitions into ranges, each of which is a part of the output.
type stream struct {
	*operator
	in *flow.Source
	// keys are the positions of the partition keys in the input.
	keys []int
	// peeked holds the parts that were read to find the cuts.
	peeked map[int]*vector.Batch
	cuts   []cut
}

// cut is a row of a part.
type cut struct{ part, row int }

var (
	// peekParts is how far a border is looked for, and rangeParts the least size of a range.
	peekParts  = tuning.Size("window.peekParts", 4, 1)
	rangeParts = max(tuning.Size("window.rangeParts", 16, 1), peekParts)
	// streamedRows is the size from which a partition is left to the path that can spill.
	streamedRows = tuning.Size("window.streamedRows", 1<<18, 4)
)

func (o *operator) canStream() bool {
	return len(o.node.Partition) > 0 && o.node.Sorted == len(o.keys) &&
		!slices.ContainsFunc(o.carried, func(c carried) bool { return plan.IsVolatile(c.expr) })
}

// openStream takes over in.
func (o *operator) openStream(in *flow.Source) (*flow.Source, error) {
	s := &stream{operator: o, in: in, peeked: map[int]*vector.Batch{}, cuts: []cut{{}}}
	for _, key := range o.node.Partition {
		s.keys = append(s.keys, slices.Index(o.input, key.Expr.(*plan.Column)))
	}
	ranges := min(in.Parts/rangeParts, 2*o.ctx.Workers)
	if in.Serial {
		ranges = 1
	}
	if err := s.findCuts(ranges); err != nil {
		in.Close()
		o.memory.Close()
		return nil, err
	}
	if len(s.cuts) < ranges { // The partitions are large, and workers must share them.
		return o.openSorting(&flow.Source{Parts: in.Parts, Rows: in.Rows, NewReader: s.replay, Release: in.Release})
	}
	s.cuts = append(s.cuts, cut{part: in.Parts})
	release := func() {
		in.Close()
		o.close()
	}
	return &flow.Source{
		Parts: len(s.cuts) - 1, Rows: in.Rows, Serial: in.Serial, NewReader: s.newReader, Release: release,
	}, nil
}

// findCuts looks for a border near the start of each range but the first, in all of them at once.
func (s *stream) findCuts(ranges int) error {
	if ranges <= 1 {
		return nil
	}
	peeked, borders := make([][]*vector.Batch, ranges-1), make([]int, ranges-1)
	firstOf := func(n int) int { return s.in.Parts * (n + 1) / ranges }
	err := s.ctx.ForEach(ranges-1, func(_, n int) error {
		read := s.in.NewReader()
		for part := range peekParts {
			rows := new(vector.Batch)
			err := read(firstOf(n)+part, func(b *vector.Batch) error {
				rows.Append(b, 0, b.Rows)
				return s.ctx.Err()
			})
			peeked[n] = append(peeked[n], rows)
			borders[n] = s.endOf(rows, 0, rows)
			if err != nil || borders[n] < rows.Rows {
				return err
			}
		}
		return nil
	})
	for n := 0; err == nil && n < len(peeked); n++ {
		for part, rows := range peeked[n] {
			s.peeked[firstOf(n)+part] = rows
		}
		if last := len(peeked[n]) - 1; borders[n] < peeked[n][last].Rows {
			s.cuts = append(s.cuts, cut{firstOf(n) + last, borders[n]})
		}
	}
	return err
}

// replay reads the input as if nothing had been peeked at.
func (s *stream) replay() flow.Reader {
	read := s.in.NewReader()
	return func(part int, emit flow.Emit) error {
		if rows := s.peeked[part]; rows != nil {
			return flow.Split(rows, emit)
		}
		return read(part, emit)
	}
}

func (s *stream) samePartition(a *vector.Batch, i int, b *vector.Batch, j int) bool {
	for _, key := range s.keys {
		x, y := a.Columns[key], b.Columns[key]
		t := s.input[key].Of
		if t.SortKey != nil {
			x, y = t.Comparable(x.Slice(i, i+1), new(vector.Vector)), t.Comparable(y.Slice(j, j+1), new(vector.Vector))
			if (vector.Direction{}).Compare(x, 0, y, 0) != 0 {
				return false
			}
		} else if (vector.Direction{}).Compare(x, i, y, j) != 0 {
			return false
		}
	}
	return true
}

// endOf returns how many of the first rows of b are in the partition of a row of other.
func (s *stream) endOf(other *vector.Batch, row int, b *vector.Batch) int {
	return sort.Search(b.Rows, func(i int) bool { return !s.samePartition(other, row, b, i) })
}

// streamReader is one worker's state.
type streamReader struct {
	*stream
	evaluator *evaluator
	read      flow.Reader
	// open is the rows of the partition that has not ended yet.
	open       vector.Batch
	projection *projection
	// Once a partition is too large, or an argument fails, the rest of the range is diverted.
	diverted bool
}

func (s *stream) newReader() flow.Reader {
	r := &streamReader{
		stream: s, evaluator: s.newEvaluator(), read: s.replay(), projection: s.newProjection(s.ctx, new(faults)),
	}
	return r.readRange
}

// readRange evaluates a range, and puts what it diverts through the sorting path, which is
// handed nothing in the usual case.
func (r *streamReader) readRange(n int, emit flow.Emit) error {
	r.open.Reset()
	r.diverted = false
	rest, err := r.fork().openSorting(flow.Generate(func(divert flow.Emit) error {
		err := r.each(r.cuts[n], r.cuts[n+1], func(b *vector.Batch) error { return r.take(b, emit, divert) })
		if err != nil {
			return err
		}
		return r.finish(&r.open, emit, divert)
	}))
	if err != nil {
		return err
	}
	defer rest.Close()
	return rest.Each(emit)
}

func (r *streamReader) each(from, to cut, take flow.Emit) (err error) {
	part := from.part
	if from.row > 0 {
		err, part = flow.Split(r.peeked[part].Slice(from.row, r.peeked[part].Rows), take), part+1
	}
	for ; part < to.part && err == nil; part++ {
		err = r.read(part, take)
	}
	if to.row > 0 && err == nil {
		err = flow.Split(r.peeked[to.part].Slice(0, to.row), take)
	}
	return err
}

// take evaluates the partitions that end in b, and copies only the rows of those that cross its ends.
func (r *streamReader) take(b *vector.Batch, emit, divert flow.Emit) error {
	if r.diverted {
		return divert(b)
	}
	head := 0
	if r.open.Rows > 0 {
		head = r.endOf(&r.open, 0, b)
		r.open.Append(b, 0, head)
	}
	if head == b.Rows {
		r.diverted = r.open.Rows > streamedRows || int64(r.open.Footprint()) > r.memory.Limit()/32
		if r.diverted {
			return r.finish(&r.open, emit, divert)
		}
		return r.ctx.Err()
	}
	tail := sort.Search(b.Rows, func(i int) bool { return r.samePartition(b, i, b, b.Rows-1) })
	err := r.finish(&r.open, emit, divert)
	if err == nil {
		err = r.finish(b.Slice(head, tail), emit, divert)
	}
	r.open.Append(b, tail, b.Rows)
	if err == nil && r.diverted {
		err = r.finish(&r.open, emit, divert)
	}
	return err
}

// finish evaluates whole partitions, or diverts them, and empties b.
func (r *streamReader) finish(b *vector.Batch, emit, divert flow.Emit) error {
	if b.Rows == 0 {
		return nil
	}
	defer b.Reset()
	if !r.diverted {
		projected, err := r.projection.apply(b)
		if err != nil {
			return err
		}
		r.diverted = len(r.projection.faults.errors) > 0
		if !r.diverted {
			return r.evaluator.evaluateAll(projected, emit)
		}
	}
	return flow.Split(b, divert)
}
