package plpgsql

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
)

var raiseOptions = strings.Fields("errcode message detail hint column constraint datatype table schema")

func (p *routineParser) raise() *Raise {
	s := new(Raise)
	if p.is(";") {
		return s
	}
	s.Level = "exception"
	if p.is("exception", "warning", "notice", "info", "log", "debug") {
		s.Level = p.next().text
	}
	switch {
	case p.peek(0).kind == pg.Token_SCONST:
		s.Format = splitFormat(p.stringConstant())
		if p.accept(",") {
			s.Values = p.expressions(";", "using")
		}
		if len(s.Values) > len(s.Format)-1 {
			pgerr.Abort(pgerr.New(pgerr.SyntaxError, "too many parameters specified for RAISE"))
		} else if len(s.Values) < len(s.Format)-1 {
			pgerr.Abort(pgerr.New(pgerr.SyntaxError, "too few parameters specified for RAISE"))
		}
	case !p.is("using"):
		written, codes := p.condition()
		s.Condition, s.Code = written, codes[0]
	}
	for more := p.accept("using"); more; more = p.accept(",") {
		if !p.is(raiseOptions...) {
			p.reject("unrecognized RAISE statement option")
		}
		name := p.next().text
		if !p.accept("=", ":=") {
			p.reject(`syntax error, expected "="`)
		}
		s.Options = append(s.Options, RaiseOption{name, p.expression(";", ",")})
	}
	return s
}

// splitFormat cuts a message at each percent sign that is not doubled.
func splitFormat(format string) []string {
	var pieces []string
	var piece strings.Builder
	for i := 0; i < len(format); i++ {
		switch {
		case format[i] != '%':
			piece.WriteByte(format[i])
		case strings.HasPrefix(format[i:], "%%"):
			piece.WriteByte('%')
			i++
		default:
			pieces = append(pieces, piece.String())
			piece.Reset()
		}
	}
	return append(pieces, piece.String())
}

func (p *routineParser) assertion() *Assert {
	s := &Assert{Condition: p.expression(";", ",")}
	if p.accept(",") {
		s.Message = p.expression(";")
	}
	return s
}

var (
	currentItems = strings.Fields("row_count pg_context pg_routine_oid")
	stackedItems = strings.Fields(`pg_context returned_sqlstate message_text pg_exception_detail pg_exception_hint
		pg_exception_context column_name constraint_name pg_datatype_name table_name schema_name`)
)

func (p *routineParser) diagnostics() (Statement, string) {
	keyword := p.tokens[p.at-1]
	s := &Diagnostics{Stacked: p.is("stacked")}
	p.accept("stacked", "current")
	p.expect("diagnostics")
	area, allowed, what := "CURRENT", currentItems, "GET DIAGNOSTICS"
	if s.Stacked {
		area, allowed = "STACKED", stackedItems
		what = "GET STACKED DIAGNOSTICS"
	}
	for more := true; more; more = p.accept(",") {
		target := p.target()
		p.expect("=", ":=")
		if !p.is(slices.Concat(currentItems, stackedItems)...) {
			p.reject("unrecognized GET DIAGNOSTICS item")
		}
		name := p.next().text
		if !slices.Contains(allowed, name) {
			p.fail(keyword, pgerr.SyntaxError, "diagnostics item %s is not allowed in GET %s DIAGNOSTICS", strings.ToUpper(name), area)
		}
		s.Items = append(s.Items, DiagnosticsItem{target, name})
	}
	return s, what
}
