package plpgsql

import (
	"math"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
)

// rowSource reads a query, or EXECUTE with its text and parameters, up to a word or a symbol.
func (p *routineParser) rowSource(stop string) (source Source) {
	if !p.accept("execute") {
		return Source{Query: p.command(stop)}
	}
	source.Dynamic = p.expression(stop, "using")
	if p.accept("using") {
		source.Using = p.expressions(stop)
	}
	return source
}

func (p *routineParser) into() *Into {
	strict := p.accept("strict")
	return &Into{Strict: strict, Targets: p.targets()}
}

func (p *routineParser) dynamic() *Execute {
	s := &Execute{Discards: true}
	s.Source.Dynamic = p.expression(";", "into", "using")
	for {
		switch {
		case s.Into == nil && p.accept("into"):
			s.Into = p.into()
		case s.Source.Using == nil && p.accept("using"):
			s.Source.Using = p.expressions(";", "into")
		default:
			return s
		}
	}
}

func (p *routineParser) perform() *Execute {
	start := p.tokens[p.at-1].start
	p.skipTo(";")
	text := "SELECT" + p.source[start+len("perform"):p.tokens[p.at-1].end]
	return &Execute{Source: Source{Query: p.queryOf(text, start+1, Command)}, Discards: true}
}

// sql reads a statement of SQL, and takes its INTO out of it.
func (p *routineParser) sql() (Statement, string) {
	s, first := new(Execute), p.peek(0)
	var cutFrom, cutTo int
	// depth counts parentheses, and in a function's body what END closes.
	depth, bodies := 0, 0
	for previous := ""; !p.is(";") || depth+bodies > 0; previous = p.tokens[p.at-1].text {
		t := p.next()
		switch {
		case t.kind == pg.Token_NUL:
			p.reject("unexpected end of function definition")
		case t.text == "(":
			depth++
		case t.text == ")":
			depth--
		case t.text == "atomic" && previous == "begin", t.text == "case" && bodies > 0:
			bodies++
		case t.text == "end" && bodies > 0:
			bodies--
		case t.text != "into" || previous == "insert" || previous == "merge" || previous == "." || first.text == "import":
		case s.Into != nil:
			p.at--
			p.reject("INTO specified more than once")
		default:
			s.Into = p.into()
			cutFrom, cutTo = t.start, p.tokens[p.at-1].end
		}
	}
	if p.peek(0).start == first.start {
		p.reject("syntax error")
	}
	end := p.tokens[p.at-1].end
	text := p.source[first.start:end]
	if s.Into != nil {
		blanks := strings.Repeat(" ", utf8.RuneCountInString(p.source[cutFrom:cutTo]))
		text = strings.TrimRight(p.source[first.start:cutFrom]+blanks+p.source[cutTo:end], " \t\r\n")
	}
	s.Source.Query = p.queryOf(text, first.start, Command)
	if first.text == "call" || first.text == "do" {
		return s, strings.ToUpper(first.text)
	}
	return s, "SQL statement"
}

func (p *routineParser) open() *Open {
	s := &Open{Cursor: p.cursorVariable()}
	if s.Cursor.Cursor != nil {
		s.Source, s.Scroll = p.cursorSource(s.Cursor), s.Cursor.Cursor.Scroll
		return s
	}
	s.Scroll = p.scroll()
	if !p.accept("for") {
		p.reject(`syntax error, expected "FOR"`)
	}
	s.Source = p.rowSource(";")
	return s
}

// fetch reads FETCH, which stores one row, or MOVE.
func (p *routineParser) fetch(stores bool) *Fetch {
	keyword := p.tokens[p.at-1]
	s := &Fetch{Direction: pg.FetchDirection_FETCH_FORWARD, Count: 1}
	several := p.direction(s)
	if several && stores {
		p.fail(keyword, pgerr.FeatureNotSupported, "FETCH statement cannot return multiple rows")
	}
	p.accept("from", "in")
	s.Cursor = p.cursorVariable()
	if stores {
		p.expect("into")
		s.Targets = p.targets()
	}
	return s
}

// direction reads how a cursor moves, and reports whether that can be by several rows.
func (p *routineParser) direction(s *Fetch) (several bool) {
	if p.is("from", "in") || p.peek(1).text == "into" || p.peek(1).text == ";" {
		return false
	}
	switch {
	case p.accept("next"):
	case p.accept("prior"):
		s.Direction = pg.FetchDirection_FETCH_BACKWARD
	case p.accept("first"):
		s.Direction = pg.FetchDirection_FETCH_ABSOLUTE
	case p.accept("last"):
		s.Direction, s.Count = pg.FetchDirection_FETCH_ABSOLUTE, -1
	case p.accept("absolute"):
		s.Direction, s.Amount = pg.FetchDirection_FETCH_ABSOLUTE, p.expression("from", "in")
	case p.accept("relative"):
		s.Direction, s.Amount = pg.FetchDirection_FETCH_RELATIVE, p.expression("from", "in")
	default:
		if p.is("backward") {
			s.Direction = pg.FetchDirection_FETCH_BACKWARD
		}
		p.accept("forward", "backward")
		switch {
		case p.is("from", "in"):
			return false
		case p.accept("all"):
			s.Count = math.MaxInt64
		default:
			s.Amount = p.expression("from", "in")
		}
		return true
	}
	return false
}
