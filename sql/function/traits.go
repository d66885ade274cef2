package function

import (
	"slices"
	"strings"
)

// This file has the traits that a function can declare. The planner and the executor ask for these,
// and never for a name: a user's function called max or rank declares none, and so gets no shortcut.

// Comparison says which test of its type's order an operator is: the order by which values are
// sorted, grouped and stored.
type Comparison uint8

// The comparisons.
const (
	NoComparison Comparison = iota
	Equal
	NotEqual
	Less
	LessOrEqual
	Greater
	GreaterOrEqual
)

// String returns the operator's symbol.
func (c Comparison) String() string { return [...]string{"", "=", "<>", "<", "<=", ">", ">="}[c] }

// Commuted returns the comparison that gives the same result for swapped operands.
func (c Comparison) Commuted() Comparison {
	return [...]Comparison{NoComparison, Equal, NotEqual, Greater, GreaterOrEqual, Less, LessOrEqual}[c]
}

// Failures says what can make a function fail.
type Failures uint8

// The causes.
const (
	AnyFailure Failures = iota
	// DecimalOverflow is a result beyond the range of numeric.
	DecimalOverflow
	// DecimalOverflowOrZeroDivisor is that, or a second argument of zero.
	DecimalOverflowOrZeroDivisor
)

// WindowKind identifies a function that exists only over a window.
type WindowKind uint8

// The window functions.
const (
	NoWindow WindowKind = iota
	RowNumber
	Rank
	DenseRank
	PercentRank
	CumeDist
	Ntile
	// Fill interpolates between the rows of a partition, by the distances of their key.
	Fill
	Lag
	Lead
	FirstValue
	LastValue
	NthValue
	// Reordered is any of the others with an ORDER BY of its own, in which it looks at its frame.
	Reordered
)

// IsRanking reports whether the function counts up from 1 along a partition, so that an upper bound
// on its result keeps only the first rows.
func (k WindowKind) IsRanking() bool { return k == RowNumber || k == Rank || k == DenseRank }

// TreatsPeersAlike reports whether rows that tie on the ORDER BY always get the same result.
func (k WindowKind) TreatsPeersAlike() bool { return Rank <= k && k <= CumeDist }

// ReturnsValue reports whether the result is the first argument's value on some row. Only such a
// function can ignore NULLs.
func (k WindowKind) ReturnsValue() bool { return k >= Lag }

// ReadsFrame reports whether the result depends on the frame clause.
func (k WindowKind) ReadsFrame() bool { return k >= FirstValue }

// AggregateKind identifies an aggregate for which there is a faster algorithm than merging its states.
type AggregateKind uint8

// The kinds.
const (
	OtherAggregate AggregateKind = iota
	Count
	Sum
	Avg
	Min
	Max
	BoolAnd
	BoolOr
	Mode
	PercentileCont
	PercentileDisc
	MedianDeviation
	// Smoothed and Decayed are the two forms of ema.
	Smoothed
	Decayed
	// Picked returns its first argument from the row that comes first or last by its second.
	Picked
)

// GapFillKind identifies the functions of gap filling.
type GapFillKind uint8

// The kinds.
const (
	NoGapFill GapFillKind = iota
	// GapBucket is time_bucket_gapfill. Its last two arguments are the start and the finish.
	GapBucket
	CarryForward
	Interpolate
)

// CatalogSchema is the schema of all built-in functions.
const CatalogSchema = "pg_catalog"

// IsBuiltin reports whether f is PostgreSQL's function of that name, and not a user's.
func (f *Function) IsBuiltin() bool { return f.Schema == CatalogSchema }

// IsWindow reports whether f exists only over a window.
func (f *Function) IsWindow() bool { return f.Window != NoWindow }

// IsOperator reports whether f is named by a symbol, and written between or before its arguments.
func (f *Function) IsOperator() bool {
	return f.IsBuiltin() && strings.ContainsAny(f.Name[:1], "+-*/<>=~!@#%^&|`?")
}

// BuiltinName returns the name of a built-in function, and "" for a user's. It serves the tables that
// translate PostgreSQL's functions into another notation.
func (f *Function) BuiltinName() string {
	if !f.IsBuiltin() {
		return ""
	}
	return f.Name
}

// Is reports whether f and other are the same function. One that is not built in can have several instances.
func (f *Function) Is(other *Function) bool {
	return f == other || !f.IsBuiltin() && f.OID == other.OID && f.Schema == other.Schema && f.Name == other.Name &&
		slices.Equal(f.Args, other.Args)
}
