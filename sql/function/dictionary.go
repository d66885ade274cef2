package function

import (
	"slices"

	"github.com/orieldb/oriel/sql/vector"
)

// PerEntry wraps a costly kernel that is not volatile. Where its first argument is a small
// dictionary and the others are constant, the kernel runs once for each entry in use.
func PerEntry(kernel Kernel) Kernel {
	return func(c *Call) error {
		s := Scratch[entryScratch](c)
		inner := &s.call
		scratch := inner.Scratch
		*inner = *c
		inner.Scratch = scratch
		if !variesByEntry(c) {
			return kernel(inner)
		}
		s.pickRows(c.Args[0])
		s.args.Gather(&vector.Batch{Columns: c.Args}, s.picked)
		s.nulls = s.nulls[:0]
		if len(c.Nulls) > 0 {
			for _, row := range s.picked {
				s.nulls = append(s.nulls, c.Nulls[row])
			}
		}
		s.out.Kind = c.Out.Kind
		s.out.Reset()
		inner.Args, inner.Rows, inner.Nulls, inner.Out = s.args.Columns, len(s.picked), s.nulls, &s.out
		if err := kernel(inner); err != nil {
			return err
		}
		c.Out.Gather(&s.out, s.slots)
		return nil
	}
}

type entryScratch struct {
	call Call
	// picked has a row for each entry in use, and slots gives each row its place in picked.
	picked, slots []int32
	// entrySlots is one more than each entry's place in picked, or 0. NULL is the last entry.
	entrySlots []int32
	args       vector.Batch
	nulls      []bool
	out        vector.Vector
}

func variesByEntry(c *Call) bool {
	return len(c.Args[0].Codes) > 2*len(c.Args[0].Offsets) &&
		!slices.ContainsFunc(c.Args[1:], func(arg *vector.Vector) bool { return !arg.Constant })
}

func (s *entryScratch) pickRows(v *vector.Vector) {
	s.picked, s.slots = s.picked[:0], s.slots[:0]
	s.entrySlots = append(s.entrySlots[:0], make([]int32, len(v.Offsets))...)
	for row, code := range v.Codes {
		if v.IsNull(row) {
			code = uint32(len(s.entrySlots) - 1)
		}
		if s.entrySlots[code] == 0 {
			s.picked = append(s.picked, int32(row))
			s.entrySlots[code] = int32(len(s.picked))
		}
		s.slots = append(s.slots, s.entrySlots[code]-1)
	}
}
