package fold

import (
	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/sql/builtin/aggregate"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

type (
	smoothed = moments.Smoothed
	decayed  = moments.Decayed
)

var smoothedKernels = &kernels[smoothed]{
	fold:     func(s smoothed, rows []smoothed) smoothed { return foldWith(s, rows, smoothed.Then) },
	scan:     func(dst, rows []smoothed, s smoothed) { scanWith(dst, rows, s, smoothed.Then) },
	scanBack: func(dst, rows []smoothed, s smoothed) { scanBackWith(dst, rows, s, smoothed.Then) },
	zip:      func(dst, src []smoothed) { zipWith(dst, src, smoothed.Then) },
	merge:    func(dst, src []smoothed, slots, from []int32) { mergeWith(dst, src, slots, from, smoothed.Then) },
}

// smoothings is the family of ema(x, alpha).
func smoothings() *family[smoothed] {
	return &family[smoothed]{kernels: smoothedKernels, lift: liftSmoothed, finish: finishSmoothed}
}

func liftSmoothed(dst []smoothed, args []*vector.Vector, rejected []bool) bool {
	values, alphas := args[0].Floats[:len(dst)], args[1].Floats[:len(dst)]
	for row, alpha := range alphas {
		if moments.CheckAlpha(alpha) != nil && !args[1].IsNull(row) {
			return false
		}
		dst[row] = moments.Smooth(values[row], alpha)
	}
	emptyRejected(dst, rejected)
	return true
}

func finishSmoothed(states []smoothed, _ int32, out *vector.Vector) {
	values := out.Floats[:len(states)]
	for i := range states {
		values[i] = states[i].Value
		if !states[i].Seen {
			out.SetNull(i)
		}
	}
}

var decayedKernels = &kernels[decayed]{
	fold:     func(s decayed, rows []decayed) decayed { return foldWith(s, rows, decayed.Merge) },
	scan:     func(dst, rows []decayed, s decayed) { scanWith(dst, rows, s, decayed.Merge) },
	scanBack: func(dst, rows []decayed, s decayed) { scanBackWith(dst, rows, s, decayed.Merge) },
	zip:      func(dst, src []decayed) { zipWith(dst, src, decayed.Merge) },
	merge:    func(dst, src []decayed, slots, from []int32) { mergeWith(dst, src, slots, from, decayed.Merge) },
}

// decays is the family of ema(x, time, half_life), for a half-life that is constant.
func decays(time *types.Type) *family[decayed] {
	lift := func(dst []decayed, args []*vector.Vector, rejected []bool) bool {
		halfLife, err := aggregate.HalfLife(args[2], 0, time)
		for row := 0; row < len(dst) && err == nil; row++ {
			dst[row] = decayed{}
			if len(rejected) == 0 || !rejected[row] {
				dst[row], err = aggregate.Decay(args[0].Floats[row], args[1], row, time, halfLife)
			}
		}
		return err == nil
	}
	finish := func(states []decayed, _ int32, out *vector.Vector) {
		values := out.Floats[:len(states)]
		for i := range states {
			values[i] = states[i].Sum / states[i].Weight
			if states[i].Weight == 0 {
				out.SetNull(i)
			}
		}
	}
	return &family[decayed]{kernels: decayedKernels, lift: lift, finish: finish}
}
