package regex

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/orieldb/oriel/sql/pgerr"
)

var (
	errEscape   = errInvalid(`invalid escape \ sequence`)
	errBrackets = errInvalid("brackets [] not balanced")
	errRange    = errInvalid("invalid character range")
)

var escapedConstraints = map[string]func(before, after neighbour) bool{
	"A": atTextStart, "Z": atTextEnd, "m": atWordStart, "M": atWordEnd, "y": atWordEdge, "Y": offWordEdge,
}

// parseEscapedAtom reads what follows a backslash outside brackets.
func (p *parser) parseEscapedAtom() (*node, error) {
	if holds := escapedConstraints[p.rest[:min(len(p.rest), 1)]]; holds != nil {
		p.take()
		return constraint(holds), nil
	}
	if group, ok := p.acceptReference(); ok {
		if p.looks > 0 || group >= len(p.groups) || p.groups[group] == nil {
			return nil, errInvalid("invalid backreference number")
		}
		return &node{op: opReference, flags: hasBackReference, group: group, min: 1, max: 1,
			anyCase: p.sameInAnyCase()}, nil
	}
	set, _, err := p.parseEscape()
	return p.oneOf(set), err
}

// acceptReference reads one digit, or several that number a group. Other digits are octal.
func (p *parser) acceptReference() (group int, ok bool) {
	rest := strings.TrimLeft(p.rest, "0123456789")
	digits := p.rest[:len(p.rest)-len(rest)]
	group, err := strconv.Atoi(digits)
	if err != nil || digits[0] == '0' || len(digits) > 1 && group >= len(p.groups) {
		return 0, false
	}
	p.rest = rest
	return group, true
}

// parseEscape reads an escape that stands for a class, or else for a single character.
func (p *parser) parseEscape() (set runeSet, single bool, err error) {
	const letters, controls = "abBefnrtv", "\a\b\\\x1b\f\n\r\t\v"
	if p.rest == "" {
		return nil, false, errEscape
	}
	if p.at("digit", 0) {
		r, err := p.parseNumber(8, 1, 3, 0xFF)
		return runeSet{{r, r}}, true, err
	}
	isLetter := p.at("alpha", 0)
	r := p.take()
	switch {
	case !isLetter:
	case strings.ContainsRune("dswDSW", r):
		set = p.options.class(map[rune]string{'d': "digit", 's': "space", 'w': "word"}[r|0x20])
		if r < 'a' {
			set = set.complement()
		}
		return set, false, nil
	case strings.ContainsRune(letters, r):
		r = rune(controls[strings.IndexRune(letters, r)])
	case r == 'c' && p.rest != "":
		r = p.take() & 0x1F
	case r == 'u':
		r, err = p.parseNumber(16, 4, 4, lastRune)
	case r == 'U':
		r, err = p.parseNumber(16, 8, 8, lastRune)
	case r == 'x':
		r, err = p.parseNumber(16, 1, 255, lastRune)
	default:
		err = errEscape
	}
	return runeSet{{r, r}}, true, err
}

// parseNumber reads a character's code. An octal one stops short of passing the limit.
func (p *parser) parseNumber(base, fewest, most int, limit int64) (rune, error) {
	code, digits := int64(0), 0
	for ; digits < most && p.rest != ""; digits++ {
		digit, err := strconv.ParseUint(p.rest[:1], base, 8)
		next := code*int64(base) + int64(digit)
		if err != nil || next > limit && base == 8 {
			break
		}
		if next > limit {
			return 0, errEscape
		}
		code, p.rest = next, p.rest[1:]
	}
	if digits < fewest {
		return 0, errEscape
	}
	return rune(code), nil
}

// parseBracket reads what follows an opening bracket.
func (p *parser) parseBracket() (*node, error) {
	if p.accept("[:<:]]") {
		return constraint(atWordStart), nil
	}
	if p.accept("[:>:]]") {
		return constraint(atWordEnd), nil
	}
	var set runeSet
	negated := p.accept("^")
	for first := true; first || !p.accept("]"); first = false {
		if !first && p.atRangeDash() {
			return nil, errRange
		}
		item, single, err := p.parseBracketItem()
		if err != nil {
			return nil, err
		}
		if single && p.atRangeDash() {
			p.take()
			last, single, err := p.parseBracketItem()
			if err != nil {
				return nil, err
			}
			if !single || last[0].hi < item[0].lo {
				return nil, errRange
			}
			item[0].hi = last[0].hi
		}
		set = append(set, item...)
	}
	if negated {
		return p.allBut(set), nil
	}
	return p.oneOf(set), nil
}

func (p *parser) atRangeDash() bool {
	return strings.HasPrefix(p.rest, "-") && !strings.HasPrefix(p.rest, "-]")
}

func (p *parser) parseBracketItem() (set runeSet, single bool, err error) {
	switch {
	case p.rest == "":
		return nil, false, errBrackets
	case p.accept(`\`):
		if _, isReference := p.acceptReference(); isReference {
			return nil, false, errEscape
		}
		return p.parseEscape()
	case len(p.rest) < 2 || p.rest[0] != '[' || !strings.Contains(":.=", p.rest[1:2]):
		r := p.take()
		return runeSet{{r, r}}, true, nil
	}
	mark := p.rest[1:2]
	name, rest, closed := strings.Cut(p.rest[2:], mark+"]")
	p.rest = rest
	switch r, size := utf8.DecodeRuneInString(name); {
	case !closed || rest == "":
		return nil, false, errBrackets
	case mark == ":" && namedClasses[name] == nil:
		return nil, false, errInvalid("invalid character class")
	case mark == ":":
		return p.options.class(name), false, nil
	case name == "":
		return nil, false, errInvalid("invalid collating element")
	case size < len(name):
		return nil, false, pgerr.Unsupported("a named collating element in a regular expression")
	default:
		return runeSet{{r, r}}, mark == ".", nil
	}
}
