package parser

import (
	"slices"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
)

// source is the user's text, with the edits that make it fit PostgreSQL's grammar.
type source struct {
	text   string
	tokens []token
	// depth is at least the height of the tree.
	depth int
	// edits are sorted, and do not overlap.
	edits []edit
	// treatments and qualifies are keyed by offset in text: of a call's name, of the word QUALIFY.
	treatments map[int]NullTreatment
	qualifies  map[int]bool
}

type token struct {
	kind       pg.Token
	keyword    pg.KeywordKind
	start, end int
}

// edit replaces text[start:end].
type edit struct {
	start, end int
	with       string
}

// setTokens drops comments, and makes plain names of the keywords that stand as labels.
func (s *source) setTokens(scanned []*pg.ScanToken) {
	s.tokens = make([]token, 0, len(scanned))
	for _, t := range scanned {
		if t.Token == pg.Token_SQL_COMMENT || t.Token == pg.Token_C_COMMENT {
			continue
		}
		next := token{t.Token, t.KeywordKind, int(t.Start), int(t.End)}
		previous := s.kindAt(len(s.tokens) - 1)
		isLabel := previous == pg.Token_ASCII_46 ||
			previous == pg.Token_AS && (next.kind == pg.Token_CASE || next.kind == pg.Token_END_P)
		if isLabel && next.keyword != pg.KeywordKind_NO_KEYWORD {
			next.kind, next.keyword = pg.Token_IDENT, pg.KeywordKind_NO_KEYWORD
		}
		s.tokens = append(s.tokens, next)
	}
}

// kindAt returns the kind of token i, or Token_NUL beyond either end.
func (s *source) kindAt(i int) pg.Token {
	if i < 0 || i >= len(s.tokens) {
		return pg.Token_NUL
	}
	return s.tokens[i].kind
}

// isWord reports whether token i is the given word, unquoted.
func (s *source) isWord(i int, word string) bool {
	return s.kindAt(i) == pg.Token_IDENT && strings.EqualFold(s.text[s.tokens[i].start:s.tokens[i].end], word)
}

func (s *source) addEdits(edits ...edit) {
	s.edits = slices.Concat(s.edits, edits)
	slices.SortStableFunc(s.edits, func(a, b edit) int { return a.start - b.start })
}

func (s *source) edited() string {
	if len(s.edits) == 0 {
		return s.text
	}
	var out strings.Builder
	at := 0
	for _, e := range s.edits {
		out.WriteString(s.text[at:e.start])
		out.WriteString(e.with)
		at = e.end
	}
	return out.String() + s.text[at:]
}

// original maps an offset in the edited text to the user's. Inserted text maps to where it went in.
func (s *source) original(offset int) int {
	for _, e := range s.edits {
		if offset < e.start {
			break
		}
		if offset < e.start+len(e.with) {
			return e.start
		}
		offset += e.end - e.start - len(e.with)
	}
	return min(offset, len(s.text))
}

func (s *source) locate(err *pgerr.Error) *pgerr.Error {
	if err.Offset == 0 {
		return err
	}
	located := *err
	located.Offset, located.Position = 0, utf8.RuneCountInString(s.text[:s.original(err.Offset-1)])+1
	return &located
}
