package block

import (
	"context"
	"math/bits"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Shift is the logarithm of the rows in a block, unless they are wide. It decides how floats associate,
// so it depends neither on memory nor on the machine. Tests lower it, to reach long spans with few rows.
var Shift = bits.TrailingZeros(uint(tuning.Size("window.blockRows", 1<<14, 8)))

const (
	// blockBytes is the size to which a block of wide rows is cut, down to the leaf of a segment tree.
	blockBytes = 4 << 20
	minShift   = 3
)

// Operand is a column of the input, or a constant. The zero Operand is absent.
type Operand struct {
	Type     *types.Type
	Column   int
	Constant *vector.Vector
	// Faults, if set, is a column of codes for the errors with which rows failed, or NULL.
	Faults *Operand
}

// Present reports whether the operand was given.
func (o Operand) Present() bool { return o.Type != nil }

// Budget grants memory: TryReserve for what only saves time, and Reserve for what is needed.
type Budget interface {
	TryReserve(bytes int) bool
	Reserve(bytes int) error
}

// Part is the rows [Lo, Hi) that the current block has of the partition [Start, End).
type Part struct{ Lo, Hi, Start, End int32 }

// Cursor is one worker's place in the input.
type Cursor struct {
	Context  context.Context
	Memory   Budget
	RowBytes int
	// Fault returns the error that a code stands for.
	Fault func(code int64) error
	// RandomAccess says that consecutive rows may read blocks far apart, so caches should keep all.
	RandomAccess bool

	// Block is the current block, and [Lo, Hi) its rows.
	Block  int
	Lo, Hi int32
	Parts  []Part
	// Fallbacks counts the calls that left their fast path in the current block.
	Fallbacks int
	// Unwanted, if set, reports whether the consumer will drop a row of the current block.
	Unwanted func(i int) bool

	shift         uint
	partitionKeys []Operand
	span          *Span
	// visit changes with the block, and epoch with the span.
	visit, epoch int

	summaries []summarizer
	columns   map[int]*Cache[*vector.Vector]
	constants map[*vector.Vector]*vector.Vector
	changes   []bool
	borders   []int32
	sortKeys  vector.Vector
	probes    [4]vector.Vector
	sequence  []int32
}

// NewCursor returns a cursor over rows that are partitioned by the keys, and have text of the given
// average length.
func NewCursor(ctx context.Context, budget Budget, partitionKeys []Operand, rowBytes int) *Cursor {
	shift := Shift
	for shift > minShift && rowBytes<<shift > blockBytes {
		shift--
	}
	return &Cursor{Context: ctx, Memory: budget, RowBytes: rowBytes, shift: uint(shift), partitionKeys: partitionKeys}
}

// Hold pays for a buffer that has grown to a size, unless that is within a few blocks. *held is what
// was paid for it before.
func (c *Cursor) Hold(held *int, size int) {
	if size > max(*held, 2*blockBytes) {
		pgerr.Check(c.Memory.Reserve(size - *held))
		*held = size
	}
}

// Poll aborts if the context has ended.
func (c *Cursor) Poll() {
	if c.Context.Err() != nil {
		pgerr.Abort(context.Cause(c.Context))
	}
}

// Size returns the rows in a full block.
func (c *Cursor) Size() int { return 1 << c.shift }

// BlocksOf returns the number of blocks in a span.
func (c *Cursor) BlocksOf(span *Span) int { return (span.Rows-1)>>c.shift + 1 }

// Blocks returns the number of blocks in the current span.
func (c *Cursor) Blocks() int { return c.BlocksOf(c.span) }

// Long reports whether the span has several blocks, and so summaries.
func (c *Cursor) Long() bool { return c.span.Rows > c.Size() }

// End returns the number of rows in the span.
func (c *Cursor) End() int32 { return int32(c.span.Rows) }

// Len returns the number of rows in the current block.
func (c *Cursor) Len() int { return int(c.Hi - c.Lo) }

// BlockOf returns the block of a position.
func (c *Cursor) BlockOf(position int32) int { return int(position >> (c.shift & 31)) }

// Bounds returns the rows of a block.
func (c *Cursor) Bounds(block int) (lo, hi int32) {
	return int32(block << c.shift), int32(min((block+1)<<c.shift, c.span.Rows))
}

// Epoch returns a number that changes with the span.
func (c *Cursor) Epoch() int { return c.epoch }

// Moved reports whether the cursor has moved since it was last asked with the same token.
func (c *Cursor) Moved(token *int) bool {
	moved := *token != c.visit
	*token = c.visit
	return moved
}

func (c *Cursor) enter(span *Span) {
	c.Poll()
	if span != c.span {
		c.span = span
		c.epoch++
	}
}

// Seek makes a block current.
func (c *Cursor) Seek(span *Span, block int) {
	c.enter(span)
	c.visit++
	c.Block, c.Fallbacks = block, 0
	c.Lo, c.Hi = c.Bounds(block)
	if c.Long() || c.sameKeys(span.Input, span.Start, span.Start+span.Rows-1) {
		c.Parts = append(c.Parts[:0], Part{c.Lo, c.Hi, 0, c.End()})
		return
	}
	c.changes = alloc.Resize(c.changes, span.Rows)
	clear(c.changes)
	for _, key := range c.partitionKeys {
		c.markChanges(c.changes, key, c.Values(key, 0))
	}
	c.changes[0] = true
	c.borders = append(positionsOf(c.borders, c.changes), c.Hi)
	c.Parts = alloc.Resize(c.Parts, len(c.borders)-1)
	for i := range c.Parts {
		c.Parts[i] = Part{c.borders[i], c.borders[i+1], c.borders[i], c.borders[i+1]}
	}
}

// Values returns an operand's rows in a block. They stay valid until the span changes.
func (c *Cursor) Values(op Operand, block int) *vector.Vector {
	if op.Constant != nil {
		lo, hi := c.Bounds(block)
		return c.repeat(op.Constant, int(hi-lo))
	}
	cache := c.columns[op.Column]
	if cache == nil {
		cache = NewCache(c, func(v **vector.Vector, block int) int {
			// What other caches derive from a block may alias it, so it cannot be overwritten.
			if *v == nil || c.Long() {
				*v = new(vector.Vector)
			}
			lo, hi := c.Bounds(block)
			c.Read(op, lo, hi, *v)
			return 16*(*v).Len() + c.RowBytes*(*v).Len()
		})
		if c.columns == nil {
			c.columns = map[int]*Cache[*vector.Vector]{}
		}
		c.columns[op.Column] = cache
	}
	return *cache.Get(block)
}

// Read sets out to any rows of an operand.
func (c *Cursor) Read(op Operand, lo, hi int32, out *vector.Vector) {
	if op.Constant != nil {
		out.Repeat(op.Constant, 0, int(hi-lo))
		return
	}
	pgerr.Check(c.span.Input.Read(op.Column, c.span.Start+int(lo), c.span.Start+int(hi), out))
}

func (c *Cursor) repeat(constant *vector.Vector, n int) *vector.Vector {
	filled := c.constants[constant]
	if filled == nil || filled.Len() < n {
		filled = new(vector.Vector)
		filled.Repeat(constant, 0, min(2*n, c.Size()))
		if c.constants == nil {
			c.constants = map[*vector.Vector]*vector.Vector{}
		}
		c.constants[constant] = filled
	}
	return filled.Slice(0, n)
}

// Sequence returns the read-only numbers from 0 to n-1.
func (c *Cursor) Sequence(n int) []int32 {
	if len(c.sequence) < n {
		c.sequence = make([]int32, max(n, 2*len(c.sequence)))
		for i := range c.sequence {
			c.sequence[i] = int32(i)
		}
	}
	return c.sequence[:n]
}

// Fail aborts with the error that row i of the current block raised, unless that row is unwanted.
func (c *Cursor) Fail(i int, err error) {
	if c.Unwanted == nil || !c.Unwanted(i) {
		pgerr.Abort(err)
	}
}

// Use raises the faults of an operand on the rows of the current block for which used is true;
// nil means all.
func (c *Cursor) Use(op Operand, used func(i int) bool) {
	if op.Faults == nil {
		return
	}
	codes := c.Values(*op.Faults, c.Block)
	for i, code := range codes.Ints {
		if !codes.IsNull(i) && (used == nil || used(i)) {
			c.Fail(i, c.Fault(code))
		}
	}
}
