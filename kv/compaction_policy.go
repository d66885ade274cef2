package kv

import (
	"context"
	"slices"

	"github.com/orieldb/oriel/kv/idset"
)

const (
	// Runs of like size are merged from this many on: eagerly in the background, and lazily where a
	// statement waits for it.
	eagerFanIn, lazyFanIn = 4, 8
	// maxMergeRuns limits one merge, which holds a segment of each run in memory.
	maxMergeRuns = 16
	// A segment is rewritten once one in this many of its rows is dead.
	deadShare = 5
)

// tier returns the segments of the last fanIn or more neighbouring runs of like size, or nil.
// A run joins only if it is at most twice the size of those after it, so each merge makes a row's
// run half as large again, and a row is rewritten a logarithmic number of times.
func tier(runs [][]*segment, fanIn int) []*segment {
	for end := len(runs); end >= fanIn; end-- {
		start, rows := end-1, sizeOf(runs[end-1]).rows
		for start > 0 && end-start < maxMergeRuns && sizeOf(runs[start-1]).rows <= 2*rows {
			start--
			rows += sizeOf(runs[start]).rows
		}
		if end-start >= fanIn {
			return slices.Concat(runs[start:end]...)
		}
	}
	return nil
}

// consecutive returns the longest sequences of neighbouring segments that all qualify.
func consecutive(segments []*segment, qualifies func(*segment) bool) (found [][]*segment) {
	start := 0
	for i := 0; i <= len(segments); i++ {
		if i == len(segments) || !qualifies(segments[i]) {
			if i > start {
				found = append(found, segments[start:i])
			}
			start = i + 1
		}
	}
	return found
}

// tailOf returns the resident segments at the end of t that compaction has not claimed.
func tailOf(t *table) []*segment {
	start := len(t.segments)
	for start > 0 && t.segments[start-1].resident && !t.segments[start-1].compacting.Load() {
		start--
	}
	return t.segments[start:]
}

// compactTail keeps the pieces of a committed tail few. It works in memory only.
func (b *builder) compactTail(id TableID, t *table) (*table, error) {
	tail := tailOf(t)
	for sizeOf(tail).reaches(b.store.options.tail) {
		tail = tail[1:]
	}
	inputs := tier(singly(tail), lazyFanIn)
	if inputs == nil {
		return t, nil
	}
	m, err := b.mergeRows(context.Background(), t, inputs, b.store.purgeable(id, t))
	if err != nil {
		return nil, err
	}
	return m.applyTo(t), nil
}

// compactOwn keeps what a transaction has added in bounded memory, and its indexes in few runs.
func (b *builder) compactOwn(ctx context.Context, t *table) (*table, error) {
	inputs := tailOf(t)
	if !sizeOf(inputs).reaches(b.store.options.tail) {
		inputs = tier(singly(inputs), lazyFanIn)
	}
	if inputs != nil {
		m, err := b.mergeRows(ctx, t, inputs, idset.Set{})
		if err != nil {
			return nil, err
		}
		t = m.applyTo(t)
	}
	for i := range t.schema.Indexes {
		compacted, err := b.compactIndex(ctx, t, &t.schema.Indexes[i])
		if err != nil {
			return nil, err
		}
		t = compacted
	}
	return t, nil
}

func (b *builder) compactIndex(ctx context.Context, t *table, index *Index) (*table, error) {
	inputs := tier(runsOf(t.indexes[index.ID]), lazyFanIn)
	if inputs == nil {
		return t, nil
	}
	m, err := b.mergeEntries(ctx, t, index, inputs)
	if err != nil {
		return nil, err
	}
	return m.applyTo(t), nil
}

// fewRuns returns as many neighbouring runs as one merge can take, or nil if there is just one.
// It takes the fewest rows, so that repeated merges rewrite each row few times.
func fewRuns(segments []*segment) (best []*segment) {
	runs := runsOf(segments)
	width := min(len(runs), maxMergeRuns)
	for start := 0; width > 1 && start+width <= len(runs); start++ {
		window := slices.Concat(runs[start : start+width]...)
		if best == nil || sizeOf(window).rows < sizeOf(best).rows {
			best = window
		}
	}
	return best
}

// withinRuns cuts segments down to what one merge can take.
func withinRuns(segments []*segment) []*segment {
	runs := runsOf(segments)
	return slices.Concat(runs[:min(len(runs), maxMergeRuns)]...)
}

// chooseRows returns the segments that compaction should merge next, or nil. wasteful says which hold
// too many dead rows. A full choice goes on until only the last segment is not full.
func (o *Options) chooseRows(t *table, wasteful map[*segment]bool, full bool) []*segment {
	var tailSize size
	for _, pieces := range consecutive(t.segments, func(seg *segment) bool { return seg.resident }) {
		if sizeOf(pieces).reaches(o.tail) {
			return pieces
		}
		tailSize = sizeOf(pieces)
	}
	small := func(seg *segment) bool { return !size{seg.rows, seg.weight}.reaches(o.segment) }
	for _, group := range consecutive(t.segments, func(seg *segment) bool { return small(seg) || wasteful[seg] }) {
		if first := slices.IndexFunc(group, func(seg *segment) bool { return wasteful[seg] }); first >= 0 {
			if !group[0].resident && !full { // A small loss does not repay rewriting what is before it.
				group = group[first:]
			}
			return withinRuns(group)
		}
		if len(group) > 1 && (full || sizeOf(group).reaches(o.segment)) {
			return withinRuns(group)
		}
		if inputs := tier(singly(group), eagerFanIn); inputs != nil && sizeOf(inputs).rows > tailSize.rows {
			return inputs
		}
	}
	if full {
		return fewRuns(t.segments)
	}
	if inputs := tier(runsOf(t.segments), eagerFanIn); sizeOf(inputs).reaches(o.tail) {
		return inputs
	}
	return nil
}

// chooseEntries is chooseRows for an index.
func chooseEntries(t *table, index *Index, full bool) []*segment {
	entries := t.indexes[index.ID]
	stale := staleEntryCount(t, index)
	if stale > sizeOf(entries).rows/3 || full && stale > 0 {
		if len(runsOf(entries)) > maxMergeRuns {
			return fewRuns(entries)
		}
		return entries
	}
	if full {
		return fewRuns(entries)
	}
	return tier(runsOf(entries), eagerFanIn)
}

// staleEntryCount returns at least how many entries of an index are for segments that have left the table.
func staleEntryCount(t *table, index *Index) int {
	count := sizeOf(t.indexes[index.ID]).rows
	for _, seg := range t.segments {
		if !seg.resident {
			count -= seg.rows
		}
	}
	return count
}
