package holistic

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
	"github.com/orieldb/oriel/windowexec/internal/frame"
)

// Reordering is a call of a window function that has an ORDER BY of its own. The function sees the rows
// of each frame in that order, and ties in the window's. A current row that is not in its frame takes
// the place of the first that would follow it.
type Reordering struct {
	Kind        function.WindowKind
	Args        []block.Operand
	OrderBy     []call.Key
	IgnoreNulls bool
	Frames      *frame.Frames
}

type reordered struct {
	Reordering
	*rankedRange
	checkFaults func(frame.Pieces)
	// reach is each frame, stretched to its own row.
	reach  frame.Piece
	matrix wavelet
	dense  *denseRanks

	out       vector.Vector
	positions []int32
	fetcher   block.Fetcher
}

// Reordered returns the evaluator of a call, which takes O(log n) a row.
func Reordered(c *block.Cursor, r Reordering) func() *vector.Vector {
	a := &call.Aggregate{Aggregate: new(function.Aggregate), OrderBy: r.OrderBy, Frame: r.Frames.Clause}
	if r.IgnoreNulls {
		a.Args = r.Args[:1]
	}
	e := &reordered{Reordering: r, rankedRange: newRankedRange(c, a, false), checkFaults: a.FaultCheck(c)}
	e.out.Kind = vector.Int
	switch r.Kind {
	case function.PercentRank, function.CumeDist:
		e.out.Kind = vector.Float
	case function.DenseRank:
		e.dense = &denseRanks{rankedRange: e.rankedRange}
		e.dense.slider = slider{rankedRange: e.rankedRange, multiset: e.dense}
	}
	c.RandomAccess = c.RandomAccess || r.Kind.ReturnsValue()
	return e.evaluate
}

func (e *reordered) evaluate() *vector.Vector {
	c, frames := e.cursor, e.Frames.Pieces()
	if e.checkFaults != nil {
		e.checkFaults(frames)
	}
	for i := 0; i < len(e.OrderBy) && !e.Kind.ReadsFrame(); i++ {
		c.Use(e.OrderBy[i].Operand, nil)
	}
	e.prepare(frames)
	if e.Kind.ReturnsValue() {
		return e.values(frames)
	}
	e.out.Resize(c.Len())
	if e.dense != nil {
		e.dense.evaluate(frames, e.out.Ints)
		return &e.out
	}
	counts := e.counts(0)
	for i := range c.Len() {
		e.rank(i, e.matrix.of(frames, i, e.lo), counts)
	}
	return &e.out
}

func (e *reordered) prepare(frames frame.Pieces) {
	c := e.cursor
	e.reach.Lo, e.reach.Hi = alloc.Resize(e.reach.Lo, c.Len()), alloc.Resize(e.reach.Hi, c.Len())
	for i := range c.Len() {
		row := c.Lo + int32(i)
		e.reach.Lo[i], e.reach.Hi[i] = min(frames[0].Lo[i], row), max(frames[len(frames)-1].Hi[i], row+1)
	}
	if !e.cover(frame.Pieces{e.reach}) {
		return
	}
	e.number(e.Kind.TreatsPeersAlike())
	if e.dense != nil {
		e.dense.reset()
		return
	}
	// With no merging, the codes are a copy of the ranks.
	seen := e.rankOf
	if e.IgnoreNulls {
		seen = e.codeOf
		for row, isNull := range e.args[0].Nulls {
			seen[row] |= -int32(block.Bit(isNull))
		}
	}
	e.matrix.build(seen, len(e.rowAt))
}

// counts returns the argument at a position for the rows of the block, or nil if there is none.
func (e *reordered) counts(position int) *vector.Vector {
	if position >= len(e.Args) {
		return nil
	}
	e.cursor.Use(e.Args[position], nil)
	return e.cursor.Values(e.Args[position], e.cursor.Block)
}

// before counts the rows of a frame whose rank is less than limit.
func (e *reordered) before(inFrame ranges, limit int32) (count int64) {
	for n := 0; n < inFrame.count; n += 2 {
		count += int64(e.matrix.below(inFrame.ends[n], inFrame.ends[n+1], limit))
	}
	return count
}

var (
	errNtile = pgerr.New(pgerr.InvalidArgumentForNtileFunction, "argument of ntile must be greater than zero")
	errNth   = pgerr.New(pgerr.InvalidArgumentForNthValueFunction, "argument of nth_value must be greater than zero")
)

func (e *reordered) rank(i int, inFrame ranges, tiles *vector.Vector) {
	// Where peers are not alike, each row has a code of its own.
	code := e.codeOf[e.cursor.Lo+int32(i)-e.lo]
	if e.Kind == function.CumeDist {
		code++
	}
	before, size := e.before(inFrame, e.firstRank[code]), int64(inFrame.size)
	switch {
	case e.Kind == function.CumeDist:
		e.out.Floats[i] = float64(before) / float64(max(size, 1))
	case e.Kind == function.PercentRank && size <= 1:
		e.out.Floats[i] = 0
	case e.Kind == function.PercentRank:
		e.out.Floats[i] = float64(before) / float64(size-1)
	case e.Kind != function.Ntile:
		e.out.Ints[i] = before + 1
	case !tiles.IsNull(i) && tiles.Ints[i] <= 0:
		e.cursor.Fail(i, errNtile)
	case tiles.IsNull(i) || size == 0:
		e.out.SetNull(i)
	default:
		e.out.Ints[i] = tileOf(min(before, size-1), size, tiles.Ints[i]) + 1
	}
}

// tileOf returns the tile of a row. The first tiles, as many as the remainder, are larger by one row.
func tileOf(index, rows, tiles int64) int64 {
	size, larger := rows/tiles, rows%tiles
	if tile := index / (size + 1); tile < larger {
		return tile
	}
	return (index - larger) / size
}

func (e *reordered) values(frames frame.Pieces) *vector.Vector {
	c, counts := e.cursor, e.counts(1)
	e.positions = alloc.Resize(e.positions, c.Len())
	for i := range e.positions {
		e.positions[i] = block.Null
		count := int64(1)
		if counts != nil {
			if counts.IsNull(i) {
				continue
			}
			count = counts.Ints[i]
		}
		e.positions[i] = e.choose(i, e.matrix.of(frames, i, e.lo), count)
	}
	var fallback block.Operand
	if len(e.Args) > 2 {
		fallback = e.Args[2]
	}
	return e.fetcher.Fetch(c, e.Args[0], e.positions, fallback)
}

// choose returns the position of the row whose value is the result for row i of the block.
func (e *reordered) choose(i int, inFrame ranges, count int64) int32 {
	index, missing := count-1, int32(block.Null)
	switch e.Kind {
	case function.LastValue:
		index = int64(inFrame.size) - 1
	case function.NthValue:
		if count <= 0 {
			e.cursor.Fail(i, errNth)
		}
	case function.Lead, function.Lag:
		if e.Kind == function.Lag {
			count = -count
		}
		row := e.cursor.Lo + int32(i) - e.lo
		if e.IgnoreNulls && e.args[0].IsNull(int(row)) && count >= 0 { // The row itself is not counted.
			if count == 0 {
				return block.Null
			}
			count--
		}
		index, missing = e.before(inFrame, e.rankOf[row])+count, block.Default
	}
	if index < 0 || index >= int64(inFrame.size) {
		return missing
	}
	return e.lo + e.rowAt[e.matrix.kth(inFrame, int32(index))]
}

// denseRanks counts the distinct values of a frame below the row's own, with a Fenwick tree over the codes.
type denseRanks struct {
	*rankedRange
	slider       slider
	counts, tree []int32
}

func (d *denseRanks) reset() {
	d.counts, d.tree = alloc.Resize(d.counts, d.codes()), alloc.Resize(d.tree, d.codes()+1)
	clear(d.counts)
	clear(d.tree)
	clear(d.slider.held[:])
}

func (d *denseRanks) add(lo, hi int32) { d.change(lo, hi, 1) }

func (d *denseRanks) remove(lo, hi int32) { d.change(lo, hi, -1) }

func (d *denseRanks) change(lo, hi, by int32) {
	for _, code := range d.codeOf[lo:hi] {
		wasAbsent := d.counts[code] == 0
		d.counts[code] += by
		for node := int(code) + 1; (wasAbsent || d.counts[code] == 0) && node < len(d.tree); node += node & -node {
			d.tree[node] += by
		}
	}
}

func (d *denseRanks) evaluate(frames frame.Pieces, out []int64) {
	order := d.cursor.Sequence(len(out))
	if !d.call.Frame.Monotone() {
		order = d.slider.moOrder(frames)
	}
	for _, i := range order {
		d.slider.moveTo(frames, int(i))
		out[i] = 1
		for node := d.codeOf[d.cursor.Lo+i-d.lo]; node > 0; node &= node - 1 {
			out[i] += int64(d.tree[node])
		}
	}
}
