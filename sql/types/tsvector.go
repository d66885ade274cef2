package types

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// TSVector is the type of documents prepared for text search. It has no operations but casts.
//
// A value is held in its binary form: a count of lexemes in 4 bytes, and then each lexeme, in order,
// with a zero byte, a count of positions in 2 bytes, and the positions. A position takes 2 bytes, of
// which the top 2 bits are its weight, from 0 for D to 3 for A. Numbers are big-endian.
var TSVector = define(&Type{
	OID: 3614, Name: "tsvector", Category: CategoryUser, Size: -1, Kind: vector.Bytes,
	Codec: tsvectorCodec{}, Unordered: true,
}, 3643)

const (
	weightShift    = 14
	lastPosition   = 1<<weightShift - 1
	maxPositions   = 256
	maxLexemeBytes = 2046
	weightLetters  = "DCBA"
)

// lexemes has the weighted positions of each lexeme.
type lexemes map[string][]uint16

// pack sorts the lexemes and their positions. Of two weights for one position, the higher is kept.
func (l lexemes) pack(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(l)))
	for _, word := range slices.Sorted(maps.Keys(l)) {
		positions := l[word]
		slices.SortFunc(positions, func(a, b uint16) int {
			return cmp.Or(cmp.Compare(a&lastPosition, b&lastPosition), cmp.Compare(b, a))
		})
		positions = slices.CompactFunc(positions, func(a, b uint16) bool { return a&lastPosition == b&lastPosition })
		positions = positions[:min(len(positions), maxPositions)]
		dst = binary.BigEndian.AppendUint16(append(append(dst, word...), 0), uint16(len(positions)))
		for _, position := range positions {
			dst = binary.BigEndian.AppendUint16(dst, position)
		}
	}
	return dst
}

// eachLexeme visits the lexemes of a binary form.
func eachLexeme(data []byte, visit func(word []byte, positions []uint16) error) error {
	if len(data) < 4 {
		return errBinaryShort
	}
	count, data := binary.BigEndian.Uint32(data), data[4:]
	for range count {
		word, rest, _ := bytes.Cut(data, []byte{0})
		if len(rest) < 2 || len(rest) < 2+2*int(binary.BigEndian.Uint16(rest)) {
			return errBinaryShort
		}
		positions := make([]uint16, binary.BigEndian.Uint16(rest))
		for i := range positions {
			positions[i] = binary.BigEndian.Uint16(rest[2+2*i:])
		}
		if err := visit(word, positions); err != nil {
			return err
		}
		data = rest[2+2*len(positions):]
	}
	if len(data) > 0 {
		return errBinaryLong
	}
	return nil
}

type tsvectorCodec struct{ textCodec }

// A lexeme is quoted, or ends at a blank or a colon. Its positions, if any, follow the colon.
var (
	lexemeText = regexp.MustCompile(`(?s)^(?:'((?:[^'\\]|''|\\.)+)'|((?:[^'\s\\]|\\.)(?:[^:\s\\]|\\.)*))` +
		`(?::(\d+[A-Da-d*]?(?:,\d+[A-Da-d*]?)*)(?:\s|$))?`)
	escapedInQuotes = regexp.MustCompile(`(?s)\\(.)|'(')`)
	escaped         = regexp.MustCompile(`(?s)\\(.)`)
)

func (tsvectorCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	found := lexemes{}
	for rest := bytes.TrimLeft(text, blanks); len(rest) > 0; rest = bytes.TrimLeft(rest, blanks) {
		parts := lexemeText.FindSubmatch(rest)
		if parts == nil || parts[3] == nil && bytes.HasPrefix(rest[len(parts[0]):], []byte(":")) {
			return pgerr.New(pgerr.SyntaxError, `syntax error in tsvector: "%s"`, text)
		}
		rest = rest[len(parts[0]):]
		word := string(escapedInQuotes.ReplaceAll(parts[1], []byte("$1$2"))) +
			string(escaped.ReplaceAll(parts[2], []byte("$1")))
		if len(word) > maxLexemeBytes {
			return pgerr.New(pgerr.ProgramLimitExceeded, "word is too long (%d bytes, max %d bytes)", len(word),
				maxLexemeBytes)
		}
		positions, ok := parsePositions(string(parts[3]))
		if !ok {
			return pgerr.New(pgerr.SyntaxError, `wrong position info in tsvector: "%s"`, text)
		}
		found[word] = append(found[word], positions...)
	}
	out.EndBytes(found.pack(out.BeginBytes()))
	return nil
}

// parsePositions reads a list such as 1,4A, which is known to have that form. No position may be 0.
func parsePositions(list string) (positions []uint16, ok bool) {
	for entry := range strings.FieldsFuncSeq(strings.ToUpper(list), func(r rune) bool { return r == ',' }) {
		entry = strings.Replace(entry, "*", "A", 1)
		number, _ := strconv.ParseUint(strings.TrimRight(entry, weightLetters), 10, weightShift) // It saturates.
		if number == 0 {
			return nil, false
		}
		weight := max(strings.IndexByte(weightLetters, entry[len(entry)-1]), 0)
		positions = append(positions, uint16(weight)<<weightShift|uint16(number))
	}
	return positions, true
}

var lexemeEscapes = strings.NewReplacer(`'`, `''`, `\`, `\\`)

func (tsvectorCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	gap := ""
	_ = eachLexeme(v.Bytes(row), func(word []byte, positions []uint16) error { // The value is well formed.
		dst = fmt.Appendf(dst, "%s'%s'", gap, lexemeEscapes.Replace(string(word)))
		gap = " "
		for i, position := range positions {
			dst = strconv.AppendInt(append(dst, ":,"[min(i, 1)]), int64(position&lastPosition), 10)
			if weight := position >> weightShift; weight > 0 {
				dst = append(dst, weightLetters[weight])
			}
		}
		return nil
	})
	return dst
}

func (tsvectorCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	found := lexemes{}
	err := eachLexeme(data, func(word []byte, positions []uint16) error {
		isZero := func(position uint16) bool { return position&lastPosition == 0 }
		if len(word) == 0 || len(word) > maxLexemeBytes || slices.ContainsFunc(positions, isZero) {
			return errBinaryLong
		}
		found[string(word)] = append(found[string(word)], positions...)
		return ValidateText(word)
	})
	if err == nil {
		out.EndBytes(found.pack(out.BeginBytes()))
	}
	return err
}
