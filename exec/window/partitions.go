package window

import (
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec"
)

// Consumer is one worker's way to compute rows of its own from sorted, whole partitions.
type Consumer func(in Partitions, emit flow.Emit) error

// Partitions is whole partitions, with the columns that a Window keeps.
type Partitions struct {
	windowexec.Input
	// InMemory says that reading any range of rows takes constant time.
	InMemory bool
	keep     []int
}

// Read implements windowexec.Input.
func (p Partitions) Read(column, lo, hi int, out *vector.Vector) error {
	return p.Input.Read(p.keep[column], lo, hi, out)
}

// OpenPartitions is Open for a node that has no calls. It sorts, streams, spills and shares out the
// partitions in the same way, and yields what the consumers make of them.
func OpenPartitions(
	ctx *eval.Context, node *plan.Window, in *flow.Source, stats *flow.Stats, newConsumer func() Consumer,
) (*flow.Source, error) {
	out, err := (&operator{ctx: ctx, stats: stats, newConsumer: newConsumer}).open(node, in)
	if err == nil {
		out.Rows = flow.UnknownRows
	}
	return out, err
}
