// Package deparse prints analysed queries and expressions as SQL, laid out as PostgreSQL's
// pg_get_viewdef and pg_get_expr lay them out. It is a part of the server, not an API.
package deparse

import (
	"bytes"
	"strings"

	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

func forPrinting(p *planner.Planner) *planner.Planner {
	printing := *p
	printing.Printing = true
	return &printing
}

// View prints the query of a view. pretty leaves out the parentheses that precedence makes needless.
func View(p *planner.Planner, view *plan.Table, pretty bool) (string, error) {
	q, err := forPrinting(p).ViewQuery(view)
	if err != nil {
		return "", err
	}
	w := newPrinter(p, pretty)
	names := make([]string, len(view.Columns))
	for i, column := range view.Columns {
		names[i] = column.Name
	}
	w.query(q, names, true)
	return string(w.out) + ";", nil
}

// Expr prints a check, an index key or a predicate of a table.
func Expr(p *planner.Planner, stored *plan.StoredSQL, table *plan.Table, pretty bool) (string, error) {
	var row []*plan.Column
	if table != nil {
		row = plan.RowOf(table)
	}
	e, err := forPrinting(p).BindStored(stored, table, row)
	if err != nil {
		return "", err
	}
	w := newPrinter(p, pretty)
	if table != nil && table.Kind == plan.Domain {
		w.columns[row[0]] = func() { w.text("VALUE") }
	}
	w.expr(withoutImplicitCasts(e))
	return string(w.out), nil
}

// ColumnExpr prints the default, or the generation expression, of a table's column.
func ColumnExpr(p *planner.Planner, table *plan.Table, ordinal int, pretty bool) (string, error) {
	if table.Columns[ordinal].Generated == nil {
		e, err := forPrinting(p).Default(table, ordinal)
		return printAlone(p, e, pretty, err)
	}
	rules, err := forPrinting(p).Rules(table)
	if err != nil {
		return "", err
	}
	return printAlone(p, rules.Generated[ordinal], pretty, nil)
}

func printAlone(p *planner.Planner, e plan.Expr, pretty bool, err error) (string, error) {
	if err != nil {
		return "", err
	}
	w := newPrinter(p, pretty)
	w.expr(withoutImplicitCasts(e))
	return string(w.out), nil
}

// Inline prints the expressions of a plan on one line, for EXPLAIN.
type Inline struct {
	Env *types.Env
	// Column and Subquery name what only the plan as a whole can.
	Column   func(*plan.Column) string
	Subquery func(*plan.Subquery) string
}

func (in *Inline) print(write func(*printer)) string {
	w := &printer{env: in.Env, inline: in}
	write(w)
	return string(w.out)
}

// Expr prints an expression.
func (in *Inline) Expr(e plan.Expr) string { return in.print(func(w *printer) { w.expr(e) }) }

// Call prints a call of an aggregate or window function, up to OVER.
func (in *Inline) Call(call *plan.Invocation, ignoreNulls bool) string {
	return in.print(func(w *printer) { w.invocation(call, ignoreNulls) })
}

// Keys prints sort keys.
func (in *Inline) Keys(keys []plan.SortKey) string {
	return in.print(func(w *printer) { w.sortKeys(keys, w.expr) })
}

// Frame prints a frame clause.
func (in *Inline) Frame(frame plan.Frame) string {
	return in.print(func(w *printer) { w.frame(frame, true) })
}

// The indents of PostgreSQL's layout.
const (
	clauseIndent = 8
	itemIndent   = 4
	// Beyond indentLimit the indent wraps round, so that deep nesting cannot make the text quadratic.
	indentLimit = 40
)

type printer struct {
	out      []byte
	env      *types.Env
	catalog  plan.Catalog
	builtins *function.Registry
	pretty   bool
	inline   *Inline
	indent   int

	// level is the query being printed.
	level *level
	// columns prints each column in scope: a name, or the call whose result it is.
	columns map[*plan.Column]func()
	// relations has the quoted name by which each column's FROM item is known just now.
	relations map[*plan.Column]string
	// avoided is a name that would mean an output column here.
	avoided string
	// routine is the quoted name of the routine whose body is being printed.
	routine string
}

func newPrinter(p *planner.Planner, pretty bool) *printer {
	return &printer{
		env: p.Env, catalog: p.Catalog, builtins: p.Functions, pretty: pretty,
		columns: map[*plan.Column]func(){}, relations: map[*plan.Column]string{},
	}
}

func (w *printer) text(parts ...string) {
	for _, part := range parts {
		w.out = append(w.out, part...)
	}
}

func (w *printer) name(name string) { w.text(parser.QuoteIdent(name)) }

func (w *printer) trimSpaces() { w.out = bytes.TrimRight(w.out, " ") }

// line starts a line with a keyword. The indent moves by before and after; plus is for this line only.
func (w *printer) line(keyword string, before, after, plus int) {
	if w.inline != nil {
		if keyword != "CASE" {
			w.text(" ")
		}
		w.text(keyword)
		return
	}
	w.indent += before
	spaces := max(w.indent, 0)
	if spaces >= indentLimit {
		spaces = (indentLimit + (spaces-indentLimit)/(clauseIndent/2)) % indentLimit
	}
	w.trimSpaces()
	w.text("\n", strings.Repeat(" ", spaces+plus), keyword)
	w.indent = max(w.indent+after, 0)
}

// clause starts a clause of a SELECT.
func (w *printer) clause(keyword string, plus int) {
	w.line(keyword, -clauseIndent, clauseIndent, plus)
}

// list prints items with commas between.
func list[T any](w *printer, items []T, each func(T)) {
	for i, item := range items {
		if i > 0 {
			w.text(", ")
		}
		each(item)
	}
}

// wrapped prints inside parentheses if needed is set.
func (w *printer) wrapped(needed bool, write func()) {
	if needed {
		w.text("(")
		defer w.text(")")
	}
	write()
}

// captured returns what write prints, without printing it.
func (w *printer) captured(write func()) string {
	out := w.out
	w.out = nil
	write()
	text := string(w.out)
	w.out = out
	return text
}
