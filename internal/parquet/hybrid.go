package parquet

import (
	"encoding/binary"

	"github.com/orieldb/oriel/internal/simd"
)

// hybrid decodes the encoding RLE, in which runs of one value alternate with runs of packed values.
// Levels, the codes of a dictionary and some booleans have it.
type hybrid struct {
	data  []byte
	width uint
	// left counts the values that the current run still has: copies of value, or else those of packed
	// from bit on.
	left   int
	value  uint32
	packed []byte
	bit    uint
}

func newHybrid(data []byte, width int) hybrid {
	require(width <= 32, "a page has codes of over 32 bits")
	return hybrid{data: data, width: uint(width)}
}

func (h *hybrid) nextRun() {
	header, size := binary.Uvarint(h.data)
	require(size > 0 && header < 1<<40, errShortPage)
	data, count := h.data[size:], int(header>>1)
	h.left, h.value = count, 0
	h.packed = nil
	switch {
	case header&1 == 0:
		var value []byte
		value, h.data = cut(data, 1, int(h.width+7)/8)
		for i, b := range value {
			h.value |= uint32(b) << (8 * i)
		}
	case h.width == 0:
		h.left, h.data = 8*count, data
	default:
		// Some writers leave out the padding of the last run.
		size := min(count*int(h.width), len(data))
		h.left = 8 * size / int(h.width)
		h.packed, h.bit = data, 0
		h.data = data[size:]
	}
}

// skipRepeated passes over n values, if they are all copies of value in one run.
func (h *hybrid) skipRepeated(value uint32, n int) bool {
	if h.left == 0 {
		h.nextRun()
	}
	if h.packed != nil || h.value != value || h.left < n {
		return false
	}
	h.left -= n
	return true
}

func (h *hybrid) read(dst []uint32) {
	for len(dst) > 0 {
		if h.left == 0 {
			h.nextRun()
		}
		n := min(h.left, len(dst))
		if h.packed != nil {
			unpack(dst[:n], h.packed, h.bit, h.width)
			h.bit += uint(n) * h.width
		} else {
			fill(dst[:n], h.value)
		}
		h.left, dst = h.left-n, dst[n:]
	}
}

func fill(dst []uint32, value uint32) {
	for i := range dst {
		dst[i] = value
	}
}

func unpack(dst []uint32, data []byte, bit, width uint) {
	const worthVectors = 16
	done := 0
	if len(dst) >= worthVectors {
		done = simd.Unpack(dst, simd.Packed{Data: data, Bit: bit, Width: width, Factor: 1})
	}
	mask := uint64(1)<<width - 1
	for i := done; i < len(dst); i++ {
		dst[i] = uint32(bitsAt(data, bit+uint(i)*width) & mask)
	}
}

// bitsAt returns at least 56 bits, with zeros for those past the end.
func bitsAt(data []byte, bit uint) uint64 {
	data = data[bit/8:]
	if len(data) >= 8 {
		return binary.LittleEndian.Uint64(data) >> (bit % 8)
	}
	var padded [8]byte
	copy(padded[:], data)
	return binary.LittleEndian.Uint64(padded[:]) >> (bit % 8)
}

// appendHybrid encodes values as one run, which is packed unless they are all the same.
func appendHybrid(dst []byte, values []uint32, width int) []byte {
	same := true
	for _, value := range values {
		same = same && value == values[0]
	}
	if len(values) == 0 {
		return dst
	}
	if same {
		dst = binary.AppendUvarint(dst, uint64(len(values))<<1)
		return binary.LittleEndian.AppendUint32(dst, values[0])[:len(dst)+(width+7)/8]
	}
	groups := (len(values) + 7) / 8
	dst = binary.AppendUvarint(dst, uint64(groups)<<1|1)
	end := len(dst) + groups*width
	var pending uint64
	bits := 0
	for _, value := range values {
		pending |= uint64(value) << bits
		for bits += width; bits >= 8; bits -= 8 {
			dst = append(dst, byte(pending))
			pending >>= 8
		}
	}
	for ; len(dst) < end; pending = 0 {
		dst = append(dst, byte(pending))
	}
	return dst
}
