package fold

import (
	"math"

	"github.com/orieldb/oriel/sql/moments"
	"github.com/orieldb/oriel/sql/radix"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/call"
)

// family is the algebra of an aggregate with typed states. It takes only values that cannot
// overflow, and leaves all else, with its errors, to the general algebra.
type family[S any] struct {
	*kernels[S]
	// lift sets each state to one row, or to none if that is rejected, and reports whether the
	// values are fit.
	lift   func(dst []S, v *vector.Vector, rejected []bool) bool
	finish func(states []S, scale int32, out *vector.Vector)

	cursor   *block.Cursor
	call     *call.Aggregate
	rejected []bool
}

// typedAlgebra returns the typed algebra of a call, or nil.
func typedAlgebra(c *block.Cursor, a *call.Aggregate) algebra {
	if len(a.Args) != 1 {
		return nil
	}
	arg := a.Args[0].Type
	exact := arg.Category == types.CategoryNumeric && arg.Kind != vector.Float
	spread, isSpread := moments.Spreads[a.Name]
	switch {
	case (a.Name == "min" || a.Name == "max") && (arg.Kind == vector.Int || arg.Kind == vector.Float || exact):
		return extremes(a.Name == "max").of(c, a)
	case (a.Name == "sum" || a.Name == "avg") && exact:
		return exactSums(c, a.Name == "avg").of(c, a)
	case a.Name == "sum" && arg == types.Float8 || a.Name == "avg" && arg.Kind == vector.Float:
		return floatSums(a.Name == "avg").of(c, a)
	case isSpread && arg.Kind == vector.Float:
		return spreads(spread).of(c, a)
	}
	return nil
}

func (f *family[S]) of(c *block.Cursor, a *call.Aggregate) algebra {
	f.cursor, f.call = c, a
	return f
}

func (f *family[S]) identity() any { return f.kernels }

func (f *family[S]) newStates() states { return &typedStates[S]{kernels: f.kernels} }

func (f *family[S]) load(old rows, at int) (rows, int32, bool) {
	lifted, ok := old.(*[]S)
	if !ok {
		lifted = new([]S)
	}
	v := f.cursor.Values(f.call.Args[0], at)
	rejected := v.Nulls
	if f.call.Filter.Present() {
		f.rejected = f.call.Rejected(f.rejected, f.cursor, at, true)
		rejected = f.rejected
	}
	*lifted = radix.Resized(*lifted, v.Len())
	return lifted, v.Scale, v.Layout() != vector.Bytes && f.lift(*lifted, v, rejected)
}

func (f *family[S]) results(s states, n int, scale int32, out *vector.Vector) {
	out.Resize(n)
	f.finish(s.(*typedStates[S]).slots[:n], scale, out)
}

// keepMask returns all ones unless a row is rejected.
func keepMask(rejected []bool, row int) int64 {
	return int64(block.Bit(row < len(rejected) && rejected[row])) - 1
}

// ordinaryBits are those of 2^330. No sum of squares of floats below that overflows.
const ordinaryBits = (1023 + 330) << 52

func isOrdinary(bits int64) bool { return bits&math.MaxInt64 < ordinaryBits }
