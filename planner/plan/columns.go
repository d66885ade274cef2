package plan

import (
	"maps"
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// ColumnSet is a set of columns.
type ColumnSet map[*Column]bool

// SetOf returns the set of the given columns.
func SetOf(columns []*Column) ColumnSet {
	set := make(ColumnSet, len(columns))
	for _, c := range columns {
		set[c] = true
	}
	return set
}

// AddUses adds the columns that the expressions read.
func (s ColumnSet) AddUses(list ...Expr) {
	for _, e := range list {
		EachUse(e, func(c *Column) { s[c] = true })
	}
}

// With returns a new set of s and the columns that the expressions of n read.
func (s ColumnSet) With(n Node) ColumnSet {
	uses := UsesOf(n)
	maps.Copy(uses, s)
	return uses
}

// UsesOf returns the columns that the expressions of n itself read.
func UsesOf(n Node) ColumnSet {
	uses := ColumnSet{}
	for _, e := range n.Exprs() {
		uses.AddUses(*e)
	}
	return uses
}

// ReadBy reports whether e reads any column of s.
func (s ColumnSet) ReadBy(e Expr) bool {
	return Contains(e, func(e Expr) bool {
		column, _ := e.(*Column)
		return s[column]
	})
}

// Only returns those of columns that are in s, in order.
func (s ColumnSet) Only(columns []*Column) []*Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *Column) bool { return !s[c] })
}

// EachUse visits every reference that e, which may be nil, makes to a column defined outside it.
func EachUse(e Expr, visit func(*Column)) {
	switch e := e.(type) {
	case nil:
	case *Column:
		visit(e)
	case *Case:
		for _, arg := range e.Args {
			EachUse(arg, func(c *Column) {
				if c != e.Subject {
					visit(c)
				}
			})
		}
	default:
		for _, arg := range e.Operands() {
			EachUse(arg, visit)
		}
	}
}

// FreeColumns returns the columns that the plan reads but does not produce: its correlation.
func FreeColumns(root Node) []*Column {
	defined, seen := ColumnSet{}, ColumnSet{}
	var used []*Column
	var visit func(n Node)
	visit = func(n Node) {
		for _, c := range n.Defines() {
			defined[c] = true
		}
		for _, e := range n.Exprs() {
			EachUse(*e, func(c *Column) {
				if !seen[c] {
					seen[c], used = true, append(used, c)
				}
			})
		}
		for i, input := range n.Inputs() {
			if join, ok := n.(*Join); !ok || i == 0 || !join.Lateral {
				visit(*input)
			}
		}
	}
	visit(root)
	return slices.DeleteFunc(used, func(c *Column) bool { return defined[c] })
}

// EachNode visits root and all nodes below it, those of subqueries too, parents first.
func EachNode(root Node, visit func(Node)) {
	visit(root)
	for _, e := range root.Exprs() {
		Walk(*e, func(e Expr) {
			if subquery, ok := e.(*Subquery); ok && subquery.Plan != nil {
				EachNode(subquery.Plan, visit)
			}
		})
	}
	for _, input := range root.Inputs() {
		EachNode(*input, visit)
	}
}

// CallsVolatile reports whether running the plan twice can differ from running it once.
func CallsVolatile(n Node) bool {
	return slices.ContainsFunc(n.Exprs(), func(e *Expr) bool { return IsVolatile(*e) }) ||
		slices.ContainsFunc(n.Inputs(), func(input *Node) bool { return CallsVolatile(*input) })
}

// dependsOnSettings reports whether the text form of a type varies with the session.
func dependsOnSettings(t *types.Type) bool {
	switch t.Underlying() {
	case types.Inet, types.Cidr, types.Macaddr, types.Macaddr8:
		return false
	case types.Bool, types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric,
		types.Oid, types.UUID, types.JSON, types.JSONB, types.Bytea, types.Char:
		return false
	}
	return t.Category != types.CategoryString
}

// Hashable reports whether values of two types are equal exactly when their keys are.
func Hashable(a, b *types.Type) bool {
	a, b = a.Underlying(), b.Underlying()
	if a == b {
		return !a.Unordered
	}
	switch a.Category {
	case types.CategoryNumeric, types.CategoryNetwork:
		return b.Category == a.Category && a.Kind == b.Kind
	case types.CategoryString:
		return b.Category == a.Category && a.SortKey == nil && b.SortKey == nil
	}
	return false
}

// ReadsVarying reports whether a plan reads a Shared result that varies and is defined outside it.
func ReadsVarying(root Node) (found bool) {
	inside := map[*Shared]bool{}
	EachNode(root, func(n Node) {
		switch n := n.(type) {
		case *With:
			inside[n.Result] = true
		case *Recursive:
			inside[n.Working] = true
		case *SharedScan:
			found = found || n.Result.Varies && !inside[n.Result]
		}
	})
	return found
}

// Invariant reports whether a plan yields the same rows each time that a statement runs it.
func Invariant(n Node) bool { return len(FreeColumns(n)) == 0 && !ReadsVarying(n) && !CallsVolatile(n) }

// Unwrap strips the casts that do not change a vector, its order or its equality.
func Unwrap(e Expr) Expr {
	for {
		cast, ok := e.(*Cast)
		if !ok || cast.Method != CastRelabel || cast.Mod != types.NoMod || !Hashable(cast.Result, cast.Args[0].Type()) {
			return e
		}
		e = cast.Args[0]
	}
}

// AsEquality returns the sides of a = b or a IS NOT DISTINCT FROM b, if hashing can decide it.
func AsEquality(e Expr) (key EquiKey, ok bool) {
	switch e := e.(type) {
	case *Call:
		if ok = e.Function.Comparison == function.Equal; ok {
			key = EquiKey{Left: e.Args[0], Right: e.Args[1]}
		}
	case *Form:
		if e.Kind != Not {
			break
		}
		if distinct, is := e.Args[0].(*Comparison); is && distinct.Kind == IsDistinct && distinct.Operator.Comparison == function.Equal {
			key, ok = EquiKey{distinct.Args[0], distinct.Args[1], true}, true
		}
	}
	return key, ok && Hashable(key.Left.Type(), key.Right.Type()) && !IsVolatile(e)
}

// AsComparison reads e as "left test right", by the order of one vector kind.
// If it is no such comparison, test is NoComparison.
func AsComparison(e Expr) (left Expr, test function.Comparison, right Expr) {
	call, ok := e.(*Call)
	if !ok || call.Function.Comparison == function.NoComparison || !Hashable(call.Args[0].Type(), call.Args[1].Type()) {
		return nil, function.NoComparison, nil
	}
	return call.Args[0], call.Function.Comparison, call.Args[1]
}
