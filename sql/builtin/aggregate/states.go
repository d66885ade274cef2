package aggregate

import (
	"slices"
	"unsafe"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/vector"
)

// rules define an aggregate by what it does to one state, whose zero value is the empty state.
type rules[S any] struct {
	// add is not called for a row with a NULL argument, unless seesNulls is set.
	add       func(s *S, args []*vector.Vector, row int) error
	seesNulls bool
	// merge may be given the same state twice. Unless held is set, it uses nothing but the two.
	merge  func(s, from *S) error
	result func(s *S, out *vector.Vector) error

	// The commonest aggregates have loops of their own, for rows of one argument without NULLs:
	// scatter adds rows [lo, hi) each to its slot, and addRun adds them all to one state.
	scatter func(states []S, slots []int32, v *vector.Vector, lo, hi int) error
	addRun  func(s *S, v *vector.Vector, lo, hi int) error

	// held is set for a state that refers to further memory.
	held func(s *S) int
	// reset, if set, empties a state and keeps that memory: a frame's states are cleared for every row.
	reset func(s *S)

	// newSlicer is set for an aggregate that strings its rows together.
	newSlicer func() function.Slicer
}

func (r rules[S]) newStates(*function.AggregateCall) function.States { return &states[S]{rules: r} }

// states applies rules to a column of states.
type states[S any] struct {
	rules[S]
	slots     []S
	heldBytes int
	// rows and notNull are the buffers of addNotNull.
	rows    []int32
	notNull vector.Vector
}

func (c *states[S]) Grow(n int) {
	if n > cap(c.slots) { // append would grow a large column by a quarter, and copy it five times over.
		c.slots = append(alloc.Make[S](max(n, 2*cap(c.slots)))[:0], c.slots...)
	}
	c.slots = c.slots[:max(n, len(c.slots))]
}

// worthKeeping is the most bytes that an empty state holds on to.
const worthKeeping = 1024

func (c *states[S]) Clear(slot int) {
	held := c.heldBy(slot)
	if c.reset != nil && held <= worthKeeping {
		c.reset(&c.slots[slot])
		return
	}
	c.heldBytes -= held
	c.slots[slot] = *new(S)
}

func (c *states[S]) heldBy(slot int) int {
	if c.held == nil {
		return 0
	}
	return c.held(&c.slots[slot])
}

// nextRun returns the first stretch of rows in [lo, hi) that has no NULL.
func nextRun(v *vector.Vector, lo, hi int) (start, end int) {
	if !v.MayHaveNulls() {
		return lo, hi
	}
	for lo < hi && v.Nulls[lo] {
		lo++
	}
	if length := simd.IndexTrue(v.Nulls[lo:hi]); length >= 0 {
		return lo, lo + length
	}
	return lo, hi
}

func (c *states[S]) Add(slots []int32, args []*vector.Vector) (err error) {
	if c.scatter != nil {
		// Between many NULLs the runs are too short to be worth finding.
		if nulls := args[0].Nulls; simd.CountTrue(nulls) > len(slots)/8 {
			return c.addNotNull(slots, args[0])
		}
		for lo, hi := nextRun(args[0], 0, len(slots)); lo < hi && err == nil; lo, hi = nextRun(args[0], hi, len(slots)) {
			err = c.scatter(c.slots, slots, args[0], lo, hi)
		}
		return err
	}
	takesAll := c.takesAll(args)
	for row := 0; row < len(slots) && err == nil; row++ {
		if slot := int(slots[row]); takesAll || !hasNull(args, row) {
			before := c.heldBy(slot)
			err = c.add(&c.slots[slot], args, row)
			c.heldBytes += c.heldBy(slot) - before
		}
	}
	return err
}

func (c *states[S]) addNotNull(slots []int32, v *vector.Vector) error {
	c.rows = simd.SelectFalse(alloc.Resize(c.rows, len(slots)), v.Nulls[:len(slots)])
	if len(c.rows) == 0 {
		return nil
	}
	withoutMask := *v
	withoutMask.Nulls = nil
	c.notNull.Gather(&withoutMask, c.rows)
	for i, row := range c.rows {
		c.rows[i] = slots[row]
	}
	return c.scatter(c.slots, c.rows, &c.notNull, 0, len(c.rows))
}

func (c *states[S]) AddRange(slot int, args []*vector.Vector, lo, hi int) (err error) {
	s, before := &c.slots[slot], c.heldBy(slot)
	if c.addRun != nil {
		for start, end := nextRun(args[0], lo, hi); start < end && err == nil; start, end = nextRun(args[0], end, hi) {
			err = c.addRun(s, args[0], start, end)
		}
		return err
	}
	takesAll := c.takesAll(args)
	for row := lo; row < hi && err == nil; row++ {
		if takesAll || !hasNull(args, row) {
			err = c.add(s, args, row)
		}
	}
	c.heldBytes += c.heldBy(slot) - before
	return err
}

// takesAll reports whether rows need not be checked for NULLs.
func (c *states[S]) takesAll(args []*vector.Vector) bool {
	return c.seesNulls || !slices.ContainsFunc(args, (*vector.Vector).MayHaveNulls)
}

func hasNull(args []*vector.Vector, row int) bool {
	for _, arg := range args {
		if arg.IsNull(row) {
			return true
		}
	}
	return false
}

func (c *states[S]) IsPlain() bool { return c.held == nil }

func (c *states[S]) Merge(slot int, from function.States, fromSlot int) error {
	if c.IsPlain() {
		return c.merge(&c.slots[slot], &from.(*states[S]).slots[fromSlot])
	}
	before := c.heldBy(slot)
	err := c.merge(&c.slots[slot], &from.(*states[S]).slots[fromSlot])
	c.heldBytes += c.heldBy(slot) - before
	return err
}

func (c *states[S]) Result(slot int, out *vector.Vector) error { return c.result(&c.slots[slot], out) }

func (c *states[S]) NewSlicer() function.Slicer {
	if c.newSlicer == nil {
		return nil
	}
	return c.newSlicer()
}

func (c *states[S]) Footprint() int {
	var state S
	return cap(c.slots)*int(unsafe.Sizeof(state)) + c.heldBytes
}

// null is the result of most aggregates over no rows.
func null(out *vector.Vector) error {
	out.AppendNull()
	return nil
}

func intOrNull(out *vector.Vector, value int64, ok bool) error {
	if !ok {
		return null(out)
	}
	out.AppendInt(value)
	return nil
}

func floatOrNull(out *vector.Vector, value float64, ok bool) error {
	if !ok {
		return null(out)
	}
	out.AppendFloat(value)
	return nil
}

func appendNumeric(out *vector.Vector, value numeric.Value, err error) error {
	if err == nil {
		out.AppendNumeric(value)
	}
	return err
}
