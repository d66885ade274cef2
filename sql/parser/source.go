package parser

import (
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/pgerr"
)

// source is the user's text, and what is made of it for PostgreSQL's grammar. See extensions.go.
type source struct {
	text   string
	tokens []token
	// depth is at least the height of the tree.
	depth int
	// rewrites has those that start at each token, the longest first.
	rewrites map[int][]*rewrite
	// replaced counts them.
	replaced int
	// namesAsOf is the answer of mentionsAsOfAlias, once it is known.
	namesAsOf *bool
	// measures has the names of the measures of all windows, once they are known.
	measures map[string]bool

	// rendered is the text that the grammar reads. spans divides it, unless it is the user's text.
	rendered string
	spans    []span
	// notes are keyed by offset in rendered, and so by the location of a node of the tree.
	notes map[int32]any
}

// rewrite replaces the tokens up to end by pieces.
type rewrite struct {
	end    int
	pieces []piece
	// active is set while the pieces are rendered, as they may hold the rewrite's own first token.
	active bool
}

// piece is the user's tokens [from, to), with whatever rewrites lie inside them, or else inserted
// text, for whose errors the token from is blamed. A note describes the node that starts with the piece.
type piece struct {
	from, to int
	inserted string
	note     any
}

func kept(from, to int) piece { return piece{from: from, to: to} }

func inserted(text string, blamed int) piece { return piece{from: blamed, inserted: text} }

func (p piece) noted(note any) piece {
	p.note = note
	return p
}

// span says where the rendered text from an offset on came from.
type span struct {
	offset, original int
	inserted         bool
}

// replace puts pieces in the place of tokens [from, to).
func (s *source) replace(from, to int, pieces ...piece) {
	if s.rewrites == nil {
		s.rewrites = map[int][]*rewrite{}
	}
	list := append(s.rewrites[from], &rewrite{end: to, pieces: pieces})
	slices.SortStableFunc(list, func(a, b *rewrite) int { return b.end - a.end })
	s.rewrites[from] = list
	s.replaced++
}

// render applies the rewrites.
func (s *source) render() {
	s.rendered = s.text
	if len(s.rewrites) == 0 {
		return
	}
	s.spans, s.notes = []span{{}}, map[int32]any{}
	var out strings.Builder
	out.WriteString(s.text[:s.offsetOf(0)])
	s.renderTokens(&out, 0, len(s.tokens))
	s.spans = append(s.spans, span{offset: out.Len(), original: len(s.text)})
	s.rendered = out.String()
}

func (s *source) renderTokens(out *strings.Builder, from, to int) {
	for from < to {
		fits := func(r *rewrite) bool { return !r.active && r.end <= to }
		i := slices.IndexFunc(s.rewrites[from], fits)
		if i < 0 {
			// A token brings along the spaces and comments after it.
			s.spans = append(s.spans, span{offset: out.Len(), original: s.offsetOf(from)})
			out.WriteString(s.text[s.offsetOf(from):s.offsetOf(from+1)])
			from++
			continue
		}
		r := s.rewrites[from][i]
		r.active = true
		for _, p := range r.pieces {
			s.renderPiece(out, p)
		}
		r.active = false
		out.WriteByte('\n')
		from = r.end
	}
}

func (s *source) renderPiece(out *strings.Builder, p piece) {
	out.WriteByte('\n') // This parts two tokens, and ends any comment at the end of the text.
	if p.note != nil {
		s.notes[int32(out.Len())] = p.note
	}
	if p.inserted == "" {
		s.renderTokens(out, p.from, p.to)
		return
	}
	s.spans = append(s.spans, span{offset: out.Len(), original: s.offsetOf(p.from), inserted: true})
	out.WriteString(p.inserted)
}

// offsetOf returns where token i starts, or the end of the text if there is none.
func (s *source) offsetOf(i int) int {
	if i >= len(s.tokens) {
		return len(s.text)
	}
	return s.tokens[i].start
}

// original maps an offset in the rendered text to the user's, and reports whether it was in inserted text.
func (s *source) original(offset int) (_ int, wasInserted bool) {
	if s.spans == nil {
		return min(offset, len(s.text)), false
	}
	within := s.spans[sort.Search(len(s.spans), func(i int) bool { return s.spans[i].offset > offset })-1]
	if within.inserted {
		return within.original, true
	}
	return min(within.original+offset-within.offset, len(s.text)), false
}

// locate gives an error that points into the rendered text its position in the user's.
func (s *source) locate(err *pgerr.Error) *pgerr.Error {
	if err.Offset == 0 {
		return err
	}
	offset, wasInserted := s.original(err.Offset - 1)
	if wasInserted && strings.HasPrefix(err.Message, "syntax error at") { // It quotes what the user never wrote.
		err = s.syntaxErrorAt(sort.Search(len(s.tokens), func(i int) bool { return s.tokens[i].start >= offset }))
	}
	return s.positioned(err, offset)
}

// positioned returns err at an offset in the user's text.
func (s *source) positioned(err *pgerr.Error, offset int) *pgerr.Error {
	located := *err
	located.Offset, located.Position = 0, utf8.RuneCountInString(s.text[:offset])+1
	return &located
}

// syntaxErrorAt returns the error that PostgreSQL's grammar would give at token i.
func (s *source) syntaxErrorAt(i int) *pgerr.Error {
	if i >= len(s.tokens) {
		return s.errorAt(i, pgerr.SyntaxError, "syntax error at end of input")
	}
	return s.errorAt(i, pgerr.SyntaxError, `syntax error at or near "%s"`, s.textOf(i))
}

func (s *source) errorAt(i int, code pgerr.Code, format string, args ...any) *pgerr.Error {
	return s.positioned(pgerr.New(code, format, args...), s.offsetOf(i))
}

// rejectAt aborts with a syntax error at token i.
func (s *source) rejectAt(i int) { pgerr.Abort(s.syntaxErrorAt(i)) }
