package plan

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/sql/function"
)

// Contains reports whether match holds for e or any expression below it. e may be nil.
func Contains(e Expr, match func(Expr) bool) bool {
	if e == nil {
		return false
	}
	if match(e) {
		return true
	}
	for _, operand := range e.Operands() {
		if Contains(operand, match) {
			return true
		}
	}
	return false
}

// Walk visits e, which may be nil, and all expressions below it, parents first.
func Walk(e Expr, visit func(Expr)) {
	Contains(e, func(e Expr) bool { visit(e); return false })
}

// Exceeds reports whether e has more than limit parts, in time bounded by that.
func Exceeds(e Expr, limit int) bool {
	return Contains(e, func(Expr) bool { limit--; return limit < 0 })
}

// WithOperands returns a copy of e, which has operands, with others.
func WithOperands(e Expr, args []Expr) Expr {
	switch e := e.(type) {
	case *Call:
		changed := *e
		changed.Args = args
		return &changed
	case *Cast:
		changed := *e
		changed.Args = args
		return &changed
	case *Form:
		return &Form{Op(e.Result, args...), e.Kind}
	case *Case:
		return &Case{Op(e.Result, args...), e.Subject}
	case *Comparison:
		return &Comparison{Op(e.Result, args...), e.Kind, e.Operator}
	case *Row:
		return &Row{Op(e.Result, args...), e.Fields, e.Whole, e.Composite}
	case *Field:
		return &Field{Op(e.Result, args...), e.Index, e.Name}
	case *Subquery:
		changed := *e
		changed.Args = args
		return &changed
	}
	return e
}

// MapOperands returns e with change applied to each operand; e itself if none changes.
func MapOperands(e Expr, change func(Expr) Expr) Expr {
	var args []Expr
	for i, operand := range e.Operands() {
		if changed := change(operand); changed != operand {
			if args == nil {
				args = slices.Clone(e.Operands())
			}
			args[i] = changed
		}
	}
	if args == nil {
		return e
	}
	return WithOperands(e, args)
}

// Replace returns e with each outermost expression for which with returns non-nil replaced.
func Replace(e Expr, with func(Expr) Expr) Expr {
	if e == nil {
		return nil
	}
	if replacement := with(e); replacement != nil {
		return replacement
	}
	return MapOperands(e, func(operand Expr) Expr { return Replace(operand, with) })
}

// Substitute returns e with columns replaced by their definitions.
func Substitute(e Expr, definitions map[*Column]Expr) Expr {
	return Replace(e, func(e Expr) Expr {
		column, _ := e.(*Column)
		return definitions[column]
	})
}

// Equal reports whether two expressions, which may be nil, are written the same way.
func Equal(a, b Expr) bool { return equal(a, b, nil) }

// equal takes as the same the pairs of columns in bound, which stand for the subjects of CASE.
func equal(a, b Expr, bound [][2]*Column) bool {
	if a == b {
		return true
	}
	if a == nil || b == nil || a.Type() != b.Type() || len(a.Operands()) != len(b.Operands()) {
		return false
	}
	switch a := a.(type) {
	case *Column:
		other, _ := b.(*Column)
		return slices.Contains(bound, [2]*Column{a, other})
	case *Case:
		other, ok := b.(*Case)
		if !ok {
			return false
		}
		bound = append(slices.Clip(bound), [2]*Column{a.Subject, other.Subject})
	default:
		if !sameOperation(a, b) {
			return false
		}
	}
	return slices.EqualFunc(a.Operands(), b.Operands(), func(a, b Expr) bool { return equal(a, b, bound) })
}

func sameOperation(a, b Expr) bool {
	switch a := a.(type) {
	case *Const:
		b, ok := b.(*Const)
		return ok && bytes.Equal(a.Value.Pack(nil, 0), b.Value.Pack(nil, 0))
	case *Param:
		b, ok := b.(*Param)
		return ok && a.Index == b.Index
	case *Call:
		b, ok := b.(*Call)
		return ok && a.Function.Is(b.Function) && a.Spread == b.Spread && slices.Equal(a.Fields, b.Fields) &&
			slices.Equal(a.Words, b.Words)
	case *Cast:
		b, ok := b.(*Cast)
		return ok && a.Mod == b.Mod && (a.Mod < 0 || a.Explicit == b.Explicit) &&
			a.Collate == b.Collate && a.Collation == b.Collation
	case *Form:
		b, ok := b.(*Form)
		return ok && a.Kind == b.Kind
	case *Comparison:
		b, ok := b.(*Comparison)
		return ok && a.Kind == b.Kind && a.Operator == b.Operator
	case *Row:
		b, ok := b.(*Row)
		return ok && slices.Equal(a.Fields, b.Fields)
	case *Field:
		b, ok := b.(*Field)
		return ok && a.Index == b.Index
	case *Subquery:
		b, ok := b.(*Subquery)
		return ok && a.Query == b.Query && a.Plan == b.Plan
	}
	return false
}

// EqualLists reports whether two lists are Equal, item by item.
func EqualLists(a, b []Expr) bool { return slices.EqualFunc(a, b, Equal) }

// VolatilityOf returns the volatility of e's own operation, whatever that of its operands.
func VolatilityOf(e Expr) function.Volatility {
	switch e := e.(type) {
	case *Call:
		if e.Function.WritesText && !slices.ContainsFunc(TypesOf(e.Args), dependsOnSettings) {
			return function.Immutable
		}
		return e.Function.Volatility
	case *Comparison:
		return e.Operator.Volatility
	case *Cast:
		switch e.Method {
		case CastKernel:
			return e.Entry.Volatility
		case CastElements:
			return VolatilityOf(e.Element)
		case CastText:
			if dependsOnSettings(e.Result) || dependsOnSettings(e.Args[0].Type()) {
				return function.Stable
			}
		case CastRelabel:
		}
	case *Param:
		return function.Stable
	case *Subquery:
		if e.Plan != nil && CallsVolatile(e.Plan) {
			return function.Volatile
		}
		return function.Stable
	}
	return function.Immutable
}

// IsVolatile reports whether evaluating e, which may be nil, twice can differ from doing so once.
func IsVolatile(e Expr) bool {
	return Contains(e, func(e Expr) bool { return VolatilityOf(e) == function.Volatile })
}

// HasSubquery reports whether e, which may be nil, runs a query.
func HasSubquery(e Expr) bool {
	return Contains(e, func(e Expr) bool { _, ok := e.(*Subquery); return ok })
}

// CanFail reports whether some row might make e raise an error.
func CanFail(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		switch e := e.(type) {
		case *Call:
			return !e.Function.Total
		case *Comparison:
			return !e.Operator.Total
		case *Cast:
			return e.Mod >= 0 || e.Method > CastKernel || e.Method == CastKernel && !e.Entry.Total
		case *Form:
			return e.Kind >= MakeArray && e.Kind != Subscript
		case *Subquery, *Field:
			return true
		}
		return false
	})
}

// EagerOperands returns the operands that e computes for every row. The others come after them.
func EagerOperands(e Expr) []Expr {
	switch e := e.(type) {
	case *Case:
		return e.Args[:1]
	case *Form:
		if e.Kind == And || e.Kind == Or || e.Kind == Coalesce {
			return e.Args[:1]
		}
	}
	return e.Operands()
}

// Calls measures the work of evaluating e for a row, in calls of functions.
func Calls(e Expr) (calls int) {
	const perSubquery = 1000
	Walk(e, func(e Expr) {
		switch e := e.(type) {
		case *Call, *Comparison:
			calls++
		case *Cast:
			if e.Method == CastKernel {
				calls++
			} else if e.Method != CastRelabel {
				calls += 2
			}
		case *Subquery:
			calls += perSubquery
		}
	})
	return calls
}

// Conjuncts returns the conditions that e, which may be nil, joins with AND.
func Conjuncts(e Expr) []Expr {
	if e == nil {
		return nil
	}
	form, ok := e.(*Form)
	if !ok || form.Kind != And {
		return []Expr{e}
	}
	var list []Expr
	for _, arg := range form.Args {
		list = append(list, Conjuncts(arg)...)
	}
	return list
}

// Conjunction is the inverse of Conjuncts.
func Conjunction(list []Expr) Expr {
	switch len(list) {
	case 0:
		return nil
	case 1:
		return list[0]
	}
	return NewForm(And, list[0].Type(), list...)
}

// ReturnsSet reports whether e itself calls a set-returning function.
func ReturnsSet(e Expr) bool {
	call, ok := e.(*Call)
	return ok && call.Function.Set != nil
}
