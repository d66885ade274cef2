package plan

import "slices"

// ExchangeKind says where an Exchange sends its rows.
type ExchangeKind uint8

// The kinds.
const (
	// Gather brings the rows of all tasks to the server, those of the first task first.
	Gather ExchangeKind = iota
	// Broadcast gives every task all rows of its input, which the server computes.
	Broadcast
	// ByHash brings rows with equal Keys to the same task.
	ByHash
	// ByRange gives each task a range of the Keys, by which the Window above it sorts, and with that
	// what the window must know of the other ranges.
	ByRange
)

// Exchange moves rows between the server and the tasks of a cluster. What lies below a Gather runs in
// tasks, down to any Broadcast. A plan gives the same answer if all of its exchanges only pass their rows on.
type Exchange struct {
	Unary
	Kind ExchangeKind
	// Keys have a direction only for ByRange.
	Keys []SortKey
	// Tasks is the number of tasks on the cluster's side of the exchange.
	Tasks int
}

// Exprs implements Node.
func (e *Exchange) Exprs() []*Expr { return keyPointers(e.Keys) }

// Defines implements Node.
func (e *Exchange) Defines() []*Column { return nil }

// Prune implements Node.
func (e *Exchange) Prune(needed ColumnSet) Node {
	e.Input = Narrow(e.Input, needed.With(e))
	return e
}

// Clone implements Node.
func (e *Exchange) Clone(*Renaming) Node {
	clone := *e
	clone.Keys = slices.Clone(e.Keys)
	return &clone
}

// HasExchange reports whether any part of a plan runs on a cluster.
func HasExchange(root Node) (found bool) {
	EachNode(root, func(n Node) {
		_, is := n.(*Exchange)
		found = found || is
	})
	return found
}

// WithInputs returns a copy of n that has the same columns, and other inputs.
func WithInputs(n Node, inputs ...Node) Node {
	clone := n.Clone(new(Renaming))
	for i, input := range clone.Inputs() {
		*input = inputs[i]
	}
	return clone
}
