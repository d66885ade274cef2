package copyformat

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"strings"

	"github.com/orieldb/oriel/sql/charset"
)

// field is a value's place in a block's text, or, if it had quotes or escapes, in its unescaped.
type field struct {
	start, end int32
	quoted     bool
}

func (b *block) value(f field) []byte {
	if f.quoted {
		return b.unescaped[f.start:f.end]
	}
	return b.text[f.start:f.end]
}

func (b *block) spellsNull(f field, value []byte) bool { return !f.quoted && string(value) == b.null }

// full reports whether a record has more fields than are of use, even for an error message.
func (b *block) full() bool { return len(b.fields) > 1<<16 }

// splitPlain finds the fields and the end of the record at start in one pass, eight bytes at a
// time. It gives up on a record with a quote or a backslash.
func (b *block) splitPlain(start int) (end int, ok bool) {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	text, fields, delimiter, special := b.text, b.fields[:0], b.delimiter, b.quote
	if b.Format == Text {
		special = '\\'
	}
	delimiters, specials := uint64(delimiter)*ones, uint64(special)*ones
	for end = start; end < len(text); end++ {
		if end+8 <= len(text) { // The lowest bit that is set marks a delimiter, a special or a control.
			word := binary.LittleEndian.Uint64(text[end:])
			x, y := word^delimiters, word^specials
			found := ((x-ones)&^x | (y-ones)&^y | (word-('\r'+1)*ones)&^word) & highs
			if found == 0 {
				end += 7
				continue
			}
			end += bits.TrailingZeros64(found) / 8
		}
		if c := text[end]; c == delimiter && len(fields) < cap(fields) {
			fields, start = append(fields, field{start: int32(start), end: int32(end)}), end+1
		} else if c == '\n' || c == '\r' {
			break
		} else if c == delimiter || c == special {
			return 0, false
		}
	}
	b.fields = append(fields, field{start: int32(start), end: int32(end)})
	return end, true
}

// split finds the fields of any record, and takes away their quotes and escapes.
func (b *block) split(record []byte) *failure {
	b.fields, b.unescaped = b.fields[:0], b.unescaped[:0]
	base := cap(b.text) - cap(record)
	for start := 0; start <= len(record) && !b.full(); {
		mark := len(b.unescaped)
		var end int
		var f *failure
		if b.Format == CSV {
			end, f = b.unquote(record, start)
		} else {
			end, f = b.unescape(record, start)
		}
		if f != nil {
			return f
		}
		if raw := record[start:end]; len(raw) == len(b.unescaped)-mark || string(raw) == b.null || b.MarksDefaults && string(raw) == b.defaultMarker {
			b.fields = append(b.fields, field{int32(base + start), int32(base + end), false})
		} else {
			b.fields = append(b.fields, field{int32(mark), int32(len(b.unescaped)), true})
		}
		start = end + 1
	}
	return nil
}

// unquote appends the CSV field that starts at i to unescaped, and returns its end.
func (b *block) unquote(record []byte, i int) (int, *failure) {
	out, quoted := b.unescaped, false
	for ; i < len(record) && (quoted || record[i] != b.delimiter); i++ {
		switch c := record[i]; {
		case quoted && c == b.escape && i+1 < len(record) && (record[i+1] == b.quote || record[i+1] == b.escape):
			i++
			out = append(out, record[i])
		case c == b.quote:
			quoted = !quoted
		default:
			out = append(out, c)
		}
	}
	if b.unescaped = out; quoted {
		return 0, b.fail(malformed("unterminated CSV quoted field")).show(record)
	}
	return i, nil
}

// unescape is unquote for the text format.
func (b *block) unescape(record []byte, i int) (int, *failure) {
	out, start, rawBytes := b.unescaped, i, false
	for i < len(record) && record[i] != b.delimiter {
		c := record[i]
		if i++; c == '\\' {
			if i == len(record) {
				break
			} else if record[i] == '.' {
				return 0, b.fail(malformed("end-of-copy marker is not alone on its line"))
			}
			var length int
			c, length = escapedByte(record[i:])
			i, rawBytes = i+length, rawBytes || c == 0 || c >= 0x80
		}
		out = append(out, c)
	}
	if rawBytes && !bytes.Equal(record[start:i], []byte(b.null)) {
		if err := charset.Validate(out[len(b.unescaped):]); err != nil {
			return 0, b.fail(err).show(record)
		}
	}
	b.unescaped = out
	return i, nil
}

// escapedByte reads what follows a backslash: a letter, up to three octal digits, or x and up to two hexadecimal ones.
func escapedByte(text []byte) (c byte, length int) {
	if i := strings.IndexByte(controlLetters, text[0]); i >= 0 {
		return controls[i], 1
	}
	digits, first := "01234567", 0
	if text[0] == 'x' {
		digits, first = "0123456789abcdef", 1
	}
	for length = first; length < min(len(text), 3); length++ {
		digit := text[length]
		if digit >= 'A' {
			digit |= 0x20
		}
		value := strings.IndexByte(digits, digit)
		if value < 0 {
			break
		}
		c = c*byte(len(digits)) + byte(value)
	}
	if length == first {
		return text[0], 1
	}
	return c, length
}
