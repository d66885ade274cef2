// Package vector holds columns of values in memory.
//
// Every SQL type maps onto one of six kinds, so code that moves, sorts or stores values is
// written six times at most, and no kind holds a pointer per row.
package vector

import (
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
)

// Kind is the physical form of a vector's values.
type Kind uint8

// The kinds. Their numbers are part of the storage format.
const (
	Bool     Kind = iota
	Int           // all integers, dates, times and timestamps
	Float         // double precision, and real widened exactly
	Numeric       // scaled integers in Ints, or else stored forms laid out like Bytes
	Interval      // months, days and microseconds
	Bytes         // text, and the flat encodings of arrays, records and JSON
)

// MixedScale is the Scale of a Numeric vector whose values do not all fit Ints at one scale.
const MixedScale = -1

// Vector is a column of values of one kind. The value under a NULL is arbitrary, but can be read.
//
// A vector that was handed over is read-only. Its producer may reuse it for the next batch,
// so whoever keeps values must copy them, with Append or Clone.
type Vector struct {
	Kind Kind
	// Constant promises that all rows equal the first. The rows are still there,
	// so a kernel is free to ignore it.
	Constant bool
	// borrowed says that the slices belong to another vector.
	borrowed bool
	// frozen says that the entries will never change; see Freeze.
	frozen bool
	// Scale is the number of decimals of a Numeric vector held in Ints, or MixedScale.
	Scale int32
	rows  int

	// Nulls is empty if no row is NULL. It is a byte a row, not a bit, so that a vector can be
	// sliced anywhere and workers can fill neighbouring rows.
	Nulls []bool

	Bools     []bool
	Ints      []int64
	Floats    []float64
	Intervals []datetime.Interval

	// Entry i is Data[Offsets[i]:Offsets[i+1]]. Row i is entry i, or entry Codes[i] if there are
	// codes. Entries need be neither distinct nor all in use.
	Data    []byte
	Offsets []int
	Codes   []uint32
	// Origin, unless it is 0, names the batch that the entries were handed over in. Vectors with the
	// same Origin have the same bytes at the same address, so what was derived from them still holds.
	Origin uint64
}

// New returns an empty vector.
func New(kind Kind) *Vector { return &Vector{Kind: kind} }

// OfBools wraps values without copying them.
func OfBools(values ...bool) *Vector { return &Vector{Kind: Bool, Bools: values, rows: len(values)} }

// OfInts wraps values without copying them.
func OfInts(values ...int64) *Vector { return &Vector{Kind: Int, Ints: values, rows: len(values)} }

// OfFloats wraps values without copying them.
func OfFloats(values ...float64) *Vector {
	return &Vector{Kind: Float, Floats: values, rows: len(values)}
}

// OfStrings returns a Bytes vector of the values.
func OfStrings(values ...string) *Vector {
	v := New(Bytes)
	for _, value := range values {
		v.AppendString(value)
	}
	return v
}

// OfNulls returns a vector of n NULLs.
func OfNulls(kind Kind, n int) *Vector {
	v := New(kind)
	for range n {
		v.AppendNull()
	}
	return v
}

// Len returns the number of rows.
func (v *Vector) Len() int { return v.rows }

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return row < len(v.Nulls) && v.Nulls[row] }

// MayHaveNulls reports whether Nulls has to be consulted.
func (v *Vector) MayHaveNulls() bool { return len(v.Nulls) > 0 }

// Layout is the kind whose fields hold the values: for a Numeric vector, Int or Bytes.
func (v *Vector) Layout() Kind {
	switch {
	case v.Kind != Numeric:
		return v.Kind
	case v.Scale == MixedScale:
		return Bytes
	default:
		return Int
	}
}

// Entry returns an entry of a vector laid out as Bytes. The result aliases the vector.
func (v *Vector) Entry(i int) []byte {
	end := v.Offsets[i+1]
	return v.Data[v.Offsets[i]:end:end]
}

// Bytes returns a row of a vector laid out as Bytes. The result aliases the vector.
func (v *Vector) Bytes(row int) []byte {
	if len(v.Codes) > 0 {
		row = int(v.Codes[row])
	}
	return v.Entry(row)
}

// Text returns a copy of a row of a Bytes vector.
func (v *Vector) Text(row int) string { return string(v.Bytes(row)) }

// Numeric returns a row of a Numeric vector.
func (v *Vector) Numeric(row int) numeric.Value {
	if v.Scale == MixedScale {
		return numeric.FromStored(v.Bytes(row))
	}
	return numeric.FromScaled(v.Ints[row], v.Scale)
}

// Reset empties v and keeps the memory that it owns.
func (v *Vector) Reset() {
	if v.borrowed {
		*v = Vector{Kind: v.Kind}
		return
	}
	v.Origin = 0
	if len(v.Codes) > 0 { // A dictionary may be shared.
		v.Data, v.Offsets = nil, nil
	}
	v.Constant, v.frozen = false, false
	v.Scale, v.rows = 0, 0
	v.Nulls, v.Bools, v.Ints, v.Floats = v.Nulls[:0], v.Bools[:0], v.Ints[:0], v.Floats[:0]
	v.Intervals, v.Data, v.Offsets, v.Codes = v.Intervals[:0], v.Data[:0], v.Offsets[:0], v.Codes[:0]
}

// Resize resets v to n rows that are not NULL, for the caller to fill in place. A Numeric vector
// gets Ints, whose Scale the caller sets; a Bytes vector gets Codes, whose entries the caller sets.
func (v *Vector) Resize(n int) {
	v.Reset()
	v.rows = n
	switch v.Kind {
	case Bool:
		v.Bools = alloc.Resize(v.Bools, n)
	case Int, Numeric:
		v.Ints = alloc.Resize(v.Ints, n)
	case Float:
		v.Floats = alloc.Resize(v.Floats, n)
	case Interval:
		v.Intervals = alloc.Resize(v.Intervals, n)
	case Bytes:
		v.Codes = alloc.Resize(v.Codes, n)
	}
}

// SetEntries resets v to one row for each entry, without copying them.
func (v *Vector) SetEntries(data []byte, offsets []int) {
	*v = Vector{Kind: v.Kind, Data: data, Offsets: offsets, rows: max(len(offsets)-1, 0), borrowed: true}
	if v.Kind == Numeric {
		v.Scale = MixedScale
	}
}

// NullMask returns Nulls, first making it all false if it was empty.
func (v *Vector) NullMask() []bool {
	if len(v.Nulls) == 0 {
		v.Nulls = alloc.Resize(v.Nulls, v.rows)
		clear(v.Nulls)
	}
	return v.Nulls
}

// TrimNulls empties Nulls if no row is NULL, which spares whoever reads v from looking. It returns v.
func (v *Vector) TrimNulls() *Vector {
	if simd.IndexTrue(v.Nulls) < 0 {
		v.Nulls = v.Nulls[:0]
	}
	return v
}

// SetNull makes an existing row NULL.
func (v *Vector) SetNull(row int) { v.NullMask()[row] = true }

// SetNulls copies a mask, which may be empty, into Nulls.
func (v *Vector) SetNulls(nulls []bool) { v.Nulls = append(v.Nulls[:0], nulls...) }

// Slice returns a read-only view of rows [lo, hi).
func (v *Vector) Slice(lo, hi int) *Vector {
	view := new(Vector)
	view.View(v, lo, hi)
	return view
}

// View makes v a read-only view of rows [lo, hi) of src.
func (v *Vector) View(src *Vector, lo, hi int) {
	view := Vector{Kind: src.Kind, Constant: src.Constant, Scale: src.Scale, rows: hi - lo, borrowed: true}
	if src.MayHaveNulls() {
		view.Nulls = src.Nulls[lo:hi:hi]
	}
	switch src.Layout() {
	case Bool:
		view.Bools = src.Bools[lo:hi:hi]
	case Float:
		view.Floats = src.Floats[lo:hi:hi]
	case Interval:
		view.Intervals = src.Intervals[lo:hi:hi]
	case Bytes:
		if lo == hi {
			break
		}
		view.Data, view.Origin = slices.Clip(src.Data), src.Origin
		if len(src.Codes) > 0 {
			view.Offsets, view.Codes = src.Offsets, src.Codes[lo:hi:hi]
			view.frozen = src.frozen
		} else {
			view.Offsets = src.Offsets[lo : hi+1 : hi+1]
		}
	default:
		view.Ints = src.Ints[lo:hi:hi]
	}
	*v = view
}

// Clone returns a copy of v that shares nothing with it.
func (v *Vector) Clone() *Vector {
	clone := New(v.Kind)
	clone.Append(v, 0, v.rows)
	return clone
}

// Footprint returns the bytes of memory that v keeps alive.
func (v *Vector) Footprint() int {
	return cap(v.Nulls) + cap(v.Bools) + cap(v.Data) + 4*cap(v.Codes) +
		8*(cap(v.Ints)+cap(v.Floats)+cap(v.Offsets)) + 16*cap(v.Intervals)
}
