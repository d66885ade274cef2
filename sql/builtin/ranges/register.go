// Package ranges holds the operators and functions of range and multirange types.
// It is a part of the server, not an API.
//
// Both are lists of cuts (see types.Cut), so each operation is written once for the two.
package ranges

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// The types of most signatures here.
var (
	anyRange      = types.AnyRange
	anyMultirange = types.AnyMultirange
	args          = function.Args
)

// Register adds the family to r.
func Register(r *function.Registry) {
	registerTests(r)
	registerSetOperations(r)
	registerBounds(r)
	for _, t := range types.All() {
		if t.Ranges == nil {
			continue
		}
		for _, f := range Constructors(t) {
			r.Add(f)
		}
	}
	r.Scalar("multirange", args(anyRange), anyMultirange, function.PerRow(multirangeOf))
	r.Add(&function.Function{Name: "unnest", Args: args(anyMultirange), Result: anyRange,
		Set: function.Yielding(unnest)})
}

// scratch is what a call site keeps between rows.
type scratch struct {
	types.Cutter
	result   []types.Cut
	variadic function.Variadic
}

// begin frees the cuts of the last row.
func begin(c *function.Call) *scratch {
	s := function.Scratch[scratch](c)
	s.Reset()
	return s
}

// operands returns the cuts of both arguments. One that is an element counts as the range of just itself.
func (s *scratch) operands(c *function.Call, row int) (a, b []types.Cut) {
	read := func(arg int) []types.Cut {
		t, other := c.ArgTypes[arg], c.ArgTypes[1-arg].Ranges
		if other == nil || other.Subtype != t {
			return s.Unpack(c.Args[arg].Bytes(row))
		}
		return []types.Cut{s.At(types.Below, t, c.Args[arg], row), s.At(types.Above, t, c.Args[arg], row)}
	}
	return read(0), read(1)
}

// put adds a range or a multirange to the result.
func put(c *function.Call, cuts ...types.Cut) error {
	return c.EndValue(c.Result.Ranges.Pack(c.Out.BeginBytes(), cuts...))
}

func unnest(c *function.Call, row int, w *function.SetWriter) error {
	out := w.Columns[0]
	for pair := range begin(c).Ranges(c.Args[0].Bytes(row)) {
		out.EndBytes(c.Result.Ranges.Pack(out.BeginBytes(), pair...))
		if err := w.EndRow(); err != nil {
			return err
		}
	}
	return nil
}
