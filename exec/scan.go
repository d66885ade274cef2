package exec

import (
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
)

func (x *scope) scan(n *plan.Scan) (*flow.Source, error) {
	request := tablescan.Request{Ordinals: n.Ordinals, Ordered: n.Ordered}
	for _, bound := range n.Bounds {
		value, err := eval.Scalar(x.ctx, bound.Value)
		if err != nil || value.IsNull(0) {
			return flow.OfBatches(), err
		}
		request.Bounds = append(request.Bounds, tablescan.Bound{Ordinal: bound.Ordinal, Is: bound.Operator, Value: value})
	}
	source, err := x.Runtime.Source(n.Table)
	if err != nil {
		return nil, err
	}
	return source.Open(x.Query, request)
}
