package jsondoc

import (
	"sync"

	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
)

// MaxDepth is how deep arrays and objects may nest.
const MaxDepth = 10000

var errTooDeep = pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded").
	WithDetail("JSON values may nest %d levels deep.", MaxDepth)

// parser checks a text and, if it has a builder, converts it.
type parser struct {
	lexer
	out *Builder
}

var builders = sync.Pool{New: func() any { return new(Builder) }}

// Validate checks that a text in UTF-8 is one JSON value.
func Validate(text []byte) error {
	p := parser{lexer: lexer{text: text}}
	return p.parseDocument()
}

// ValidateStrings is Validate that also refuses strings which the type text cannot hold.
func ValidateStrings(text []byte) error {
	p := parser{lexer: lexer{text: text, decode: true}}
	return p.parseDocument()
}

// Parse appends the binary form of a text in UTF-8.
func Parse(dst, text []byte) ([]byte, error) {
	b := builders.Get().(*Builder)
	defer builders.Put(b)
	b.Reset(dst)
	if err := b.Text(text); err != nil {
		return nil, err
	}
	return b.Finish()
}

// Text adds the value that a text in UTF-8 spells.
func (b *Builder) Text(text []byte) error {
	p := parser{lexer: lexer{text: text, decode: true, chars: b.chars}, out: b}
	err := p.parseDocument()
	b.chars = p.chars
	return err
}

func (p *parser) parseDocument() error {
	if err := p.next(); err != nil {
		return err
	}
	if err := p.parseValue(0); err != nil {
		return err
	}
	if p.token != tokenEnd {
		return p.expected("end of input")
	}
	return nil
}

// parseValue reads the value that starts at the current token, and moves to the token after it.
func (p *parser) parseValue(depth int) error {
	var err error
	switch p.token {
	case '[':
		err = p.parseContainer(Array, ']', depth)
	case '{':
		err = p.parseContainer(Object, '}', depth)
	case '"', tokenNumber, 't', 'f', 'n':
		err = p.buildScalar()
	default:
		err = p.expected("JSON value")
	}
	if err != nil {
		return err
	}
	return p.next()
}

func (p *parser) buildScalar() error {
	switch {
	case p.out == nil:
	case p.token == '"':
		p.out.String(p.chars)
	case p.token == tokenNumber:
		value, err := numeric.Parse(p.text[p.start:p.end])
		if err != nil {
			return err
		}
		p.out.Number(value)
		return p.out.checkSize() // A short exponent can spell a long number.
	case p.token == 'n':
		p.out.Null()
	default:
		p.out.Bool(p.token == 't')
	}
	return nil
}

func (p *parser) parseContainer(kind Kind, closer byte, depth int) error {
	if depth == MaxDepth {
		return errTooDeep
	}
	if p.out != nil {
		p.out.Begin(kind)
	}
	for first := true; first || p.token == ','; first = false {
		if err := p.next(); err != nil {
			return err
		}
		if first && p.token == closer {
			break
		}
		if kind == Object {
			if err := p.parseKey(first); err != nil {
				return err
			}
		}
		if err := p.parseValue(depth + 1); err != nil {
			return err
		}
	}
	if p.token != closer {
		return p.expected(`"," or "` + string(closer) + `"`)
	}
	if p.out != nil {
		p.out.End()
	}
	return nil
}

func (p *parser) parseKey(first bool) error {
	if p.token != '"' {
		if first {
			return p.expected(`string or "}"`)
		}
		return p.expected("string")
	}
	if p.out != nil {
		p.out.Key(p.chars)
	}
	if err := p.next(); err != nil {
		return err
	}
	if p.token != ':' {
		return p.expected(`":"`)
	}
	return p.next()
}
