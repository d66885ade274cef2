// Package block lets evaluators read sorted rows a block at a time, so that none of them needs a
// whole partition in memory.
//
// The input is divided into spans. A span is either one block of whole partitions, or a single
// partition of several blocks, cut at fixed distances from its start. What an evaluator must know
// about distant blocks it keeps in a Summary, a few words a block; what it derives from the rows
// of a block it keeps in a Cache, and derives again when needed. So any block can be evaluated
// by any worker, in any order. Positions count rows from the start of the span.
package block

import (
	"math"
	"sort"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Input is sorted rows. Read is called by several workers at once.
type Input interface {
	Len() int
	Read(column, lo, hi int, out *vector.Vector) error
}

// Span is rows [Start, Start+Rows) of an input.
type Span struct {
	Input       Input
	Start, Rows int
	// BlockRows is the height of its blocks.
	BlockRows int
	summaries []any
}

// errTooLong keeps positions within 32 bits, with room to step a block past the end.
var errTooLong = pgerr.New(pgerr.ProgramLimitExceeded, "a window partition cannot have more than 2 billion rows")

// Divide cuts the input into spans.
func (c *Cursor) Divide(in Input) []*Span {
	var spans []*Span
	for start := 0; start < in.Len(); {
		c.Poll()
		end := c.spanEnd(in, start)
		if end-start > math.MaxInt32-2*c.Size() {
			pgerr.Abort(errTooLong)
		}
		spans = append(spans, &Span{Input: in, Start: start, Rows: end - start, BlockRows: c.Size()})
		start = end
	}
	return spans
}

// spanEnd returns the last partition border near start, or else the first beyond. Small partitions
// make up only a part of a block, so that all that is computed from them stays in the cache.
func (c *Cursor) spanEnd(in Input, start int) int {
	limit := start + c.Size()/4
	if limit >= in.Len() || len(c.partitionKeys) == 0 {
		return in.Len()
	}
	if !c.sameKeys(in, start, limit) {
		// Gallop backwards to the start of the partition that reaches the limit.
		reach := 16
		for limit-reach > start && c.sameKeys(in, limit-reach, limit) {
			reach *= 4
		}
		lo := max(limit-reach, start)
		return lo + sort.Search(limit-lo, func(i int) bool { return c.sameKeys(in, lo+i, limit) })
	}
	reach := c.Size() / 4
	for limit+reach < in.Len() && c.sameKeys(in, start, limit+reach) {
		limit, reach = limit+reach, 2*reach
	}
	return limit + sort.Search(min(reach, in.Len()-limit), func(i int) bool {
		return !c.sameKeys(in, start, limit+i)
	})
}

// sameKeys reports whether two rows of the input are in one partition.
func (c *Cursor) sameKeys(in Input, i, j int) bool {
	a, b := &c.probes[0], &c.probes[1]
	for _, key := range c.partitionKeys {
		if key.Constant != nil {
			continue
		}
		pgerr.Check(in.Read(key.Column, i, i+1, a))
		pgerr.Check(in.Read(key.Column, j, j+1, b))
		x, y := key.Type.Comparable(a, &c.probes[2]), key.Type.Comparable(b, &c.probes[3])
		if (vector.Direction{}).Compare(x, 0, y, 0) != 0 {
			return false
		}
	}
	return true
}

// Summary is a value for each block of a span of several, shared by all workers.
type Summary[T any] struct {
	cursor *Cursor
	slot   int
	each   func(block int) T
	link   func(blocks []T) []T
}

type summarizer interface {
	allocate(blocks int) any
	summarize(block int)
	finish()
}

// NewSummary registers a summary. each describes one block; link then sees all of them, on one
// worker, and returns what Get will. Every worker must register the same summaries in the same order.
func NewSummary[T any](c *Cursor, each func(block int) T, link func(blocks []T) []T) *Summary[T] {
	s := &Summary[T]{cursor: c, slot: len(c.summaries), each: each, link: link}
	c.summaries = append(c.summaries, s)
	return s
}

// Get returns the summary of the current span.
func (s *Summary[T]) Get() []T { return s.cursor.span.summaries[s.slot].([]T) }

func (s *Summary[T]) allocate(blocks int) any { return make([]T, blocks) }
func (s *Summary[T]) summarize(block int)     { s.Get()[block] = s.each(block) }
func (s *Summary[T]) finish()                 { s.cursor.span.summaries[s.slot] = s.link(s.Get()) }

// Summaries returns how many summaries a span of several blocks needs.
func (c *Cursor) Summaries() int { return len(c.summaries) }

// Allocate makes room for the summaries of a span.
func (c *Cursor) Allocate(span *Span) {
	for _, s := range c.summaries {
		span.summaries = append(span.summaries, s.allocate(c.BlocksOf(span)))
	}
}

// Summarize fills in one block of every summary.
func (c *Cursor) Summarize(span *Span, block int) {
	c.enter(span)
	for _, s := range c.summaries {
		s.summarize(block)
	}
}

// Link completes one summary, after all blocks were summarized.
func (c *Cursor) Link(span *Span, summary int) {
	c.enter(span)
	c.summaries[summary].finish()
}
