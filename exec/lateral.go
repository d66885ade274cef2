package exec

import (
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// lateralJoin is a nested loop that runs the right side for each left row, with n.Outer bound to that row.
func (x *scope) lateralJoin(n *plan.Join) (*flow.Source, error) {
	left, err := x.open(n.Left)
	if err != nil {
		return nil, err
	}
	nulls := newBatch(n.Right.Output())
	padWithNulls(nulls, 1)
	source := left.Through(func() flow.Stage {
		args := eval.Compile(x.ctx, n.Left.Output(), n.Args...)
		inner, binding := x.binding(n.Outer)
		out := newExpansion(n.Left.Output(), n.Right.Output(), n.Columns)
		return func(b *vector.Batch, emit flow.Emit) (err error) {
			binding.Values, err = args.Eval(b)
			if err != nil {
				return err
			}
			return out.expand(b, emit, func(row int, add flow.Emit) error {
				binding.Row = row
				found := false
				err := inner.each(n.Right, func(b *vector.Batch) error { found = true; return add(b) })
				if err == nil && !found && n.Kind.KeepsLeft() {
					return add(nulls)
				}
				return err
			})
		}
	})
	source.Serial = source.Serial || plan.CallsVolatile(n.Right)
	return source, nil
}
