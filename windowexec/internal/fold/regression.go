package fold

import (
	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/vector"
)

// pairs is moments.Pairs with one count: the sums of two variables, and those of the squares and
// products of their distances from the means.
type pairs struct{ count, x, y, xx, yy, xy float64 }

// add is moments.Pairs.Add for ordinary values or none.
func (s *pairs) add(row *pairs) {
	before := s.count
	s.count += row.count
	s.x += row.x
	s.y += row.y
	if before*row.count == 0 {
		return
	}
	dx, dy := float64(row.x*s.count)-s.x, float64(row.y*s.count)-s.y
	scale := 1 / (s.count * before)
	s.xx += float64(dx * dx * scale)
	s.yy += float64(dy * dy * scale)
	s.xy += float64(dx * dy * scale)
}

// join sets s to moments.Pairs.Merge of ordinary values.
func (s *pairs) join(a, b *pairs) {
	count := a.count + b.count
	xx := a.xx + b.xx
	yy := a.yy + b.yy
	xy := a.xy + b.xy
	if weight := a.count * b.count; weight != 0 {
		dx, dy := a.x/a.count-b.x/b.count, a.y/a.count-b.y/b.count
		xx += weight * dx * dx / count
		yy += weight * dy * dy / count
		xy += weight * dx * dy / count
	}
	*s = pairs{count: count, x: a.x + b.x, y: a.y + b.y, xx: xx, yy: yy, xy: xy}
}

// These states are too large for registers, so their loops work in place.
var pairsKernels = &kernels[pairs]{
	fold: func(s pairs, rows []pairs) pairs {
		for i := range rows {
			s.add(&rows[i])
		}
		return s
	},
	scan: func(dst, rows []pairs, s pairs) {
		for i := range rows {
			s.add(&rows[i])
			dst[i] = s
		}
	},
	scanBack: func(dst, rows []pairs, s pairs) {
		for i, next := len(rows)-1, &s; i >= 0; i, next = i-1, &dst[i] {
			dst[i].join(&rows[i], next)
		}
	},
	zip: func(dst, src []pairs) {
		for i := range src {
			dst[i].join(&dst[i], &src[i])
		}
	},
	merge: func(dst, src []pairs, slots, from []int32) {
		for i, slot := range slots {
			dst[slot].join(&dst[slot], &src[from[i]])
		}
	},
}

// regressions is corr, the covariances and regr_* of floats of an ordinary size.
func regressions(statistic moments.Regression) *family[pairs] {
	var m moments.Pairs
	finish := func(states []pairs, _ int32, out *vector.Vector) {
		for i := range states {
			s := &states[i]
			m.X = spread{Count: s.count, Sum: s.x, Squares: s.xx}
			m.Y = spread{Count: s.count, Sum: s.y, Squares: s.yy}
			m.Products = s.xy
			result, defined := statistic(&m)
			out.Floats[i] = result
			if !defined || s.count == 0 {
				out.SetNull(i)
			}
		}
	}
	return &family[pairs]{kernels: pairsKernels, lift: liftPairs, finish: finish}
}

func liftPairs(dst []pairs, args []*vector.Vector, rejected []bool) bool {
	ys, xs := args[0].Floats[:len(dst)], args[1].Floats[:len(dst)]
	for row := range dst {
		dst[row] = pairs{count: 1, x: xs[row] + 0, y: ys[row] + 0} // A sum starts from +0.
	}
	emptyRejected(dst, rejected)
	return areOrdinary(&simd.Column{Words: radix.FloatWords(xs), Nulls: rejected, Float: true}) &&
		areOrdinary(&simd.Column{Words: radix.FloatWords(ys), Nulls: rejected, Float: true})
}
