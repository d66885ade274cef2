package cluster

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// The spans of the carriers overlap. So the rows are cut into segments at the ends of all spans, each segment
// is summarized once, and a carrier merges those that it covers.

// summary is the states of one aggregate: a slot for each segment, and one more for merging.
type summary struct {
	states function.States
	// filter may be nil.
	args, filter *eval.Program
	passed       vector.Batch
}

// summarize fills in the carriers. It aborts if an aggregate fails.
func (s *rangeSender) summarize(shipments []shipment) {
	var carriers []*carrier
	var ends []int
	for _, shipment := range shipments {
		for i, c := range shipment.carriers {
			carriers, ends = append(carriers, &shipment.carriers[i]), append(ends, c.summarized.lo, c.summarized.hi)
		}
	}
	slices.Sort(ends)
	ends = slices.Compact(ends)
	segmentsOf := func(c *carrier) (segments span) {
		segments.lo, _ = slices.BinarySearch(ends, c.summarized.lo)
		segments.hi, _ = slices.BinarySearch(ends, c.summarized.hi)
		return segments
	}
	var summaries []*summary
	for _, call := range s.Summaries {
		summaries = append(summaries, s.newSummary(call, len(ends)))
	}
	// changes has, for each segment, the peer groups that end in it for each of Groups. It is nil until that is read.
	changes := make([][]int64, len(ends))
	for _, c := range carriers {
		segments := segmentsOf(c)
		c.groups, c.states = make([]int64, len(s.Groups)), vector.New(vector.Bytes)
		for segment := segments.lo; segment < segments.hi; segment++ {
			if changes[segment] == nil {
				changes[segment] = s.readSegment(summaries, segment, span{ends[segment], ends[segment+1]})
			}
			for i, count := range changes[segment] {
				c.groups[i] += count
			}
		}
		// The carrier's own group is not summarized. Only the counts of carriers that come before a range are read.
		for i, keys := range s.Groups {
			c.groups[i] -= s.groupsEnding(span{c.row, c.row + 1}, keys)
		}
		for _, summary := range summaries {
			summary.appendMerged(c.states, segments, len(ends))
		}
	}
}

func (s *rangeSender) newSummary(call *plan.Invocation, segments int) *summary {
	columns := s.Root.Output()
	own := &summary{args: eval.Compile(s.ctx, columns, call.Args...)}
	if call.Filter != nil {
		own.filter = eval.CompileFilter(s.ctx, columns, call.Filter)
	}
	own.states = call.Function.Aggregate.NewStates(call.AggregateCall(s.ctx.Env))
	own.states.Grow(segments + 1)
	return own
}

// readSegment adds some rows to a slot of each summary, and counts their groups.
func (s *rangeSender) readSegment(summaries []*summary, slot int, rows span) []int64 {
	if len(summaries) > 0 {
		s.rows.each(rows.lo, rows.hi, func(b *vector.Batch, _ int) {
			b.Columns = b.Columns[:len(s.Root.Output())]
			for _, summary := range summaries {
				pgerr.Check(summary.add(slot, b))
			}
			pgerr.Check(s.ctx.Err())
		})
	}
	groups := make([]int64, len(s.Groups))
	for i, keys := range s.Groups {
		groups[i] = s.groupsEnding(rows, keys)
	}
	return groups
}

// groupsEnding counts those of some rows that the next row differs from, in so many keys.
func (s *rangeSender) groupsEnding(rows span, keys int) (count int64) {
	for row := rows.lo; row < min(rows.hi, s.rows.len()-1); row++ {
		if s.rows.compare(s.rows.keysAt(row), s.rows.keysAt(row+1), keys) != 0 {
			count++
		}
	}
	return count
}

func (s *summary) add(slot int, b *vector.Batch) error {
	if s.filter != nil {
		rows, err := s.filter.Select(b)
		if err != nil || len(rows) == 0 {
			return err
		}
		s.passed.Gather(b, rows)
		b = &s.passed
	}
	args, err := s.args.Eval(b)
	if err != nil {
		return err
	}
	return s.states.AddRange(slot, args, 0, b.Rows)
}

func (s *summary) appendMerged(out *vector.Vector, segments span, spare int) {
	s.states.Clear(spare)
	for segment := segments.lo; segment < segments.hi; segment++ {
		pgerr.Check(s.states.Merge(spare, s.states, segment))
	}
	pgerr.Check(s.states.Result(spare, out))
}
