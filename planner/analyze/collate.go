package analyze

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// A collation is a property of an expression, which plan.CollationOf derives. Where it matters (to a
// sort key, an ordering operator, a change of case) the value is relabelled with a type that has it.

// collate is a COLLATE clause.
func (a *analyzer) collate(s *scope, c *pg.CollateClause) plan.Expr {
	e := a.expr(s, c.Arg)
	if !e.Type().Collatable() && e.Type() != types.Unknown {
		panic(failure(c.Location, pgerr.DatatypeMismatch, "collations are not supported by type %s", e.Type()))
	}
	named, err := ResolveCollation(c.Collname)
	check(c.Location, err)
	a.collates = true
	return withCollation(e, named)
}

// ResolveCollation returns the collation of a name. It is nil for "default".
func ResolveCollation(name []*pg.Node) (*collation.Collation, error) {
	path := parser.Names(name)
	last, builtin := builtinName(path)
	named := collation.Named(last)
	if builtin && (named != nil || last == "default") {
		return named, nil
	}
	return nil, pgerr.New(pgerr.UndefinedObject, `collation "%s" for encoding "UTF8" does not exist`,
		strings.Join(path, "."))
}

func withCollation(e plan.Expr, c *collation.Collation) plan.Expr {
	return &plan.Cast{Operation: plan.Op(e.Type(), e), Mod: types.NoMod, Collate: true, Collation: c}
}

// checkCollations refuses operands that have different COLLATE clauses. Stored SQL is not checked
// again: format 1 knew only collations that are all alike, and let them clash.
func (a *analyzer) checkCollations(operands []plan.Expr) {
	if !a.collates || a.frozen != nil {
		return
	}
	if d := plan.CommonCollation(operands); d.Strength == plan.Mismatched {
		panic(failure(nowhere, pgerr.CollationMismatch, `collation mismatch between explicit collations "%s" and "%s"`,
			d.Collation, d.Rival))
	}
}

// collationOf returns the collation of a derivation that is no conflict.
func (a *analyzer) collationOf(d plan.Derivation) *collation.Collation {
	if d.Collation == nil {
		return a.Catalog.Collation()
	}
	return d.Collation
}

// keyCollation returns the collation by which a key is sorted or grouped.
func (a *analyzer) keyCollation(d plan.Derivation, at int32) *collation.Collation {
	if d.Strength == plan.Conflicting && a.frozen == nil {
		panic(failure(at, pgerr.CollationMismatch, `collation mismatch between implicit collations "%s" and "%s"`,
			d.Collation, d.Rival).
			hint("You can choose the collation by applying the COLLATE clause to one or both expressions."))
	}
	return a.collationOf(d)
}

// ordered returns a sort key as a value that orders by its collation.
func (a *analyzer) ordered(key plan.Expr, at int32) plan.Expr {
	if !key.Type().Collatable() || key.Type() != key.Type().Uncollated() {
		return key
	}
	c := a.keyCollation(plan.CollationOf(key), at)
	if c.OrdersByBytes() {
		return key
	}
	return collated(key, c)
}

func collated(e plan.Expr, c *collation.Collation) plan.Expr {
	if t := e.Type().Collated(c); t != e.Type() {
		return plan.Relabel(e, t)
	}
	return e
}

// operandCollation returns the collation of an operation, which is described by what, on some operands.
func (a *analyzer) operandCollation(operands []plan.Expr, what string) *collation.Collation {
	d := plan.CommonCollation(operands)
	if d.Strength == plan.Conflicting && a.frozen == nil {
		panic(failure(nowhere, pgerr.IndeterminateCollation, "could not determine which collation to use for %s", what).
			hint("Use the COLLATE clause to set the collation explicitly."))
	}
	return a.collationOf(d)
}

// collateArguments gives the arguments of a call, in place, the collation that its function needs.
func (a *analyzer) collateArguments(f *function.Function, args []plan.Expr) {
	a.checkCollations(args)
	compares := f.Comparison != function.NoComparison
	if !f.Collates && !compares || !slices.ContainsFunc(plan.TypesOf(args), (*types.Type).Collatable) {
		return
	}
	what := "string comparison"
	if f.Scalar != nil && !f.IsOperator() {
		what = f.Name + "() function"
	}
	c := a.operandCollation(args, what)
	// Equality is by bytes in every collation. So joins and indexes see the column as it is.
	if compares && (c.OrdersByBytes() || f.Comparison == function.Equal || f.Comparison == function.NotEqual) {
		return
	}
	for i, arg := range args {
		args[i] = collated(arg, c)
	}
}

// fieldFor describes a field of a record that holds the value of e.
func (a *analyzer) fieldFor(name string, e plan.Expr) types.Field {
	field := types.Field{Name: name, Type: e.Type(), Mod: plan.ModOf(e)}
	if field.Type.Collatable() {
		field.Collation = a.collationOf(plan.CollationOf(e))
	}
	return field
}
