package radix

import (
	"math"
	"math/rand/v2"
	"testing"
)

// The tests of exec/order vary the keys. This one reaches the sizes that leave the cache.
func TestSortIsOrderedAndStableAtEverySize(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	var s Sorter
	for _, n := range []int{0, 1, insertionRows, comparisonRows, 300, 5000, cachedRows + 9} {
		keys := []Key{{Words: make([]int64, n), Float: true}, {Words: make([]int64, n)}}
		for row := range n {
			keys[0].Words[row] = int64(math.Float64bits(math.Round(r.NormFloat64()*500) / 7))
			keys[1].Words[row] = r.Int64N(40) << r.IntN(58)
		}
		order := s.Sort(keys, n)
		if len(order) != n {
			t.Fatalf("got %d of %d rows", len(order), n)
		}
		for i := 1; i < n; i++ {
			if c := Compare(keys, int(order[i-1]), keys, int(order[i])); c > 0 || c == 0 && order[i-1] >= order[i] {
				t.Fatalf("of %d rows, %d comes before %d", n, order[i-1], order[i])
			}
		}
	}
}
