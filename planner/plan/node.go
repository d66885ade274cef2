package plan

import "github.com/orieldb/oriel/sql/types"

// Plan is a query or a write, ready to run. Running it does not change it.
type Plan struct {
	Root Node
	// Columns describes the result, and is the Output of Root.
	Columns []*Column
	// Procedure is set for a CALL, whose arguments Root computes.
	Procedure *Call
	// Params are the types of $1, $2 and so on, given or inferred.
	Params []*types.Type
	// Command is SELECT, INSERT, UPDATE, DELETE or MERGE. Root yields a row for each row written,
	// even with no RETURNING, so the number of rows is always the count of the command tag.
	Command string
	// ReturnsRows is false for a write with no RETURNING.
	ReturnsRows bool
	// Writes is set if any part of the statement writes or locks rows.
	Writes bool
}

// Node is a relational operator. Rewrites change nodes in place, through Inputs and Exprs, so a plan
// that must stay as it is has to be copied first (Copy).
//
// The methods are all that general rules need to know of a node. Unary has a default only for those
// that a node cannot get wrong unnoticed, so a node that lacks one of the others does not compile.
// A rule that moves work across nodes treats one that it does not know as a barrier.
type Node interface {
	// Output lists the columns of the node's batches, in order.
	Output() []*Column
	Inputs() []*Node
	// Exprs lists all expressions of the node itself. One may point at nil.
	Exprs() []*Expr
	// Defines lists the columns that get their values in the node itself.
	Defines() []*Column
	// Prune drops the work that only serves columns that are not needed, in the node and below it.
	// The output of the result includes those of needed that the node had.
	Prune(needed ColumnSet) Node
	// Clone returns a node with the same inputs and expressions, in slices of its own, and with
	// the columns that it names outside of expressions renamed.
	Clone(r *Renaming) Node
}

type leaf struct{}

func (leaf) Inputs() []*Node { return nil }

// Unary is a node with one input, whose columns it passes on unless it says otherwise.
type Unary struct{ Input Node }

// Output implements Node.
func (u *Unary) Output() []*Column { return u.Input.Output() }

// Inputs implements Node.
func (u *Unary) Inputs() []*Node { return []*Node{&u.Input} }

func pointers[T any](list []T) []*T {
	result := make([]*T, len(list))
	for i := range list {
		result[i] = &list[i]
	}
	return result
}

// Failure stands for a plan in which a constant expression fails. As in PostgreSQL, that is an
// error when the statement runs or is explained, and not when it is only prepared or described.
type Failure struct {
	leaf
	Err     error
	Columns []*Column
}

// Output implements Node.
func (f *Failure) Output() []*Column { return f.Columns }

// Exprs implements Node.
func (f *Failure) Exprs() []*Expr { return nil }

// Defines implements Node.
func (f *Failure) Defines() []*Column { return f.Columns }

// Prune implements Node.
func (f *Failure) Prune(ColumnSet) Node { return f }

// Clone implements Node.
func (f *Failure) Clone(r *Renaming) Node { return &Failure{Err: f.Err, Columns: r.Columns(f.Columns)} }
