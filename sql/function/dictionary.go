package function

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/sql/vector"
)

// PerEntry wraps a costly kernel that is not volatile. Where its first argument is a dictionary whose
// entries repeat, and the others are constant, the kernel runs once for each entry in use. Its results
// are kept for as long as the batches have the same frozen dictionary.
func PerEntry(kernel Kernel) Kernel {
	return func(c *Call) error {
		s := Scratch[entryScratch](c)
		inner := &s.call
		scratch := inner.Scratch
		*inner = *c
		inner.Scratch = scratch
		places := s.placesFor(c)
		if places == nil {
			return kernel(inner)
		}
		s.pickRows(c.Args[0], places)
		if len(s.picked) > 0 {
			if err := s.compute(kernel, c); err != nil {
				s.entries = vector.EntryCache[int32]{}
				return err
			}
		}
		c.Out.Gather(s.results, s.slots)
		return nil
	}
}

type entryScratch struct {
	call Call
	// results has the kernel's value for the entries so far. entries has the place of each in that plus
	// one, or 0, and nullPlace the same for NULL.
	results   *vector.Vector
	entries   vector.EntryCache[int32]
	nullPlace int32
	// constants are the other arguments, packed, with which the results were computed.
	constants, packed []byte

	// picked has a row for each entry that is new in the batch, and slots gives each row its place.
	picked, slots []int32
	args          vector.Batch
	nulls         []bool
	out           vector.Vector
}

// placesFor returns the places of the first argument's entries, or nil if the kernel is to run on all rows.
func (s *entryScratch) placesFor(c *Call) []int32 {
	// Results that are larger than this are not kept.
	const keptBatches = 4
	varies := func(arg *vector.Vector) bool { return !arg.Constant }
	if len(c.Args[0].Codes) == 0 || slices.ContainsFunc(c.Args[1:], varies) {
		return nil
	}
	s.packed = s.packed[:0]
	for _, arg := range c.Args[1:] {
		s.packed = arg.Pack(s.packed, 0)
	}
	if !bytes.Equal(s.packed, s.constants) || s.results != nil && len(s.results.Data) > keptBatches*vector.BatchBytes {
		s.constants, s.packed = s.packed, s.constants
		s.entries = vector.EntryCache[int32]{}
	}
	places := s.entries.For(c.Args[0])
	if s.entries.IsNew() {
		s.results, s.nullPlace = nil, 0
	}
	if !s.entries.Repeats() {
		return nil
	}
	if s.results == nil {
		s.results = vector.New(c.Out.Kind)
	}
	return places
}

func (s *entryScratch) pickRows(v *vector.Vector, places []int32) {
	s.picked = s.picked[:0]
	s.slots = alloc.Resize(s.slots, len(v.Codes))
	slots, nulls := s.slots, v.Nulls
	for row, code := range v.Codes {
		place := &places[code]
		if row < len(nulls) && nulls[row] {
			place = &s.nullPlace
		}
		if *place == 0 {
			s.picked = append(s.picked, int32(row))
			*place = int32(s.results.Len() + len(s.picked))
		}
		slots[row] = *place - 1
	}
}

// compute adds the results of the picked rows.
func (s *entryScratch) compute(kernel Kernel, c *Call) error {
	s.args.Gather(&vector.Batch{Columns: c.Args}, s.picked)
	s.nulls = s.nulls[:0]
	if len(c.Nulls) > 0 {
		for _, row := range s.picked {
			s.nulls = append(s.nulls, c.Nulls[row])
		}
	}
	s.out.Kind = c.Out.Kind
	s.out.Reset()
	inner := &s.call
	inner.Args, inner.Rows = s.args.Columns, len(s.picked)
	inner.Nulls, inner.Out = s.nulls, &s.out
	if err := kernel(inner); err != nil {
		return err
	}
	s.results.Append(&s.out, 0, len(s.picked))
	if s.results.Kind == vector.Bytes {
		s.results.Freeze() // Entries are only ever added.
	}
	return nil
}
