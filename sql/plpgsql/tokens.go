package plpgsql

import (
	"slices"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

type token struct {
	kind       pg.Token
	start, end int
	line       int
	// text is a symbol, or a word in lower case. It is empty for a quoted name, and at the end.
	text string
	// name is set for a word, a quoted name, and a parameter such as $1.
	name string
}

// scanner steps through the tokens of a body. A mistake aborts with pgerr.Abort.
type scanner struct {
	source string
	// tokens ends with one of the kind Token_NUL, which is never passed.
	tokens []token
	at     int
}

func newScanner(source string) scanner {
	scanned, err := parser.Scan(source)
	pgerr.Check(err)
	s := scanner{source: source}
	line, counted := 1, 0
	for _, raw := range scanned {
		if raw.Token == pg.Token_SQL_COMMENT || raw.Token == pg.Token_C_COMMENT {
			continue
		}
		t := token{kind: raw.Token, start: int(raw.Start), end: int(raw.End)}
		line += strings.Count(source[counted:t.start], "\n")
		t.line, counted = line, t.start
		switch written := source[t.start:t.end]; {
		case strings.HasPrefix(written, `"`):
			t.name = parser.TruncateName(strings.ReplaceAll(written[1:len(written)-1], `""`, `"`))
		case raw.Token == pg.Token_IDENT || raw.Token == pg.Token_PARAM || raw.KeywordKind != pg.KeywordKind_NO_KEYWORD:
			t.text = lowerASCII(written)
			t.name = parser.TruncateName(t.text)
		default:
			t.text = written
		}
		s.tokens = append(s.tokens, t)
	}
	s.tokens = append(s.tokens, token{kind: pg.Token_NUL, start: len(source), end: len(source), line: line})
	return s
}

func lowerASCII(word string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r - 'A' + 'a'
		}
		return r
	}, word)
}

func (s *scanner) peek(ahead int) token { return s.tokens[min(s.at+ahead, len(s.tokens)-1)] }

func (s *scanner) next() token {
	t := s.peek(0)
	s.at = min(s.at+1, len(s.tokens)-1)
	return t
}

// is reports whether the next token is one of some words or symbols.
func (s *scanner) is(texts ...string) bool { return slices.Contains(texts, s.peek(0).text) }

// accept passes the next token if it is one of some words or symbols.
func (s *scanner) accept(texts ...string) bool {
	found := s.is(texts...)
	if found {
		s.next()
	}
	return found
}

func (s *scanner) expect(texts ...string) {
	if !s.accept(texts...) {
		s.reject("syntax error")
	}
}

// reserved are the words that cannot name a variable.
var reserved = strings.Fields(`all begin by case declare else end for foreach from if in into loop not null or
	then to using when while`)

func (s *scanner) atName() bool { return s.peek(0).name != "" && !s.is(reserved...) }

func (s *scanner) name() string {
	if !s.atName() {
		s.reject("syntax error")
	}
	return s.next().name
}

// path reads a name with dots in it.
func (s *scanner) path() []string {
	path := []string{s.name()}
	for s.is(".") && s.peek(1).name != "" {
		s.next()
		path = append(path, s.next().name)
	}
	return path
}

// stringConstant reads a literal in any of SQL's forms.
func (s *scanner) stringConstant() string {
	t := s.peek(0)
	if t.kind != pg.Token_SCONST {
		s.reject("syntax error")
	}
	list, err := parser.Parse("SELECT " + s.source[t.start:t.end])
	pgerr.Check(err)
	s.next()
	return parser.ValueText(list[0].Node.GetSelectStmt().TargetList[0].GetResTarget().Val)
}

// skipTo passes tokens up to one of some words or symbols that is in no brackets, and in no CASE.
func (s *scanner) skipTo(stops ...string) {
	brackets, cases := 0, 0
	for brackets+cases > 0 || !s.is(stops...) || s.tokens[max(s.at-1, 0)].text == "." {
		switch {
		case s.is("(", "["):
			brackets++
		case s.is(")", "]"):
			brackets--
		case brackets == 0 && s.is("case") && stops[0] != ";":
			cases++
		case brackets == 0 && s.is("end") && cases > 0:
			cases--
		}
		ended := s.is(";") || s.peek(0).kind == pg.Token_NUL
		switch {
		case brackets < 0 || ended && brackets > 0:
			s.reject("mismatched parentheses")
		case ended:
			s.fail(s.peek(0), pgerr.SyntaxError, `missing "%s" at end of SQL expression`, strings.ToUpper(stops[0]))
		}
		s.next()
	}
}

func (s *scanner) position(offset int) int { return utf8.RuneCountInString(s.source[:offset]) + 1 }

// fail aborts with an error that points at a token.
func (s *scanner) fail(at token, code pgerr.Code, format string, args ...any) {
	s.abort(at, pgerr.New(code, format, args...))
}

func (s *scanner) abort(at token, failure *pgerr.Error) {
	failure.Position = s.position(at.start)
	pgerr.Abort(failure)
}

// reject aborts with a complaint about the next token.
func (s *scanner) reject(complaint string) {
	t := s.peek(0)
	if t.kind == pg.Token_NUL {
		s.fail(t, pgerr.SyntaxError, "%s at end of input", complaint)
	}
	s.fail(t, pgerr.SyntaxError, `%s at or near "%s"`, complaint, s.source[t.start:t.end])
}
