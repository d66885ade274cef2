package regex

import (
	"strings"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	maxCount   = 255
	maxNesting = 1000
	maxAtoms   = 100_000
)

var (
	errParentheses = errInvalid("parentheses () not balanced")
	errOperand     = errInvalid("quantifier operand invalid")
	errCount       = errInvalid("invalid repetition count(s)")
)

type parser struct {
	rest    string
	options Options
	// groups has the capturing groups from 1; one that is still open is nil.
	groups              []*node
	sets                []runeSet
	depth, looks, atoms int
}

func (p *parser) accept(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) take() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

func (p *parser) at(class string, offset int) bool {
	return offset < len(p.rest) && namedClasses[class].has(rune(p.rest[offset]))
}

func (p *parser) parse() (*node, error) {
	if err := p.parseOptions(); err != nil {
		return nil, err
	}
	if p.options.posix {
		return nil, pgerr.Unsupported("the basic or extended syntax of regular expressions")
	}
	if p.options.Literal {
		var parts []*node
		for _, r := range p.rest {
			parts = append(parts, p.character(r))
		}
		return sequence(parts...), nil
	}
	root, err := p.parseChoice()
	if err == nil && p.rest != "" {
		return nil, errParentheses
	}
	return root, err
}

// parseOptions reads the prefixes ***=, ***: and (?letters).
func (p *parser) parseOptions() error {
	switch o := &p.options; {
	case o.Literal && (o.Expanded || o.NewlineStops || o.NewlineAnchors):
		return errInvalid("invalid argument to regex function")
	case o.Literal:
		return nil
	case p.accept("***="):
		o.Set('q')
		return nil
	case p.accept("***:"):
		o.posix = false
	}
	if !p.at("alpha", 2) || !p.accept("(?") {
		return nil
	}
	for !p.accept(")") {
		if !p.options.Set(p.take()) {
			return errInvalid("invalid embedded option")
		}
	}
	return nil
}

// skipIgnored passes over comments, and the white space of the expanded syntax.
func (p *parser) skipIgnored() {
	for {
		switch {
		case p.accept("(?#"):
			_, p.rest, _ = strings.Cut(p.rest, ")")
		case p.options.Expanded && p.at("space", 0):
			p.take()
		case p.options.Expanded && p.accept("#"):
			_, p.rest, _ = strings.Cut(p.rest, "\n")
		default:
			return
		}
	}
}

// parseChoice reads up to a closing parenthesis or the end.
func (p *parser) parseChoice() (*node, error) {
	var branches, parts []*node
	for {
		if p.skipIgnored(); p.rest == "" || p.rest[0] == ')' {
			return choice(append(branches, branch(parts))), nil
		}
		if p.accept("|") {
			branches, parts = append(branches, branch(parts)), nil
			continue
		}
		if p.atoms++; p.atoms > maxAtoms {
			return nil, errTooComplex
		}
		atom, err := p.parseAtom()
		if err == nil && atom.op != opConstraint && atom.op != opLook {
			atom, err = p.parseQuantifier(atom)
		}
		if err != nil {
			return nil, err
		}
		parts = append(parts, atom)
	}
}

func (p *parser) parseAtom() (*node, error) {
	if p.acceptBound() {
		return nil, errOperand
	}
	switch r := p.take(); r {
	case '*', '+', '?':
		return nil, errOperand
	case '(':
		return p.parseParenthesized()
	case '[':
		return p.parseBracket()
	case '\\':
		return p.parseEscapedAtom()
	case '.':
		return p.allBut(nil), nil
	case '^':
		if p.options.NewlineAnchors {
			return constraint(atLineStart), nil
		}
		return constraint(atTextStart), nil
	case '$':
		if p.options.NewlineAnchors {
			return constraint(atLineEnd), nil
		}
		return constraint(atTextEnd), nil
	default:
		return p.character(r), nil
	}
}

func (p *parser) parseParenthesized() (*node, error) {
	// Parentheses that do not capture are a choice of one, which a quantifier may follow.
	n := &node{op: opChoice}
	switch {
	case p.accept("?:"):
	case p.accept("?"):
		n.op, n.behind, n.negated = opLook, p.accept("<"), p.accept("!")
		if !n.negated && !p.accept("=") {
			return nil, errOperand
		}
		p.looks++
	case p.looks == 0:
		n.op, n.flags, n.group = opGroup, hasGroup, len(p.groups)
		p.groups = append(p.groups, nil)
	}
	if p.depth++; p.depth > maxNesting {
		return nil, errTooComplex
	}
	inside, err := p.parseChoice()
	if p.depth--; err != nil {
		return nil, err
	}
	if !p.accept(")") {
		return nil, errParentheses
	}
	n.children = []*node{inside}
	if n.op == opLook {
		p.looks--
		return n, nil
	}
	if n.flags |= inside.flags; n.op == opGroup {
		p.groups[n.group] = n
	}
	return n, nil
}

// acceptBound passes over a brace that a digit follows. Any other brace is an ordinary character.
func (p *parser) acceptBound() bool {
	start := p.rest
	if p.accept("{") {
		if p.options.Expanded {
			p.skipIgnored()
		}
		if p.at("digit", 0) {
			return true
		}
	}
	p.rest = start
	return false
}

func (p *parser) parseQuantifier(atom *node) (*node, error) {
	least, most, prefers := 0, unbounded, prefersLonger
	switch p.skipIgnored(); {
	case p.accept("*"):
	case p.accept("+"):
		least = 1
	case p.accept("?"):
		most = 1
	case p.acceptBound():
		if least = p.parseCount(); p.accept(",") {
			most = p.parseCount()
		} else {
			most, prefers = least, 0
		}
		if p.rest == "" {
			return nil, errInvalid("braces {} not balanced")
		}
		if !p.accept("}") || max(least, most) > maxCount || most != unbounded && most < least {
			return nil, errCount
		}
	default:
		return atom, nil
	}
	if p.accept("?") && prefers != 0 {
		prefers = prefersShorter
	}
	return repeat(atom, least, most, prefers), nil
}

// parseCount returns unbounded if there are no digits.
func (p *parser) parseCount() int {
	for count := unbounded; ; count = min(max(count, 0)*10+int(p.take()-'0'), maxCount+1) {
		if p.options.Expanded {
			p.skipIgnored()
		}
		if !p.at("digit", 0) {
			return count
		}
	}
}

func (p *parser) oneOf(set runeSet) *node {
	set = p.options.inAnyCase(set)
	p.sets = append(p.sets, set)
	return &node{op: opSet, set: set}
}

func (p *parser) character(r rune) *node { return p.oneOf(runeSet{{r, r}}) }

func (p *parser) allBut(set runeSet) *node {
	set = p.options.inAnyCase(set)
	if p.options.NewlineStops {
		set = append(set, runeRange{'\n', '\n'})
	}
	return p.oneOf(set.complement())
}
