package fold

import (
	"unsafe"

	"github.com/orieldb/oriel/internal/alloc"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/function"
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
	lift   func(dst []S, args []*vector.Vector, rejected []bool) bool
	finish func(states []S, scale int32, out *vector.Vector)
	// takesStrings says that lift can read values that are laid out as Bytes.
	takesStrings bool

	cursor   *block.Cursor
	call     *call.Aggregate
	args     []*vector.Vector
	rejected []bool
}

// typedAlgebra returns the typed algebra of a call, or nil.
func typedAlgebra(c *block.Cursor, a *call.Aggregate) algebra {
	if a.Regression != nil {
		return regressions(a.Regression).of(c, a)
	}
	switch {
	case a.Kind == function.Smoothed:
		return smoothings().of(c, a)
	case a.Kind == function.Decayed && a.Args[2].Constant != nil:
		return decays(a.Args[1].Type.Underlying()).of(c, a)
	case len(a.Args) != 1:
		return nil
	}
	arg := a.Args[0].Type
	exact := arg.Category == types.CategoryNumeric && arg.Kind != vector.Float
	picksValue := a.Kind == function.Min || a.Kind == function.Max
	switch {
	case picksValue && arg.Kind == vector.Bytes && arg.SortKey == nil:
		return textExtremes(a.Kind == function.Max).of(c, a)
	case picksValue && (arg.Kind == vector.Int || arg.Kind == vector.Float || exact):
		return extremes(a.Kind == function.Max).of(c, a)
	case (a.Kind == function.Sum || a.Kind == function.Avg) && exact:
		return exactSums(c, a.Kind == function.Avg).of(c, a)
	case a.Kind == function.Sum && arg == types.Float8 || a.Kind == function.Avg && arg.Kind == vector.Float:
		return floatSums(a.Kind == function.Avg).of(c, a)
	case a.Spread != nil && arg.Kind == vector.Float:
		return spreads(*a.Spread).of(c, a)
	case a.Spread != nil && exact:
		return exactSpreads(c, *a.Spread).of(c, a)
	case a.Kind == function.BoolAnd || a.Kind == function.BoolOr:
		return truths(a.Kind == function.BoolOr).of(c, a)
	}
	return nil
}

func (f *family[S]) of(c *block.Cursor, a *call.Aggregate) algebra {
	f.cursor, f.call = c, a
	f.args = make([]*vector.Vector, len(a.Args))
	return f
}

func (f *family[S]) identity() any { return f.kernels }

func (f *family[S]) newStates() states { return &typedStates[S]{kernels: f.kernels} }

func (f *family[S]) load(old rows, at int) (rows, int32, bool) {
	lifted, ok := old.(*[]S)
	if !ok {
		lifted = new([]S)
	}
	for i, op := range f.call.Args {
		f.args[i] = f.cursor.Values(op, at)
	}
	v := f.args[0]
	rejected := v.Nulls
	if f.call.Filter.Present() || len(f.args) > 1 {
		f.rejected = f.call.Rejected(f.rejected, f.cursor, at, true)
		rejected = f.rejected
	}
	*lifted = alloc.Resize(*lifted, v.Len())
	return lifted, v.Scale, (f.takesStrings || v.Layout() != vector.Bytes) && f.lift(*lifted, f.args, rejected)
}

func (f *family[S]) results(s states, n int, scale int32, out *vector.Vector) {
	out.Resize(n)
	f.finish(s.(*typedStates[S]).slots[:n], scale, out)
}

// emptyRejected empties the states of rejected rows, for a family whose empty state is zero.
func emptyRejected[S any](states []S, rejected []bool) {
	for row, isRejected := range rejected {
		if isRejected {
			states[row] = *new(S)
		}
	}
}

// wordsOf returns the memory of states that consist of words.
func wordsOf[S intSum | floatSum](states []S) []int64 {
	return unsafe.Slice((*int64)(unsafe.Pointer(unsafe.SliceData(states))), 2*len(states))
}

// areOrdinary reports whether floats are smaller than 2^330, so that no sum of squares overflows.
func areOrdinary(floats *simd.Column) bool {
	const limit = (1023 + 330) << 52
	low, high, _ := floats.Range()
	return low > -limit && high < limit
}
