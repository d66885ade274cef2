package simd

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// someRows returns about one in every few of the rows below n.
func someRows(r *rand.Rand, n int) (rows []int32) {
	for row := r.IntN(5); row < n; row += 1 + r.IntN(9) {
		rows = append(rows, int32(row))
	}
	return rows
}

func randomBytes(r *rand.Rand, n int) []byte {
	data := make([]byte, n)
	for i := range data {
		data[i] = byte(r.Uint32())
	}
	return data
}

func bitsAt(data []byte, first, width uint) (bits int64) {
	for b := range width {
		bits |= int64(data[(first+b)/8]>>((first+b)%8)&1) << b
	}
	return bits
}

func TestPickAgreesWithReadingBits(t *testing.T) {
	if !available {
		t.Skip("no vector instructions for this")
	}
	r := rand.New(rand.NewPCG(2, 2))
	for width := range uint(65) {
		if width > 56 && width < 64 {
			continue
		}
		const count = 300
		data, first, base := randomBytes(r, count*int(width)/8+8), r.Int32N(200)-100, r.Int64()
		rows := someRows(r, count+int(min(first, 0)))
		for i := range rows {
			rows[i] += max(first, 0)
		}
		values := make([]int64, len(rows))
		done := Pick(values, rows, first, data, width, base)
		if done <= len(rows)-lanes {
			t.Errorf("width %d: only %d of %d were picked", width, done, len(rows))
		}
		for i, got := range values[:done] {
			if want := base + bitsAt(data, uint(rows[i]-first)*width, width); got != want {
				t.Fatalf("width %d, row %d from %d: got %d, want %d", width, rows[i], first, got, want)
			}
		}
	}
}

func TestPickBitsAgreesWithReadingBits(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for size := 1; size < 80; size++ {
		bitmap, first := randomBytes(r, size), r.IntN(size)
		rows := someRows(r, 8*size-first)
		mask := make([]bool, len(rows))
		PickBits(mask, bitmap, first, rows)
		var unset []int32
		for i, row := range rows {
			if want := bitsAt(bitmap, uint(first)+uint(row), 1) == 1; mask[i] != want {
				t.Fatalf("%d bytes, row %d from %d: got %v", size, row, first, mask[i])
			} else if !want {
				unset = append(unset, row)
			}
		}
		all := make([]bool, 8*size-first)
		ExpandBits(all, bitmap, first)
		if got := KeepFalse(rows, all); !slices.Equal(got, unset) {
			t.Fatalf("%d bytes: kept %v, want %v", size, got, unset)
		}
	}
}

func TestUnpackAgreesWithReadingBits(t *testing.T) {
	if !available {
		t.Skip("no vector instructions for this")
	}
	r := rand.New(rand.NewPCG(1, 1))
	for width := uint(1); width <= 56; width++ {
		p := Packed{Data: randomBytes(r, 80+r.IntN(300)), Bit: r.UintN(100), Width: width, Base: r.Int64(), Step: -r.Int64(), Factor: r.Int64()}
		if width%3 == 0 {
			p.Factor = 1
		}
		values := make([]int64, 8+r.IntN(100))
		done := Unpack(values, p)
		halves := make([]uint32, len(values))
		if done == 0 || Unpack(halves, p) != done {
			t.Errorf("width %d: too little was unpacked", width)
		}
		for i, got := range values[:done] {
			bits := bitsAt(p.Data, p.Bit+uint(i)*width, width)
			if want := p.Base + p.Step*int64(i) + p.Factor*bits; got != want || halves[i] != uint32(want) {
				t.Fatalf("width %d, value %d: got %d and %d, want %d", width, i, got, halves[i], want)
			}
		}
	}
}
