package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// runAll applies every function to input made from the seed, and spells the results.
func runAll(seed uint64) string {
	r := rand.New(rand.NewPCG(seed, 0))
	n := r.IntN(70)
	c := Column{Words: make([]int64, n), Nulls: make([]bool, n*r.IntN(2)), Float: r.IntN(2) == 0}
	words := make([]uint64, n)
	for row := range n {
		choices := []int64{0, 0, 1, math.MinInt64, math.MaxInt64, 0x7FF << 52, -1 << 52, -1, int64(r.Uint64())}
		c.Words[row], words[row] = choices[r.IntN(len(choices))], r.Uint64()>>r.IntN(64)
	}
	for row := range c.Nulls {
		c.Nulls[row] = r.IntN(4) == 0
	}
	low, high, hasNulls := c.Range()
	changes := make([]bool, n)
	c.MarkChanges(changes)
	packed := slices.Clone(words)
	c.Pack(packed, &Field{-r.Int64N(2), r.Int64(), r.Uint64N(64), r.Uint64N(64), r.Uint64N(2), r.Uint64N(2)})
	counted, ramp, lowBits := make([]uint64, n), make([]int32, n), make([]int32, n)
	Progression(counted, 0, 1)
	Ramp(ramp, r.Int32N(40)-20, r.Int32N(2), 3, 30)
	slices.Sort(words[:r.IntN(n+1)])
	ties := LowBits(lowBits, words, 1<<r.IntN(8)-1)
	pairs, from := make([]int64, 2*n), r.IntN(n+1)
	c.Pair(pairs, 5, 6)
	unpaired, nulls := make([]int64, n), make([]bool, n)
	quotients := make([]float64, n)
	Divide(quotients, c.Words, math.Pow10(r.IntN(4)))
	fields, bits := make([]int64, n), make([]bool, n)
	Extract(fields, words, 1<<r.IntN(65)-1, &Field{Flip: -r.Int64N(2), Base: r.Int64(), Left: r.Uint64N(64)})
	ExtractBit(bits, words, r.UintN(64))
	line, shifted := make([]int64, n), slices.Clone(fields)
	Progression(line, int64(r.Uint64()), int64(r.Uint64()))
	OrShifted(shifted, lowBits, r.UintN(64))
	OrShifted(shifted[:n/2], slices.Repeat([]int32{-1}, n), r.UintN(64))
	plainLow, plainHigh, _ := (&Column{Words: line}).Range()
	found := make([]int32, n)
	negative := LookUp(found, c.Words, []int32{7, 8, 9, r.Int32N(2)}, []int64{-1, 0, math.MaxInt64}[r.IntN(3)])
	return fmt.Sprintln(
		found, negative, line, shifted, plainLow, plainHigh,
		quotients, Unpair(unpaired, nulls, pairs), unpaired, nulls, pairs,
		Consecutive(ramp[from:]), Consecutive(ramp[from/4:from]), Ascending(c.Words, r.Uint64()), Ascending(words, 0),
		low, high, hasNulls, changes, packed, counted, ramp, ties, lowBits, fields, bits)
}

func TestVectorInstructionsAgreeWithGo(t *testing.T) {
	if !available {
		t.Skip("this machine has no AVX2")
	}
	defer func() { available = true }()
	for seed := range uint64(3000) {
		available = true
		got := runAll(seed)
		available = false
		if want := runAll(seed); got != want {
			t.Fatalf("seed %d:\n got %swant %s", seed, got, want)
		}
	}
}
