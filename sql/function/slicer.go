package function

import "github.com/orieldb/oriel/sql/vector"

// Slicer serves an aggregate that strings its rows together. It does that once for many rows, and cuts
// the result for any run of them out of the whole, with one copy.
type Slicer interface {
	// Load takes the arguments of all rows, and keeps no reference to them.
	Load(args []*vector.Vector)
	// AppendResult appends the aggregate of rows [lo, hi), of which there are some, to out.
	AppendResult(lo, hi int, out *vector.Vector)
}

// SlicingStates may have a Slicer.
type SlicingStates interface {
	States
	// NewSlicer returns nil if the aggregate has none.
	NewSlicer() Slicer
}
