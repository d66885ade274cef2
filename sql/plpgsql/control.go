package plpgsql

import (
	"slices"
	"strconv"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/sql/pgerr"
)

// statement reads a statement, but not its semicolon.
func (p *routineParser) statement() Statement {
	label := p.label()
	switch {
	case p.is("declare", "begin"):
		return p.block(label)
	case p.is("loop", "while", "for", "foreach"):
		return p.loop(label)
	case label != "" || p.peek(0).kind == pg.Token_NUL || p.is(reserved...) && !p.is("if", "case"):
		p.reject("syntax error")
	}
	first := p.peek(0)
	s, what := p.unlabelled()
	*s.Place() = At{first.line, what}
	return s
}

// unlabelled reads a statement that is no block and no loop. It also returns what messages call it.
func (p *routineParser) unlabelled() (Statement, string) {
	if p.startsAssignment() {
		return p.assignment(), "assignment"
	}
	switch p.next().text {
	case "if":
		return p.conditional(), "IF"
	case "case":
		return p.choice(), "CASE"
	case "exit":
		return p.exit("EXIT"), "EXIT"
	case "continue":
		return p.exit("CONTINUE"), "CONTINUE"
	case "return":
		return p.returning()
	case "raise":
		return p.raise(), "RAISE"
	case "assert":
		return p.assertion(), "ASSERT"
	case "get":
		return p.diagnostics()
	case "execute":
		return p.dynamic(), "EXECUTE"
	case "perform":
		return p.perform(), "PERFORM"
	case "open":
		return p.open(), "OPEN"
	case "fetch":
		return p.fetch(true), "FETCH"
	case "move":
		return p.fetch(false), "MOVE"
	case "close":
		return &Close{Cursor: p.cursorVariable()}, "CLOSE"
	case "commit":
		return p.finish(true), "COMMIT"
	case "rollback":
		return p.finish(false), "ROLLBACK"
	}
	p.at--
	return p.sql()
}

// startsAssignment looks past a name for what no other statement has there.
func (p *routineParser) startsAssignment() bool {
	if !p.atName() {
		return false
	}
	from := p.at
	p.path()
	found := p.is(":=", "=", "[")
	p.at = from
	return found
}

func (p *routineParser) assignment() *Assign {
	from, first := p.at, p.peek(0)
	path := p.path()
	v, used := p.lookup(path)
	if v == nil {
		p.at = from
		p.target() // It makes the complaint.
	}
	p.checkAssignable(first, v)
	s := &Assign{Target: Target{Variable: v}}
	if len(path) > used {
		s.Target.Field = path[used]
		used++
	}
	if len(path) == used && p.accept(":=", "=") {
		s.Value = p.expression(";")
		return s
	}
	// What is left of the target is written as in UPDATE, after the last part of its name.
	start := p.tokens[from+2*(used-1)]
	p.skipTo(":=", "=")
	part := p.source[start.end:p.next().start]
	value := p.expression(";")
	s.Value = p.queryOf("v"+part+"= "+value.Text, start.start, Assignment)
	if len(s.Value.Syntax.Node.GetUpdateStmt().GetTargetList()) != 1 {
		p.reject("syntax error")
	}
	return s
}

func (p *routineParser) conditional() *Branch {
	s := new(Branch)
	for more := true; more; more = p.accept("elsif", "elseif") {
		condition := p.expression("then")
		p.next()
		s.Arms = append(s.Arms, Arm{condition, p.statements("elsif", "elseif", "else", "end")})
	}
	if p.accept("else") {
		s.Else = p.statements("end")
	}
	p.expect("end")
	p.expect("if")
	return s
}

// heldName is what the conditions of a CASE call its subject.
const heldName = "__case_subject__"

func (p *routineParser) choice() *Branch {
	s, outer := new(Branch), p.scope
	if !p.is("when") {
		s.Subject = p.expression("when")
		s.Held = p.declare("", heldName, nil)
	}
	for p.accept("when") {
		from := p.peek(0).start
		condition := p.expression("then")
		if s.Held != nil {
			condition = p.queryOf(heldName+" IN ("+condition.Text+")", from, Expression)
		}
		p.next()
		s.Arms = append(s.Arms, Arm{condition, p.statements("when", "else", "end")})
	}
	s.MustMatch = !p.accept("else")
	s.Else = p.statements("end")
	p.expect("end")
	p.expect("case")
	p.scope = outer
	return s
}

func (p *routineParser) loop(label string) Statement {
	loop := Loop{At: At{p.peek(0).line, "LOOP"}, Label: &Label{Name: label, IsLoop: true}}
	leave := p.enter(loop.Label)
	var s Statement
	var shared *Loop
	switch {
	case p.accept("for"):
		s, shared = p.forHeading(loop)
	case p.accept("foreach"):
		each := p.forEachHeading(loop)
		s, shared = each, &each.Loop
	case p.accept("while"):
		loop.What, loop.While = "WHILE", p.expression("loop")
		fallthrough
	default:
		s, shared = &loop, &loop
	}
	p.expect("loop")
	shared.Body = p.statements("end")
	p.expect("end")
	p.expect("loop")
	leave()
	return s
}

// forHeading reads what follows FOR. Whether the loop declares its variable depends on what follows IN.
func (p *routineParser) forHeading(loop Loop) (Statement, *Loop) {
	first, from := p.peek(0), p.at
	p.skipTo("in")
	single := p.at == from+1
	p.next()
	sourceAt := p.at
	cursor, _ := p.lookup([]string{p.peek(0).name})
	overCursor := cursor != nil && cursor.Cursor != nil
	counts := false
	if !overCursor && !p.is("execute") {
		p.skipTo("loop", "..")
		counts = p.is("..")
	}
	p.at = from
	if (counts || overCursor) && !single {
		p.fail(first, pgerr.SyntaxError, "this kind of FOR loop must have only one target variable")
	}
	if counts {
		p.name()
		p.at = sourceAt
		s := p.rangeHeading(loop, first.name)
		return s, &s.Loop
	}
	s := &ForRows{Loop: loop}
	switch {
	case overCursor:
		p.name()
		p.at = sourceAt + 1
		s.What, s.Source = "FOR over cursor", p.cursorSource(cursor)
		s.Targets = []Target{{Variable: p.declare(loop.Label.Name, first.name, builtinType("record"))}}
	default:
		v, _ := p.lookup([]string{first.name})
		if single && v == nil {
			p.fail(first, pgerr.SyntaxError,
				"loop variable of loop over rows must be a record variable or list of scalar variables")
		}
		s.Targets = p.targets()
		p.expect("in")
		s.What = "FOR over SELECT rows"
		if p.is("execute") {
			s.What = "FOR over EXECUTE statement"
		}
		s.Source = p.rowSource("loop")
	}
	return s, &s.Loop
}

func (p *routineParser) rangeHeading(loop Loop, counter string) *ForRange {
	loop.What = "FOR with integer loop variable"
	s := &ForRange{Loop: loop, Reverse: p.accept("reverse")}
	s.From = p.expression("..")
	p.next()
	s.To = p.expression("loop", "by")
	if p.accept("by") {
		s.Step = p.expression("loop")
	}
	s.Counter = p.declare(loop.Label.Name, counter, builtinType("int4"))
	return s
}

func (p *routineParser) forEachHeading(loop Loop) *ForEach {
	loop.What = "FOREACH over array"
	s := &ForEach{Loop: loop, Targets: p.targets()}
	if p.accept("slice") {
		var err error
		s.Slice, err = strconv.Atoi(p.peek(0).text)
		if err != nil {
			p.reject("syntax error")
		}
		p.next()
	}
	p.expect("in")
	p.expect("array")
	s.Array = p.expression("loop")
	return s
}

func (p *routineParser) exit(command string) *Exit {
	s := &Exit{Continue: command == "CONTINUE"}
	at := p.tokens[p.at-1]
	name := ""
	if p.atName() {
		at = p.next()
		name = at.name
	}
	for _, label := range slices.Backward(p.labels) {
		if s.Label == nil && (name == "" && label.IsLoop || name != "" && label.Name == name) {
			s.Label = label
		}
	}
	switch {
	case s.Label == nil && name != "":
		p.fail(at, pgerr.SyntaxError, `there is no label "%s" attached to any block or loop enclosing this statement`, name)
	case s.Label == nil && s.Continue:
		p.fail(at, pgerr.SyntaxError, "CONTINUE cannot be used outside a loop")
	case s.Label == nil:
		p.fail(at, pgerr.SyntaxError, "EXIT cannot be used outside a loop, unless it has a label")
	case s.Continue && !s.Label.IsLoop:
		p.fail(at, pgerr.SyntaxError, `block label "%s" cannot be used in CONTINUE`, name)
	}
	if p.accept("when") {
		s.When = p.expression(";")
	}
	return s
}

func (p *routineParser) returning() (Statement, string) {
	keyword := p.tokens[p.at-1]
	variable, _ := p.lookup([]string{p.peek(0).name})
	if !p.is("next", "query") || variable != nil && !p.signature.ReturnsSet {
		s := new(Return)
		if p.signature.NoValue == nil {
			s.Value = p.expression(";")
		} else if !p.is(";") {
			p.abort(p.peek(0), new(*p.signature.NoValue))
		}
		return s, "RETURN"
	}
	isQuery := p.next().text == "query"
	what := map[bool]string{false: "RETURN NEXT", true: "RETURN QUERY"}[isQuery]
	switch {
	case !p.signature.ReturnsSet:
		p.fail(keyword, pgerr.DatatypeMismatch, "cannot use %s in a non-SETOF function", what)
	case isQuery:
		return &ReturnQuery{Source: p.rowSource(";")}, what
	case !p.signature.Outputs:
		return &Return{Next: true, Value: p.expression(";")}, what
	case !p.is(";"):
		p.fail(p.peek(0), pgerr.DatatypeMismatch, "RETURN NEXT cannot have a parameter in function with OUT parameters")
	}
	return &Return{Next: true}, what
}

func (p *routineParser) finish(commit bool) *Finish {
	s := &Finish{Commit: commit}
	if p.accept("and") {
		s.Chain = !p.accept("no")
		p.expect("chain")
	}
	return s
}
