package parser

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/rowpattern"
)

// clauseParser reads the inside of MATCH_RECOGNIZE, or of a window with a PATTERN.
type clauseParser struct {
	*source
	// next is the token to be read.
	next   int
	clause RowPattern
	// arguments are those of the carrier, each after a comma.
	arguments []piece
}

// parse reads up to the closing bracket, and returns the carrier.
func (p *clauseParser) parse(inWindow bool) []piece {
	first := p.next
	startsFrame := func(i int) bool {
		isMode := p.isWord(i, "rows") || p.isWord(i, "range") || p.isWord(i, "groups")
		return inWindow && isMode && (i == first || p.at(i-1).endsOperand)
	}
	p.next = p.find(first, func(i int) bool { return p.startsClause(i, i == first) || startsFrame(i) })
	if !inWindow && p.next > first && !p.isWord(first+1, "by") {
		p.rejectAt(first)
	}
	window := []piece{kept(first, p.next)}
	if p.accept("measures") {
		p.list(p.measure)
	}
	if inWindow {
		frame := p.next
		if startsFrame(frame) {
			p.next = p.find(frame, func(i int) bool { return p.startsClause(i, false) })
		}
		window = append(window, kept(frame, p.next))
		p.clause.Rows = rowpattern.EveryRow
	} else {
		p.rowsPerMatch()
	}
	p.skip()
	if inWindow && !p.accept("initial") {
		p.clause.Seek = p.accept("seek")
	}
	p.expect("pattern", "(")
	p.clause.Pattern, p.clause.Variables = p.parsePattern(p.next - 1)
	p.next = p.after(p.next - 1)
	if p.accept("subset") {
		p.list(p.subset)
	}
	p.expect("define")
	p.list(p.definition)
	if p.kindAt(p.next) != rightParen {
		p.rejectAt(p.next)
	}
	p.clause.spelling = p.text[p.offsetOf(first):p.offsetOf(p.next)]

	carrier := append([]piece{inserted("pattern(", first).noted(&p.clause)}, p.arguments[1:]...)
	carrier = append(append(carrier, inserted(") OVER (", p.next)), window...)
	last := window[len(window)-1]
	return append(carrier, inserted(")", last.to))
}

// startsClause reports whether token i ends the keys or the frame. Words that could be names in an
// expression count only first of all, or after an operand.
func (p *clauseParser) startsClause(i int, isFirst bool) bool {
	if !isFirst && !p.at(i-1).endsOperand {
		return false
	}
	return p.isWord(i, "measures") || p.isWord(i, "one", "row") || p.isWord(i, "all", "rows") ||
		p.isWord(i, "after") || p.isWord(i, "initial") || p.isWord(i, "seek") || p.isWord(i, "pattern") ||
		p.isWord(i, "subset") || p.isWord(i, "define")
}

func (p *clauseParser) accept(words ...string) bool {
	found := p.isWord(p.next, words...)
	if found {
		p.next += len(words)
	}
	return found
}

func (p *clauseParser) expect(words ...string) {
	for _, word := range words {
		if !p.accept(word) {
			p.rejectAt(p.next)
		}
	}
}

func (p *clauseParser) list(item func()) {
	for item(); p.accept(","); {
		item()
	}
}

// name reads a name, and gives the carrier a constant at its location.
func (p *clauseParser) name() Named {
	p.checkPatternName(p.next)
	p.addLocation()
	p.next++
	return Named{Name: p.nameAt(p.next - 1)}
}

func (p *clauseParser) addLocation() {
	p.arguments = append(p.arguments, inserted(",", p.next), inserted("0", p.next))
}

func (s *source) checkPatternName(i int) {
	if s.kindAt(i) == pg.Token_UIDENT {
		pgerr.Abort(s.errorAt(i, pgerr.FeatureNotSupported,
			"Unicode escapes are not supported in a row pattern's names"))
	}
	if !s.isName(i) {
		s.rejectAt(i)
	}
}

// addExpression gives the carrier tokens [from, to) as an argument.
func (p *clauseParser) addExpression(from, to int) {
	p.arguments = append(p.arguments, inserted(", (", from), kept(from, to), inserted(")", to))
	for i := from; i < to; i++ {
		isCall := p.isName(i+1) && (p.kindAt(i+2) == leftParen || p.kindAt(i+2) == dot)
		if !isCall || i > from && (p.at(i-1).endsOperand || p.kindAt(i-1) == dot) || !p.at(i+1).endsOperand {
			continue
		}
		if p.isWord(i, "running") {
			p.replace(i, i+2, kept(i+1, i+2).noted(Running))
		} else if p.isWord(i, "final") {
			p.replace(i, i+2, kept(i+1, i+2).noted(Final))
		}
	}
}

func (p *clauseParser) measure() {
	from := p.next
	to := p.find(from, func(i int) bool {
		return p.kindAt(i) == pg.Token_AS || p.kindAt(i) == comma || i > from && p.startsClause(i, false)
	})
	p.next = to
	p.expect("as")
	// As in a select list, any keyword can be the label.
	if p.at(p.next).keyword == pg.KeywordKind_NO_KEYWORD {
		p.checkPatternName(p.next)
	}
	p.addLocation()
	p.clause.Measures = append(p.clause.Measures, Named{Name: p.nameAt(p.next)})
	p.next++
	p.addExpression(from, to)
}

func (p *clauseParser) rowsPerMatch() {
	switch {
	case p.accept("one"):
		p.expect("row", "per", "match")
	case p.accept("all"):
		p.expect("rows", "per", "match")
		p.clause.Rows = rowpattern.AllRows
		switch {
		case p.accept("show"):
			p.expect("empty", "matches")
		case p.accept("omit"):
			p.expect("empty", "matches")
			p.clause.Rows = rowpattern.OmitEmptyMatches
		case p.accept("with"):
			p.expect("unmatched", "rows")
			p.clause.Rows = rowpattern.WithUnmatchedRows
		}
	}
}

func (p *clauseParser) skip() {
	if !p.accept("after") {
		p.addLocation()
		return
	}
	p.expect("match", "skip")
	if p.accept("past") {
		p.expect("last", "row")
		p.addLocation()
		return
	}
	p.expect("to")
	if p.accept("next", "row") {
		p.clause.Skip = rowpattern.ToNextRow
		p.addLocation()
		return
	}
	p.clause.Skip = rowpattern.ToLast
	if !p.isWord(p.next+1, "pattern", "(") { // Otherwise FIRST or LAST is the variable.
		if p.accept("first") {
			p.clause.Skip = rowpattern.ToFirst
		} else {
			p.accept("last")
		}
	}
	p.clause.SkipTo = p.name()
}

func (p *clauseParser) subset() {
	subset := Subset{Named: p.name()}
	p.expect("=", "(")
	p.list(func() { subset.Members = append(subset.Members, p.name()) })
	p.expect(")")
	p.clause.Subsets = append(p.clause.Subsets, subset)
}

func (p *clauseParser) definition() {
	p.clause.Definitions = append(p.clause.Definitions, p.name())
	p.expect("as")
	from := p.next
	p.next = p.find(from, func(i int) bool { return p.kindAt(i) == comma })
	p.addExpression(from, p.next)
}
