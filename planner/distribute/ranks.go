package distribute

import (
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

var (
	upToRow = plan.Frame{Mode: plan.Rows, End: plan.Bound{Kind: plan.CurrentRow}}
	allRows = plan.Frame{Mode: plan.Rows, End: plan.Bound{Kind: plan.UnboundedFollowing}}
)

// ranking returns a rank, or one of its relatives, from the rank among the rows that a task has and the
// counts of the carriers.
func (s *splitter) ranking(call *plan.WindowCall) plan.Expr {
	one := plan.Int(types.Int8, 1)
	// counted evaluates a function that counts rows, and adds those that came before.
	counted := func(name string) plan.Expr {
		local := s.call(s.Functions.Exact(name), plan.DefaultFrame, call.OrderKeys)
		return s.operator("+", local, s.sum(s.skipped, upToRow))
	}
	switch call.Function.Window {
	case function.RowNumber:
		return counted("row_number")
	case function.Rank:
		return counted("rank")
	case function.DenseRank:
		groups := newColumn("groups", types.Int8)
		s.skippedGroups = append(s.skippedGroups, groups)
		s.borders.Groups, s.borders.InOrder = append(s.borders.Groups, s.peerKeys(call)), true
		return s.operator("+", s.add(*call), s.sum(groups, upToRow))
	case function.PercentRank:
		others := plan.NewForm(plan.Greatest, types.Int8, s.operator("-", s.partitionRows(), one), one)
		return s.ratio(s.operator("-", counted("rank"), one), others)
	case function.CumeDist:
		return s.ratio(counted("count"), s.partitionRows())
	}
	buckets, known := s.integer(call.Args[0])
	if !known || buckets <= 0 {
		return nil
	}
	return s.ntile(s.operator("-", counted("row_number"), one), plan.Int(types.Int8, buckets))
}

// ntile returns the bucket of the row at an index. The first buckets, as many as the remainder, are larger by one.
func (s *splitter) ntile(index, buckets plan.Expr) plan.Expr {
	one, rows := plan.Int(types.Int8, 1), s.partitionRows()
	size, larger := s.operator("/", rows, buckets), s.operator("%", rows, buckets)
	largerSize := s.operator("+", size, one)
	bucket := &plan.Case{Operation: plan.Op(types.Int8,
		s.operator("<", index, s.operator("*", larger, largerSize)),
		s.operator("/", index, largerSize),
		s.operator("/", s.operator("-", index, larger), size),
	)}
	return s.cast(s.operator("+", bucket, one), types.Int4)
}

func (s *splitter) partitionRows() plan.Expr {
	return s.operator("+", s.call(s.Functions.Exact("count"), allRows, 0), s.sum(s.skipped, allRows))
}

func (s *splitter) sum(counts *plan.Column, frame plan.Frame) plan.Expr {
	return s.cast(s.call(s.Functions.Exact("sum", types.Int8), frame, 0, counts), types.Int8)
}

// call adds a call to the split window, unless that has it already.
func (s *splitter) call(f *function.Function, frame plan.Frame, orderKeys int, args ...plan.Expr) plan.Expr {
	call := plan.WindowCall{Frame: frame, OrderKeys: orderKeys}
	call.Invocation = plan.Invocation{Output: newColumn(f.Name, f.Result), Function: f, Args: args}
	for _, other := range s.split.Calls {
		if other.Same(&call.Invocation) && other.Frame.Same(frame) && other.OrderKeys == orderKeys {
			return other.Output
		}
	}
	return s.add(call)
}

func (s *splitter) operator(name string, a, b plan.Expr) plan.Expr {
	return apply(s.Functions.Exact(name, a.Type(), b.Type()), a, b)
}

func (s *splitter) ratio(a, b plan.Expr) plan.Expr {
	return s.operator("/", s.cast(a, types.Float8), s.cast(b, types.Float8))
}

func (s *splitter) cast(e plan.Expr, to *types.Type) plan.Expr {
	return &plan.Cast{
		Operation: plan.Op(to, e), Method: plan.CastKernel, Entry: s.Functions.Cast(e.Type(), to), Mod: types.NoMod,
	}
}
