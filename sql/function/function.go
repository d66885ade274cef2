// Package function defines what a function, operator, aggregate or cast is, and the registry
// that holds them. It is a part of the server, not an API.
package function

import (
	"context"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Volatility says what a function's result depends on besides its arguments.
type Volatility uint8

// The volatilities, from the most predictable.
const (
	Immutable Volatility = iota
	Stable               // settings, the clock or the catalog: fixed within a statement
	Volatile             // may differ on every call; is never folded, shared or run in parallel
)

// Function is one overload of a function, operator (named by its symbol), aggregate or window
// function. Exactly one of Scalar, Set, Aggregate and Window is set.
type Function struct {
	// OID identifies a user's function. It is 0 for a built-in one, of which there is one instance.
	OID types.OID
	// Schema is CatalogSchema for a built-in function.
	Schema, Name string
	// Private functions carry out some syntax, or belong to an extension. No catalog lists them.
	Private bool
	// Supplemental functions are Oriel's own, and have names that users may have given to theirs.
	// No catalog lists them, and a call means one only if no other function takes its arguments.
	Supplemental bool

	// Args and Result may be polymorphic (types.AnyElement and the like).
	Args   []*types.Type
	Result *types.Type
	// Variadic lets the last of Args stand for one or more arguments. The kernel gets them one by
	// one, or, where the caller wrote VARIADIC, as an array with Call.Spread set.
	Variadic bool
	// ArgNames, if set, allows named notation. Defaults spells the last arguments as literals.
	ArgNames, Defaults []string
	// Columns describes the fields of a Result of types.Record, where they are fixed.
	Columns []types.Field
	// YieldsFields says that a set of composite values comes as a set of records does: a column for each field.
	YieldsFields bool

	Volatility Volatility
	// CalledOnNull is set unless a NULL argument always gives NULL (or, for Set, no rows).
	CalledOnNull bool
	// Procedure is set for a routine that only CALL can call.
	Procedure bool
	// StandsFor is set for what is only another name for a built-in function or operator.
	StandsFor string
	// RunsStatements is set for a user's routine, unless it plainly does nothing but compute.
	RunsStatements bool
	// Total promises that Scalar fails on no input.
	Total bool
	// Failures narrows down the errors of a function that is not Total.
	Failures Failures
	// Comparison is set for the operators of a type's order.
	Comparison Comparison
	// Collates says that the result depends on the collation of the arguments. They then come with
	// types that have it: see types.Type.Collated.
	Collates bool
	// WritesText marks a stable function that is so only because it writes its arguments as text.
	// It is immutable for the types whose text does not depend on the session.
	WritesText bool
	// CountsUp says that a set has one row for each integer from the first argument to the second.
	CountsUp bool

	Scalar    Kernel
	Set       SetKernel
	Aggregate *Aggregate
	// Window is set for the functions that windowexec evaluates itself.
	Window WindowKind
	// Reordered is what such a function becomes with an ORDER BY among its arguments.
	Reordered *Function
	// GapFill is set for the functions that make or fill the rows of a plan.GapFill.
	GapFill GapFillKind
	// Split is set for one phase of an aggregate.
	Split *Split
}

// NullDefault stands in Defaults for NULL.
const NullDefault = "\x00"

// Kernel computes a batch. It fills the empty vector c.Out with c.Rows rows, and makes NULL
// those that c.Nulls marks.
type Kernel func(c *Call) error

// SetKernel computes the set for one row of c.Args, in batches that it may reuse. A batch has one
// column, or one for each of c.Columns. It returns the first error of emit.
type SetKernel func(c *Call, row int, emit func(*vector.Batch) error) error

// Call is one call site in one worker. It lives for the whole statement.
type Call struct {
	// Context ends when the statement is cancelled. Only a kernel that can run long looks at it.
	Context context.Context
	Env     *types.Env
	// Memory is the statement's budget, which a kernel consults before it builds huge values.
	Memory *memory.Budget
	// Session is nil where there is none, as in a program that uses windowexec by itself.
	Session Session

	// ArgTypes and Result are concrete, never polymorphic.
	ArgTypes []*types.Type
	Result   *types.Type
	// Columns are the fields of a record result: the function's own, or the caller's column list.
	Columns []types.Field
	Spread  bool

	Args []*vector.Vector
	Rows int
	// Nulls marks the rows where some argument is NULL. It is empty if there are none, and for a
	// function that is CalledOnNull. The values in those rows must not raise an error.
	Nulls []bool
	Out   *vector.Vector

	// Scratch is the kernel's own, for buffers and compiled patterns.
	Scratch any
}

// Interrupted returns why the statement must stop, or nil. It costs about as much as a function call.
func (c *Call) Interrupted() error {
	if c.Context == nil || c.Context.Err() == nil {
		return nil
	}
	return context.Cause(c.Context)
}

// IsNull reports whether c.Nulls marks a row.
func (c *Call) IsNull(row int) bool { return row < len(c.Nulls) && c.Nulls[row] }

// Scratch returns the call site's scratch value, which starts as zero.
func Scratch[T any](c *Call) *T {
	scratch, ok := c.Scratch.(*T)
	if !ok {
		scratch = new(T)
		c.Scratch = scratch
	}
	return scratch
}

// CastContext says where a cast applies unasked.
type CastContext uint8

// Each context also admits the casts of those before it.
const (
	Implicit CastContext = iota
	Assignment
	Explicit
)

// Cast is a row of pg_cast. Casts through text, and between arrays, are rules of the planner.
type Cast struct {
	From, To   *types.Type
	Context    CastContext
	Volatility Volatility
	Total      bool
	// Kernel is nil if the vector needs no change, as from integer to bigint.
	Kernel Kernel
}
