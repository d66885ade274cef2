package parquet

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"unsafe"

	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// plainDecoder resets out to the first n values of src, which is in the encoding PLAIN, and returns the rest.
// Its errors are about values that the SQL type cannot hold. Booleans take a byte each; see transcode.
type plainDecoder func(src []byte, n int, out *vector.Vector) (rest []byte, err error)

const errShortPage damage = "a page has fewer values than it says"

// cut splits off n values of a fixed width.
func cut(src []byte, n, width int) (values, rest []byte) {
	require(n*width <= len(src), errShortPage)
	return src[:n*width], src[n*width:]
}

// cutBytes splits off a byte array of a fixed width or, if that is 0, one that follows its length.
func cutBytes(src []byte, width int) (value, rest []byte) {
	if width == 0 {
		width, src = int(binary.LittleEndian.Uint32(src)), src[4:]
	}
	return cut(src, 1, width)
}

var littleEndian = binary.NativeEndian.Uint16([]byte{1, 0}) == 1

// copyWords fills dst from little-endian words.
func copyWords[T int64 | float64](dst []T, src []byte) {
	memory := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(dst))), 8*len(dst))
	copy(memory, src)
	for i := 0; !littleEndian && i < len(memory); i += 8 {
		slices.Reverse(memory[i : i+8])
	}
}

func decodeBools(src []byte, n int, out *vector.Vector) ([]byte, error) {
	src, rest := cut(src, n, 1)
	out.Resize(n)
	for i, b := range src {
		out.Bools[i] = b != 0
	}
	return rest, nil
}

func decodeInt32s(src []byte, n int, out *vector.Vector) ([]byte, error) {
	src, rest := cut(src, n, 4)
	out.Resize(n)
	ints := out.Ints
	for len(ints) >= 4 && len(src) >= 16 {
		ints[0] = int64(int32(binary.LittleEndian.Uint32(src)))
		ints[1] = int64(int32(binary.LittleEndian.Uint32(src[4:])))
		ints[2] = int64(int32(binary.LittleEndian.Uint32(src[8:])))
		ints[3] = int64(int32(binary.LittleEndian.Uint32(src[12:])))
		ints, src = ints[4:], src[16:]
	}
	for i := range ints {
		ints[i] = int64(int32(binary.LittleEndian.Uint32(src[4*i:])))
	}
	return rest, nil
}

func decodeInt64s(src []byte, n int, out *vector.Vector) ([]byte, error) {
	src, rest := cut(src, n, 8)
	out.Resize(n)
	copyWords(out.Ints, src)
	return rest, nil
}

func decodeUint32s(src []byte, n int, out *vector.Vector) ([]byte, error) {
	rest, err := decodeInt32s(src, n, out)
	for i := range out.Ints {
		out.Ints[i] &= math.MaxUint32
	}
	return rest, err
}

func decodeUint64s(src []byte, n int, out *vector.Vector) ([]byte, error) {
	src, rest := cut(src, n, 8)
	out.Reset()
	for i := range n {
		out.AppendNumeric(numeric.FromInt128(0, binary.LittleEndian.Uint64(src[8*i:]), 0))
	}
	return rest, nil
}

var errOutOfRange = pgerr.New(pgerr.NumericValueOutOfRange, "a value is out of range for its type")

func within(integers plainDecoder, low, high int64) plainDecoder {
	return func(src []byte, n int, out *vector.Vector) ([]byte, error) {
		rest, err := integers(src, n, out)
		if n > 0 && (slices.Min(out.Ints) < low || slices.Max(out.Ints) > high) {
			return nil, errOutOfRange
		}
		return rest, err
	}
}

func decodeFloat64s(src []byte, n int, out *vector.Vector) ([]byte, error) {
	src, rest := cut(src, n, 8)
	out.Resize(n)
	copyWords(out.Floats, src)
	return rest, nil
}

func decodeFloat32s(src []byte, n int, out *vector.Vector) ([]byte, error) {
	src, rest := cut(src, n, 4)
	out.Resize(n)
	for i := range out.Floats {
		out.Floats[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(src[4*i:])))
	}
	return rest, nil
}

func decodeFloat16s(src []byte, n int, out *vector.Vector) ([]byte, error) {
	src, rest := cut(src, n, 2)
	out.Resize(n)
	for i := range out.Floats {
		out.Floats[i] = halfToFloat(binary.LittleEndian.Uint16(src[2*i:]))
	}
	return rest, nil
}

// halfToFloat widens an IEEE 754 number of 16 bits, which a real holds exactly.
func halfToFloat(bits uint16) float64 {
	const (
		fractionBits = 10
		bias         = 15
		special      = 31
	)
	exponent, fraction := int(bits>>fractionBits&special), float64(bits&(1<<fractionBits-1))
	var value float64
	switch {
	case exponent == 0:
		value = math.Ldexp(fraction, 1-bias-fractionBits)
	case exponent != special:
		value = math.Ldexp(1<<fractionBits+fraction, exponent-bias-fractionBits)
	case fraction == 0:
		value = math.Inf(1)
	default:
		return math.NaN()
	}
	if bits>>15 == 1 {
		return -value
	}
	return value
}

func scaled(integers plainDecoder, scale int32) plainDecoder {
	return func(src []byte, n int, out *vector.Vector) ([]byte, error) {
		rest, err := integers(src, n, out)
		out.Scale = scale
		return rest, err
	}
}

// decimals decodes coefficients in two's complement, the highest byte first.
func decimals(width int, scale int32) plainDecoder {
	return func(src []byte, n int, out *vector.Vector) ([]byte, error) {
		require(n <= len(src), errShortPage)
		out.Resize(n)
		out.Scale = scale
		rest := src
		for i := range out.Ints {
			var value []byte
			value, rest = cutBytes(rest, width)
			coefficient, fits := smallInteger(value)
			if !fits {
				return largeDecimals(src, n, width, scale, out)
			}
			out.Ints[i] = coefficient
		}
		return rest, nil
	}
}

func smallInteger(data []byte) (n int64, fits bool) {
	if len(data) == 16 {
		n = int64(binary.BigEndian.Uint64(data[8:]))
		return n, int64(binary.BigEndian.Uint64(data)) == n>>63 && n != math.MinInt64
	}
	if len(data) > 0 {
		n = int64(int8(data[0])) >> 8
	}
	for _, b := range data {
		if n<<8>>8 != n {
			return 0, false
		}
		n = n<<8 | int64(b)
	}
	return n, n != math.MinInt64
}

func largeDecimals(src []byte, n, width int, scale int32, out *vector.Vector) ([]byte, error) {
	out.Reset()
	for range n {
		var data []byte
		data, src = cutBytes(src, width)
		coefficient := new(big.Int).SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 {
			coefficient.Sub(coefficient, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
		value, err := numeric.FromBig(coefficient, scale).Checked()
		if err != nil {
			return nil, err
		}
		out.AppendNumeric(value)
	}
	return src, nil
}

func byteArrays(width int) plainDecoder {
	return func(src []byte, n int, out *vector.Vector) ([]byte, error) {
		require(n <= len(src), errShortPage)
		data, offsets := out.Data[:0], append(slices.Grow(out.Offsets[:0], n+1), 0)
		for range n {
			var value []byte
			value, src = cutBytes(src, width)
			data = append(data, value...)
			offsets = append(offsets, len(data))
		}
		out.SetEntries(data, offsets)
		return src, nil
	}
}

// validated refuses bytes that are not text.
func validated(bytes plainDecoder) plainDecoder {
	return func(src []byte, n int, out *vector.Vector) ([]byte, error) {
		rest, err := bytes(src, n, out)
		if types.IsPlainASCII(out.Data) {
			return rest, err
		}
		for i := 0; i < n && err == nil; i++ {
			err = types.ValidateText(out.Entry(i))
		}
		return rest, err
	}
}

// Canonical holds the settings under which values become text in a file, or in the name of a folder.
var Canonical = types.Env{ExtraFloatDigits: 1}

// parsed decodes text as the values of a type.
func parsed(t *types.Type) plainDecoder {
	return func(src []byte, n int, out *vector.Vector) ([]byte, error) {
		out.Reset()
		for range n {
			var text []byte
			text, src = cutBytes(src, 0)
			if err := types.ValidateText(text); err != nil {
				return nil, err
			}
			if err := t.Codec.Parse(&Canonical, text, types.NoMod, out); err != nil {
				return nil, err
			}
		}
		return src, nil
	}
}
