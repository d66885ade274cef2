// Package frame turns a frame clause into ranges of rows. Functions see those, never the clause.
package frame

import (
	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
)

// Mode is the unit in which offsets count.
type Mode uint8

// The modes.
const (
	Range Mode = iota
	Rows
	Groups
)

// Kind places one end of a frame.
type Kind uint8

// The kinds, in the order of the rows.
const (
	UnboundedPreceding Kind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Exclusion is an EXCLUDE clause.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNothing Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Bound is one end of a frame.
type Bound struct {
	Kind   Kind
	Offset block.Operand
}

func (b Bound) perRow() bool { return b.Offset.Present() && b.Offset.Constant == nil }

// Clause is a frame clause.
type Clause struct {
	Mode       Mode
	Start, End Bound
	Exclusion  Exclusion
}

// Monotone reports whether neither end of any piece ever moves backwards.
func (c Clause) Monotone() bool { return !c.Start.perRow() && !c.End.perRow() }

// Whole reports whether both ends are unbounded.
func (c Clause) Whole() bool {
	return c.Start.Kind == UnboundedPreceding && c.End.Kind == UnboundedFollowing
}

// Piece is one range of rows [Lo[i], Hi[i]) for each frame i. It may be empty, but not inverted.
type Piece struct{ Lo, Hi []int32 }

// Pieces is a list of frames, each of one to three ranges in the order of the rows.
type Pieces []Piece

// Len returns the number of frames.
func (p Pieces) Len() int { return len(p[0].Lo) }

// Size returns the number of rows in frame i.
func (p Pieces) Size(i int) int {
	size := 0
	for _, piece := range p {
		size += int(piece.Hi[i] - piece.Lo[i])
	}
	return size
}

// Equal reports whether frames i and j have the same ranges.
func (p Pieces) Equal(i, j int) bool {
	for _, piece := range p {
		if piece.Lo[i] != piece.Lo[j] || piece.Hi[i] != piece.Hi[j] {
			return false
		}
	}
	return true
}

// Slice returns frames [from, to).
func (p Pieces) Slice(from, to int) Pieces {
	part := make(Pieces, len(p))
	for n, piece := range p {
		part[n] = Piece{piece.Lo[from:to], piece.Hi[from:to]}
	}
	return part
}

// Key is the order key that RANGE offsets apply to.
type Key struct {
	block.Operand
	vector.Direction
	Zone *datetime.Zone
}

// Frames computes the frames of one clause, for all the calls that share it.
type Frames struct {
	Clause
	cursor     *block.Cursor
	peers      *block.Peers
	start, end func(positions []int32)

	lo, hi []int32
	cuts   [4][]int32
	pieces Pieces
	token  int

	distinct       Pieces
	which, numbers []int32
	distinctToken  int
}

// New returns the frames of a clause. It asks for peers only if it needs them.
func New(c *block.Cursor, clause Clause, peers func() *block.Peers, key Key) *Frames {
	f := &Frames{Clause: clause, cursor: c}
	byPeers := func(b Bound) bool {
		return clause.Mode != Rows && b.Kind == CurrentRow || clause.Mode == Groups && b.Offset.Present()
	}
	if byPeers(clause.Start) || byPeers(clause.End) || clause.Exclusion >= ExcludeGroup {
		f.peers = peers()
	}
	f.start, f.end = f.locator(clause.Start, false, key), f.locator(clause.End, true, key)
	c.RandomAccess = c.RandomAccess || !clause.Monotone()
	return f
}

// locator returns the function that finds one end of the frames of a block.
func (f *Frames) locator(b Bound, isEnd bool, key Key) func(positions []int32) {
	e := &edge{Bound: b, cursor: f.cursor, peers: f.peers, isEnd: isEnd}
	switch {
	case b.Kind == UnboundedPreceding || b.Kind == UnboundedFollowing:
		return e.atPartition
	case f.Mode == Rows:
		return e.byRows
	case b.Kind == CurrentRow:
		return e.atPeers
	case f.Mode == Groups:
		return e.byGroups
	default:
		return newRangeEdge(e, key).locate
	}
}

// Pieces returns the frame of each row of the current block.
func (f *Frames) Pieces() Pieces {
	c := f.cursor
	if !c.Moved(&f.token) {
		return f.pieces
	}
	f.lo, f.hi = alloc.Resize(f.lo, c.Len()), alloc.Resize(f.hi, c.Len())
	f.start(f.lo)
	f.end(f.hi)
	if f.Start.Kind >= CurrentRow && f.Start.Offset.Present() || f.End.Kind == Preceding {
		for i, lo := range f.lo {
			f.hi[i] = max(f.hi[i], lo)
		}
	}
	f.exclude()
	return f.pieces
}

// exclude cuts each frame at the borders of what is excluded, and of the row that ties keep.
func (f *Frames) exclude() {
	c := f.cursor
	cut := func(n int, locate func([]int32)) []int32 {
		f.cuts[n] = alloc.Resize(f.cuts[n], c.Len())
		locate(f.cuts[n])
		for i, position := range f.cuts[n] {
			f.cuts[n][i] = min(max(position, f.lo[i]), f.hi[i])
		}
		return f.cuts[n]
	}
	before, after := &edge{cursor: c, peers: f.peers}, &edge{cursor: c, peers: f.peers, isEnd: true}
	f.pieces = f.pieces[:0]
	switch f.Exclusion {
	case ExcludeNothing:
		f.pieces = append(f.pieces, Piece{f.lo, f.hi})
	case ExcludeCurrentRow:
		f.pieces = append(f.pieces, Piece{f.lo, cut(0, before.byRows)}, Piece{cut(1, after.byRows), f.hi})
	case ExcludeGroup:
		f.pieces = append(f.pieces, Piece{f.lo, cut(0, before.atPeers)}, Piece{cut(1, after.atPeers), f.hi})
	case ExcludeTies:
		self := Piece{cut(2, before.byRows), cut(3, after.byRows)}
		f.pieces = append(f.pieces, Piece{f.lo, cut(0, before.atPeers)}, self, Piece{cut(1, after.atPeers), f.hi})
	}
}

func fill(positions []int32, position int32) { simd.Ramp(positions, position, 0, position, position) }
