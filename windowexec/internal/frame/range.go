package frame

import (
	"math"
	"sort"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

// rangeEdge locates a RANGE bound with an offset: the first key that is not before the row's
// target or, for the end of a frame, that is after it.
type rangeEdge struct {
	*edge
	shift
	// flip turns an integer key into one that ascends.
	flip    int64
	targets vector.Vector
	// retreats says that targets can move backwards, as the ends of months do. PostgreSQL's cursors
	// do not follow them, so each target is raised to the furthest before it.
	retreats bool

	fences  *block.Summary[fence]
	visitor block.Visitor
	blocks  []int32

	floatKeys, floatTargets []int64
}

// fence describes the keys of one block of a long span.
type fence struct {
	// last is the last key that is not NULL, if there is one.
	last *vector.Vector
	// The keys that are not NULL are rows [lo, hi): first of the block, and once linked, of the span.
	lo, hi int32
	// furthest is the highest flipped target in the block, and once linked, in those before.
	furthest int64
}

func newRangeEdge(e *edge, key Key) *rangeEdge {
	if key.Type != types.TimestampTZ {
		key.Zone = datetime.UTC
	}
	r := &rangeEdge{edge: e, flip: -int64(block.Bit(key.Descending))}
	r.shift = shift{
		key:      key,
		down:     (e.Kind == Preceding) != key.Descending,
		upper:    e.isEnd != key.Descending,
		constant: !e.perRow(),
	}
	offset := e.Offset.Constant
	r.retreats = r.constant && key.Type.Kind == vector.Int &&
		offset.Kind == vector.Interval && !r.fixedLength(offset.Intervals[0])
	r.fences = block.NewSummary(e.cursor, r.describe, linkFences)
	return r
}

func (r *rangeEdge) describe(at int) fence {
	keys := r.cursor.Values(r.key.Operand, at)
	first, _ := r.cursor.Bounds(at)
	lo, hi := r.notNull(keys, 0, int32(keys.Len()))
	f := fence{lo: first + lo, hi: first + hi, furthest: math.MinInt64}
	if lo < hi {
		f.last = keys.Slice(int(hi-1), int(hi)).Clone()
	}
	if r.retreats {
		r.apply(keys, r.offsets(at, false), &r.targets)
		f.furthest = r.makeMonotone(lo, hi, f.furthest)
	}
	return f
}

func linkFences(fences []fence) []fence {
	lo, hi := int32(math.MaxInt32), int32(0)
	furthest := int64(math.MinInt64)
	for i, f := range fences {
		if f.lo < f.hi {
			lo, hi = min(lo, f.lo), f.hi
		}
		fences[i].furthest, furthest = furthest, max(furthest, f.furthest)
	}
	for i := range fences {
		fences[i].lo, fences[i].hi = min(lo, hi), hi
	}
	return fences
}

// makeMonotone raises the targets of rows [lo, hi) to the furthest so far, and returns that.
func (r *rangeEdge) makeMonotone(lo, hi int32, furthest int64) int64 {
	for row := lo; row < hi; row++ {
		if !r.targets.IsNull(int(row)) {
			furthest = max(furthest, r.targets.Ints[row]^r.flip)
			r.targets.Ints[row] = furthest ^ r.flip
		}
	}
	return furthest
}

// notNull narrows rows [lo, hi) to those that are not NULL, which lie together.
func (r *rangeEdge) notNull(v *vector.Vector, lo, hi int32) (int32, int32) {
	for lo < hi && v.IsNull(int(lo)) {
		lo++
	}
	for lo < hi && v.IsNull(int(hi-1)) {
		hi--
	}
	return lo, hi
}

func (r *rangeEdge) locate(positions []int32) {
	c := r.cursor
	keys := c.Values(r.key.Operand, c.Block)
	r.apply(keys, r.offsets(c.Block, false), &r.targets)
	if keys.Kind == vector.Float {
		r.floatTargets = floatKeys(r.floatTargets, &r.targets)
		r.floatKeys = floatKeys(r.floatKeys, keys)
	}
	for _, part := range c.Parts {
		first, last := part.Lo-c.Lo, part.Hi-c.Lo
		lo, hi := part.Start, part.End
		furthest := int64(math.MinInt64)
		if c.Long() {
			f := r.fences.Get()[c.Block]
			lo, hi = f.lo, f.hi
			furthest = f.furthest
		} else if keys.MayHaveNulls() {
			lo, hi = r.notNull(keys, lo, hi)
		}
		if r.retreats {
			r.makeMonotone(first, last, furthest)
		}
		from, to := r.notNull(&r.targets, first, last)
		if c.Long() {
			r.searchBlocks(positions, from, to, lo, hi)
		} else {
			r.search(positions, from, to, keys, lo, hi, 0)
		}
		if r.targets.MayHaveNulls() {
			r.placeNulls(positions, keys, part, lo, hi)
		}
	}
}

func floatKeys(dst []int64, v *vector.Vector) []int64 {
	dst = alloc.Resize(dst, v.Len())
	for row, value := range v.Floats {
		dst[row] = vector.FloatKey(value)
	}
	return dst
}

// placeNulls locates the rows that have no target. [lo, hi) are the keys that are not NULL.
func (r *rangeEdge) placeNulls(positions []int32, keys *vector.Vector, part block.Part, lo, hi int32) {
	nullEdges := [2]int32{hi, part.End}
	if lo == hi {
		nullEdges[0] = part.Start
	} else if lo > part.Start {
		nullEdges = [2]int32{part.Start, lo}
	}
	beyond := [2]int32{lo, hi}[block.Bit(r.Kind == Following)]
	for row := int(part.Lo - r.cursor.Lo); row < int(part.Hi-r.cursor.Lo); row++ {
		if keys.IsNull(row) {
			positions[row] = nullEdges[block.Bit(r.isEnd)]
		} else if r.targets.Nulls[row] {
			positions[row] = beyond
		}
	}
}

// passes reports whether the edge of a row lies beyond a key.
func (r *rangeEdge) passes(row int32, keys *vector.Vector, key int32) bool {
	order := vector.Compare(keys, int(key), &r.targets, int(row))
	if r.key.Descending {
		order = -order
	}
	return order < block.Bit(r.isEnd)
}

// search locates rows [from, to) among keys [lo, hi) of a block that starts at the given position.
func (r *rangeEdge) search(positions []int32, from, to int32, keys *vector.Vector, lo, hi, start int32) {
	switch {
	case !r.constant:
		for row := from; row < to; row++ {
			positions[row] = start + r.bisect(row, keys, lo, hi)
		}
	case keys.Kind == vector.Float:
		r.merge(positions[from:to], r.floatTargets[from:to], r.floatKeys[lo:hi], start+lo)
	case keys.Layout() == vector.Int && keys.Scale == r.targets.Scale:
		r.merge(positions[from:to], r.targets.Ints[from:to], keys.Ints[lo:hi], start+lo)
	default:
		for row := from; row < to; row++ {
			for lo < hi && r.passes(row, keys, lo) {
				lo++
			}
			positions[row] = start + lo
		}
	}
}

func (r *rangeEdge) bisect(row int32, keys *vector.Vector, lo, hi int32) int32 {
	return lo + int32(sort.Search(int(hi-lo), func(i int) bool { return !r.passes(row, keys, lo+int32(i)) }))
}

// merge walks two ascending lists. Which one advances is unpredictable, so it does not branch on
// that; and as each step must then wait for the one before, it walks two halves at once.
func (r *rangeEdge) merge(positions []int32, targets, keys []int64, start int32) {
	flip, isEnd := r.flip, block.Bit(r.isEnd)
	passes := func(key, row int) int {
		k, t := keys[key]^flip, targets[row]^flip
		return block.Bit(k < t) | block.Bit(k == t)&isEnd
	}
	finish := func(key, row, end int) {
		for row < end && key < len(keys) {
			step := passes(key, row)
			positions[row] = start + int32(key)
			key, row = key+step, row+1-step
		}
		fill(positions[row:end], start+int32(key))
	}
	if len(targets) < 64 {
		finish(0, 0, len(targets))
		return
	}
	half := len(targets) / 2
	key, row := 0, 0
	laterRow := half
	laterKey := sort.Search(len(keys), func(key int) bool { return passes(key, half) == 0 })
	for row < half && laterRow < len(targets) && max(key, laterKey) < len(keys) {
		step, laterStep := passes(key, row), passes(laterKey, laterRow)
		positions[row] = start + int32(key)
		key, row = key+step, row+1-step
		positions[laterRow] = start + int32(laterKey)
		laterKey, laterRow = laterKey+laterStep, laterRow+1-laterStep
	}
	finish(key, row, half)
	finish(laterKey, laterRow, len(targets))
}

// searchBlocks locates rows [from, to) among the keys [lo, hi) of a long span.
func (r *rangeEdge) searchBlocks(positions []int32, from, to, lo, hi int32) {
	if from == to {
		return
	}
	c, fences := r.cursor, r.fences.Get()
	first, last := c.BlockOf(lo), c.BlockOf(hi-1)
	blockOf := func(row int32) int {
		return first + sort.Search(last-first, func(i int) bool { return !r.passes(row, fences[first+i].last, 0) })
	}
	keysIn := func(at int) (keys *vector.Vector, keyLo, keyHi, start int32) {
		start, end := c.Bounds(at)
		return c.Values(r.key.Operand, at), max(lo, start) - start, min(hi, end) - start, start
	}
	if !r.constant {
		r.blocks = alloc.Resize(r.blocks, int(to-from))
		for i := range r.blocks {
			r.blocks[i], _ = c.Bounds(blockOf(from + int32(i)))
		}
		for at, indexes := range r.visitor.Visit(c, r.blocks) {
			keys, keyLo, keyHi, start := keysIn(at)
			for _, i := range indexes {
				positions[from+i] = start + r.bisect(from+i, keys, keyLo, keyHi)
			}
		}
		return
	}
	for from < to {
		at := blockOf(from)
		next := from + int32(sort.Search(int(to-from), func(i int) bool { return blockOf(from+int32(i)) > at }))
		keys, keyLo, keyHi, start := keysIn(at)
		if keys.Kind == vector.Float {
			r.floatKeys = floatKeys(r.floatKeys, keys)
		}
		r.search(positions, from, next, keys, r.bisect(from, keys, keyLo, keyHi), keyHi, start)
		from = next
	}
}
