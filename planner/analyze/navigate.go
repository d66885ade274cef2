package analyze

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/rowpattern"
)

// This file analyses the expressions of DEFINE and MEASURES. Each column of the input becomes a
// navigation to the last row of its variable. FIRST, LAST, PREV and NEXT then move the navigations
// in their argument, and an aggregate turns those in its own back into columns.

var (
	defineClause   = clause{name: "DEFINE"}
	measuresClause = clause{name: "MEASURES"}
	wholeMatch     = plan.VariableSet{Set: rowpattern.All}
)

// patternScope is a row pattern in the middle of its analysis.
type patternScope struct {
	*plan.RowPattern
	// nesting has an entry for the output of each navigation and aggregate.
	nesting map[*plan.Column]nesting
}

// nesting is the outermost function around a column. Each can hold only those before it.
type nesting uint8

const (
	bareColumn nesting = iota
	logicalNavigation
	physicalNavigation
	matchAggregate
)

func (a *analyzer) patternExpr(s *scope, c clause, node *pg.Node) plan.Expr {
	e := a.exprIn(s, c, node)
	if a.readsRow(s, e) {
		panic(unsupported(start(node), "a subquery or * in %s that reads the rows of the pattern", c.name))
	}
	return e
}

// navigation returns the column that has the value of source at a place.
func (p *patternScope) navigation(source *plan.Column, place plan.Place, level nesting) *plan.Column {
	for _, n := range p.Navigations {
		if n.Source == source && n.Place == place && p.nesting[n.Output] == level {
			return n.Output
		}
	}
	output := plan.NewColumn(source.Name, source)
	p.Navigations = append(p.Navigations, plan.Navigation{Output: output, Source: source, Place: place})
	p.nesting[output] = level
	return output
}

// qualifier returns the variables that a dotted name starts with, and the rest of it.
func (p *patternScope) qualifier(ref *pg.ColumnRef) (plan.VariableSet, *pg.ColumnRef) {
	if set, ok := p.findSet(ref.GetFields()[0].GetString_().GetSval()); ok && len(ref.Fields) > 1 {
		return set, &pg.ColumnRef{Fields: ref.Fields[1:], Location: ref.Location}
	}
	return wholeMatch, ref
}

func (a *analyzer) patternReference(s *scope, ref *pg.ColumnRef) plan.Expr {
	variables, rest := s.pattern.qualifier(ref)
	var e plan.Expr
	switch {
	case rest == ref:
		e = a.reference(s, ref)
	case endsInStar(rest.Fields):
		panic(failure(ref.Location, pgerr.SyntaxError, "%s.* is allowed only in count", variables.Name))
	default:
		name := lastName(rest.Fields)
		column := s.localColumn(name, ref.Location)
		if column == nil || len(rest.Fields) > 1 {
			panic(failure(ref.Location, pgerr.UndefinedColumn, "column %s.%s does not exist", variables.Name, name))
		}
		e = a.read(column, ref.Location)
	}
	return plan.Replace(e, func(e plan.Expr) plan.Expr {
		if column, ok := e.(*plan.Column); ok && a.definitions[column].scope == s {
			return s.pattern.navigation(column, plan.Place{Variables: variables}, bareColumn)
		}
		return nil
	})
}

// patternCall analyses any call in a row pattern. The names of its own functions are syntax there.
func (a *analyzer) patternCall(s *scope, node *pg.FuncCall) plan.Expr {
	p, semantics := s.pattern, a.stmt.Semantics(node)
	if semantics == parser.Final && s.clause == defineClause {
		panic(failure(node.Location, pgerr.SyntaxError, "FINAL is not allowed in DEFINE"))
	}
	name := ""
	if len(node.Funcname) == 1 {
		name = lastName(node.Funcname)
	}
	aggregates := len(p.Aggregates)
	var e plan.Expr
	switch name {
	case "first", "last":
		return a.navigate(s, node, logicalNavigation, func(place *plan.Place, offset int) {
			place.First, place.Logical = name == "first", max(offset, 0)
			place.Final = semantics == parser.Final
		})
	case "prev", "next":
		e = a.navigate(s, node, physicalNavigation, func(place *plan.Place, offset int) {
			place.Physical = max(offset, -offset)
			if name == "prev" {
				place.Physical = -place.Physical
			}
		})
	case "classifier":
		e = a.classifier(s, node)
	case "match_number":
		a.checkPatternFunction(s, node, 0, 0)
		if p.Rows == rowpattern.EveryRow {
			panic(failure(node.Location, pgerr.WindowingError, "match_number is not allowed in a window"))
		}
		e = p.Number
	default:
		e = a.patternAggregateOrCall(s, node, name)
	}
	if semantics != parser.NoSemantics && (len(p.Aggregates) == aggregates || e != p.Aggregates[len(p.Aggregates)-1].Output) {
		panic(failure(node.Location, pgerr.SyntaxError, "RUNNING and FINAL apply only to first, last and aggregates"))
	}
	return e
}

func (a *analyzer) checkPatternFunction(s *scope, node *pg.FuncCall, fewest, most int) {
	site := a.newSite(s, node)
	site.requirePlain()
	isNamed := func(arg *pg.Node) bool { return arg.GetNamedArgExpr() != nil }
	if len(node.Args) < fewest || len(node.Args) > most || node.FuncVariadic || slices.ContainsFunc(node.Args, isNamed) {
		panic(site.fail(pgerr.UndefinedFunction, "function %s of a row pattern does not take these arguments", site.name))
	}
}

func (a *analyzer) classifier(s *scope, node *pg.FuncCall) plan.Expr {
	a.checkPatternFunction(s, node, 0, 1)
	place := plan.Place{Variables: wholeMatch}
	for _, arg := range node.Args {
		path := parser.Names(arg.GetColumnRef().GetFields())
		if len(path) != 1 {
			panic(failure(start(arg), pgerr.SyntaxError, "the argument of classifier must be a pattern variable"))
		}
		place.Variables = s.pattern.mustFindSet(path[0], start(arg))
	}
	return s.pattern.navigation(s.pattern.Classifier, place, bareColumn)
}

// noOffset is the offset of a call that gives none: the opposite of PREV's default, and below LAST's.
const noOffset = -1

// navigate analyses FIRST, LAST, PREV or NEXT.
func (a *analyzer) navigate(s *scope, node *pg.FuncCall, level nesting, move func(*plan.Place, int)) plan.Expr {
	a.checkPatternFunction(s, node, 1, 2)
	name, offset := lastName(node.Funcname), noOffset
	for _, arg := range node.Args[1:] {
		literal := arg.GetAConst().GetIval()
		if literal == nil || literal.Ival < 0 {
			panic(failure(start(arg), pgerr.InvalidParameterValue,
				"the offset of %s must be an integer constant that is not negative", name))
		}
		offset = int(literal.Ival)
	}
	p, args := s.pattern, []plan.Expr{a.expr(s, node.Args[0])}
	_, found := p.replaceNavigations(args, node, level, func(n plan.Navigation) plan.Expr {
		move(&n.Place, offset)
		return p.navigation(n.Source.(*plan.Column), n.Place, level)
	})
	if !found {
		panic(failure(node.Location, pgerr.SyntaxError, "the argument of %s must contain a column or classifier()", name))
	}
	return args[0]
}

// replaceNavigations changes those in the arguments of a call. They must be nested less deeply than
// limit, and have one set of variables, which it returns.
func (p *patternScope) replaceNavigations(
	args []plan.Expr, call *pg.FuncCall, limit nesting, with func(plan.Navigation) plan.Expr,
) (variables plan.VariableSet, found bool) {
	variables = wholeMatch
	name := lastName(call.Funcname)
	replace := func(e plan.Expr) plan.Expr {
		column, _ := e.(*plan.Column)
		level, isOwn := p.nesting[column]
		if !isOwn {
			return nil
		}
		if level >= limit {
			panic(failure(call.Location, pgerr.SyntaxError, "%s cannot contain this navigation or aggregate", name).
				hint("Only first and last can be nested, and only in prev and next."))
		}
		n := p.Navigations[slices.IndexFunc(p.Navigations, func(n plan.Navigation) bool { return n.Output == column })]
		if found && n.Variables != variables {
			panic(failure(call.Location, pgerr.SyntaxError, "all columns in %s must have the same pattern variable", name))
		}
		variables, found = n.Variables, true
		return with(n)
	}
	for i, arg := range args {
		args[i] = plan.Replace(arg, replace)
	}
	return variables, found
}

// patternAggregateOrCall reads count(variable.*), and leaves all else to call.
func (a *analyzer) patternAggregateOrCall(s *scope, node *pg.FuncCall, name string) plan.Expr {
	if name != "count" || len(node.Args) != 1 || !endsInStar(node.Args[0].GetColumnRef().GetFields()) {
		return a.call(s, node)
	}
	p := s.pattern
	variables, rest := p.qualifier(node.Args[0].GetColumnRef())
	if len(rest.Fields) != 1 {
		panic(failure(rest.Location, pgerr.UndefinedObject, `"%s" is not a variable of the PATTERN`, parser.Names(rest.Fields)[0]))
	}
	e := a.call(s, &pg.FuncCall{
		Funcname: node.Funcname, AggStar: true, AggDistinct: node.AggDistinct, AggOrder: node.AggOrder,
		AggFilter: node.AggFilter, Over: node.Over, Location: node.Location,
	})
	p.Aggregates[len(p.Aggregates)-1].Variables = variables
	return e
}

// patternAggregate finishes a call of an aggregate in a row pattern.
func (a *analyzer) patternAggregate(s *scope, site *callSite, call plan.Invocation) plan.Expr {
	if call.Distinct || call.OrderBy != nil || call.Filter != nil {
		panic(unsupported(site.Location, "DISTINCT, ORDER BY or FILTER in an aggregate of a row pattern"))
	}
	if slices.ContainsFunc(call.Args, func(e plan.Expr) bool { return a.readsRow(s, e) }) {
		panic(unsupported(site.Location, "a subquery or * in %s that reads the rows of the pattern", s.clause.name))
	}
	p := s.pattern
	variables, _ := p.replaceNavigations(call.Args, site.FuncCall, logicalNavigation,
		func(n plan.Navigation) plan.Expr { return n.Source })
	isFinal := a.stmt.Semantics(site.FuncCall) == parser.Final
	p.Aggregates = append(p.Aggregates, plan.MatchAggregate{Invocation: call, Variables: variables, Final: isFinal})
	p.nesting[call.Output] = matchAggregate
	return call.Output
}
