package simd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSelectAgreesWithAPlainLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		low := []int64{0, -50, math.MinInt64, math.MaxInt64 - 200}[random.IntN(4)]
		span := random.Uint64N(200)
		bitmap := make([]uint64, (span+1)/64+1)
		for distance := range span + 1 {
			bitmap[distance/64] |= random.Uint64N(2) << (distance % 64)
		}
		values := make([]int64, random.IntN(70))
		var inRange, members []int32
		for row := range values {
			distance := random.Int64N(260) - 30
			values[row] = low + distance
			if distance >= 0 && distance <= int64(span) {
				inRange = append(inRange, int32(row))
				if bitmap[distance/64]>>(distance%64)&1 != 0 {
					members = append(members, int32(row))
				}
			}
		}
		rows := make([]int32, len(values))
		if got := rows[:SelectRange(rows, values, low, span)]; !slices.Equal(got, inRange) {
			t.Fatalf("%v from %d over %d: got %v, want %v", values, low, span, got, inRange)
		}
		if got := rows[:SelectMembers(rows, values, low, span, bitmap)]; !slices.Equal(got, members) {
			t.Fatalf("%v from %d in %b: got %v, want %v", values, low, bitmap, got, members)
		}
	}
}

func TestMasksAgreeWithAPlainLoop(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for rows := 1; rows < 40; rows++ {
		mask := func() []bool {
			m := make([]bool, rows)
			for row := range m {
				m[row] = random.IntN(2) == 0
			}
			return m
		}
		a, b, choice := mask(), mask(), mask()
		blended, either, onlyA, notA := mask(), mask(), mask(), mask()
		Blend(blended, choice, a, nil)
		Or(either, a, b)
		AndNot(onlyA, a, b)
		Not(notA, a)
		var falses []int32
		for row := range rows {
			got := [...]bool{blended[row], either[row], onlyA[row], notA[row]}
			want := [...]bool{choice[row] && a[row], a[row] || b[row], a[row] && !b[row], !a[row]}
			if got != want {
				t.Fatalf("row %d of %d: got %v, want %v", row, rows, got, want)
			}
			if !a[row] {
				falses = append(falses, int32(row))
			}
		}
		if got := SelectFalse(make([]int32, rows), a); !slices.Equal(got, falses) {
			t.Errorf("the false rows of %v are not %v", a, got)
		}
		if CountTrue(a) != rows-len(falses) || IndexTrue(a) != slices.Index(a, true) {
			t.Errorf("%v has not %d true rows from %d", a, CountTrue(a), IndexTrue(a))
		}
	}
}

func TestExpandBits(t *testing.T) {
	bitmap := make([]byte, 40)
	for i := range bitmap {
		bitmap[i] = byte(rand.Uint32())
	}
	for first := range 17 {
		for rows := range 8*len(bitmap) - first {
			mask := make([]bool, rows)
			ExpandBits(mask, bitmap, first)
			for row, got := range mask {
				if at := first + row; got != (bitmap[at/8]&(1<<(at%8)) != 0) {
					t.Fatalf("of %d rows from bit %d, row %d is wrong", rows, first, row)
				}
			}
		}
	}
}
