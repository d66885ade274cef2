package text

import (
	"bytes"
	"context"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

var (
	errTrailingEscape = pgerr.New(pgerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
	errEscapeString   = pgerr.New(pgerr.InvalidEscapeSequence, "invalid escape string").WithHint("Escape string must be empty or one character.")
)

func (f family) registerLike() {
	for _, t := range args(text, types.Name, types.Bpchar) {
		f.add("~~", args(t, text), types.Bool, like(characters, false, false))
		f.add("!~~", args(t, text), types.Bool, like(characters, false, true))
		f.add("~~*", args(t, text), types.Bool, like(characters, true, false)).Collates = true
		f.add("!~~*", args(t, text), types.Bool, like(characters, true, true)).Collates = true
	}
	f.add("~~", args(bytea, bytea), types.Bool, like(octets, false, false))
	f.add("!~~", args(bytea, bytea), types.Bool, like(octets, false, true))
	f.add("like_escape", args(text, text), text, function.Appending(characters.likeEscape))
	f.add("like_escape", args(bytea, bytea), bytea, function.Appending(octets.likeEscape))
	f.addOptional("similar_to_escape", 1, args(text, text), text, function.Appending(func(c *function.Call, row int, dst []byte) ([]byte, error) {
		return appendSimilar(dst, c.Args[0].Bytes(row), bytesArg(c, 1, row, []byte(`\`)))
	}))
}

// likePattern is a pattern cut at its percent signs into segments, each of a fixed number of units.
// The first must match at the start and the last at the end. For those between, the earliest
// place is as good as any, so nothing is ever tried again.
type likePattern struct {
	source []byte
	unit   unit
	// letters is the collation whose cases ILIKE ignores.
	letters  *collation.Collation
	segments []likeSegment
	// broken marks a pattern that ends in an escape. That is an error for a string that gets so far.
	broken bool
	folded []byte
	ctx    context.Context
	// cancelled is set when a match was given up, and its answer is void.
	cancelled error
}

// likeSegment is the literals around the underscores.
type likeSegment [][]byte

func like(u unit, anyCase, negated bool) function.Kernel {
	return func(c *function.Call) error {
		p, out := function.Scratch[likePattern](c), c.InPlace().Bools
		p.ctx, p.letters = c.Context, c.ArgTypes[0].Collation
		p.cancelled = nil
		current := false
		for row := range out {
			if c.IsNull(row) {
				continue
			}
			if !current {
				p.compile(c.Args[1].Bytes(row), u, anyCase)
				current = c.Args[1].Constant
			}
			s := c.Args[0].Bytes(row)
			if anyCase {
				p.folded = appendLowerIn(p.letters, p.folded[:0], s)
				s = p.folded
			}
			matches := p.matches(s)
			if p.cancelled != nil {
				return p.cancelled
			}
			if matches && p.broken {
				return errTrailingEscape
			}
			out[row] = matches != negated
		}
		return c.Context.Err()
	}
}

func (p *likePattern) compile(source []byte, u unit, anyCase bool) {
	if p.segments != nil && bytes.Equal(source, p.source) {
		return
	}
	p.source, p.unit, p.segments, p.broken = append(p.source[:0], source...), u, p.segments[:0], false
	if anyCase {
		source = appendLowerIn(p.letters, nil, source)
	}
	var segment likeSegment
	var literal []byte
	for ; len(source) > 0; source = source[1:] {
		switch c := source[0]; {
		case c == '%':
			p.segments, segment, literal = append(p.segments, append(segment, literal)), nil, nil
		case c == '_':
			segment, literal = append(segment, literal), nil
		case c != '\\':
			literal = append(literal, c)
		case len(source) > 1:
			source = source[1:]
			literal = append(literal, source[0])
		default:
			p.segments, segment, literal, p.broken = append(p.segments, append(segment, literal, nil)), nil, nil, true
		}
	}
	p.segments = append(p.segments, append(segment, literal))
}

func (p *likePattern) matches(s []byte) bool {
	s, ok := p.cutPrefix(s, p.segments[0])
	last := len(p.segments) - 1
	if !ok || last == 0 {
		return ok && len(s) == 0
	}
	for _, segment := range p.segments[1:last] {
		if s, ok = p.cutThrough(s, segment); !ok {
			return false
		}
	}
	return p.hasSuffix(s, p.segments[last])
}

func (p *likePattern) cutPrefix(s []byte, segment likeSegment) (rest []byte, ok bool) {
	s, ok = bytes.CutPrefix(s, segment[0])
	for _, literal := range segment[1:] {
		if !ok || len(s) == 0 {
			return nil, false
		}
		s, ok = bytes.CutPrefix(s[p.unit.first(s):], literal)
	}
	return s, ok
}

// cutThrough returns what follows the first match of a segment. It gives up if the statement is cancelled.
func (p *likePattern) cutThrough(s []byte, segment likeSegment) (rest []byte, ok bool) {
	for attempt := 1; ; attempt++ {
		if attempt%betweenChecks == 0 {
			p.cancelled = p.ctx.Err()
		}
		start := bytes.Index(s, segment[0])
		if start < 0 || p.cancelled != nil {
			return nil, false
		}
		if rest, ok = p.cutPrefix(s[start:], segment); ok || start == len(s) {
			return rest, ok
		}
		s = s[start+p.unit.first(s[start:]):]
	}
}

func (p *likePattern) hasSuffix(s []byte, segment likeSegment) bool {
	for i := len(segment) - 1; i > 0; i-- {
		var ok bool
		if s, ok = bytes.CutSuffix(s, segment[i]); !ok || len(s) == 0 {
			return false
		}
		s = s[:len(s)-p.unit.last(s)]
	}
	return bytes.HasSuffix(s, segment[0])
}

// likeEscape rewrites a pattern so that its escape character is the backslash.
func (u unit) likeEscape(c *function.Call, row int, dst []byte) ([]byte, error) {
	pattern, escape := c.Args[0].Bytes(row), c.Args[1].Bytes(row)
	if u.count(escape) > 1 {
		return nil, errEscapeString
	}
	for escaped := false; len(pattern) > 0; {
		character := pattern[:u.first(pattern)]
		pattern = pattern[len(character):]
		switch {
		case escaped:
			dst, escaped = append(dst, character...), false
		case bytes.Equal(character, escape):
			dst, escaped = append(dst, '\\'), true
		case character[0] == '\\':
			dst = append(dst, '\\', '\\')
		default:
			dst = append(dst, character...)
		}
	}
	return dst, nil
}

// appendSimilar turns the pattern of SIMILAR TO into a regular expression. Escaped double quotes
// mark the part that SUBSTRING returns, which becomes the only group.
func appendSimilar(dst, pattern, escape []byte) ([]byte, error) {
	if characters.count(escape) > 1 {
		return nil, errEscapeString
	}
	separators := []string{`){1,1}?(`, `){1,1}(?:`}
	// In brackets, depth counts the open ones, and members what the outermost has had.
	escaped, depth, members, negated := false, 0, 0, false
	dst = append(dst, "^(?:"...)
	for _, r := range string(pattern) {
		switch {
		case escaped && r == '"' && depth == 0:
			if len(separators) == 0 {
				return nil, pgerr.New(pgerr.InvalidUseOfEscapeCharacter,
					"SQL regular expression may not contain more than two escape-double-quote separators")
			}
			dst, separators, escaped = append(dst, separators[0]...), separators[1:], false
		case escaped:
			dst, escaped, members = utf8.AppendRune(append(dst, '\\'), r), false, members+1
		case string(r) == string(escape):
			escaped = true
		case depth > 0:
			if dst = utf8.AppendRune(dst, r); r == '\\' {
				dst = append(dst, '\\')
			}
			if r == '[' {
				depth++
			} else if r == ']' && members > 0 {
				depth--
			}
			if r == '^' && members == 0 && !negated {
				negated = true
			} else {
				members++
			}
		case r == '[':
			dst, depth, members, negated = append(dst, '['), 1, 0, false
		case similarTranslations[r] != "":
			dst = append(dst, similarTranslations[r]...)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, ")$"...), nil
}

var similarTranslations = map[rune]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}
