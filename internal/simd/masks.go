package simd

import (
	"bytes"
	"encoding/binary"
	"unsafe"
)

// A mask is a bool for each row, which is a byte that is 0 or 1. So these loops take eight rows in a
// word, and have no branch that depends on the data. An empty mask stands for one that is all false.

const eightTrue = 0x0101010101010101

func maskBytes(mask []bool) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(mask))), len(mask))
}

func eightAt(mask []byte, row int) uint64 {
	if len(mask) == 0 {
		return 0
	}
	return binary.LittleEndian.Uint64(mask[row:])
}

// Blend sets each row of dst to that of a where choice is true, and to that of b elsewhere.
// dst may be any of the others.
func Blend(dst, choice, a, b []bool) {
	out, choices := maskBytes(dst), maskBytes(choice)
	first, second := maskBytes(a), maskBytes(b)
	row := 0
	for ; row+8 <= len(out); row += 8 {
		chosen := eightAt(choices, row)
		binary.LittleEndian.PutUint64(out[row:], eightAt(first, row)&chosen|eightAt(second, row)&^chosen)
	}
	for ; row < len(dst); row++ {
		from := b
		if len(choice) > 0 && choice[row] {
			from = a
		}
		dst[row] = len(from) > 0 && from[row]
	}
}

// Or sets dst to a or b.
func Or(dst, a, b []bool) { Blend(dst, a, a, b) }

// AndNot sets dst to a and not b.
func AndNot(dst, a, b []bool) { Blend(dst, b, nil, a) }

// Not sets dst to the opposite of a, which is not empty.
func Not(dst, a []bool) {
	out, in := maskBytes(dst), maskBytes(a)
	row := 0
	for ; row+8 <= len(out); row += 8 {
		binary.LittleEndian.PutUint64(out[row:], eightAt(in, row)^eightTrue)
	}
	for ; row < len(dst); row++ {
		dst[row] = !a[row]
	}
}

// ExpandBits sets mask to the bits of a bitmap from one on, the lowest of each byte first.
func ExpandBits(mask []bool, bitmap []byte, first int) {
	row := 0
	if first%8 == 0 {
		row = expandBitsLanes(mask, bitmap[first/8:])
		for out := maskBytes(mask); row+8 <= len(out); row += 8 {
			// Byte i keeps bit i, and adding 127 carries that to its top.
			bits := uint64(bitmap[(first+row)/8]) * eightTrue & 0x8040201008040201
			binary.LittleEndian.PutUint64(out[row:], (bits+127*eightTrue)>>7&eightTrue)
		}
	}
	for ; row < len(mask); row++ {
		at := uint(first + row)
		mask[row] = bitmap[at/8]>>(at%8)&1 != 0
	}
}

// PickBits is ExpandBits for the bits at some distances from the first, which ascend.
func PickBits(mask []bool, bitmap []byte, first int, rows []int32) {
	// The vector loop reads the four bytes around a bit, so those at the end are left to the other.
	done := vectorized(len(rows[:len(mask)]))
	for done > 0 && (first+int(rows[done-1]))/32 >= len(bitmap)/4 {
		done -= lanes
	}
	if done > 0 {
		pickBitLanes(&mask[0], &rows[0], done, &bitmap[0], first)
	}
	for i := done; i < len(mask); i++ {
		at := uint(first) + uint(rows[i])
		mask[i] = bitmap[at/8]>>(at%8)&1 != 0
	}
}

// KeepFalse returns those of rows at which mask is false, in their memory.
func KeepFalse(rows []int32, mask []bool) []int32 {
	values, n := maskBytes(mask), 0
	for _, row := range rows {
		rows[n] = row
		n += int(values[row] ^ 1)
	}
	return rows[:n]
}

// AppendBits is the inverse of ExpandBits: it appends a bitmap of mask.
func AppendBits(dst []byte, mask []bool) []byte {
	in := maskBytes(mask)
	for row := 0; row < len(in); row += 8 {
		var eight [8]byte
		if row+8 <= len(in) {
			eight = [8]byte(in[row:])
		} else {
			copy(eight[:], in[row:])
		}
		// The product has byte i, shifted by i, in its top byte.
		dst = append(dst, byte(binary.LittleEndian.Uint64(eight[:])*0x0102040810204080>>56))
	}
	return dst
}

// CountTrue returns the number of rows that are true.
func CountTrue(mask []bool) int { return bytes.Count(maskBytes(mask), []byte{1}) }

// IndexTrue returns the first row that is true, or -1.
func IndexTrue(mask []bool) int { return bytes.IndexByte(maskBytes(mask), 1) }

// SelectFalse writes to rows, which is as long as mask, the rows that are false, and returns those.
func SelectFalse(rows []int32, mask []bool) []int32 {
	n := 0
	for row, value := range maskBytes(mask) {
		rows[n] = int32(row)
		n += int(value ^ 1)
	}
	return rows[:n]
}

// BlendInts is Blend for integers, of which none may be empty.
func BlendInts(dst []int64, choice []bool, a, b []int64) {
	a, b = a[:len(dst)], b[:len(dst)]
	for row, chosen := range maskBytes(choice)[:len(dst)] {
		dst[row] = b[row] ^ (a[row]^b[row])&-int64(chosen)
	}
}
