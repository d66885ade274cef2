// Package fold evaluates aggregates whose states can be merged. The algorithms (slide.go,
// tree.go, recompute.go) are written once, over a column of states that is either typed
// (typed.go) or any aggregate's own (general.go). No algorithm ever subtracts.
package fold

import "github.com/orieldb/oriel/sql/vector"

// algebra is one way to hold the states of an aggregate.
type algebra interface {
	// identity is equal for algebras whose states and rows are interchangeable.
	identity() any
	newStates() states
	// load prepares the rows of a block, reusing old if it can. It fails if the algebra cannot
	// hold their values. Rows from different blocks can be combined only if their scales are equal.
	load(old rows, block int) (loaded rows, scale int32, ok bool)
	// results sets out to the value of each of the first n states.
	results(s states, n int, scale int32, out *vector.Vector)
}

// rows is the arguments in one block, in the form that an algebra's states read.
type rows any

// source is the rows of a block, and the position of the first.
type source struct {
	rows  rows
	start int32
}

// state names one state. The zero state is the empty one.
type state struct {
	in   states
	slot int32
}

// states is a column of states. Its methods work on many at once, so that types are resolved
// outside the loops. Operands always combine in the order of their rows.
type states interface {
	// resize makes room for n states, whose contents are arbitrary.
	resize(n int)
	clear(lo, hi int)
	// outliveRows lets the states be kept without keeping the blocks that they were made from.
	outliveRows()
	// add adds rows [lo[i], hi[i]), one by one, to the state slots[i].
	add(slots []int32, src source, lo, hi []int32)
	// merge adds the state from[fromSlots[i]] to the state slots[i], for each i in turn.
	merge(slots []int32, from states, fromSlots []int32)
	// forward computes the seed followed by rows [anchor, hi[i]), for ascending hi. It adds that to
	// the state first+i if onto is set, and otherwise replaces the state.
	forward(first int, src source, seed state, anchor int32, hi []int32, onto bool)
	// backward sets the state first+i to rows [lo[i], anchor) followed by the seed, for ascending lo.
	backward(first int, src source, lo []int32, anchor int32, seed state)
}
