package types

import (
	"bytes"
	"math"
	"strconv"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// arrayParser reads a literal such as [0:1]={{1,2},{"3",NULL}}.
type arrayParser struct {
	env        *Env
	elem       *Type
	mod        Mod
	text, rest []byte
	element    []byte

	// array.Dims has a Length of -1 where no sub-array has ended yet.
	array *Array
	// declared says that the literal began with its dimensions, and
	// settled that the number of dimensions is known.
	declared, settled bool
}

var errArrayDepth = pgerr.New(pgerr.ProgramLimitExceeded, "number of array dimensions exceeds the maximum allowed (%d)", MaxDims)

func (c arrayCodec) Parse(env *Env, text []byte, mod Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	p := arrayParser{env: env, elem: c.elem, mod: mod, text: text, rest: text, array: borrowArray(c.elem, emptyArray)}
	defer arrayPool.Put(p.array)
	if err := p.parseDims(); err != nil {
		return err
	}
	switch {
	case p.declared && !p.accept('='):
		return p.malformed(`Missing "=" after array dimensions.`)
	case p.accept('{'):
	case p.declared:
		return p.malformed(`Array contents must start with "{".`)
	default:
		return p.malformed(`Array value must start with "{" or dimension information.`)
	}
	if err := p.parseLevel(0); err != nil {
		return err
	}
	if len(trimBlanks(p.rest)) > 0 {
		return p.malformed("Junk after closing right brace.")
	}
	if c.elem.Base != nil && p.array.Elems.MayHaveNulls() {
		if err := env.Domains.CheckDomain(c.elem, &p.array.Elems); err != nil {
			return err
		}
	}
	out.EndBytes(PackArray(out.BeginBytes(), &p.array.Elems, p.array.Dims...))
	return nil
}

func (p *arrayParser) malformed(detail string, args ...any) error {
	return pgerr.New(pgerr.InvalidTextRepresentation, `malformed array literal: "%s"`, string(p.text)).WithDetail(detail, args...)
}

func (p *arrayParser) unexpected() error {
	if len(p.rest) == 0 {
		return p.malformed("Unexpected end of input.")
	}
	return p.malformed(`Unexpected "%c" character.`, p.rest[0])
}

func (p *arrayParser) misshapen() error {
	if p.declared {
		return p.malformed("Specified array dimensions do not match array contents.")
	}
	return p.malformed("Multidimensional arrays must have sub-arrays with matching dimensions.")
}

func (p *arrayParser) at(chars string) bool {
	return len(p.rest) > 0 && bytes.IndexByte([]byte(chars), p.rest[0]) >= 0
}

// accept skips blanks, and then c if it is next.
func (p *arrayParser) accept(c byte) bool {
	for len(p.rest) > 0 && isBlank(p.rest[0]) {
		p.rest = p.rest[1:]
	}
	if len(p.rest) == 0 || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *arrayParser) parseDims() error {
	for p.accept('[') {
		if len(p.array.Dims) == MaxDims {
			return errArrayDepth
		}
		lower := int64(1)
		upper, err := p.parseBound(`"[" must introduce explicitly-specified array dimensions.`)
		if err == nil && p.at(":") {
			lower, p.rest = upper, p.rest[1:]
			upper, err = p.parseBound("Missing array dimension value.")
		}
		switch {
		case err != nil:
			return err
		case !p.at("]"):
			return p.malformed(`Missing "]" after array dimensions.`)
		case upper < lower:
			return pgerr.New(pgerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		case upper == math.MaxInt32:
			return pgerr.New(pgerr.ProgramLimitExceeded, "array upper bound is too large: %d", upper)
		case upper-lower >= math.MaxInt32:
			return ErrArraySize
		}
		p.array.Dims = append(p.array.Dims, Dim{Length: int32(upper - lower + 1), Lower: int32(lower)})
		p.rest, p.declared, p.settled = p.rest[1:], true, true
	}
	return nil
}

func (p *arrayParser) parseBound(missing string) (int64, error) {
	start := p.rest
	if p.at("+-") {
		p.rest = p.rest[1:]
	}
	if !p.at("0123456789") {
		return 0, p.malformed("%s", missing)
	}
	p.rest = bytes.TrimLeft(p.rest, "0123456789")
	bound, err := strconv.ParseInt(string(start[:len(start)-len(p.rest)]), 10, 32)
	if err != nil {
		return 0, pgerr.New(pgerr.ProgramLimitExceeded, "array bound is out of integer range")
	}
	return bound, nil
}

// parseLevel reads what follows an opening brace, up to and with the closing one.
func (p *arrayParser) parseLevel(depth int) error {
	if depth == MaxDims {
		return errArrayDepth
	}
	if depth == len(p.array.Dims) {
		if p.settled {
			return p.misshapen()
		}
		p.array.Dims = append(p.array.Dims, Dim{Length: -1, Lower: 1})
	}
	length := int32(0)
	for ; !p.accept('}'); length++ {
		if length > 0 && !p.accept(',') {
			if p.at("{") || len(p.rest) == 0 {
				return p.unexpected()
			}
			if _, err := p.scanElement(); err != nil {
				return err
			}
			return p.malformed("Unexpected array element.")
		}
		var err error
		if p.accept('{') {
			err = p.parseLevel(depth + 1)
		} else {
			err = p.parseElement(depth)
		}
		if err != nil {
			return err
		}
	}
	dim := &p.array.Dims[depth]
	if dim.Length >= 0 && dim.Length != length {
		return p.misshapen()
	}
	dim.Length = length
	return nil
}

func (p *arrayParser) parseElement(depth int) error {
	isNull, err := p.scanElement()
	if err != nil {
		return err
	}
	if isNull {
		p.array.Elems.AppendNull()
	} else if err := p.elem.Codec.Parse(p.env, p.element, p.mod, &p.array.Elems); err != nil {
		return err
	}
	if p.settled = true; depth+1 != len(p.array.Dims) {
		return p.misshapen()
	}
	return nil
}

// scanElement moves the next element, without its quotes and escapes, to p.element.
func (p *arrayParser) scanElement() (isNull bool, err error) {
	if p.at(",}") {
		return false, p.unexpected()
	}
	p.element = p.element[:0]
	quoted, escaped, significant := p.accept('"'), false, 0
	for len(p.rest) > 0 {
		c := p.rest[0]
		switch {
		case c == '\\' && len(p.rest) > 1:
			p.element, p.rest = append(p.element, p.rest[1]), p.rest[2:]
			escaped, significant = true, len(p.element)
			continue
		case c == '"':
			if p.rest = bytes.TrimLeft(p.rest[1:], blanks); !quoted || len(p.rest) > 0 && !p.at(",{}") {
				return false, p.malformed("Incorrectly quoted array element.")
			}
			return false, nil
		case quoted:
		case c == '{':
			return false, p.unexpected()
		case c == ',' || c == '}':
			p.element = p.element[:significant]
			return !escaped && spellsNull(p.element), nil
		case !isBlank(c):
			significant = len(p.element) + 1
		}
		p.element, p.rest = append(p.element, c), p.rest[1:]
	}
	return false, p.unexpected()
}
