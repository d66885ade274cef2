package chunk

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/internal/simd"
)

// A packed sequence of integers is a uvarint factor and then blocks of up to blockRows values:
//
//	base    varint
//	step    varint
//	width   1 byte: 0 to 56, or 64
//	packed  width bits for each value, lowest first, up to a whole byte
//
// Value i of a block is base + step*i + factor*packed[i], modulo 2^64. The step takes the place of
// deltas for values that rise steadily, and leaves each value independent of the one before it.
const (
	blockRows = 1024
	// widest is the most bits that one unaligned load gives at any bit position.
	widest = 56
)

type ints struct {
	factor int64
	blocks []block
	// data runs to the end of the chunk, so it includes the padding.
	data []byte
}

type block struct {
	base, step int64
	offset     int
	width      uint
}

func parseInts(in *Reader, n int) ints {
	s := ints{factor: int64(in.Uvarint())}
	s.data = in.rest
	s.blocks = make([]block, 0, min((n+blockRows-1)/blockRows, len(in.rest)))
	for ; n > 0 && !in.damaged; n -= blockRows {
		b := block{base: in.Varint(), step: in.Varint(), width: uint(in.Byte())}
		b.offset = len(s.data) - len(in.rest)
		in.Take((min(n, blockRows)*int(b.width) + 7) / 8)
		s.blocks = append(s.blocks, b)
	}
	return s
}

func (s *ints) at(row int) int64 {
	b, i := &s.blocks[uint(row)/blockRows], uint(row)%blockRows
	return b.base + b.step*int64(i) + s.factor*int64(load(s.data[b.offset:], i*b.width)&(1<<b.width-1))
}

func load(data []byte, bit uint) uint64 { return binary.LittleEndian.Uint64(data[bit/8:]) >> (bit % 8) }

type integer interface{ int64 | int | uint32 }

// unpack fills out with the values from row lo on.
func unpack[T integer](s *ints, lo int, out []T) {
	for len(out) > 0 {
		b, skip := &s.blocks[lo/blockRows], lo%blockRows
		part := out[:min(len(out), blockRows-skip)]
		if b.width > 0 && b.width <= widest {
			packed := simd.Packed{Data: s.data[b.offset:], Bit: uint(skip) * b.width, Width: b.width,
				Base: b.base + b.step*int64(skip), Step: b.step, Factor: s.factor}
			done := simd.Unpack(part, packed)
			lo, skip, out, part = lo+done, skip+done, out[done:], part[done:]
		}
		base, step := T(b.base+b.step*int64(skip)), T(b.step)
		switch {
		case b.width == 0:
			simd.Progression(part, base, step)
		case step == 0 && s.factor == 1:
			unpackBlock(s.data[b.offset:], uint(skip)*b.width, b.width, base, part)
		default:
			unpackBlock(s.data[b.offset:], uint(skip)*b.width, b.width, 0, part)
			factor := T(s.factor)
			for i, packed := range part {
				part[i] = base + factor*packed
				base += step
			}
		}
		lo, out = lo+len(part), out[len(part):]
	}
}

// unpackBlock takes as many values from each load as their width allows.
func unpackBlock[T integer](data []byte, bit, width uint, base T, out []T) {
	mask, shift := uint64(1)<<width-1, width%64
	switch {
	case width <= widest/4:
		for ; len(out) >= 4; out, bit = out[4:], bit+4*shift {
			word := load(data, bit)
			out[0] = base + T(word&mask)
			word >>= shift
			out[1] = base + T(word&mask)
			word >>= shift
			out[2] = base + T(word&mask)
			out[3] = base + T(word>>shift&mask)
		}
	case width <= widest/2:
		for ; len(out) >= 4; out, bit = out[4:], bit+4*shift {
			first, second := load(data, bit), load(data, bit+2*shift)
			out[0], out[1] = base+T(first&mask), base+T(first>>shift&mask)
			out[2], out[3] = base+T(second&mask), base+T(second>>shift&mask)
		}
	}
	for i := range out {
		out[i] = base + T(load(data, bit)&mask)
		bit += width
	}
}

func appendInts(dst []byte, values []int64) []byte {
	factor := commonFactor(values)
	dst = binary.AppendUvarint(dst, factor)
	for lo := 0; lo < len(values); lo += blockRows {
		dst = appendBlock(dst, values[lo:min(lo+blockRows, len(values))], factor)
	}
	return dst
}

// commonFactor returns the greatest divisor of all differences: a million for whole seconds.
func commonFactor(values []int64) uint64 {
	var factor uint64
	for _, value := range values {
		distance := uint64(max(value, values[0]) - min(value, values[0]))
		for distance != 0 && (factor == 0 || distance%factor != 0) {
			factor, distance = distance, factor%distance
		}
		if factor == 1 {
			break
		}
	}
	return max(factor, 1)
}

// fit returns the least of values[i] - step*i, and the distance from it to the greatest.
func fit(values []int64, step int64) (base int64, spread uint64) {
	if step == 0 {
		least, greatest, _ := (&simd.Column{Words: values}).Range()
		return least, uint64(greatest - least)
	}
	least, greatest := values[0], values[0]
	line := int64(0)
	for _, value := range values {
		least, greatest = min(least, value-line), max(greatest, value-line)
		line += step
	}
	return least, uint64(greatest - least)
}

func appendBlock(dst []byte, values []int64, factor uint64) []byte {
	// Within this distance of zero, subtracting a line cannot overflow.
	const tame = 1 << 60
	base, spread := fit(values, 0)
	step, last := int64(0), len(values)-1
	if rise := values[last] - values[0]; spread > 0 && spread < tame && base > -tame && base < tame &&
		uint64(max(rise, -rise)) > spread/2 {
		slope := int64(math.Round(float64(rise/int64(factor))/float64(last))) * int64(factor)
		if slopedBase, slopedSpread := fit(values, slope); slopedSpread < spread/2 {
			base, spread, step = slopedBase, slopedSpread, slope
		}
	}
	width := uint(bits.Len64(spread / factor))
	if width > widest {
		width = 64
	}
	dst = append(binary.AppendVarint(binary.AppendVarint(dst, base), step), byte(width))
	if width == 0 {
		return dst
	}
	return appendPacked(dst, values, block{base: base, step: step, width: width}, factor)
}

func appendPacked(dst []byte, values []int64, b block, factor uint64) []byte {
	// Each distance is a multiple of the factor, and so can be divided by a shift and a multiplication.
	shift := uint(bits.TrailingZeros64(factor)) & 63
	inverse := inverseOf(factor >> shift)
	size := (len(values)*int(b.width) + 7) / 8
	dst = slices.Grow(dst, size+8)
	out := dst[len(dst):][:size+8]
	base, step := b.base, b.step
	// word has the used bits that are not yet a whole byte of out, which is written up to at.
	var word uint64
	var used, at uint
	for _, value := range values {
		word |= uint64(value-base) >> shift * inverse << (used & 63)
		base += step
		binary.LittleEndian.PutUint64(out[at:], word)
		used += b.width
		at += used / 8
		word >>= used &^ 7
		used &= 7
	}
	return dst[:len(dst)+size]
}

// inverseOf returns the number whose product with an odd one is 1, modulo 2^64. The number is its own
// inverse in the lowest three bits, and each step of Newton's method doubles that.
func inverseOf(odd uint64) uint64 {
	inverse := odd
	for range 5 {
		inverse *= 2 - odd*inverse
	}
	return inverse
}
