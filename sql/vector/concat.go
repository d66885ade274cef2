package vector

import (
	"slices"

	"github.com/orieldb/oriel/internal/alloc"
)

// Concatenation makes one column of the rows of several, which have one kind. It keeps their
// dictionaries. Each part has its place from the start, so workers can copy one each.
type Concatenation struct {
	// Whole is complete once each part has been copied.
	Whole *Vector
	parts []*Vector
	// places is nil for numerics that have several scales, which are appended one after another.
	places []place
}

// place is where the rows of a part go and, for text, its entries and their bytes.
type place struct{ row, entry, data int }

// Concat returns a column of the rows of all parts.
func Concat(parts []*Vector) *Vector {
	c := NewConcatenation(parts)
	for i := range parts {
		c.Copy(i)
	}
	return c.Whole
}

// NewConcatenation makes room for the rows of parts.
func NewConcatenation(parts []*Vector) *Concatenation {
	whole := New(parts[0].Kind)
	c := &Concatenation{Whole: whole, parts: parts}
	if whole.Kind == Numeric && !haveOneScale(parts) {
		return c
	}
	var end place
	for _, part := range parts {
		c.places = append(c.places, end)
		end.row += part.rows
		if entries := part.entriesInUse(); entries > 0 {
			end.entry += entries
			end.data += part.Offsets[entries] - part.Offsets[0]
		}
	}
	if whole.Kind == Bytes {
		whole.Data, whole.Offsets = alloc.Make[byte](end.data), alloc.Make[int](end.entry+1)
		whole.rows, whole.frozen = end.row, true
		if slices.ContainsFunc(parts, func(part *Vector) bool { return len(part.Codes) > 0 }) {
			whole.Codes = alloc.Make[uint32](end.row)
		}
	} else {
		whole.Resize(end.row)
	}
	if slices.ContainsFunc(parts, (*Vector).MayHaveNulls) {
		whole.Nulls = alloc.Make[bool](end.row)
	}
	if scaled := slices.IndexFunc(parts, hasRows); whole.Kind == Numeric && scaled >= 0 {
		whole.Scale = parts[scaled].Scale
	}
	return c
}

func hasRows(v *Vector) bool { return v.rows > 0 }

// haveOneScale reports whether all rows of some Numeric vectors are integers of the same scale.
func haveOneScale(parts []*Vector) bool {
	first := slices.IndexFunc(parts, hasRows)
	return !slices.ContainsFunc(parts, func(part *Vector) bool {
		return hasRows(part) && (part.Scale == MixedScale || part.Scale != parts[first].Scale)
	})
}

// entriesInUse returns how many of the first entries of v its rows can refer to.
func (v *Vector) entriesInUse() int {
	switch {
	case v.Kind != Bytes:
		return 0
	case len(v.Codes) > 0:
		return len(v.Offsets) - 1
	}
	return v.rows
}

// Copy copies part i. Calls for different parts may run at once.
func (c *Concatenation) Copy(i int) {
	whole, part := c.Whole, c.parts[i]
	if c.places == nil {
		for n := 0; i == 0 && n < len(c.parts); n++ {
			whole.Append(c.parts[n], 0, c.parts[n].rows)
		}
		return
	}
	at := c.places[i]
	if part.MayHaveNulls() {
		copy(whole.Nulls[at.row:], part.Nulls[:part.rows])
	}
	switch whole.Kind {
	case Bool:
		copy(whole.Bools[at.row:], part.Bools[:part.rows])
	case Float:
		copy(whole.Floats[at.row:], part.Floats[:part.rows])
	case Interval:
		copy(whole.Intervals[at.row:], part.Intervals[:part.rows])
	case Bytes:
		whole.copyText(at, part)
	default:
		copy(whole.Ints[at.row:], part.Ints[:part.rows])
	}
}

func (v *Vector) copyText(at place, part *Vector) {
	entries := part.entriesInUse()
	if entries == 0 {
		return
	}
	copy(v.Data[at.data:], part.Data[part.Offsets[0]:part.Offsets[entries]])
	for i, end := range part.Offsets[1 : entries+1] {
		v.Offsets[at.entry+1+i] = at.data + end - part.Offsets[0]
	}
	for row := 0; len(v.Codes) > 0 && row < part.rows; row++ {
		code := uint32(row)
		if len(part.Codes) > 0 {
			code = part.Codes[row]
		}
		v.Codes[at.row+row] = uint32(at.entry) + code
	}
}
