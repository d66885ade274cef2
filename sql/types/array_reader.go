package types

import "github.com/orieldb/oriel/sql/vector"

// ArrayReader unpacks the elements of an array one at a time, and so needs no memory in proportion to it.
type ArrayReader struct {
	Dims []Dim
	// Element has one row: the element that was read last.
	Element vector.Vector
	// rest is the packed elements after that.
	rest []byte
}

// Open starts before the first element of a packed array.
func (r *ArrayReader) Open(elem *Type, data []byte) {
	r.Element.Kind = elem.Kind
	r.Dims, r.rest = UnpackDims(r.Dims[:0], data)
}

// Next reads an element, and reports whether there was one.
func (r *ArrayReader) Next() bool {
	if len(r.rest) == 0 {
		return false
	}
	r.Element.Reset()
	r.rest = r.Element.Unpack(r.rest)
	if len(r.rest) == 0 {
		r.rest = nil // An idle reader keeps no array alive.
	}
	return true
}
