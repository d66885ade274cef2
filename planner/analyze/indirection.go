package analyze

import (
	"math"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// indirection applies a chain of [subscripts] and .fields.
func (a *analyzer) indirection(s *scope, base *pg.Node, steps []*pg.Node) plan.Expr {
	e, at := a.expr(s, base), start(base)
	for len(steps) > 0 {
		subscripts := slices.IndexFunc(steps, func(step *pg.Node) bool { return step.GetAIndices() == nil })
		switch {
		case subscripts < 0:
			return a.subscript(s, e, steps, at)
		case subscripts > 0:
			e, steps = a.subscript(s, e, steps[:subscripts], at), steps[subscripts:]
		case steps[0].GetAStar() != nil:
			panic(failure(at, pgerr.FeatureNotSupported, `row expansion via "*" is not supported here`))
		default:
			e, steps = a.selectField(e, steps[0].GetString_().Sval, at), steps[1:]
		}
	}
	return e
}

func (a *analyzer) subscript(s *scope, e plan.Expr, steps []*pg.Node, at int32) plan.Expr {
	isSlice := slices.ContainsFunc(steps, func(step *pg.Node) bool { return step.GetAIndices().IsSlice })
	e = withoutDomain(e)
	switch t := e.Type(); {
	case t == types.JSONB:
		path, subscripts := a.jsonSubscripts(s, steps, at)
		sp := spell(e)
		for _, subscript := range subscripts {
			sp.add("[", subscript, "]")
		}
		return a.written(a.operator("#>", at, e, path), sp)
	case t == types.Name && !isSlice && len(steps) == 1:
		// A name is subscripted as the C array that it is in PostgreSQL, from 0.
		one, index := plan.Int(types.Int4, 1), a.index(s, steps[0].GetAIndices().Uidx)
		character := a.builtin("substr", at, e, a.operator("+", at, index, one), one)
		return a.written(a.explicit(character, types.Char, types.NoMod, at), spell(e).add("[", index, "]"))
	case t.Elem == nil:
		panic(failure(at, pgerr.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", t))
	}
	args := append([]plan.Expr{e}, a.arraySubscripts(s, steps, isSlice)...)
	if isSlice {
		return plan.NewForm(plan.Slice, e.Type().Elem.Array, args...)
	}
	return plan.NewForm(plan.Subscript, e.Type().Elem, args...)
}

// arraySubscripts returns an index for each step or, for a slice, two bounds. One that is left out
// is an extreme integer.
func (a *analyzer) arraySubscripts(s *scope, steps []*pg.Node, isSlice bool) (args []plan.Expr) {
	if len(steps) > types.MaxDims {
		check(nowhere, types.ErrTooManyDims(len(steps)))
	}
	for _, step := range steps {
		indices := step.GetAIndices()
		switch {
		case indices.Lidx != nil:
			args = append(args, a.index(s, indices.Lidx))
		case indices.IsSlice:
			args = append(args, plan.Int(types.Int4, math.MinInt32))
		case isSlice:
			args = append(args, plan.Int(types.Int4, 1))
		}
		if indices.Uidx == nil {
			args = append(args, plan.Int(types.Int4, math.MaxInt32))
		} else {
			args = append(args, a.index(s, indices.Uidx))
		}
	}
	return args
}

func (a *analyzer) index(s *scope, node *pg.Node) plan.Expr {
	index := a.coerce(a.expr(s, node), types.Int4, types.NoMod, function.Assignment)
	if index == nil {
		panic(failure(start(node), pgerr.DatatypeMismatch, "array subscript must have type integer"))
	}
	return index
}

// jsonSubscripts returns the subscripts of a jsonb as an array of text, and one by one as they were written.
func (a *analyzer) jsonSubscripts(s *scope, steps []*pg.Node, at int32) (path plan.Expr, subscripts []plan.Expr) {
	names := make([]plan.Expr, len(steps))
	for i, step := range steps {
		indices := step.GetAIndices()
		switch {
		case indices == nil:
			panic(unsupported(at, "assignment to a field"))
		case indices.IsSlice:
			panic(failure(max(start(indices.Uidx), at), pgerr.DatatypeMismatch, "jsonb subscript does not support slices"))
		}
		name := a.known(a.expr(s, indices.Uidx))
		if t := name.Type(); !a.coercesImplicitly(t, types.Int4) &&
			!a.coercesImplicitly(t, types.Text) && a.frozen == nil {
			panic(failure(start(indices.Uidx), pgerr.DatatypeMismatch, "subscript type %s is not supported", t).
				hint("jsonb subscript must be coercible to either integer or text."))
		}
		names[i], subscripts = a.explicit(name, types.Text, types.NoMod, at), append(subscripts, name)
	}
	return plan.NewForm(plan.MakeArray, types.Text.Array, names...), subscripts
}
