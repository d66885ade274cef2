package parser

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/rowpattern"
)

// regexParser reads the brackets after PATTERN. The scanner joins signs such as +?| into one operator,
// so it reads those a character at a time.
type regexParser struct {
	*source
	// next is the token to be read, of which consumed characters have been.
	next, consumed int
	depth          int
	variables      []string
}

// parsePattern reads the pattern in the brackets that open at a token.
func (s *source) parsePattern(opening int) (*rowpattern.Pattern, []string) {
	p := &regexParser{source: s, next: opening + 1}
	pattern := p.alternation()
	p.expect(')')
	return pattern, p.variables
}

// The values of peek that are not signs.
const (
	atName   = 'a'
	atNumber = '0'
	atOther  = 0
)

func (p *regexParser) peek() byte {
	t := p.at(p.next)
	switch {
	case t.kind == pg.Token_IDENT || t.kind == pg.Token_UIDENT || t.keyword != pg.KeywordKind_NO_KEYWORD:
		return atName
	case t.kind == pg.Token_ICONST || t.kind == pg.Token_FCONST:
		return atNumber
	case t.kind == pg.Token_Op || t.end == t.start+1:
		return p.text[t.start+p.consumed]
	}
	return atOther
}

func (p *regexParser) accept(sign byte) bool {
	if p.peek() != sign {
		return false
	}
	p.consumed++
	if p.consumed == len(p.textOf(p.next)) {
		p.next, p.consumed = p.next+1, 0
	}
	return true
}

func (p *regexParser) expect(sign byte) {
	if !p.accept(sign) {
		p.rejectAt(p.next)
	}
}

func oneOrMany(kind rowpattern.Kind, parts []*rowpattern.Pattern) *rowpattern.Pattern {
	if len(parts) == 1 {
		return parts[0]
	}
	return &rowpattern.Pattern{Kind: kind, Parts: parts}
}

func (p *regexParser) alternation() *rowpattern.Pattern {
	p.depth++
	if p.depth > maxDepth/nestingCost {
		pgerr.Abort(p.errorAt(p.next, pgerr.StatementTooComplex, "row pattern is nested too deeply"))
	}
	parts := []*rowpattern.Pattern{p.sequence()}
	for p.accept('|') {
		parts = append(parts, p.sequence())
	}
	p.depth--
	return oneOrMany(rowpattern.Alternation, parts)
}

func (p *regexParser) sequence() *rowpattern.Pattern {
	parts := []*rowpattern.Pattern{p.quantified(p.primary())}
	for slices.Contains([]byte{atName, '(', '{', '^', '$'}, p.peek()) {
		parts = append(parts, p.quantified(p.primary()))
	}
	return oneOrMany(rowpattern.Sequence, parts)
}

func (p *regexParser) primary() *rowpattern.Pattern {
	switch {
	case p.accept('^'):
		return &rowpattern.Pattern{Kind: rowpattern.PartitionStart}
	case p.accept('$'):
		return &rowpattern.Pattern{Kind: rowpattern.PartitionEnd}
	case p.accept('('):
		if p.accept(')') {
			return &rowpattern.Pattern{Kind: rowpattern.Sequence}
		}
		inner := p.alternation()
		p.expect(')')
		return inner
	case p.accept('{'):
		p.expect('-')
		inner := p.alternation()
		p.expect('-')
		p.expect('}')
		return &rowpattern.Pattern{Kind: rowpattern.Exclusion, Parts: []*rowpattern.Pattern{inner}}
	case p.isWord(p.next, "permute", "("):
		p.next += 2
		parts := []*rowpattern.Pattern{p.alternation()}
		for p.accept(',') {
			parts = append(parts, p.alternation())
		}
		p.expect(')')
		return oneOrMany(rowpattern.Permutation, parts)
	}
	return p.variable()
}

func (p *regexParser) variable() *rowpattern.Pattern {
	p.checkPatternName(p.next)
	name := p.nameAt(p.next)
	if !slices.Contains(p.variables, name) {
		if len(p.variables) == rowpattern.MaxVariables {
			pgerr.Abort(p.errorAt(p.next, pgerr.ProgramLimitExceeded,
				"a row pattern can have at most %d variables", rowpattern.MaxVariables))
		}
		p.variables = append(p.variables, name)
	}
	p.next++
	return &rowpattern.Pattern{Kind: rowpattern.Variable, Variable: slices.Index(p.variables, name)}
}

// quantified reads the quantifier of a part, if it has one.
func (p *regexParser) quantified(part *rowpattern.Pattern) *rowpattern.Pattern {
	r := &rowpattern.Pattern{Kind: rowpattern.Repetition, Parts: []*rowpattern.Pattern{part}, Max: rowpattern.Unbounded}
	opening := p.next
	switch {
	case p.accept('*'):
	case p.accept('+'):
		r.Min = 1
	case p.accept('?'):
		r.Max = 1
	case p.peek() == '{' && (p.kindAt(p.next+1) == comma || p.at(p.next+1).endsOperand):
		p.expect('{')
		r.Min = p.bound(0)
		r.Max = r.Min
		if p.accept(',') {
			r.Max = p.bound(rowpattern.Unbounded)
		}
		p.expect('}')
	default:
		return part
	}
	if r.Max == 0 {
		pgerr.Abort(p.errorAt(opening, pgerr.SyntaxError, "the upper bound of a quantifier must be at least 1"))
	}
	if r.Max != rowpattern.Unbounded && r.Max < r.Min {
		pgerr.Abort(p.errorAt(opening, pgerr.SyntaxError, "the bounds of a quantifier must be in ascending order"))
	}
	r.Reluctant = p.accept('?')
	return r
}

// bound reads a number, or returns the default if there is none.
func (p *regexParser) bound(otherwise int) int {
	if p.peek() != atNumber {
		return otherwise
	}
	n, err := strconv.ParseInt(p.textOf(p.next), 10, 32)
	if err != nil {
		p.rejectAt(p.next)
	}
	p.next++
	return int(n)
}
