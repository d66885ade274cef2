// Package regex matches PostgreSQL's advanced regular expressions.
// It is a part of the server, not an API.
//
// Go's engines find other matches than PostgreSQL's. There, an expression as a whole prefers the
// longest or the shortest match, by its first quantifier, and that match is then divided among the
// subexpressions. So this package works in the same two steps: automata that are built as they run
// find the extent of a match, and only a caller that wants groups pays for dividing it.
package regex

import (
	"context"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Options change the meaning of an expression.
type Options struct {
	IgnoreCase bool
	// Unicode gives cases and classes to the characters beyond ASCII, as all collations but C do.
	Unicode bool
	// NewlineStops keeps . and [^…] from matching a newline;
	// NewlineAnchors lets ^ and $ match next to one.
	NewlineStops, NewlineAnchors bool
	// Expanded ignores white space and comments; Literal gives no character a special meaning.
	Expanded, Literal bool
	posix             bool
}

// Set applies an option letter, and reports whether it is one.
func (o *Options) Set(letter rune) bool {
	switch letter {
	case 'b', 'e':
		o.posix, o.Literal = true, false
	case 'c', 'i':
		o.IgnoreCase = letter == 'i'
	case 'm', 'n', 'p', 's', 'w':
		o.NewlineStops, o.NewlineAnchors = letter != 's' && letter != 'w', letter != 's' && letter != 'p'
	case 'q':
		o.posix, o.Literal = false, true
	case 't', 'x':
		o.Expanded = letter == 'x'
	default:
		return false
	}
	return true
}

// Span is a range of bytes in the text. That of a group which took no part has Start -1.
type Span struct{ Start, End int }

var unmatched = Span{-1, -1}

// Regexp is a compiled expression and the state of its search in one text.
// It is not for concurrent use.
type Regexp struct {
	root     *node
	groups   []*node
	alphabet alphabet
	// searcher finds where the first match to end does so.
	searcher *automaton
	// instructions and transitions count what all the automata hold, to bound their memory.
	instructions, transitions int

	ctx   context.Context
	text  []byte
	spans []Span
	// generation tells one text from the next.
	generation int
	work       int
	// err ends the search: once it is set, nothing matches.
	err error
}

func errInvalid(reason string) error {
	return pgerr.New(pgerr.InvalidRegularExpression, "invalid regular expression: %s", reason)
}

var errTooComplex = errInvalid("regular expression is too complex")

// Compile parses an expression. Searches with it stop when ctx ends.
func Compile(ctx context.Context, pattern string, options Options) (*Regexp, error) {
	p := parser{rest: pattern, options: options, groups: []*node{nil}}
	root, err := p.parse()
	if err != nil {
		return nil, err
	}
	re := &Regexp{root: root, groups: p.groups, ctx: ctx, spans: make([]Span, len(p.groups))}
	re.alphabet = newAlphabet(p.sets, options.wordCharacters(pattern))
	re.searcher = re.newAutomaton(root, true)
	return re, re.err
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return len(re.groups) - 1 }

// SetText starts on a text in UTF-8.
func (re *Regexp) SetText(text []byte) {
	re.text = text
	re.generation++
}

// Matches reports whether the text has a match.
func (re *Regexp) Matches() (bool, error) {
	if re.root.flags&hasBackReference != 0 {
		spans, err := re.Find(0, false)
		return spans != nil, err
	}
	_, end := re.searcher.search(0)
	return end >= 0, re.err
}

// Find returns the first match that starts at or after an offset, or nil. That is span 0; if
// withGroups is set, the groups follow. The spans are valid until the next call.
func (re *Regexp) Find(from int, withGroups bool) ([]Span, error) {
	whole := re.automaton(re.root)
	divide := withGroups && re.root.flags&hasGroup != 0 || re.root.flags&hasBackReference != 0
	for from <= len(re.text) {
		start, lastStart := re.searcher.search(from)
		if lastStart < 0 {
			break
		}
		for ; start <= lastStart; start = re.after(start) {
			for end := range whole.candidates(start, len(re.text), re.root.flags&prefersShorter != 0) {
				for i := range re.spans {
					re.spans[i] = unmatched
				}
				if !divide || re.divide(re.root, start, end) {
					re.spans[0] = Span{start, end}
					return re.spans, re.err
				}
			}
		}
		from = start
	}
	return nil, re.err
}

// after returns the offset of the next character, or one past the end of the text.
func (re *Regexp) after(offset int) int {
	_, size := utf8.DecodeRune(re.text[offset:])
	return offset + max(size, 1)
}

// spend accounts for work, and reports whether the search may go on.
func (re *Regexp) spend(work int) bool {
	const betweenChecks = 1 << 16
	if re.work += work; re.work > betweenChecks && re.err == nil {
		re.work, re.err = 0, re.ctx.Err()
	}
	return re.err == nil
}
