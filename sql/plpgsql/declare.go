package plpgsql

import (
	"slices"

	"github.com/orieldb/oriel/sql/pgerr"
)

func (p *routineParser) declarations(b *Block) {
	outer := p.scope
	for !p.is("begin") {
		if p.accept("declare") {
			continue
		}
		for s := p.scope; s != outer; s = s.Outer {
			if s.Name == p.peek(0).name {
				p.reject("duplicate declaration")
			}
		}
		// The name comes into scope after its declaration, whose default may read an outer one.
		name := p.name()
		var v *Variable
		switch {
		case p.accept("alias"):
			v = p.alias()
		case p.is("cursor", "scroll", "no"):
			v = p.boundCursor(name)
			b.Declared = append(b.Declared, v)
		default:
			v = p.variable(name)
			b.Declared = append(b.Declared, v)
		}
		p.expect(";")
		p.bind(b.Label.Name, name, v)
	}
}

func (p *routineParser) alias() *Variable {
	p.expect("for")
	first := p.peek(0)
	path := p.path()
	v, used := p.lookup(path)
	if v == nil || used < len(path) {
		p.fail(first, pgerr.UndefinedObject, `variable "%s" does not exist`, path[len(path)-1])
	}
	return v
}

func (p *routineParser) variable(name string) *Variable {
	v := p.newVariable(name, nil)
	v.Constant = p.accept("constant")
	v.Type = p.dataType(";", "collate", "not", "default", ":=", "=")
	if p.is("collate") {
		p.abort(p.peek(0), pgerr.Unsupported("COLLATE in the declaration of a variable"))
	}
	clause := p.peek(0)
	if p.accept("not") {
		p.expect("null")
		v.NotNull = true
	}
	if p.accept("default", ":=", "=") {
		v.Default = p.expression(";")
	} else if v.NotNull {
		p.fail(clause, pgerr.NullValueNotAllowed, `variable "%s" must have a default value, since it's declared NOT NULL`, name)
	}
	return v
}

// dataType reads a type that ends before one of some words or symbols.
func (p *routineParser) dataType(stops ...string) *Type {
	from := p.at
	if p.atName() {
		path := p.path()
		if p.accept("%") {
			return p.borrowedType(path)
		}
		p.at = from
	}
	p.skipTo(stops...)
	if from == p.at {
		p.reject("missing data type declaration")
	}
	const before = "CAST(NULL AS "
	start := p.tokens[from].start
	cast := p.queryOf(before+p.source[start:p.tokens[p.at-1].end]+")", max(start-len(before), 0), Expression)
	name := cast.Syntax.Node.GetSelectStmt().TargetList[0].GetResTarget().Val.GetTypeCast().GetTypeName()
	if name == nil {
		p.reject("syntax error")
	}
	return &Type{Name: name}
}

// borrowedType reads what follows the percent sign of %TYPE or %ROWTYPE.
func (p *routineParser) borrowedType(path []string) *Type {
	t := &Type{Path: path, Row: p.is("rowtype")}
	p.expect("type", "rowtype")
	v, used := p.lookup(path)
	if !t.Row && v != nil && used == len(path) {
		t.Like, t.Path = v, nil
	}
	t.Array = p.accept("array")
	for p.accept("[") {
		t.Array = true
		p.skipTo("]")
		p.next()
	}
	return t
}

func (p *routineParser) scroll() Scroll {
	switch {
	case p.accept("scroll"):
		return Scrolls
	case p.accept("no"):
		p.expect("scroll")
		return NoScroll
	}
	return ScrollUnsaid
}

func (p *routineParser) boundCursor(name string) *Variable {
	v := p.newVariable(name, builtinType("refcursor"))
	v.Cursor = &BoundCursor{Scroll: p.scroll()}
	p.expect("cursor")
	outer := p.scope
	if p.accept("(") {
		for more := true; more; more = p.accept(",") {
			param := p.name()
			v.Cursor.Params = append(v.Cursor.Params, p.declare(name, param, p.dataType(",", ")")))
		}
		p.expect(")")
	}
	p.expect("for", "is")
	v.Cursor.Query = p.command(";")
	p.scope = outer
	return v
}

func (p *routineParser) cursorVariable() *Variable {
	first := p.peek(0)
	path := p.path()
	v, used := p.lookup(path)
	if v == nil || used < len(path) {
		p.fail(first, pgerr.SyntaxError, `"%s" is not a known variable`, path[len(path)-1])
	}
	return v
}

// cursorSource reads the arguments, if any, of a bound cursor.
func (p *routineParser) cursorSource(v *Variable) Source {
	params := v.Cursor.Params
	source := Source{Cursor: v, Arguments: make([]*Query, len(params))}
	switch {
	case len(params) == 0 && p.is("("):
		p.fail(p.peek(0), pgerr.SyntaxError, `cursor "%s" has no arguments`, v.Name)
	case len(params) == 0:
		return source
	case !p.accept("("):
		p.fail(p.peek(0), pgerr.SyntaxError, `cursor "%s" has arguments`, v.Name)
	}
	for place := range params {
		first, slot := p.peek(0), place
		if arrow := p.peek(1).text; arrow == ":=" || arrow == "=>" {
			slot = slices.IndexFunc(params, func(param *Variable) bool { return param.Name == first.name })
			if slot < 0 {
				p.fail(first, pgerr.SyntaxError, `cursor "%s" has no argument named "%s"`, v.Name, first.name)
			}
			p.at += 2
		}
		if source.Arguments[slot] != nil {
			p.fail(first, pgerr.SyntaxError, `value for parameter "%s" of cursor "%s" specified more than once`,
				params[slot].Name, v.Name)
		}
		source.Arguments[slot] = p.expression(")", ",")
		switch after, last := p.next(), place == len(params)-1; {
		case after.text == ")" && !last:
			p.fail(after, pgerr.SyntaxError, `not enough arguments for cursor "%s"`, v.Name)
		case after.text == "," && last:
			p.fail(after, pgerr.SyntaxError, `too many arguments for cursor "%s"`, v.Name)
		}
	}
	return source
}
