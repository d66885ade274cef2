package analyze

import (
	_ "embed"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// maxArguments is PostgreSQL's FUNC_MAX_ARGS.
const maxArguments = 100

// postgresFunctions names PostgreSQL's functions, to tell one that Oriel lacks from a misspelling.
//
//go:generate ./list-functions
//go:embed postgres_functions.txt
var postgresFunctions string

// callSite is a function call in the middle of its analysis.
type callSite struct {
	*pg.FuncCall
	name string
	// mark and sets are the lengths of the use log and of the scope's sets before the call.
	mark, sets int
	// aggregated is the length of the use log after the direct arguments of an ordered-set aggregate.
	aggregated int
	// volatiles is the count of volatile calls before this one.
	volatiles int
	// written are the arguments before they were converted.
	written []plan.Expr
	// kind is that of a window function, whether or not the call has an ORDER BY.
	kind function.WindowKind
}

func (a *analyzer) newSite(s *scope, node *pg.FuncCall) *callSite {
	return &callSite{
		FuncCall: node, name: strings.Join(parser.Names(node.Funcname), "."),
		mark: len(a.uses), aggregated: len(a.uses), sets: len(s.sets), volatiles: a.volatiles,
	}
}

func (c *callSite) fail(code pgerr.Code, format string, args ...any) bailout {
	return failure(c.Location, code, format, args...)
}

func (a *analyzer) call(s *scope, node *pg.FuncCall) plan.Expr {
	if a.stmt.IsMeasure(node) {
		return a.measureCall(s, node)
	}
	node = desugarMedian(node)
	site := a.newSite(s, node)
	args, names := a.arguments(s, site)
	site.written = slices.Clone(args)
	chosen, instead := a.resolveCall(site, args, names)
	if instead != nil {
		site.requirePlain()
		return instead
	}
	f := chosen.function
	site.requireFunction(f, args)
	if f.Aggregate != nil && f.Aggregate.Hypothetical && node.AggWithinGroup {
		a.matchHypothetical(site, args)
	}
	call := a.apply(chosen, args, node.Location)
	call.Spread = call.Spread || node.FuncVariadic && f.Variadic
	if call.Spread && call.Args[len(call.Args)-1].Type().Elem == nil {
		panic(site.fail(pgerr.DatatypeMismatch, "VARIADIC argument must be an array"))
	}
	call.SQLSyntax = node.Funcformat == pg.CoercionForm_COERCE_SQL_SYNTAX
	if f.Aggregate != nil || f.IsWindow() {
		return a.aggregateOrWindow(s, site, call)
	}
	site.requirePlain()
	if f.GapFill != function.NoGapFill {
		s.noteGapCall(gapCall{call, node.Location})
	}
	if f.Set != nil {
		if !s.clause.sets {
			panic(site.fail(pgerr.FeatureNotSupported, "set-returning functions are not allowed in %s", s.clause.name))
		}
		s.sets = append(s.sets, node.Location)
	}
	return call
}

// resolveCall chooses a function. If the call is really a cast or a field, it returns that instead.
func (a *analyzer) resolveCall(site *callSite, args []plan.Expr, names []string) (chosen candidate, instead plan.Expr) {
	at, actual := site.Location, plan.TypesOf(args)
	schema, name := a.splitName(parser.Names(site.Funcname), at)
	key := callKey(schema, name, actual, names)
	overloads, namesake := a.overloads(schema, name, key), a.findType(schema, name)
	if constructors := typeFunctions(namesake); constructors != nil {
		a.bindType(schema, name, namesake)
		overloads = slices.Concat(overloads, constructors)
	}
	list := a.candidates(overloads, len(args), names, site.FuncVariadic)
	matches := exactly(list, actual)
	if matches == nil {
		if cast := a.functionStyleCast(namesake, args); cast != nil && names == nil {
			a.bindType(schema, name, namesake)
			return chosen, cast
		}
		matches = a.best(list, actual)
	}
	if len(matches) == 1 {
		if matches[0].function.OID != 0 {
			a.bindFunction(key, matches[0].function)
		}
		return matches[0], nil
	}
	if len(matches) == 0 && len(args) == 1 && schema == "" {
		if field := a.findField(args[0], name); field != nil {
			return chosen, field
		}
	}
	if len(matches) == 0 && (schema == "" || schema == function.CatalogSchema) {
		matches = a.bestSupplements(name, actual, names)
		if len(matches) == 1 {
			return matches[0], nil
		}
	}
	if schema != "" {
		a.checkSchema(schema, at)
	}
	_, builtin := builtinName(parser.Names(site.Funcname))
	if builtin && len(overloads) == 0 && namesake == nil && slices.Contains(strings.Fields(postgresFunctions), name) {
		panic(unsupported(at, "function %s", name))
	}
	panic(noSuchFunction(site.name, actual, names, len(matches) > 1, at))
}

// bestSupplements chooses among Oriel's own functions, which yield to anything else that a call can mean.
func (a *analyzer) bestSupplements(name string, actual []*types.Type, names []string) []candidate {
	list := a.candidates(a.Functions.Supplements(name), len(actual), names, false)
	if matches := exactly(list, actual); matches != nil {
		return matches
	}
	return a.best(list, actual)
}

func (a *analyzer) checkSchema(name string, at int32) {
	if a.Env.Objects != nil {
		_, err := a.Env.Objects.ObjectOID(types.Regnamespace, parser.QuoteIdent(name))
		check(at, err)
	}
}

// desugarMedian turns median(x) into percentile_cont(0.5) WITHIN GROUP (ORDER BY x).
func desugarMedian(call *pg.FuncCall) *pg.FuncCall {
	if name, ok := builtinName(parser.Names(call.Funcname)); !ok || name != "median" || len(call.Args) != 1 || call.AggOrder != nil {
		return call
	}
	half := &pg.A_Const{Val: &pg.A_Const_Fval{Fval: &pg.Float{Fval: "0.5"}}, Location: call.Location}
	return &pg.FuncCall{
		Funcname: []*pg.Node{pg.MakeStrNode("percentile_cont")}, Args: []*pg.Node{{Node: &pg.Node_AConst{AConst: half}}},
		AggOrder:       []*pg.Node{pg.MakeSortByNode(call.Args[0], pg.SortByDir_SORTBY_DEFAULT, pg.SortByNulls_SORTBY_NULLS_DEFAULT, call.Location)},
		AggWithinGroup: true, AggDistinct: call.AggDistinct, AggFilter: call.AggFilter, Over: call.Over, Location: call.Location,
	}
}

// arguments returns the arguments, those of WITHIN GROUP too, and the names of the last ones.
func (a *analyzer) arguments(s *scope, call *callSite) (args []plan.Expr, names []string) {
	for _, node := range a.stmt.Arguments(call.FuncCall) {
		switch named := node.GetNamedArgExpr(); {
		case named != nil && slices.Contains(names, named.Name):
			panic(failure(named.Location, pgerr.SyntaxError, `argument name "%s" used more than once`, named.Name))
		case named != nil:
			node, names = named.Arg, append(names, named.Name)
		case len(names) > 0:
			panic(failure(start(node), pgerr.SyntaxError, "positional argument cannot follow named argument"))
		}
		args = append(args, a.expr(s, node))
	}
	if call.AggWithinGroup {
		call.aggregated = len(a.uses)
		for _, key := range call.AggOrder {
			args = append(args, a.expr(s, key.GetSortBy().Node))
		}
	}
	if len(args) > maxArguments {
		panic(failure(call.Location, pgerr.TooManyArguments, "cannot pass more than %d arguments to a function", maxArguments))
	}
	return args, names
}

// functionStyleCast reads date(x) and the like as casts. PostgreSQL has a function for most casts,
// named after the type; here the casts stand for those. It has none from or to a row.
func (a *analyzer) functionStyleCast(t *types.Type, args []plan.Expr) plan.Expr {
	if t == nil || len(args) != 1 || t.Category == types.CategoryPseudo || t.IsRow() {
		return nil
	}
	if args[0].Type().IsRow() && a.frozen == nil {
		return nil
	}
	return a.coerce(args[0], t, types.NoMod, function.Explicit)
}

func noSuchFunction(name string, actual []*types.Type, names []string, ambiguous bool, at int32) bailout {
	written := make([]string, len(actual))
	for i, t := range actual {
		written[i] = t.SQLName
		if named := i - (len(actual) - len(names)); named >= 0 {
			written[i] = names[named] + " => " + t.SQLName
		}
	}
	signature := name + "(" + strings.Join(written, ", ") + ")"
	if ambiguous {
		return failure(at, pgerr.AmbiguousFunction, "function %s is not unique", signature).
			hint("Could not choose a best candidate function. You might need to add explicit type casts.")
	}
	return failure(at, pgerr.UndefinedFunction, "function %s does not exist", signature).
		hint("No function matches the given name and argument types. You might need to add explicit type casts.")
}

// requirePlain refuses the decorations that only aggregates and window functions take.
func (c *callSite) requirePlain() {
	var decoration string
	switch {
	case c.AggStar:
		decoration = c.name + "(*)"
	case c.AggDistinct:
		decoration = "DISTINCT"
	case c.AggWithinGroup:
		decoration = "WITHIN GROUP"
	case c.AggOrder != nil:
		decoration = "ORDER BY"
	case c.AggFilter != nil:
		decoration = "FILTER"
	case c.Over != nil:
		panic(c.fail(pgerr.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", c.name))
	default:
		return
	}
	panic(c.fail(pgerr.WrongObjectType, "%s specified, but %s is not an aggregate function", decoration, c.name))
}

// builtin calls a function that some syntax stands for.
func (a *analyzer) builtin(name string, at int32, args ...plan.Expr) *plan.Call {
	actual := plan.TypesOf(args)
	list := a.best(a.candidates(a.Functions.Overloads(name), len(args), nil, false), actual)
	if len(list) != 1 {
		panic(noSuchFunction(name, actual, nil, len(list) > 1, at))
	}
	return a.apply(list[0], args, at)
}
