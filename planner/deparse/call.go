package deparse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// keywordCalls spells the functions that SQL writes with keywords, by their names and numbers of
// arguments. Each digit is an argument.
var keywordCalls = map[string]string{
	"timezone/2": "(1 AT TIME ZONE 0)", "timezone/1": "(0 AT LOCAL)", "overlaps/4": "((0, 1) OVERLAPS (2, 3))",
	"position/2": "POSITION((1) IN (0))", "substring/2": "SUBSTRING(0 FROM 1)",
	"substring/3": "SUBSTRING(0 FROM 1 FOR 2)",
	"overlay/3":   "OVERLAY(0 PLACING 1 FROM 2)", "overlay/4": "OVERLAY(0 PLACING 1 FROM 2 FOR 3)",
	"btrim/1": "TRIM(BOTH FROM 0)", "btrim/2": "TRIM(BOTH 1 FROM 0)", "ltrim/1": "TRIM(LEADING FROM 0)",
	"ltrim/2": "TRIM(LEADING 1 FROM 0)", "rtrim/1": "TRIM(TRAILING FROM 0)", "rtrim/2": "TRIM(TRAILING 1 FROM 0)",
	"normalize/1": "NORMALIZE(0)", "is_normalized/1": "(0 IS NORMALIZED)", "pg_collation_for/1": "COLLATION FOR (0)",
}

// shownCalls is how EXPLAIN shows the private functions that some syntax has become. A digit is an
// argument, and * stands for all of them.
var shownCalls = map[string]string{
	"sql_json_exists": "JSON_EXISTS(0, 1)", "sql_json_value": "JSON_VALUE(0, 1)", "sql_json_query": "JSON_QUERY(0, 1)",
	"json_build_array_strict": "JSON_ARRAY(*)", "jsonb_build_array_strict": "JSON_ARRAY(* RETURNING jsonb)",
	"json_build_object_strict":  "JSON_OBJECT(* ABSENT ON NULL)",
	"jsonb_build_object_strict": "JSON_OBJECT(* ABSENT ON NULL RETURNING jsonb)",
	"jsonb_assign":              "0[1] := 2", "is_sampled": "TABLESAMPLE (0)",
}

func (w *printer) function(e *plan.Call) {
	name := e.Function.BuiltinName()
	switch {
	case e.Function == plan.Spelling:
		w.spelled(e.Words, e.Args)
		w.word(e.Words[len(e.Args)])
	case e.Keyword != "":
		w.text(e.Keyword)
	case e.Function.IsOperator() && len(e.Args) == 1:
		w.infix(e, w.operatorName(e.Function)+" ", "")
	case e.Function.IsOperator():
		w.infix(e, "", " "+w.operatorName(e.Function)+" ", "")
	case w.inline != nil && shownCalls[name] != "":
		w.pattern(shownCalls[name], e.Args, w.expr)
	case !e.SQLSyntax || !w.keywordCall(e):
		w.text(w.functionName(e.Function, e.Args), "(")
		w.arguments(e)
		w.text(")")
	}
}

// spelled prints each operand after its word.
func (w *printer) spelled(words []string, args []plan.Expr) {
	for i, arg := range args {
		w.word(words[i])
		if words[i] == "" && strings.HasPrefix(words[i+1], "[") {
			w.container(arg)
		} else {
			w.expr(arg)
		}
	}
}

func (w *printer) word(word string) {
	for i, line := range strings.Split(word, "\x00") {
		if i > 0 {
			w.line("", 0, 0, 0)
		}
		w.text(line)
	}
}

func (w *printer) pattern(pattern string, args []plan.Expr, write func(plan.Expr)) {
	for _, c := range pattern {
		switch {
		case c == '*':
			w.exprs(args)
		case '0' <= c && c <= '9':
			write(args[c-'0'])
		default:
			w.text(string(c))
		}
	}
}

// keywordCall prints a call in SQL's own syntax, and reports whether it has one.
func (w *printer) keywordCall(e *plan.Call) bool {
	name, args := e.Function.BuiltinName(), e.Args[:e.Written]
	keyword := func(i int) string { return args[i].(*plan.Const).Value.Text(0) }
	operand := func(arg plan.Expr) { w.operand(arg, e) }
	pattern := keywordCalls[name+"/"+strconv.Itoa(len(args))]
	switch {
	case name == "extract":
		field := keyword(0)
		if strings.Trim(field, "abcdefghijklmnopqrstuvwxyz_") != "" {
			field = parser.QuoteLiteral(field)
		}
		w.text("EXTRACT(", field, " FROM ")
		w.pattern("1)", args, w.expr)
	case name == "is_json":
		w.wrapped(!w.pretty, func() {
			operand(withoutImplicitCasts(args[0]))
			w.text(strings.TrimRight(" IS JSON "+keyword(1), " "))
			if args[2].(*plan.Const).Value.Bools[0] {
				w.text(" WITH UNIQUE KEYS")
			}
		})
	case name == "normalize" && len(args) == 2:
		w.pattern("NORMALIZE(0, "+keyword(1)+")", args, w.expr)
	case name == "is_normalized" && len(args) == 2:
		w.pattern("(0 IS "+keyword(1)+" NORMALIZED)", args, operand)
	case name == "substring" && len(args) == 3 && args[2].Type().Category == types.CategoryString:
		w.pattern("SUBSTRING(0 SIMILAR 1 ESCAPE 2)", args, w.expr)
	case name == "timezone" || name == "is_normalized":
		w.pattern(pattern, args, operand)
	default:
		w.pattern(pattern, args, w.expr)
		return pattern != ""
	}
	return true
}

func (w *printer) arguments(e *plan.Call) {
	// PostgreSQL has made an array of variadic arguments that are of one type.
	if last := len(e.Function.Args) - 1; e.Function.Variadic && !e.Spread && e.Written > last &&
		e.Function.Args[last].Array != nil && (e.Result.Ranges == nil || e.Written > 1) {
		gathered := *e
		array := plan.NewForm(plan.MakeArray, e.Function.Args[last].Array, e.Args[last:]...)
		gathered.Args, gathered.Written = append(slices.Clip(e.Args[:last]), array), last+1
		gathered.Spread = true
		e = &gathered
	}
	for i, arg := range e.Args[:e.Written] {
		if i > 0 {
			w.text(", ")
		}
		if e.Spread && i == len(e.Args)-1 {
			w.text("VARIADIC ")
		}
		w.expr(arg)
	}
	for i, slot := range e.Named {
		if i+e.Written > 0 {
			w.text(", ")
		}
		w.text(parser.QuoteIdent(e.Function.ArgNames[slot]), " => ")
		w.expr(e.Args[slot])
	}
}

// extensionSchema returns the schema that a function or an operator of citext must be named with, if any.
func (w *printer) extensionSchema(f *function.Function) string {
	if w.catalog == nil || !f.IsBuiltin() || len(f.Args) == 0 || !f.Args[0].IsCitext() {
		return ""
	}
	schema, visible := w.catalog.TypeSchema(f.Args[0])
	if visible {
		return ""
	}
	return parser.QuoteIdent(schema) + "."
}

func (w *printer) operatorName(f *function.Function) string {
	if schema := w.extensionSchema(f); schema != "" {
		return "OPERATOR(" + schema + f.Name + ")"
	}
	return f.Name
}

// functionName names a function, with its schema unless the search path is sure to lead to it.
func (w *printer) functionName(f *function.Function, args []plan.Expr) string {
	name := parser.QuoteIdent(f.Name)
	if schema := w.extensionSchema(f); schema != "" || w.catalog == nil {
		return schema + name
	}
	if f.IsBuiltin() && f.Name == "_pg_expandarray" {
		return "information_schema." + name
	}
	if !f.IsBuiltin() && f.OID == 0 { // It constructs a user's range type, and is where that is.
		return w.typeName(f.Result, types.NoMod)
	}
	if w.isVisible(f, plan.TypesOf(args)) {
		return name
	}
	if slices.ContainsFunc(w.catalog.Functions("pg_temp", f.Name), f.Is) {
		return "pg_temp." + name // The schema's own name differs from session to session.
	}
	return parser.QuoteIdent(f.Schema) + "." + name
}

// isVisible reports whether a bare name leads to f, and to no function of another schema that takes
// its arguments as well.
func (w *printer) isVisible(f *function.Function, actual []*types.Type) bool {
	onPath := w.catalog.Functions("", f.Name)
	if f.Supplemental {
		return len(onPath) == 0
	}
	position := slices.IndexFunc(onPath, f.Is)
	if position < 0 && !f.IsBuiltin() {
		return false
	}
	exact := slices.Equal(f.Args, actual)
	for i, rival := range slices.Concat(onPath, w.builtins.Overloads(f.Name)) {
		earlier := i < position
		if rival.IsBuiltin() {
			earlier = !w.catalog.PrecedesBuiltins(f.Schema)
		} else if f.IsBuiltin() {
			earlier = w.catalog.PrecedesBuiltins(rival.Schema)
		}
		given := rival.Args[:min(len(actual), len(rival.Args))]
		if rival.Schema != f.Schema && (slices.Equal(given, actual) && (earlier || !exact) ||
			rival.Variadic && earlier) {
			return false
		}
	}
	return true
}
