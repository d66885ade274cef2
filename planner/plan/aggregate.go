package plan

import (
	"slices"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// Invocation is what calls of aggregates and window functions have in common.
type Invocation struct {
	Output   *Column
	Function *function.Function
	// Args of an ordered-set aggregate are its direct arguments, then the expressions of OrderBy.
	Args     []Expr
	Filter   Expr
	Distinct bool
	OrderBy  []SortKey
	// Words, if set, is printed around Args in place of a call: see Spelling. ORDER BY comes before the last.
	Words []string
	// Steps is set for a user's aggregate, and MovingSteps if that has an inverse.
	Steps, MovingSteps *AggregateSteps
}

// Exprs lists the expressions of the call.
func (c *Invocation) Exprs() []*Expr {
	return slices.Concat(pointers(c.Args), keyPointers(c.OrderBy), []*Expr{&c.Filter})
}

func (c *Invocation) clone(r *Renaming) Invocation {
	clone := *c
	clone.Output = r.Column(c.Output)
	clone.Args, clone.OrderBy = slices.Clone(c.Args), slices.Clone(c.OrderBy)
	return clone
}

// Same reports whether two calls compute the same thing.
func (c *Invocation) Same(other *Invocation) bool {
	return c.Function == other.Function && c.Distinct == other.Distinct && EqualLists(c.Args, other.Args) &&
		Equal(c.Filter, other.Filter) && EqualKeys(c.OrderBy, other.OrderBy) && slices.Equal(c.Words, other.Words)
}

// AggregateCall describes the call to the aggregate's states.
func (c *Invocation) AggregateCall(env *types.Env) *function.AggregateCall {
	call := &function.AggregateCall{Env: env, ArgTypes: TypesOf(c.Args), Result: c.Output.Of}
	for _, key := range c.OrderBy {
		call.Order = append(call.Order, key.Direction)
	}
	return call
}

// Grouping is a call of GROUPING: a bit for each of Keys, set where the grouping set leaves it out.
type Grouping struct {
	Output *Column
	Keys   []int
}

// Aggregate yields a row for each group: its keys, then Calls, then Groupings.
type Aggregate struct {
	Unary
	Keys []Item
	// Sets lists grouping sets as indexes into Keys. nil is the one set of all keys.
	Sets      [][]int
	Calls     []*Invocation
	Groupings []Grouping
	// MaySort lets the rows be sorted and not hashed, if the first of them show that keys seldom repeat.
	MaySort bool
}

// Output implements Node.
func (a *Aggregate) Output() []*Column {
	columns := ItemColumns(a.Keys)
	for _, call := range a.Calls {
		columns = append(columns, call.Output)
	}
	for _, grouping := range a.Groupings {
		columns = append(columns, grouping.Output)
	}
	return columns
}

// Exprs implements Node.
func (a *Aggregate) Exprs() []*Expr {
	list := itemPointers(a.Keys)
	for _, call := range a.Calls {
		list = append(list, call.Exprs()...)
	}
	return list
}

// Defines implements Node.
func (a *Aggregate) Defines() []*Column { return a.Output() }

// Prune implements Node.
func (a *Aggregate) Prune(needed ColumnSet) Node {
	a.Calls = slices.DeleteFunc(a.Calls, func(call *Invocation) bool { return !needed[call.Output] })
	a.Input = a.Input.Prune(UsesOf(a))
	return a
}

// Clone implements Node.
func (a *Aggregate) Clone(r *Renaming) Node {
	clone := &Aggregate{Unary: a.Unary, Keys: r.Items(a.Keys), Sets: a.Sets, MaySort: a.MaySort}
	for _, call := range a.Calls {
		clone.Calls = append(clone.Calls, new(call.clone(r)))
	}
	for _, grouping := range a.Groupings {
		clone.Groupings = append(clone.Groupings, Grouping{r.Column(grouping.Output), grouping.Keys})
	}
	return clone
}
