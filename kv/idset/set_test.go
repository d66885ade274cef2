package idset

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestAgainstLists(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	random := func() (ids []int64) {
		for range r.IntN(200) {
			ids = append(ids, r.Int64N(3)<<20+r.Int64N(2)*4000+r.Int64N(150))
		}
		return ids
	}
	for range 100 {
		a, b := random(), random()
		first := Of(a)
		all := slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b, random()))))
		for _, c := range []struct {
			name string
			set  Set
			has  func(inA, inB bool) bool
		}{
			{"union", first.Union(Of(b)), func(inA, inB bool) bool { return inA || inB }},
			{"difference", first.Without(Of(b)), func(inA, inB bool) bool { return inA && !inB }},
			{"intersection", first.Intersect(Of(b)), func(inA, inB bool) bool { return inA && inB }},
			{"operand", first, func(inA, _ bool) bool { return inA }},
		} {
			lo, hi := r.Int64N(150), 1<<20+4000+r.Int64N(150)
			var size, inRange int
			for _, id := range all {
				want := c.has(slices.Contains(a, id), slices.Contains(b, id))
				if c.set.Has(id) != want {
					t.Fatalf("%s: Has(%d) = %v", c.name, id, !want)
				}
				if want {
					if size++; id >= lo && id <= hi {
						inRange++
					}
				}
			}
			if c.set.Len() != size || c.set.Count(lo, hi) != inRange {
				t.Fatalf("%s: Len = %d and Count = %d, want %d and %d", c.name, c.set.Len(), c.set.Count(lo, hi), size, inRange)
			}
		}
	}
}
