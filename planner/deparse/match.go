package deparse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/rowpattern"
)

// matchRecognize prints a query that stands for MATCH_RECOGNIZE, without its alias.
func (w *printer) matchRecognize(q *plan.Query) {
	w.enter(q)
	defer func() { w.level = w.level.parent }()
	input := q.From[0]
	_, isJoin := input.(*plan.JoinRef)
	w.wrapped(isJoin && w.pretty && !input.Naming().Written, func() { w.fromItem(input) })
	if !isJoin || input.Naming().Written {
		for _, column := range columnsOf(input) {
			name := w.level.columns[input][column]
			w.columns[column] = func() { w.name(name) }
		}
	}
	w.text(" MATCH_RECOGNIZE ")
	w.window(q.Match)
}

// patternPrinter prints the clauses and the expressions of one row pattern.
type patternPrinter struct {
	*printer
	*plan.RowPattern
}

// enterPattern says how to print the columns that the expressions of a pattern read.
func (w *printer) enterPattern(pattern *plan.RowPattern) patternPrinter {
	p := patternPrinter{w, pattern}
	for column, write := range p.writers() {
		w.columns[column] = write
	}
	return p
}

func (p patternPrinter) writers() map[*plan.Column]func() {
	writers := map[*plan.Column]func(){p.Number: func() { p.text("MATCH_NUMBER()") }}
	for _, n := range p.Navigations {
		writers[n.Output] = func() { p.navigation(n) }
	}
	for _, aggregate := range p.Aggregates {
		writers[aggregate.Output] = func() { p.aggregate(aggregate) }
	}
	return writers
}

// PatternColumns returns the texts of the columns that the expressions of a pattern read.
func (in *Inline) PatternColumns(pattern *plan.RowPattern) map[*plan.Column]func() string {
	texts := map[*plan.Column]func() string{}
	w := &printer{env: in.Env, inline: in}
	for column, write := range (patternPrinter{w, pattern}).writers() {
		texts[column] = func() string { return w.captured(write) }
	}
	return texts
}

// Pattern prints the clauses of a pattern that follow its measures.
func (in *Inline) Pattern(pattern *plan.RowPattern) string {
	return in.print(func(w *printer) { patternPrinter{w, pattern}.clauses() })
}

func (p patternPrinter) measures() {
	if len(p.Measures) == 0 {
		return
	}
	p.text("MEASURES ")
	list(p.printer, p.Measures, func(measure plan.Item) {
		p.expr(measure.Expr)
		p.text(" AS ", parser.QuoteIdent(measure.Column.Name))
	})
	p.text(" ")
}

// variableName quotes a name that the clauses of a pattern would take for one of their words.
func variableName(name string) string {
	if name == "permute" || name == "pattern" {
		return `"` + name + `"`
	}
	return parser.QuoteIdent(name)
}

func (p patternPrinter) clauses() {
	if p.Rows != rowpattern.EveryRow {
		p.text(p.Rows.String(), " ")
	}
	p.text("AFTER MATCH SKIP ", p.Skip.String(), " ")
	if p.Skip >= rowpattern.ToFirst {
		p.text(variableName(p.SkipTo.Name), " ")
	}
	if p.Seek {
		p.text("SEEK ")
	}
	var names []string
	var defined []int
	for variable, name := range p.Variables {
		names = append(names, variableName(name))
		if p.Definitions[variable] != nil {
			defined = append(defined, variable)
		}
	}
	p.text("PATTERN (", p.Pattern.Format(names), ")")
	if len(p.Subsets) > 0 {
		p.text(" SUBSET ")
	}
	list(p.printer, p.Subsets, func(subset plan.VariableSet) {
		var members []string
		for variable, name := range names {
			if subset.Has(variable) {
				members = append(members, name)
			}
		}
		p.text(variableName(subset.Name), " = (", strings.Join(members, ", "), ")")
	})
	p.text(" DEFINE ")
	list(p.printer, defined, func(variable int) {
		p.text(names[variable], " AS ")
		p.expr(p.Definitions[variable])
	})
}

// column returns the text of a column of the input on the rows of some variables.
func (p patternPrinter) column(source plan.Expr, variables plan.VariableSet) string {
	prefix := ""
	if variables.Name != "" {
		prefix = variableName(variables.Name)
	}
	if source == p.Classifier {
		return "CLASSIFIER(" + prefix + ")"
	}
	text := p.captured(func() { p.expr(source) })
	column, _ := source.(*plan.Column)
	relation := p.relations[column]
	if p.inline != nil && column != nil {
		relation = parser.QuoteIdent(column.Relation)
	}
	bare := strings.TrimPrefix(text, relation+".")
	isVariable := func(name string) bool { return parser.QuoteIdent(name) == relation }
	isSubset := func(subset plan.VariableSet) bool { return isVariable(subset.Name) }
	switch {
	case prefix != "":
		return prefix + "." + bare
	case slices.ContainsFunc(p.Variables, isVariable) || slices.ContainsFunc(p.Subsets, isSubset):
		return bare
	}
	return text
}

func (p patternPrinter) navigation(n plan.Navigation) {
	text := p.column(n.Source, n.Variables)
	step := func(name string, offset, implied int) {
		if offset != implied {
			text += ", " + strconv.Itoa(offset)
		}
		text = name + "(" + text + ")"
	}
	if n.First {
		step("FIRST", n.Logical, 0)
	} else if n.Logical > 0 || n.Final {
		step("LAST", n.Logical, 0)
	}
	if n.Final {
		text = "FINAL " + text
	}
	if n.Physical < 0 {
		step("PREV", -n.Physical, 1)
	} else if n.Physical > 0 {
		step("NEXT", n.Physical, 1)
	}
	p.text(text)
}

func (p patternPrinter) aggregate(a plan.MatchAggregate) {
	if a.Final {
		p.text("FINAL ")
	}
	if len(a.Args) == 0 && a.Variables.Name != "" {
		p.text("count(", variableName(a.Variables.Name), ".*)")
		return
	}
	uses := plan.ColumnSet{}
	uses.AddUses(a.Args...)
	spell := func(e plan.Expr) plan.Expr {
		column, _ := e.(*plan.Column)
		if !uses[column] || !p.isInput(column) {
			return nil
		}
		words := []string{p.column(column, a.Variables)}
		return &plan.Call{Operation: plan.Op(column.Of), Function: plan.Spelling, Words: words}
	}
	call := a.Invocation
	call.Args = nil
	for _, arg := range a.Args {
		call.Args = append(call.Args, plan.Replace(arg, spell))
	}
	// In a pattern, first and last are syntax.
	if f := call.Function; (f.Name == "first" || f.Name == "last") && p.functionName(f, call.Args) == f.Name {
		p.text(parser.QuoteIdent(f.Schema), ".")
	}
	p.invocation(&call, false)
}

// isInput reports whether a column is one of the rows that the pattern matches.
func (p patternPrinter) isInput(column *plan.Column) bool {
	if p.inline != nil || column == p.Classifier {
		return column != p.Number
	}
	holds := func(item plan.FromItem) bool { return slices.Contains(columnsOf(item), column) }
	return slices.ContainsFunc(p.level.items, holds)
}
