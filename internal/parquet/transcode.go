package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/internal/alloc"
)

// transcoder rewrites the values of a page in the encoding PLAIN, so that each type needs one decoder.
// Booleans become a byte each.
type transcoder struct {
	plain             []byte
	numbers, prefixes []int64
	afford            func(bytes int) error
}

const errEncoding damage = "a page's encoding does not suit its column"

// transcode returns the values in src, of which there are present. The result is valid until the next call.
func (t *transcoder) transcode(l *leaf, encoding format.Encoding, src []byte, present int) []byte {
	check(t.afford(present * max(l.width, 8)))
	switch {
	case present == 0:
		return nil
	case l.physical == format.Boolean:
		t.booleans(encoding, src, present)
	case encoding == format.ByteStreamSplit && l.width > 0:
		require(len(src) == present*l.width, errShortPage)
		t.plain = alloc.Resize(t.plain, len(src))
		for stream := range l.width {
			for i, b := range src[stream*present : (stream+1)*present] {
				t.plain[i*l.width+stream] = b
			}
		}
	case encoding == format.DeltaBinaryPacked && (l.physical == format.Int32 || l.physical == format.Int64):
		t.numbers, _ = decodeDeltas(t.numbers, src, present)
		t.plain = alloc.Resize(t.plain, present*l.width+8)
		for i, n := range t.numbers {
			binary.LittleEndian.PutUint64(t.plain[i*l.width:], uint64(n)) // The next overwrites a surplus half.
		}
	case encoding == format.DeltaLengthByteArray && l.physical == format.ByteArray:
		t.prefixes = alloc.Resize(t.prefixes, present)
		clear(t.prefixes)
		t.suffixes(l, src)
	case encoding == format.DeltaByteArray && l.physical >= format.ByteArray:
		t.prefixes, src = decodeDeltas(t.prefixes, src, present)
		t.suffixes(l, src)
	default:
		panic(errEncoding)
	}
	return t.plain
}

func (t *transcoder) booleans(encoding format.Encoding, src []byte, present int) {
	bits := hybrid{width: 1, packed: src, left: 8 * len(src)}
	if encoding != format.Plain {
		require(encoding == format.RLE, errEncoding)
		runs, _ := cutBytes(src, 0)
		bits = newHybrid(runs, 1)
	}
	t.plain = t.plain[:0]
	var buffer [512]uint32
	for len(t.plain) < present {
		values := buffer[:min(len(buffer), present-len(t.plain))]
		bits.read(values)
		for _, value := range values {
			t.plain = append(t.plain, byte(value))
		}
	}
}

// suffixes reads lengths and then bytes. Each value starts with as much of the one before as prefixes says.
func (t *transcoder) suffixes(l *leaf, src []byte) {
	t.numbers, src = decodeDeltas(t.numbers, src, len(t.prefixes))
	total := 0
	for i, prefix := range t.prefixes {
		total += 4 + int(uint32(prefix)) + int(uint32(t.numbers[i]))
	}
	check(t.afford(total))
	t.plain = t.plain[:0]
	var previous []byte
	for i, length := range t.numbers {
		var suffix []byte
		prefix, _ := cut(previous, 1, int(uint32(t.prefixes[i])))
		suffix, src = cut(src, 1, int(uint32(length)))
		if l.width == 0 {
			t.plain = binary.LittleEndian.AppendUint32(t.plain, uint32(len(prefix)+len(suffix)))
		}
		require(l.width == 0 || l.width == len(prefix)+len(suffix), "a value of fixed length has another")
		start := len(t.plain)
		t.plain = append(append(t.plain, prefix...), suffix...)
		previous = t.plain[start:]
	}
}

func cutUvarint(src []byte) (uint64, []byte) {
	value, size := binary.Uvarint(src)
	require(size > 0, errShortPage)
	return value, src[size:]
}

func cutVarint(src []byte) (int64, []byte) {
	zigzag, rest := cutUvarint(src)
	return int64(zigzag>>1) ^ -int64(zigzag&1), rest
}

// decodeDeltas reads count values in the encoding DELTA_BINARY_PACKED, into the memory of dst. Sums wrap
// around, so the low half of each is right for a column of 32 bits.
func decodeDeltas(dst []int64, src []byte, count int) (values []int64, rest []byte) {
	blockSize, src := cutUvarint(src)
	miniblocks, src := cutUvarint(src)
	total, src := cutUvarint(src)
	value, src := cutVarint(src)
	require(total == uint64(count), errShortPage)
	require(miniblocks > 0 && blockSize >= miniblocks && blockSize < 1<<31 && blockSize%(8*miniblocks) == 0,
		"a page has blocks of an impossible size")
	perMiniblock := int(blockSize / miniblocks)
	dst = append(alloc.Grow(dst[:0], count), value)
	for len(dst) < count {
		var least int64
		var widths []byte
		least, src = cutVarint(src)
		widths, src = cut(src, int(miniblocks), 1)
		for _, size := range widths {
			n, width := min(perMiniblock, count-len(dst)), uint(size)
			if n == 0 {
				break
			}
			require(width <= 64 && uint(n)*width <= 8*uint(len(src)), errShortPage)
			mask := uint64(1)<<width - 1
			for i := range uint(n) {
				delta := bitsAt(src, i*width)
				if width > 56 {
					delta = delta&(1<<32-1) | bitsAt(src, i*width+32)<<32
				}
				value += least + int64(delta&mask)
				dst = append(dst, value)
			}
			src = src[min(perMiniblock*int(width)/8, len(src)):]
		}
	}
	return dst, src
}
