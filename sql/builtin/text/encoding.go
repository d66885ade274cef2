package text

import (
	"bytes"
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"hash/crc32"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func (f family) registerEncodings() {
	f.add("encode", args(bytea, text), text, function.Appending(encode))
	f.add("decode", args(text, text), bytea, function.Appending(decode))
	for _, t := range args(text, bytea) {
		f.add("md5", args(t), text, rewriting(func(dst, s []byte) []byte {
			sum := md5.Sum(s)
			return hex.AppendEncode(dst, sum[:])
		}))
	}
	for name, newHash := range map[string]func() hash.Hash{
		"sha224": sha256.New224, "sha256": sha256.New, "sha384": sha512.New384, "sha512": sha512.New,
	} {
		f.add(name, args(bytea), bytea, rewriting(func(dst, s []byte) []byte {
			h := newHash()
			h.Write(s)
			return h.Sum(dst)
		}))
	}
	for name, polynomial := range map[string]uint32{"crc32": crc32.IEEE, "crc32c": crc32.Castagnoli} {
		table := crc32.MakeTable(polynomial)
		f.add(name, args(bytea), types.Int8, measuring(func(s []byte) int { return int(crc32.Checksum(s, table)) }))
	}
	for name, base := range map[string]int{"to_bin": 2, "to_oct": 8, "to_hex": 16} {
		kernel := function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
			spare := 64 - 8*c.ArgTypes[0].Size
			return strconv.AppendUint(dst, uint64(c.Args[0].Ints[row])<<spare>>spare, base), nil
		})
		f.Scalar(name, args(types.Int4), text, kernel)
		f.Scalar(name, args(types.Int8), text, kernel)
	}
	f.add("bit_count", args(bytea), types.Int8, measuring(countBits))
	f.Scalar("get_byte", args(bytea, integer), integer, function.Lift2(bitField(8).get))
	f.Scalar("get_bit", args(bytea, types.Int8), integer, function.Lift2(bitField(1).get))
	f.Scalar("set_byte", args(bytea, integer, integer), bytea, function.Lift3(bitField(8).set))
	f.Scalar("set_bit", args(bytea, types.Int8, integer), bytea, function.Lift3(bitField(1).set))
}

func errEncodingName(name string) error {
	return pgerr.New(pgerr.InvalidParameterValue, `unrecognized encoding: "%s"`, name)
}

func encode(c *function.Call, row int, dst []byte) ([]byte, error) {
	data, name := c.Args[0].Bytes(row), function.BorrowString(c.Args[1], row)
	switch strings.ToLower(name) {
	case "hex":
		return hex.AppendEncode(dst, data), nil
	case "escape":
		return types.AppendEscaped(dst, data, func(c byte) bool { return c == 0 || c >= utf8.RuneSelf }), nil
	case "base64":
		const bytesPerLine = 57
		for ; len(data) >= bytesPerLine; data = data[bytesPerLine:] {
			dst = append(base64.StdEncoding.AppendEncode(dst, data[:bytesPerLine]), '\n')
		}
		return base64.StdEncoding.AppendEncode(dst, data), nil
	default:
		return nil, errEncodingName(name)
	}
}

func decode(c *function.Call, row int, dst []byte) ([]byte, error) {
	s, name := c.Args[0].Bytes(row), function.BorrowString(c.Args[1], row)
	switch strings.ToLower(name) {
	case "hex":
		return types.AppendUnhexed(dst, s)
	case "escape":
		return types.AppendUnescaped(dst, s)
	case "base64":
		return decodeBase64(dst, s)
	default:
		return nil, errEncodingName(name)
	}
}

// decodeBase64 is not Go's, which takes no spaces, and does not say what was wrong.
func decodeBase64(dst, s []byte) ([]byte, error) {
	const symbols = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	group, filled, kept := 0, 0, 3
	for _, r := range string(s) {
		value := strings.IndexRune(symbols, r)
		switch {
		case r == ' ' || r == '\t' || r == '\n' || r == '\r':
			continue
		case r == '=' && kept == 3 && filled < 2:
			return nil, pgerr.New(pgerr.InvalidParameterValue, `unexpected "=" while decoding base64 sequence`)
		case r == '=' && kept == 3:
			kept = filled - 1
		case r != '=' && value < 0:
			return nil, pgerr.New(pgerr.InvalidParameterValue, `invalid symbol "%c" found while decoding base64 sequence`, r)
		}
		if group, filled = group<<6|max(value, 0), filled+1; filled == 4 {
			dst = append(dst, []byte{byte(group >> 16), byte(group >> 8), byte(group)}[:kept]...)
			group, filled = 0, 0
		}
	}
	if filled > 0 {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "invalid base64 end sequence").
			WithHint("Input data is missing padding, is truncated, or is otherwise corrupted.")
	}
	return dst, nil
}

func countBits(s []byte) int {
	count := 0
	for _, b := range s {
		count += bits.OnesCount8(b)
	}
	return count
}

// bitField is the width of the pieces that a bytea is taken to be made of.
type bitField int64

func (width bitField) locate(s []byte, n int64) (index, shift int64, mask byte, err error) {
	if count := 8 * int64(len(s)) / int64(width); n < 0 || n >= count {
		return 0, 0, 0, pgerr.New(pgerr.ArraySubscriptError, "index %d out of valid range, 0..%d", n, count-1)
	}
	return n * int64(width) / 8, n * int64(width) % 8, 0xFF >> (8 - width), nil
}

func (width bitField) get(s []byte, n int64) (int64, error) {
	index, shift, mask, err := width.locate(s, n)
	if err != nil {
		return 0, err
	}
	return int64(s[index] >> shift & mask), nil
}

func (width bitField) set(s []byte, n, value int64) ([]byte, error) {
	index, shift, mask, err := width.locate(s, n)
	if err != nil {
		return nil, err
	}
	if width == 1 && value&^1 != 0 {
		return nil, pgerr.New(pgerr.InvalidParameterValue, "new bit must be 0 or 1")
	}
	s = bytes.Clone(s)
	s[index] = s[index]&^(mask<<shift) | byte(value)<<shift
	return s, nil
}
