package text

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// registerCitext adds what the extension citext has besides comparisons: its casts, and forms of the
// operators and functions that match patterns which ignore case. It comes after all that it builds on.
func (f family) registerCitext(citext *types.Type) {
	cast := func(from, to *types.Type, context function.CastContext, kernel function.Kernel) {
		f.AddCast(&function.Cast{From: from, To: to, Context: context, Kernel: kernel, Total: true})
	}
	for _, t := range args(text, types.Varchar) {
		cast(citext, t, function.Implicit, nil)
		cast(t, citext, function.Assignment, nil)
	}
	cast(citext, types.Bpchar, function.Assignment, nil)
	cast(types.Bpchar, citext, function.Assignment, asText)
	cast(types.Bool, citext, function.Assignment, asText)

	// variant registers a copy of a function of text that takes citext for its first two arguments.
	variant := func(name string, original *function.Function, second *types.Type) *function.Function {
		copied := *original
		copied.Name, copied.Private = name, true
		copied.Args = slices.Concat(args(citext, second), original.Args[2:])
		f.Add(&copied)
		return &copied
	}
	for _, symbol := range []string{"~", "!~", "~~", "!~~"} {
		for _, second := range args(citext, text) {
			variant(symbol, f.Exact(symbol+"*", text, text), second)
			variant(symbol+"*", f.Exact(symbol+"*", text, text), second)
		}
	}
	// These ignore case because they are given citext: see search.compile.
	for _, name := range []string{"regexp_match", "regexp_matches", "regexp_replace", "regexp_split_to_array",
		"regexp_split_to_table"} {
		for _, original := range f.Overloads(name) {
			if original.Args[0] == text && !slices.Contains(original.Args, integer) {
				variant(name, original, citext)
			}
		}
	}
	variant("strpos", f.Exact("strpos", text, text), citext).Scalar = function.Lift(caselessPosition)
	replace := variant("replace", f.Exact("replace", text, text, text), citext)
	replace.Args[2], replace.Scalar = citext, function.Appending(caselessReplace)
	variant("split_part", f.Exact("split_part", text, text, integer), citext).Scalar = function.PerRow(caselessPart)
	variant("translate", f.Exact("translate", text, text, text), citext).Scalar = function.Appending(caselessTranslate)
}

// folded returns the characters of a citext argument, and each of them in lower case.
func folded(c *function.Call, arg, row int) (characters, lower []rune) {
	value := c.Args[arg].Bytes(row)
	return bytes.Runes(value), bytes.Runes(c.ArgTypes[arg].Uncollated().SortKey(nil, value))
}

// caselessSplit cuts the first argument at each occurrence, in any case, of the second.
func caselessSplit(c *function.Call, row int) (parts []string) {
	characters, lower := folded(c, 0, row)
	_, separator := folded(c, 1, row)
	if len(separator) == 0 {
		return []string{string(characters)}
	}
	start := 0
	for part := range strings.SplitSeq(string(lower), string(separator)) {
		end := start + utf8.RuneCountInString(part)
		parts, start = append(parts, string(characters[start:end])), end+len(separator)
	}
	return parts
}

func caselessPosition(c *function.Call, row int) (int64, error) {
	switch parts := caselessSplit(c, row); {
	case len(c.Args[1].Bytes(row)) == 0:
		return 1, nil
	case len(parts) == 1:
		return 0, nil
	default:
		return int64(utf8.RuneCountInString(parts[0])) + 1, nil
	}
}

func caselessReplace(c *function.Call, row int, dst []byte) ([]byte, error) {
	parts, replacement := caselessSplit(c, row), c.Args[2].Text(row)
	if err := c.Afford(len(parts) * len(replacement)); err != nil {
		return nil, err
	}
	return append(dst, strings.Join(parts, replacement)...), nil
}

func caselessPart(c *function.Call, row int) error {
	if parts, n := caselessSplit(c, row), int(c.Args[2].Ints[row]); n >= 1 && n <= len(parts) {
		c.Out.AppendString(parts[n-1])
	} else {
		c.Out.AppendNull()
	}
	return nil
}

func caselessTranslate(c *function.Call, row int, dst []byte) ([]byte, error) {
	characters, lower := folded(c, 0, row)
	_, from := folded(c, 1, row)
	to := bytes.Runes(c.Args[2].Bytes(row))
	for i, r := range characters {
		if at := slices.Index(from, lower[i]); at < 0 {
			dst = utf8.AppendRune(dst, r)
		} else if at < len(to) {
			dst = utf8.AppendRune(dst, to[at])
		}
	}
	return dst, nil
}
