package text

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// unit is what the positions in a string count.
type unit bool

const (
	characters unit = true
	octets     unit = false
)

func (u unit) count(s []byte) int {
	if u == octets {
		return len(s)
	}
	// Each byte of the form 10xxxxxx continues a character. They are counted eight at a time.
	count := len(s)
	for ; len(s) >= 8; s = s[8:] {
		word := binary.LittleEndian.Uint64(s)
		count -= bits.OnesCount64(word &^ (word << 1) & 0x8080808080808080)
	}
	for _, c := range s {
		if !utf8.RuneStart(c) {
			count--
		}
	}
	return count
}

// offset returns the bytes that the first n units of s take: none if n is negative, and at most all.
func (u unit) offset(s []byte, n int) int {
	if u == octets || n >= len(s) {
		return max(min(n, len(s)), 0)
	}
	for i, c := range s {
		if utf8.RuneStart(c) {
			if n--; n < 0 {
				return i
			}
		}
	}
	return len(s)
}

// first returns the size of the first unit, if there is one.
func (u unit) first(s []byte) int { return u.offset(s, 1) }

// last returns the size of the last unit of a string that is not empty.
func (u unit) last(s []byte) int {
	if u == octets {
		return 1
	}
	_, size := utf8.DecodeLastRune(s)
	return size
}

var errNegativeLength = pgerr.New(pgerr.SubstringError, "negative substring length not allowed")

func (f family) registerSlicing() {
	for _, t := range args(text, bytea) {
		u := unit(t == text)
		f.add("length", args(t), integer, measuring(u.count))
		f.add("bit_length", args(t), integer, measuring(func(s []byte) int { return 8 * len(s) }))
		f.add("position", args(t, t), integer, function.Lift2(u.position))
		f.addOptional("substr", 2, args(t, integer, integer), t, function.Appending(u.substring))
		f.addOptional("substring", 2, args(t, integer, integer), t, function.Appending(u.substring))
		f.addOptional("overlay", 3, args(t, t, integer, integer), t, function.Appending(u.overlay))
		f.add("reverse", args(t), t, rewriting(u.reverse))
		for name, ends := range map[string][2]bool{"ltrim": {true, false}, "rtrim": {false, true}, "btrim": {true, true}} {
			kernel := u.trim(ends[0], ends[1])
			if f.add(name, args(t, t), t, kernel); t == text {
				f.add(name, args(t), t, kernel)
			}
		}
	}
	for _, t := range args(text, bytea, types.Bpchar) {
		f.Scalar("octet_length", args(t), integer, measuring(octets.count))
	}
	unpaddedLength := measuring(func(s []byte) int { return characters.count(types.Unpadded(s)) })
	f.add("length", args(types.Bpchar), integer, unpaddedLength)
	for _, name := range []string{"char_length", "character_length"} {
		f.add(name, args(text), integer, measuring(characters.count))
		f.add(name, args(types.Bpchar), integer, unpaddedLength)
	}
	f.add("strpos", args(text, text), integer, function.Lift2(characters.position))
	f.add("left", args(text, integer), text, function.Lift2(left))
	f.add("right", args(text, integer), text, function.Lift2(right))
	startsWith := function.Lift2(func(s, prefix []byte) (bool, error) { return bytes.HasPrefix(s, prefix), nil })
	f.add("starts_with", args(text, text), types.Bool, startsWith).Total = true
	f.add("^@", args(text, text), types.Bool, startsWith).Total = true
}

func (u unit) position(s, part []byte) (int64, error) {
	offset := bytes.Index(s, part)
	if offset < 0 {
		return 0, nil
	}
	return int64(u.count(s[:offset])) + 1, nil
}

func (u unit) substring(c *function.Call, row int, dst []byte) ([]byte, error) {
	s, skipped, length := c.Args[0].Bytes(row), intArg(c, 1, row, 0)-1, intArg(c, 2, row, math.MaxInt64)
	if length < 0 {
		return nil, errNegativeLength
	}
	s = s[u.offset(s, skipped):]
	return append(dst, s[:u.offset(s, length+min(skipped, 0))]...), nil
}

func (u unit) overlay(c *function.Call, row int, dst []byte) ([]byte, error) {
	s, placed, from := c.Args[0].Bytes(row), c.Args[1].Bytes(row), intArg(c, 2, row, 0)
	resume := from + intArg(c, 3, row, u.count(placed))
	if from <= 0 {
		return nil, errNegativeLength
	}
	if resume > math.MaxInt32 {
		return nil, pgerr.New(pgerr.NumericValueOutOfRange, "integer out of range")
	}
	return append(append(append(dst, s[:u.offset(s, from-1)]...), placed...), s[u.offset(s, resume-1):]...), nil
}

func (u unit) reverse(dst, s []byte) []byte {
	start := len(dst)
	for dst = append(dst, s...); len(s) > 0; {
		size := u.first(s)
		copy(dst[start+len(s)-size:], s[:size])
		s = s[size:]
	}
	return dst
}

var space = []byte{' '}

func (u unit) trim(start, end bool) function.Kernel {
	return function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		// In UTF-8, a character is found in a string only at the start of a character.
		s, unwanted := c.Args[0].Bytes(row), bytesArg(c, 1, row, space)
		// With a long list of characters, one row can take minutes.
		isUnwanted := func(character []byte) bool {
			return bytes.Contains(unwanted, character) && (len(unwanted) < 256 || c.Interrupted() == nil)
		}
		for start && len(s) > 0 && isUnwanted(s[:u.first(s)]) {
			s = s[u.first(s):]
		}
		for end && len(s) > 0 && isUnwanted(s[len(s)-u.last(s):]) {
			s = s[:len(s)-u.last(s)]
		}
		return append(dst, s...), nil
	})
}

func left(s []byte, n int64) ([]byte, error) {
	if n < 0 {
		n += int64(characters.count(s))
	}
	return s[:characters.offset(s, int(n))], nil
}

func right(s []byte, n int64) ([]byte, error) {
	if n >= 0 {
		n -= int64(characters.count(s))
	}
	return s[characters.offset(s, int(-n)):], nil
}
