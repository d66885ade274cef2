package aggregate

import (
	"bytes"
	"math"

	"github.com/orieldb/oriel/internal/radix"
	"github.com/orieldb/oriel/internal/simd"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// extreme is min or max: the sign with which a better value compares to a worse one.
// Of equal values that print differently, such as 1.0 and 1.00, the later wins.
type extreme int

func registerExtremes(r *function.Registry) {
	for name, e := range map[string]extreme{"min": -1, "max": 1} {
		for _, t := range []*types.Type{
			types.Int2, types.Int4, types.Int8, types.Oid, types.Tid, types.AnyEnum,
			types.Date, types.Time, types.TimeTZ, types.Timestamp, types.TimestampTZ,
		} {
			define(r, name, t, e.ofInts(), t).OrderFree = true
		}
		define(r, name, types.Float4, e.ofFloats(), types.Float4)
		define(r, name, types.Float8, e.ofFloats(), types.Float8)
		define(r, name, types.Numeric, e.ofNumerics(), types.Numeric)
		define(r, name, types.Interval, e.ofIntervals(), types.Interval)
		for _, t := range []*types.Type{
			types.Text, types.Bytea, types.Inet, types.Bpchar, types.AnyArray, types.Record, types.Citext,
			types.UnicodeCitext,
		} {
			define(r, name, t, e.ofBytes, t).OrderFree = t == types.Text || t == types.Bytea || t == types.Inet
		}
	}
}

type best[T any] struct {
	value T
	seen  bool
}

// flip maps integers so that the best is the greatest. It is its own inverse.
func (e extreme) flip() int64 { return int64(e) >> 1 }

func (e extreme) bestInt(values []int64) int64 {
	flip := e.flip()
	greatest := values[0] ^ flip
	for _, value := range values {
		greatest = max(greatest, value^flip)
	}
	return greatest ^ flip
}

func (e extreme) offerInt(s *best[int64], value int64) {
	if flip := e.flip(); value^flip > s.value^flip || !s.seen {
		*s = best[int64]{value, true}
	}
}

func (e extreme) ofInts() constructor {
	return rules[best[int64]]{
		scatter: func(states []best[int64], slots []int32, v *vector.Vector, lo, hi int) error {
			slots = slots[lo:hi]
			for i, value := range v.Ints[lo:hi] {
				e.offerInt(&states[slots[i]], value)
			}
			return nil
		},
		addRun: func(s *best[int64], v *vector.Vector, lo, hi int) error {
			e.offerInt(s, e.bestInt(v.Ints[lo:hi]))
			return nil
		},
		merge:  mergeBest(e.offerInt),
		result: bestResult((*vector.Vector).AppendInt),
	}.newStates
}

func mergeBest[T any](offer func(*best[T], T)) func(s, from *best[T]) error {
	return func(s, from *best[T]) error {
		if from.seen {
			offer(s, from.value)
		}
		return nil
	}
}

func bestResult[T any](put func(*vector.Vector, T)) func(*best[T], *vector.Vector) error {
	return func(s *best[T], out *vector.Vector) error {
		if !s.seen {
			return null(out)
		}
		put(out, s.value)
		return nil
	}
}

// bestFloat is the bits of a float, changed so that a better value is a greater integer, or 0 before the first.
// It ranks -0 and 0 apart, although they are equal.
type bestFloat uint64

const (
	signBit      = 1 << 63
	infinityBits = 0x7FF << 52
)

func (e extreme) rankFloat(x float64) bestFloat {
	if math.IsNaN(x) {
		x = math.NaN() // It has no sign, and not all other bits.
	}
	word := math.Float64bits(x)
	return bestFloat(word ^ (uint64(int64(word)>>63) | signBit) ^ uint64(e.flip()))
}

func (e extreme) floatOf(s bestFloat) float64 {
	word := uint64(s) ^ uint64(e.flip())
	return math.Float64frombits(word ^ (uint64(int64(^word)>>63) | signBit))
}

func (e extreme) offerFloat(s *bestFloat, x float64) {
	if x == 0 && e.floatOf(*s) == 0 {
		*s = 0
	}
	*s = max(*s, e.rankFloat(x))
}

func (e extreme) scatterFloats(states []bestFloat, slots []int32, values []float64) {
	words := radix.FloatWords(values)
	if low, high, _ := (&simd.Column{Words: words}).Range(); low > 0 && high <= infinityBits {
		scatterPositive(states, slots, words, signBit^uint64(e.flip()))
		return
	}
	for i, x := range values[:len(slots)] {
		if s := &states[slots[i]]; x == 0 {
			e.offerFloat(s, x)
		} else {
			*s = max(*s, e.rankFloat(x))
		}
	}
}

// scatterPositive takes the bits of floats above 0, such as prices, which one mask turns into their ranks.
// It has no branch: in a small group, the better value is too often the new one to predict.
//
//go:noinline
func scatterPositive(states []bestFloat, slots []int32, words []int64, mask uint64) {
	for i, word := range words[:len(slots)] {
		s := &states[slots[i]]
		*s = max(*s, bestFloat(uint64(word)^mask))
	}
}

func (e extreme) ofFloats() constructor {
	// Most values are plainly worse than the best so far, which one comparison shows.
	sign := float64(e)
	return rules[bestFloat]{
		scatter: func(states []bestFloat, slots []int32, v *vector.Vector, lo, hi int) error {
			e.scatterFloats(states, slots[lo:hi], v.Floats[lo:hi])
			return nil
		},
		addRun: func(s *bestFloat, v *vector.Vector, lo, hi int) error {
			bar := math.Inf(-1)
			for _, x := range v.Floats[lo:hi] {
				if !(x*sign < bar) {
					e.offerFloat(s, x)
					bar = e.floatOf(*s) * sign
				}
			}
			return nil
		},
		merge: func(s, from *bestFloat) error {
			if *from != 0 {
				e.offerFloat(s, e.floatOf(*from))
			}
			return nil
		},
		result: func(s *bestFloat, out *vector.Vector) error { return floatOrNull(out, e.floatOf(*s), *s != 0) },
	}.newStates
}

func (e extreme) offerNumeric(s *best[numeric.Value], value numeric.Value) {
	if !s.seen || numeric.Compare(value, s.value)*int(e) >= 0 {
		*s = best[numeric.Value]{value, true}
	}
}

func (e extreme) ofNumerics() constructor {
	return rules[best[numeric.Value]]{
		scatter: func(states []best[numeric.Value], slots []int32, v *vector.Vector, lo, hi int) error {
			flip := e.flip()
			for row := lo; row < hi; row++ {
				s := &states[slots[row]]
				held, scale, ok := s.value.Scaled()
				if !s.seen || !ok || scale != v.Scale || v.Ints[row]^flip > held^flip {
					e.offerNumeric(s, v.Numeric(row))
				}
			}
			return nil
		},
		addRun: func(s *best[numeric.Value], v *vector.Vector, lo, hi int) error {
			if v.Scale != vector.MixedScale {
				e.offerNumeric(s, numeric.FromScaled(e.bestInt(v.Ints[lo:hi]), v.Scale))
				return nil
			}
			for row := lo; row < hi; row++ {
				e.offerNumeric(s, v.Numeric(row))
			}
			return nil
		},
		merge:  mergeBest(e.offerNumeric),
		result: bestResult((*vector.Vector).AppendNumeric),
	}.newStates
}

func (e extreme) ofIntervals() constructor {
	offer := func(s *best[datetime.Interval], iv datetime.Interval) {
		if !s.seen || iv.Compare(s.value)*int(e) >= 0 {
			*s = best[datetime.Interval]{iv, true}
		}
	}
	return rules[best[datetime.Interval]]{
		add: func(s *best[datetime.Interval], args []*vector.Vector, row int) error {
			offer(s, args[0].Intervals[row])
			return nil
		},
		addRun: func(s *best[datetime.Interval], v *vector.Vector, lo, hi int) error {
			flip, winner := e.flip(), lo
			bestDays, bestMicros := v.Intervals[lo].Span()
			for row := lo + 1; row < hi; row++ {
				days, micros := v.Intervals[row].Span()
				if days^flip > bestDays^flip || days == bestDays && micros^flip >= bestMicros^flip {
					winner, bestDays, bestMicros = row, days, micros
				}
			}
			offer(s, v.Intervals[winner])
			return nil
		},
		merge:  mergeBest(offer),
		result: bestResult((*vector.Vector).AppendInterval),
	}.newStates
}

// keyed is a value, and its sort key if its type has one.
type keyed struct{ value, key []byte }

func (e extreme) ofBytes(call *function.AggregateCall) function.States {
	t := call.ArgTypes[0]
	var key []byte
	offer := func(s *best[keyed], value []byte) error {
		var order int
		switch {
		case t.Unordered && s.seen:
			return pgerr.New(pgerr.UndefinedFunction, "could not identify a comparison function for type %s", t.Elem)
		case t.SortKey == nil || t.Unordered:
			order = bytes.Compare(value, s.value.value) * int(e)
		default:
			key = t.SortKey(key[:0], value)
			order = bytes.Compare(key, s.value.key) * int(e)
		}
		if !s.seen || order > 0 || order == 0 && t.OID != types.Bpchar.OID { // Only for char(n) does the earlier win.
			s.value.value, s.value.key, s.seen = append(s.value.value[:0], value...), append(s.value.key[:0], key...), true
		}
		return nil
	}
	return rules[best[keyed]]{
		add: func(s *best[keyed], args []*vector.Vector, row int) error { return offer(s, args[0].Bytes(row)) },
		merge: func(s, from *best[keyed]) error {
			if !from.seen {
				return nil
			}
			return offer(s, from.value.value)
		},
		result: bestResult(func(out *vector.Vector, k keyed) { out.AppendBytes(k.value) }),
		held:   func(s *best[keyed]) int { return cap(s.value.value) + cap(s.value.key) },
		reset:  func(s *best[keyed]) { s.seen = false },
	}.newStates(call)
}
