package plpgsql

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Signature is what a body must know of its routine.
type Signature struct {
	Name string
	// Params has the name of each parameter, or "". Each is also called $1, $2 and so on.
	Params []string
	// Implicit names further variables, such as those of a trigger, which follow the parameters.
	Implicit []string
	// NoValue is why RETURN can have no expression, or nil if it must have one.
	NoValue *pgerr.Error
	// ReturnsSet allows RETURN NEXT, which has no expression if there are Outputs.
	ReturnsSet, Outputs bool
}

// maxNesting bounds the depth of statements, and so the stack of whoever walks the tree.
const maxNesting = 1000

type routineParser struct {
	scanner
	signature Signature
	routine   *Routine
	scope     *Scope
	// labels are those of the enclosing blocks and loops, the innermost last.
	labels  []*Label
	nesting int
}

// Parse parses a body. The Position of an error counts from the start of source.
func Parse(source string, signature Signature) (routine *Routine, err error) {
	defer pgerr.Catch(&err)
	p := &routineParser{scanner: newScanner(source), signature: signature, routine: new(Routine)}
	for i, name := range signature.Params {
		number := "$" + strconv.Itoa(i+1)
		v := p.declare(signature.Name, number, nil)
		if name != "" {
			v.Name = name
			p.bind(signature.Name, name, v)
		}
	}
	for _, name := range signature.Implicit {
		p.declare(signature.Name, name, nil)
	}
	p.routine.Found = p.declare(signature.Name, "found", builtinType("bool"))
	p.options()
	p.routine.Body = p.block(p.label())
	p.accept(";")
	if p.peek(0).kind != pg.Token_NUL {
		p.reject("syntax error")
	}
	return p.routine, nil
}

func builtinType(name string) *Type {
	return &Type{Name: &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode("pg_catalog"), pg.MakeStrNode(name)}, Location: -1}}
}

func (p *routineParser) options() {
	for p.accept("#") {
		switch {
		case p.accept("variable_conflict"):
			p.routine.Conflict = p.peek(0).text
			p.expect("error", "use_variable", "use_column")
		case p.is("print_strict_params", "option"):
			p.abort(p.peek(0), pgerr.Unsupported("#%s", p.peek(0).text))
		default:
			p.reject("syntax error")
		}
	}
}

func (p *routineParser) newVariable(name string, t *Type) *Variable {
	v := &Variable{Slot: len(p.routine.Variables), Name: name, Type: t, Line: p.peek(0).line}
	p.routine.Variables = append(p.routine.Variables, v)
	return v
}

func (p *routineParser) bind(label, name string, v *Variable) {
	p.scope = &Scope{Outer: p.scope, Label: label, Name: name, Variable: v}
}

func (p *routineParser) declare(label, name string, t *Type) *Variable {
	v := p.newVariable(name, t)
	p.bind(label, name, v)
	return v
}

// lookup finds a variable where types are not known, so that any could have fields.
func (p *routineParser) lookup(path []string) (*Variable, int) {
	return p.scope.Lookup(path, func(*Variable) bool { return true })
}

// label reads <<name>>, if that comes next.
func (p *routineParser) label() string {
	if !p.accept("<<") {
		return ""
	}
	name := p.name()
	p.expect(">>")
	return name
}

// enter starts a block or a loop, and returns the function that ends it and its scope.
func (p *routineParser) enter(label *Label) (leave func()) {
	scope := p.scope
	p.labels = append(p.labels, label)
	return func() {
		p.scope, p.labels = scope, p.labels[:len(p.labels)-1]
		if !p.atName() {
			return
		}
		switch end := p.next(); {
		case label.Name == "":
			p.fail(end, pgerr.SyntaxError, `end label "%s" specified for unlabeled block`, end.name)
		case label.Name != end.name:
			p.fail(end, pgerr.SyntaxError, `end label "%s" differs from block's label "%s"`, end.name, label.Name)
		}
	}
}

func (p *routineParser) block(label string) *Block {
	b := &Block{Label: &Label{Name: label}}
	leave := p.enter(b.Label)
	if p.is("declare") {
		p.declarations(b)
	}
	b.At = At{p.peek(0).line, "statement block"}
	p.expect("begin")
	b.Body = p.statements("end", "exception")
	if p.accept("exception") {
		b.State = p.declare(label, "sqlstate", builtinType("text"))
		b.Message = p.declare(label, "sqlerrm", builtinType("text"))
		b.State.Constant, b.Message.Constant = true, true
		for p.is("when") || b.Handlers == nil {
			p.expect("when")
			b.Handlers = append(b.Handlers, p.handler())
		}
	}
	p.expect("end")
	leave()
	return b
}

func (p *routineParser) handler() (h Handler) {
	for more := true; more; more = p.accept("or") {
		if p.accept("others") {
			h.Conditions = append(h.Conditions, "")
		} else {
			_, codes := p.condition()
			h.Conditions = append(h.Conditions, codes...)
		}
	}
	p.expect("then")
	h.Body = p.statements("when", "end")
	return h
}

// condition reads the name of an error, or SQLSTATE and a code.
func (p *routineParser) condition() (written string, codes []pgerr.Code) {
	if !p.accept("sqlstate") {
		written = p.name()
		codes, err := CodesOf(written)
		pgerr.Check(err)
		return written, codes
	}
	written = p.stringConstant()
	if !IsCode(written) {
		p.at--
		p.reject("invalid SQLSTATE code")
	}
	return written, []pgerr.Code{pgerr.Code(written)}
}

// statements reads statements up to one of some words.
func (p *routineParser) statements(stops ...string) (list []Statement) {
	p.nesting++
	if p.nesting > maxNesting {
		p.fail(p.peek(0), pgerr.StatementTooComplex, "stack depth limit exceeded")
	}
	for !p.is(stops...) || p.startsAssignment() {
		if !p.accept("null") {
			s := p.statement()
			list = append(list, s)
			p.routine.HasEffects = p.routine.HasEffects || hasEffects(s)
		}
		p.expect(";")
	}
	p.nesting--
	return list
}

func hasEffects(statement Statement) bool {
	switch s := statement.(type) {
	case *Execute, *ReturnQuery, *ForRows, *Open, *Fetch, *Close, *Finish:
		return true
	case *Raise:
		return s.Level != "" && s.Level != "exception"
	}
	return false
}

// query makes a Query of the tokens from one up to the next.
func (p *routineParser) query(from int, form Form) *Query {
	if from == p.at && form == Command {
		p.reject("missing SQL statement")
	} else if from == p.at {
		p.reject("missing expression")
	}
	start := p.tokens[from].start
	return p.queryOf(p.source[start:p.tokens[p.at-1].end], start, form)
}

var prefixes = [...]string{Command: "", Expression: "SELECT ", Assignment: "UPDATE t SET "}

// queryOf parses text, which stands for the source from an offset on.
func (p *routineParser) queryOf(text string, offset int, form Form) *Query {
	prefix := prefixes[form]
	list, err := parser.Parse(prefix + text)
	if err != nil {
		failure := *pgerr.From(err)
		if failure.Position > 0 {
			failure.Position = max(failure.Position-len(prefix), 1) + p.position(offset) - 1
		}
		pgerr.Abort(&failure)
	}
	if len(list) != 1 || form == Expression && list[0].Node.GetSelectStmt().GetIntoClause() != nil {
		p.reject("syntax error")
	}
	q := &Query{ID: len(p.routine.Queries), Text: text, Prefix: len(prefix), Syntax: list[0], Form: form, Scope: p.scope}
	p.routine.Queries = append(p.routine.Queries, q)
	return q
}

// expression reads an expression that ends before one of some words or symbols.
func (p *routineParser) expression(stops ...string) *Query {
	from := p.at
	p.skipTo(stops...)
	return p.query(from, Expression)
}

func (p *routineParser) command(stops ...string) *Query {
	from := p.at
	p.skipTo(stops...)
	return p.query(from, Command)
}

// expressions reads a list with commas.
func (p *routineParser) expressions(stops ...string) (list []*Query) {
	stops = append(slices.Clip(stops), ",")
	for more := true; more; more = p.accept(",") {
		list = append(list, p.expression(stops...))
	}
	return list
}

// target reads the name of a variable, or of one of its fields.
func (p *routineParser) target() Target {
	first := p.peek(0)
	path := p.path()
	v, used := p.lookup(path)
	if v == nil || len(path) > used+1 {
		p.fail(first, pgerr.SyntaxError, `"%s" is not a known variable`, strings.Join(path, "."))
	}
	p.checkAssignable(first, v)
	if len(path) > used {
		return Target{v, path[used]}
	}
	return Target{Variable: v}
}

func (p *routineParser) checkAssignable(at token, v *Variable) {
	if v.Constant {
		p.fail(at, pgerr.ErrorInAssignment, `variable "%s" is declared CONSTANT`, v.Name)
	}
}

func (p *routineParser) targets() (list []Target) {
	for more := true; more; more = p.accept(",") {
		list = append(list, p.target())
	}
	return list
}
