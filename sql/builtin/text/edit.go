package text

import (
	"bytes"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

func (f family) registerEditing() {
	f.addRecasing("lower", appendLower, (*collation.Collation).AppendLower)
	f.addRecasing("casefold", appendLower, (*collation.Collation).AppendFolded)
	f.addRecasing("upper", appendUpper, (*collation.Collation).AppendUpper)
	f.addRecasing("initcap", appendInitcap, (*collation.Collation).AppendTitle)
	f.addOptional("lpad", 2, args(text, integer, text), text, padding(true))
	f.addOptional("rpad", 2, args(text, integer, text), text, padding(false))
	f.add("repeat", args(text, integer), text, function.Appending(repeat))
	f.add("replace", args(text, text, text), text, function.Appending(replace))
	f.add("translate", args(text, text, text), text, function.Appending(translate))
}

// addRecasing registers a change of case, which has a quick form for collations that know only ASCII.
func (f family) addRecasing(name string, ascii func(dst, s []byte) []byte,
	general func(*collation.Collation, []byte, []byte) []byte) {
	quick := rewriting(ascii)
	collated := function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		return general(c.ArgTypes[0].Collation, dst, c.Args[0].Bytes(row)), nil
	})
	recasing := f.add(name, args(text), text, func(c *function.Call) error {
		if c.ArgTypes[0].Collation.IsASCII() {
			return quick(c)
		}
		return collated(c)
	})
	recasing.Total, recasing.Collates = true, true
}

// appendLowerIn appends s in the lower case of a collation.
func appendLowerIn(c *collation.Collation, dst, s []byte) []byte {
	if c.IsASCII() {
		return appendLower(dst, s)
	}
	return c.AppendLower(dst, s)
}

func isUpper(c byte) bool { return c-'A' < 26 }
func isLower(c byte) bool { return c-'a' < 26 }
func isDigit(c byte) bool { return c-'0' < 10 }

// caseBit is all that tells the two cases of an ASCII letter apart.
const caseBit = 'a' - 'A'

// appendRecased appends s with the 26 letters from first on in their other case.
func appendRecased(dst, s []byte, first byte) []byte {
	dst = append(dst, s...)
	copied := dst[len(dst)-len(s):]
	for i, c := range copied {
		if c-first < 26 {
			c ^= caseBit
		}
		copied[i] = c
	}
	return dst
}

func appendLower(dst, s []byte) []byte { return appendRecased(dst, s, 'A') }
func appendUpper(dst, s []byte) []byte { return appendRecased(dst, s, 'a') }

func appendInitcap(dst, s []byte) []byte {
	inWord := false
	for _, c := range s {
		if inWord && isUpper(c) || !inWord && isLower(c) {
			c ^= caseBit
		}
		dst, inWord = append(dst, c), isUpper(c) || isLower(c) || isDigit(c)
	}
	return dst
}

func padding(before bool) function.Kernel {
	return function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		s, width, fill := c.Args[0].Bytes(row), intArg(c, 1, row, 0), bytesArg(c, 2, row, space)
		s = s[:characters.offset(s, width)]
		if len(fill) == 0 || width <= 0 {
			return append(dst, s...), nil
		}
		if width*utf8.UTFMax > types.MaxValueBytes {
			return nil, function.ErrTooLarge
		}
		if err := c.Afford(width); err != nil {
			return nil, err
		}
		missing, period := width-characters.count(s), characters.count(fill)
		if !before {
			dst = append(dst, s...)
		}
		dst = append(appendRepeated(dst, fill, missing/period), fill[:characters.offset(fill, missing%period)]...)
		if before {
			dst = append(dst, s...)
		}
		return dst, nil
	})
}

func appendRepeated(dst, s []byte, count int) []byte {
	start, size := len(dst), len(s)*max(count, 0)
	dst = append(dst, make([]byte, size)...)
	for filled := copy(dst[start:], s); filled < size; {
		filled += copy(dst[start+filled:], dst[start:start+filled])
	}
	return dst
}

func repeat(c *function.Call, row int, dst []byte) ([]byte, error) {
	s, count := c.Args[0].Bytes(row), intArg(c, 1, row, 0)
	if err := c.Afford(len(s) * count); err != nil {
		return nil, err
	}
	return appendRepeated(dst, s, count), nil
}

func replace(c *function.Call, row int, dst []byte) ([]byte, error) {
	s, from, to := c.Args[0].Bytes(row), c.Args[1].Bytes(row), c.Args[2].Bytes(row)
	if len(from) == 0 {
		return append(dst, s...), nil
	}
	if growth := len(to) - len(from); growth > 0 && c.Afford(len(s)*len(to)) != nil {
		if err := c.Afford(len(s) + bytes.Count(s, from)*growth); err != nil {
			return nil, err
		}
	}
	for {
		before, after, found := bytes.Cut(s, from)
		if dst = append(dst, before...); !found {
			return dst, nil
		}
		dst, s = append(dst, to...), after
	}
}

func translate(c *function.Call, row int, dst []byte) ([]byte, error) {
	s, from, to := c.Args[0].Bytes(row), c.Args[1].Bytes(row), c.Args[2].Bytes(row)
	for step := 1; len(s) > 0; step++ {
		if step%betweenChecks == 0 && c.Context.Err() != nil {
			return nil, c.Context.Err()
		}
		character := s[:characters.first(s)]
		s = s[len(character):]
		if offset := bytes.Index(from, character); offset >= 0 {
			character = to[characters.offset(to, characters.count(from[:offset])):]
			character = character[:characters.first(character)]
		}
		dst = append(dst, character...)
	}
	return dst, nil
}
