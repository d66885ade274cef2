package frame

import (
	"math"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

// edge locates one end of the frames of a block: the first row in a frame, or the first after it.
type edge struct {
	Bound
	cursor *block.Cursor
	peers  *block.Peers
	isEnd  bool
	starts []int32
}

// Check returns the error, if any, that the constant offsets raise before a row is read.
func (c Clause) Check() error {
	for i, b := range [...]Bound{c.Start, c.End} {
		if b.Offset.Constant != nil {
			if err := checkOffset(b.Offset.Constant, 0, i == 1, c.Mode != Range); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkOffset(offsets *vector.Vector, row int, isEnd, counts bool) error {
	which := [...]string{"starting", "ending"}[block.Bit(isEnd)]
	if offsets.IsNull(row) {
		return pgerr.New(pgerr.NullValueNotAllowed, "frame %s offset must not be null", which)
	}
	if counts && offsets.Ints[row] < 0 {
		return pgerr.New(pgerr.InvalidPrecedingOrFollowingSize, "frame %s offset must not be negative", which)
	}
	return nil
}

// offsets returns the checked offsets of the rows of a block.
func (e *edge) offsets(at int, counts bool) *vector.Vector {
	offsets := e.cursor.Values(e.Offset, at)
	if e.perRow() {
		for row := range offsets.Len() {
			if offsets.IsNull(row) || counts && offsets.Ints[row] < 0 {
				pgerr.Abort(checkOffset(offsets, row, e.isEnd, counts))
			}
		}
	}
	return offsets
}

// distance returns how many rows or groups the edge lies after the start of the current one.
func (e *edge) distance(offset int64) int64 {
	offset = min(offset, math.MaxInt32)
	if e.Kind == Preceding {
		offset = -offset
	}
	return offset + int64(block.Bit(e.isEnd))
}

func (e *edge) atPartition(positions []int32) {
	c := e.cursor
	for _, part := range c.Parts {
		if own := positions[part.Lo-c.Lo : part.Hi-c.Lo]; e.isEnd {
			fill(own, part.End)
		} else {
			fill(own, part.Start)
		}
	}
}

func (e *edge) atPeers(positions []int32) {
	groups := e.peers.Groups()
	if edges := groups.Edges[block.Bit(e.isEnd):]; int(groups.Of[len(positions)-1]) == len(positions) {
		copy(positions, edges[1:]) // No row has a peer before it.
	} else {
		radix.Gather(positions, edges, groups.Of)
	}
}

func (e *edge) byRows(positions []int32) {
	c := e.cursor
	if e.perRow() {
		for i, offset := range e.offsets(c.Block, true).Ints {
			positions[i] = int32(min(max(int64(c.Lo)+int64(i)+e.distance(offset), 0), int64(c.End())))
		}
		e.clamp(positions)
		return
	}
	distance := e.distance(0)
	if e.Offset.Present() {
		distance = e.distance(e.Offset.Constant.Ints[0])
	}
	for _, part := range c.Parts {
		first := min(max(int64(part.Lo)+distance, int64(part.Start)-int64(c.Len())), int64(part.End))
		simd.Ramp(positions[part.Lo-c.Lo:part.Hi-c.Lo], int32(first), 1, part.Start, part.End)
	}
}

func (e *edge) byGroups(positions []int32) {
	c, groups := e.cursor, e.peers.Groups()
	if !e.perRow() {
		e.starts = alloc.Resize(e.starts, len(groups.Edges)-1)
		e.ofGroups(e.starts)
		radix.Gather(positions, e.starts, groups.Of)
		return
	}
	for i, offset := range e.offsets(c.Block, true).Ints {
		positions[i] = int32(min(max(int64(groups.First+groups.Of[i])+e.distance(offset), 0), math.MaxInt32))
	}
	e.peers.Locate(positions)
	e.clamp(positions)
}

// ofGroups locates the edge for each peer group of the block, unless it has a RANGE offset.
func (e *edge) ofGroups(positions []int32) {
	c, groups := e.cursor, e.peers.Groups()
	switch e.Kind {
	case UnboundedPreceding:
		fill(positions, 0)
	case UnboundedFollowing:
		fill(positions, c.End())
	case CurrentRow:
		copy(positions, groups.Edges[block.Bit(e.isEnd):])
	default:
		first := int64(groups.First) + e.distance(e.Offset.Constant.Ints[0])
		simd.Ramp(positions, int32(min(max(first, -int64(len(positions))), int64(c.End()))), 1, 0, c.End())
		e.peers.Locate(positions)
	}
	for _, part := range c.Parts {
		own := positions[groups.Of[part.Lo-c.Lo] : groups.Of[part.Hi-c.Lo-1]+1]
		for i, position := range own {
			own[i] = min(max(position, part.Start), part.End)
		}
	}
	positions[0] = positions[groups.Of[0]] // The first group may have no row in the block.
}

// clamp keeps positions within the partition of their row.
func (e *edge) clamp(positions []int32) {
	c := e.cursor
	if len(c.Parts) == 1 {
		return
	}
	for _, part := range c.Parts {
		own := positions[part.Lo:part.Hi]
		for i, position := range own {
			own[i] = min(max(position, part.Start), part.End)
		}
	}
}
