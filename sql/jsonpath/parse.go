package jsonpath

import (
	"context"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/regex"
)

// maxTokens bounds the depth to which parsing, printing and evaluating recurse.
const maxTokens = 20_000

// parser descends through the tokens. After its first error it sees only the end of the input.
type parser struct {
	ctx    context.Context
	tokens []token
	err    error
	// filters and subscripts count those that are open.
	filters, subscripts int
}

// Parse reads a path. Its evaluation stops when ctx ends.
func Parse(ctx context.Context, text string) (*Path, error) {
	tokens, err := scan(text)
	switch {
	case err != nil:
		return nil, err
	case len(tokens) == 1:
		return nil, pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type jsonpath: "%s"`, text)
	case len(tokens) > maxTokens:
		return nil, pgerr.New(pgerr.StatementTooComplex, "jsonpath is too long")
	}
	p := &parser{ctx: ctx, tokens: tokens}
	path := &Path{ctx: ctx, strict: !p.accept("lax") && p.accept("strict")}
	path.root = p.infix(orLevel)
	if p.require(p.tokens[0].kind == endToken); p.err != nil {
		return nil, p.err
	}
	return path, nil
}

func (p *parser) fail(err error) {
	if p.err == nil && err != nil {
		p.err, p.tokens = err, p.tokens[len(p.tokens)-1:]
	}
}

func (p *parser) require(holds bool) {
	if !holds {
		p.fail(errSyntax("syntax error", p.tokens[0].text))
	}
}

// take returns the next token, which must be of one of the kinds.
func (p *parser) take(kinds ...tokenKind) token {
	t := p.tokens[0]
	if p.require(slices.Contains(kinds, t.kind)); p.err == nil {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(spelling string) bool {
	found := p.tokens[0].spelling() == spelling
	if found {
		p.tokens = p.tokens[1:]
	}
	return found
}

func (p *parser) expect(spelling string) { p.require(p.accept(spelling)) }

// infix reads operators of the given level, and tighter ones.
func (p *parser) infix(level int) *node {
	left := p.prefixed()
	for {
		symbol := p.tokens[0].spelling()
		operator, ok := infixes[symbol]
		if !ok || operator.level < level {
			return left
		}
		connects := operator.level <= andLevel
		p.require(left.isPredicate() == connects)
		p.accept(symbol)
		left = &node{kind: operator.kind, text: symbol, left: left}
		switch operator.kind {
		case likeRegex:
			p.pattern(left)
		case startsWith:
			p.expect("with")
			left.text, left.right = "starts with", p.value(p.take(stringToken, variableToken))
		default:
			left.right = p.infix(operator.level + 1)
			p.require(left.right.isPredicate() == connects)
		}
	}
}

func (p *parser) expression() *node {
	n := p.infix(sumLevel)
	p.require(!n.isPredicate())
	return n
}

// condition reads a predicate in parentheses.
func (p *parser) condition() *node {
	p.expect("(")
	n := p.infix(orLevel)
	p.require(n.isPredicate())
	p.expect(")")
	return n
}

func (p *parser) prefixed() *node {
	symbol := p.tokens[0].spelling()
	switch {
	case p.accept("+") || p.accept("-"):
		operand := p.prefixed()
		p.require(!operand.isPredicate())
		if operand.kind != literal || operand.value.Kind() != jsondoc.Number || operand.steps != nil {
			return &node{kind: sign, text: symbol, left: operand}
		}
		if symbol == "-" {
			operand.value = jsondoc.OfNumber(operand.value.Number().Neg())
		}
		return operand
	case p.accept("!"):
		if p.tokens[0].spelling() == "exists" {
			return &node{kind: not, left: p.prefixed()}
		}
		return &node{kind: not, left: p.condition()}
	case p.accept("exists"):
		p.expect("(")
		defer p.expect(")")
		return &node{kind: exists, left: p.expression()}
	case p.accept("("):
		n := p.infix(orLevel)
		if p.expect(")"); n.isPredicate() && p.accept("is") {
			p.expect("unknown")
			return &node{kind: isUnknown, left: n}
		}
		return p.withSteps(n)
	}
	return p.withSteps(p.primary())
}

var namedValues = map[string]jsondoc.Kind{"null": jsondoc.Null, "true": jsondoc.True, "false": jsondoc.False}

func (p *parser) primary() *node {
	switch kind, named := namedValues[p.tokens[0].text]; {
	case named && p.accept(p.tokens[0].text):
		return &node{value: jsondoc.Binary{byte(kind)}}
	case p.accept("$"):
		return &node{kind: document}
	case p.accept("@"):
		if p.filters == 0 {
			p.fail(pgerr.New(pgerr.SyntaxError, "@ is not allowed in root expressions"))
		}
		return &node{kind: current}
	case p.accept("last"):
		if p.subscripts == 0 {
			p.fail(pgerr.New(pgerr.SyntaxError, "LAST is allowed only in array subscripts"))
		}
		return &node{kind: last}
	}
	return p.value(p.take(stringToken, variableToken, integerToken, decimalToken))
}

func (p *parser) value(t token) *node {
	switch t.kind {
	case variableToken:
		return &node{kind: variable, text: t.text}
	case integerToken, decimalToken:
		number, err := numeric.Parse([]byte(t.text))
		p.fail(err)
		return &node{value: jsondoc.OfNumber(number)}
	}
	return &node{value: jsondoc.OfString(t.text)}
}

func (p *parser) pattern(n *node) {
	n.text = p.take(stringToken).text
	written := ""
	if p.accept("flag") {
		written = p.take(stringToken).text
	}
	for _, flag := range written {
		if !strings.ContainsRune(regexFlags, flag) {
			p.fail(pgerr.New(pgerr.SyntaxError, "invalid input syntax for type jsonpath").
				WithDetail(`Unrecognized flag character "%c" in LIKE_REGEX predicate.`, flag))
		}
	}
	for _, flag := range regexFlags {
		if strings.ContainsRune(written, flag) {
			n.flags += string(flag)
		}
	}
	has := func(flag string) bool { return strings.Contains(written, flag) }
	options := regex.Options{IgnoreCase: has("i"), Literal: has("q")}
	if !options.Literal {
		if has("x") {
			p.fail(pgerr.New(pgerr.FeatureNotSupported, `XQuery "x" flag (expanded regular expressions) is not implemented`))
		}
		options.NewlineStops, options.NewlineAnchors = !has("s"), has("m")
	}
	var err error
	n.pattern, err = regex.Compile(p.ctx, n.text, options)
	p.fail(err)
}

const regexFlags = "ismxq"

func (p *parser) withSteps(n *node) *node {
	for {
		var s step
		switch {
		case p.accept("."):
			s = p.dotted()
		case p.accept("["):
			s = p.bracketed()
			p.expect("]")
		case p.accept("?"):
			p.filters++
			s = step{kind: filter, condition: p.condition()}
			p.filters--
		default:
			return n
		}
		n.steps = append(n.steps, s)
	}
}

func (p *parser) bracketed() step {
	if p.accept("*") {
		return step{kind: elements}
	}
	p.subscripts++
	s := step{kind: subscripts}
	for more := true; more; more = p.accept(",") {
		r := indexRange{from: p.expression()}
		if p.accept("to") {
			r.to = p.expression()
		}
		s.ranges = append(s.ranges, r)
	}
	p.subscripts--
	return s
}

func (p *parser) dotted() step {
	switch {
	case p.accept("*"):
		return step{kind: members}
	case p.accept("**"):
		s := step{kind: descendants, deepest: lastLevel}
		if p.accept("{") {
			s.shallowest = p.level()
			if s.deepest = s.shallowest; p.accept("to") {
				s.deepest = p.level()
			}
			p.expect("}")
		}
		return s
	}
	t := p.take(wordToken, stringToken)
	name := t.spelling()
	if slices.Contains(missingMethods, name) && p.accept("(") {
		p.fail(pgerr.Unsupported("the jsonpath item method .%s()", name))
	}
	if !isMethod(name) || !p.accept("(") {
		return step{kind: member, name: t.text}
	}
	s := step{kind: method, name: name}
	for more := name == "decimal" && p.tokens[0].spelling() != ")"; more; more = len(s.arguments) < 2 && p.accept(",") {
		if !p.accept("+") && p.accept("-") {
			s.arguments = append(s.arguments, -p.integer())
		} else {
			s.arguments = append(s.arguments, p.integer())
		}
	}
	p.expect(")")
	p.fail(checkPrecision(s.arguments))
	return s
}

func checkPrecision(arguments []int32) error {
	const most = 1000
	switch {
	case len(arguments) > 0 && (arguments[0] < 1 || arguments[0] > most):
		return pgerr.New(pgerr.InvalidParameterValue, "NUMERIC precision %d must be between 1 and %d", arguments[0], most)
	case len(arguments) > 1 && (arguments[1] < -most || arguments[1] > most):
		return pgerr.New(pgerr.InvalidParameterValue, "NUMERIC scale %d must be between %d and %d", arguments[1], -most, most)
	}
	return nil
}

func (p *parser) level() int {
	if p.accept("last") {
		return lastLevel
	}
	return int(p.integer())
}

func (p *parser) integer() int32 {
	text := p.take(integerToken).text
	n, err := strconv.ParseInt(text, 0, 32)
	if err != nil {
		p.fail(pgerr.New(pgerr.NumericValueOutOfRange, `value "%s" is out of range for type integer`, text))
	}
	return int32(n)
}
