package load

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// kind is what the file itself says of a field.
type kind uint8

const (
	// bare and quoted fields are text that may spell anything.
	bare kind = iota
	quoted
	// The others come from a format that has types. A string is neither a number nor NULL, a number is
	// spelled as in SQL, and nested is an array or an object of JSON.
	typedString
	typedNumber
	nested
)

// record is a row of a sheet. Its fields have lost their quotes and the blanks outside them.
type record struct {
	line   int
	fields []string
	kinds  []kind
	// raw is its first line in a text file.
	raw string
	// gap counts the blank rows just before it.
	gap int
	// plainEnd is its last line, if its text needs no change and COPY would find the same fields in it, or else 0.
	plainEnd int
}

func (r *record) add(field string, k kind) {
	r.fields, r.kinds = append(r.fields, field), append(r.kinds, k)
}

func (r *record) filled() (count int) {
	for _, field := range r.fields {
		if field != "" {
			count++
		}
	}
	return count
}

func (r *record) clone() *record {
	clone := *r
	clone.fields, clone.kinds = slices.Clone(r.fields), slices.Clone(r.kinds)
	return &clone
}

// recordReader passes over blank rows.
type recordReader interface {
	// next fills a record, in the memory that it has, or returns io.EOF.
	next(*record) error
	io.Closer
}

// The delimiters that are not characters.
const (
	noDelimiter = "\n"
	// blanks is any run of spaces and tabs.
	blanks = " \t"
)

// The values of --quotes.
const (
	doubleQuotes    = "double"
	backslashQuotes = "backslash"
	singleQuotes    = "single"
	noQuotes        = "none"
)

// dialect is how a text file is cut into records.
type dialect struct {
	encoding, delimiter, comment string
	// quotes is empty while it is a guess, which is then double quotes.
	quotes string
}

// lineReader reads lines with any mixture of ends. It makes one string of each block, of which all
// lines and fields are parts.
type lineReader struct {
	*stream
	buffer []byte
	// block has whole lines, which end in \n. clean says that they need no further checks.
	block string
	clean bool
	// composed says that the block needs no normalizing.
	composed bool
	ended    bool
	line     int
}

const maxRecord = 256 << 20

func (r *lineReader) fill() error {
	end := 0
	for end == 0 && !r.ended {
		if len(r.buffer) > maxRecord {
			return fmt.Errorf("line %d is longer than %d MB", r.line+1, maxRecord>>20)
		}
		// The first blocks are small, as a sample needs no more.
		r.buffer = slices.Grow(r.buffer, max(len(r.buffer), min(64*r.line+4096, bufferSize)))
		n, err := r.Read(r.buffer[len(r.buffer):cap(r.buffer)])
		r.buffer, r.ended = r.buffer[:len(r.buffer)+n], errors.Is(err, io.EOF)
		if err != nil && !r.ended {
			return fmt.Errorf("after line %d: %w", r.line, err)
		}
		// A last \r may be half of a line's end.
		end = bytes.LastIndexAny(bytes.TrimSuffix(r.buffer, []byte("\r")), "\r\n") + 1
	}
	if r.ended {
		r.buffer = bytes.TrimSuffix(r.buffer, []byte("\x1A")) // With which DOS ends a file.
		end = len(r.buffer)
	}
	r.block = string(r.buffer[:end])
	r.buffer = r.buffer[:copy(r.buffer, r.buffer[end:])]
	ascii := isASCII(r.block)
	r.clean = strings.IndexByte(r.block, 0) < 0 && (ascii || utf8.ValidString(r.block))
	r.composed = ascii || norm.NFC.IsNormalString(r.block)
	if strings.IndexByte(r.block, '\r') >= 0 {
		r.block = strings.ReplaceAll(strings.ReplaceAll(r.block, "\r\n", "\n"), "\r", "\n")
	}
	if r.block == "" {
		return io.EOF
	}
	return nil
}

func (r *lineReader) nextLine() (string, error) {
	if r.block == "" {
		if err := r.fill(); err != nil {
			return "", err
		}
	}
	var line string
	line, r.block, _ = cutByte(r.block, '\n')
	r.line++
	switch {
	case r.clean:
	case strings.IndexByte(line, 0) >= 0:
		return "", fmt.Errorf("line %d has a NUL character, which no text column can hold", r.line)
	case !utf8.ValidString(line):
		return "", fmt.Errorf("line %d is not UTF-8; name the encoding with --encoding", r.line)
	}
	return line, nil
}

func cutByte(text string, c byte) (before, after string, found bool) {
	if i := strings.IndexByte(text, c); i >= 0 {
		return text[:i], text[i+1:], true
	}
	return text, "", false
}

// textReader reads delimited text.
type textReader struct {
	lineReader
	dialect
	quote byte
	// joined has the lines of the record, if a quoted field has taken in further ones.
	joined []string
}

func (d dialect) open(in *input, activity string) (recordReader, error) {
	text, err := in.text(activity, d.encoding)
	if err != nil {
		return nil, err
	}
	r := &textReader{lineReader: lineReader{stream: text}, dialect: d}
	r.quote = map[string]byte{"": '"', doubleQuotes: '"', backslashQuotes: '"', singleQuotes: '\''}[d.quotes]
	return r, nil
}

func (r *textReader) next(rec *record) error {
	for rec.gap = 0; ; rec.gap++ {
		line, err := r.nextLine()
		if err != nil {
			return err
		}
		line, marked := strings.CutPrefix(line, "\uFEFF") // Also where files were joined.
		if r.comment != "" && strings.HasPrefix(line, r.comment) {
			rec.gap--
			continue
		}
		rec.line, rec.raw = r.line, line
		plain := !marked && r.composed
		if !r.splitSimple(rec, line) {
			regular, err := r.split(rec, line)
			if err != nil {
				return err
			}
			plain = plain && regular && r.composed
		}
		rec.plainEnd = r.line * one(plain)
		// In a table of one column, a NULL is written as "".
		if rec.fields[0] != "" || rec.filled() > 0 || r.delimiter == noDelimiter && rec.kinds[0] == quoted {
			return nil
		}
	}
}

// mayBeBlank is true of every byte with which a space of Unicode can start or end.
func mayBeBlank(c byte) bool { return c-'!' >= utf8.RuneSelf-'!' }

// splitSimple is split for a line that has no quotes, and no blanks around its fields. It reports whether
// the line is one.
func (r *textReader) splitSimple(rec *record, line string) bool {
	if len(r.delimiter) != 1 || strings.IndexByte(line, '"') >= 0 || r.quote == '\'' {
		return false
	}
	const ones, lowBits = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	fields, delimiter := rec.fields[:0], r.delimiter[0]
	start, at := 0, 0
	for ; at+8 <= len(line); at += 8 {
		// The high bit of each byte of found says whether that of the line is the delimiter.
		word := wordAt(line, at) ^ ones*uint64(delimiter)
		for found := ^(word&lowBits + lowBits | word | lowBits); found != 0; found &= found - 1 {
			end := at + bits.TrailingZeros64(found)/8
			fields, start = append(fields, line[start:end]), end+1
		}
	}
	for ; at < len(line); at++ {
		if line[at] == delimiter {
			fields, start = append(fields, line[start:at]), at+1
		}
	}
	rec.fields = append(fields, line[start:])
	for _, field := range rec.fields {
		if mayHaveBlanks(field) && len(strings.TrimSpace(field)) < len(field) {
			return false
		}
	}
	rec.kinds = slices.Grow(rec.kinds[:0], len(rec.fields))[:len(rec.fields)]
	clear(rec.kinds)
	return true
}

// wordAt returns eight bytes, the first lowest. It compiles to one load.
func wordAt[T string | []byte](text T, at int) uint64 {
	b := text[at : at+8]
	return uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
		uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
}

func mayHaveBlanks(field string) bool {
	return field != "" && (mayBeBlank(field[0]) || mayBeBlank(field[len(field)-1]))
}

// split cuts a record into fields. It is regular if it follows RFC 4180, and no field has lost blanks.
func (r *textReader) split(rec *record, text string) (regular bool, err error) {
	regular = r.quotes == "" || r.quotes == doubleQuotes
	fields, kinds := rec.fields[:0], rec.kinds[:0]
	r.joined = r.joined[:0]
	if r.delimiter == blanks {
		text = strings.Trim(text, blanks)
	}
	for more := true; more; {
		var field, rest string
		if len(r.delimiter) == 1 {
			field, rest, more = cutByte(text, r.delimiter[0])
		} else {
			field, rest, more = r.cut(text)
		}
		untrimmed := field
		if mayHaveBlanks(field) {
			field = strings.TrimSpace(field)
		}
		k := bare
		if field != "" && (field[0] == r.quote || field[0] == '=' && strings.HasPrefix(field, `="`) && r.quote == '"') {
			q, err := r.cutQuoted(rec, text[strings.IndexByte(text, r.quote)+1:])
			if err != nil {
				return false, err
			}
			regular = regular && untrimmed[0] == '"' && q.tight
			// Otherwise the quotes are a part of the text, as in: "Rex" the dog.
			if q.whole {
				k = quoted
				if field[0] == '=' { // This keeps a spreadsheet from reading a code as a number.
					k = typedString
				}
				field, rest = q.value, q.rest
				more = q.more
			}
		} else if regular {
			regular = len(field) == len(untrimmed) && strings.IndexByte(field, '"') < 0
		}
		fields, kinds = append(fields, field), append(kinds, k)
		text = rest
	}
	rec.fields, rec.kinds = fields, kinds
	if len(r.joined) > 0 {
		err = r.checkJoined(rec)
	}
	return regular, err
}

func (r *textReader) cut(text string) (field, rest string, more bool) {
	if r.delimiter != blanks {
		return strings.Cut(text, r.delimiter)
	}
	if end := strings.IndexAny(text, blanks); end >= 0 {
		rest = strings.TrimLeft(text[end:], blanks)
		return text[:end], rest, rest != ""
	}
	return text, "", false
}

// quotedField is what follows an opening quote. It is whole if only blanks follow the closing one, and tight
// if nothing does.
type quotedField struct {
	value, rest        string
	more, whole, tight bool
}

// backslashError is for a file that seems to have \" within quotes.
type backslashError struct{ line int }

func (e backslashError) Error() string {
	return fmt.Sprintf(`line %d has \" within quotes; `+
		`use --quotes backslash if that escapes a quote, or else --quotes double`, e.line)
}

func (r *textReader) cutQuoted(rec *record, text string) (q quotedField, err error) {
	var value []byte
	start, escaped := r.line, false
	for {
		end := strings.IndexByte(text, r.quote)
		if r.quotes == backslashQuotes {
			end = strings.IndexAny(text, `"\`)
		}
		switch {
		case end < 0 && escaped:
			return q, backslashError{start}
		case end < 0:
			value = append(append(value, text...), '\n')
			text, err = r.nextLine()
			if errors.Is(err, io.EOF) || len(value) > maxRecord {
				return q, fmt.Errorf("line %d opens a quoted field that never ends; "+
					"correct it, or see --quotes none", start)
			}
			if err != nil {
				return q, err
			}
			r.joined = append(r.joined, text)
			continue
		case end+1 < len(text) && (text[end+1] == r.quote || text[end] == '\\' && text[end+1] == '\\'):
			// In "12\"" the last quote may have closed the field.
			mayClose := end+2 == len(text) || strings.HasPrefix(text[end+2:], r.delimiter)
			escaped = escaped || r.quotes == "" && mayClose && strings.HasSuffix(text[:end], `\`)
			value, text = append(append(value, text[:end]...), text[end+1]), text[end+2:]
			continue
		case text[end] == '\\':
			value, text = append(value, text[:end+1]...), text[end+1:]
			continue
		}
		q.value = text[:end]
		if value != nil {
			q.value = string(append(value, q.value...))
		}
		var trailing string
		trailing, q.rest, q.more = r.cut(text[end+1:])
		q.tight = trailing == ""
		q.whole = q.tight || strings.TrimSpace(trailing) == ""
		switch {
		case q.whole:
		case r.quotes == "" && (escaped || strings.HasSuffix(q.value, `\`)):
			return q, backslashError{start}
		case r.line > start:
			return q, fmt.Errorf("line %d opens a quoted field, and text follows its closing quote on line %d; "+
				"correct it, or see --quotes none", rec.line, r.line)
		}
		return q, nil
	}
}

// checkJoined refuses a record of several lines if each of them would be a row without the quotes.
// Prose has a space after its commas, and is let through.
func (r *textReader) checkJoined(rec *record) error {
	if r.quotes != "" || len(rec.fields) < 2 || r.delimiter == blanks {
		return nil
	}
	for _, line := range append(r.joined, rec.raw) {
		separators := strings.Count(line, r.delimiter)
		if r.delimiter == "," || r.delimiter == ";" {
			separators -= strings.Count(line, r.delimiter+" ")
		}
		if separators != len(rec.fields)-1 && line != "" {
			return nil
		}
	}
	return joinedError{rec.line, r.line}
}

type joinedError struct{ first, last int }

func (e joinedError) Error() string {
	return fmt.Sprintf("line %d opens a quote that closes on line %d, though each of those lines looks like a row; "+
		"use --quotes none if the quotes are a part of the text, or else --quotes double", e.first, e.last)
}
