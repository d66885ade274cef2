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
	// mostRuns limits one merge, which holds a segment of each run in memory.
	mostRuns = 16
	// A segment is rewritten once one in this many of its rows is dead.
	deadShare = 5
)

// tier returns the segments of the last fanIn or more neighbouring runs of like size, or nil.
// A run joins only if it is at most twice the size of those after it, so each merge makes a row's
// run half as large again, and a row is rewritten a logarithmic number of times.
func tier(runs [][]*segment, fanIn int) []*segment {
	for end := len(runs); end >= fanIn; end-- {
		start, rows := end-1, sizeOf(runs[end-1]).rows
		for start > 0 && end-start < mostRuns && sizeOf(runs[start-1]).rows <= 2*rows {
			start--
			rows += sizeOf(runs[start]).rows
		}
		if end-start >= fanIn {
			return slices.Concat(runs[start:end]...)
		}
	}
	return nil
}

// stretches returns the longest sequences of neighbouring segments that all qualify.
func stretches(segments []*segment, qualifies func(*segment) bool) (found [][]*segment) {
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

// tailOf returns the resident segments at the end of t that upkeep has not claimed.
func tailOf(t *table) []*segment {
	start := len(t.segments)
	for start > 0 && t.segments[start-1].resident && !t.segments[start-1].claimed.Load() {
		start--
	}
	return t.segments[start:]
}

// tidyTail keeps the pieces of a committed tail few. It works in memory only.
func (b *builder) tidyTail(id TableID, t *table) (*table, error) {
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

// tidyOwn keeps what a transaction has added in bounded memory, and its indexes in few runs.
func (b *builder) tidyOwn(ctx context.Context, t *table) (*table, error) {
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
		var err error
		if t, err = b.tidyIndex(ctx, t, &t.schema.Indexes[i]); err != nil {
			return nil, err
		}
	}
	return t, nil
}

func (b *builder) tidyIndex(ctx context.Context, t *table, index *Index) (*table, error) {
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
// It takes the shortest stretch, so that repeated merges rewrite each row few times.
func fewRuns(segments []*segment) (best []*segment) {
	runs := runsOf(segments)
	width := min(len(runs), mostRuns)
	for start := 0; width > 1 && start+width <= len(runs); start++ {
		if window := slices.Concat(runs[start : start+width]...); best == nil || sizeOf(window).rows < sizeOf(best).rows {
			best = window
		}
	}
	return best
}

// withinRuns cuts segments down to what one merge can take.
func withinRuns(segments []*segment) []*segment {
	runs := runsOf(segments)
	return slices.Concat(runs[:min(len(runs), mostRuns)]...)
}

// chooseRows returns the segments that upkeep should merge next, or nil. wasteful says which hold
// too many dead rows. A thorough choice goes on until only the last segment is not full.
func (o *Options) chooseRows(t *table, wasteful map[*segment]bool, thorough bool) []*segment {
	var tailSize size
	for _, pieces := range stretches(t.segments, func(g *segment) bool { return g.resident }) {
		if sizeOf(pieces).reaches(o.tail) {
			return pieces
		}
		tailSize = sizeOf(pieces)
	}
	small := func(g *segment) bool { return !size{g.rows, g.weight}.reaches(o.segment) }
	for _, stretch := range stretches(t.segments, func(g *segment) bool { return small(g) || wasteful[g] }) {
		if first := slices.IndexFunc(stretch, func(g *segment) bool { return wasteful[g] }); first >= 0 {
			if !stretch[0].resident && !thorough { // A small loss does not repay rewriting what is before it.
				stretch = stretch[first:]
			}
			return withinRuns(stretch)
		}
		if len(stretch) > 1 && (thorough || sizeOf(stretch).reaches(o.segment)) {
			return withinRuns(stretch)
		}
		if inputs := tier(singly(stretch), eagerFanIn); inputs != nil && sizeOf(inputs).rows > tailSize.rows {
			return inputs
		}
	}
	if thorough {
		return fewRuns(t.segments)
	}
	if inputs := tier(runsOf(t.segments), eagerFanIn); sizeOf(inputs).reaches(o.tail) {
		return inputs
	}
	return nil
}

// chooseEntries is chooseRows for an index.
func chooseEntries(t *table, index *Index, thorough bool) []*segment {
	entries := t.indexes[index.ID]
	indexed := sizeOf(slices.Concat(stretches(t.segments, func(g *segment) bool { return !g.resident })...)).rows
	stale := sizeOf(entries).rows - indexed
	if stale > indexed/2 || thorough && stale > 0 {
		if len(runsOf(entries)) > mostRuns {
			return fewRuns(entries)
		}
		return entries
	}
	if thorough {
		return fewRuns(entries)
	}
	return tier(runsOf(entries), eagerFanIn)
}
