package simd

import (
	"math/rand/v2"
	"testing"
)

func TestUnpackAgreesWithReadingBits(t *testing.T) {
	if !available {
		t.Skip("no vector instructions for this")
	}
	r := rand.New(rand.NewPCG(1, 1))
	for width := uint(1); width <= 56; width++ {
		p := Packed{Data: make([]byte, 80+r.IntN(300)), Bit: r.UintN(100), Width: width, Base: r.Int64(), Step: -r.Int64(), Factor: r.Int64()}
		if width%3 == 0 {
			p.Factor = 1
		}
		for i := range p.Data {
			p.Data[i] = byte(r.Uint32())
		}
		values := make([]int64, 8+r.IntN(100))
		done := Unpack(values, p)
		halves := make([]uint32, len(values))
		if done == 0 || Unpack(halves, p) != done {
			t.Errorf("width %d: too little was unpacked", width)
		}
		for i, got := range values[:done] {
			var bits int64
			for b := range width {
				at := p.Bit + uint(i)*width + b
				bits |= int64(p.Data[at/8]>>(at%8)&1) << b
			}
			if want := p.Base + p.Step*int64(i) + p.Factor*bits; got != want || halves[i] != uint32(want) {
				t.Fatalf("width %d, value %d: got %d and %d, want %d", width, i, got, halves[i], want)
			}
		}
	}
}
