package call

import "github.com/orieldb/oriel/sql/vector"

// SharedResults gathers the results of consecutive frames, and stores one that repeats only once.
type SharedResults struct {
	// Values takes each new result, which Add then completes.
	Values vector.Vector
	rows   []int32
	out    vector.Vector
}

// Reset starts a batch of results.
func (r *SharedResults) Reset(kind vector.Kind) {
	r.Values.Kind = kind
	r.Values.Reset()
	r.rows = r.rows[:0]
}

// Add gives the next frame the last of Values.
func (r *SharedResults) Add() { r.rows = append(r.rows, int32(r.Values.Len()-1)) }

// Full reports whether the results take a batch's worth of bytes.
func (r *SharedResults) Full() bool { return len(r.Values.Data) >= vector.BatchBytes }

// Vector returns a row for each frame, valid until Reset.
func (r *SharedResults) Vector() *vector.Vector {
	if len(r.rows) == r.Values.Len() {
		return &r.Values
	}
	r.out.Gather(&r.Values, r.rows)
	return &r.out
}
