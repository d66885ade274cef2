package simd

import "unsafe"

// Packed describes integers of Width bits, 1 to 56, that lie one after another from a Bit of Data,
// lowest bit first. Value i is Base + Step*i + Factor times its bits.
type Packed struct {
	Data               []byte
	Bit, Width         uint
	Base, Step, Factor int64
}

// Unpack fills as many of the first values of dst as vector instructions can, and returns that
// number, which may be 0. The rest is left to the caller's own loop.
func Unpack[T int64 | int | uint32](dst []T, p Packed) int {
	// A group of values takes Width bytes, and its loads stay within reach of the first.
	const group, reach = 8, 64
	p.Data, p.Bit = p.Data[p.Bit/8:], p.Bit%8
	if !available || len(p.Data) < reach {
		return 0
	}
	done := group * min(len(dst)/group, (len(p.Data)-reach)/int(p.Width)+1)
	if done > 0 {
		unpackLanes(unsafe.Pointer(&dst[0]), done, &p, unsafe.Sizeof(T(0)) == 4)
	}
	return done
}

// Pick is Unpack for some ascending rows, with no step and no factor. data begins with the bits of the row first,
// and the rows' bits lie in its first 512 MB.
func Pick(dst []int64, rows []int32, first int32, data []byte, width uint, base int64) int {
	done := vectorized(len(rows[:len(dst)]))
	if done > 0 {
		_ = data[uint(rows[done-1]-first)*width/8+7]
		pickLanes(&dst[0], &rows[0], done, &data[0], -int(first)*int(width), width, base, 1<<width-1)
	}
	return done
}

// Divide sets dst to the words as floats, over a divisor.
func Divide(dst []float64, words []int64, divisor float64) {
	done := vectorized(len(dst[:len(words)]))
	if done > 0 {
		divideLanes(&dst[0], &words[0], done, divisor)
	}
	for row := done; row < len(words); row++ {
		dst[row] = float64(words[row]) / divisor
	}
}
