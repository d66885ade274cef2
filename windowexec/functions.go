package windowexec

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
	"github.com/orieldb/oriel/windowexec/internal/block"
	"github.com/orieldb/oriel/windowexec/internal/holistic"
	"github.com/orieldb/oriel/windowexec/internal/position"
)

var (
	ranking = &algorithm{name: "ranking"}
	lookup  = &algorithm{name: "lookup"}
	// reordering serves the functions that have an ORDER BY of their own, and reorderedCounts dense_rank.
	reordering      = &algorithm{name: "wavelet matrix"}
	reorderedCounts = &algorithm{name: "counted set"}
)

// windowFunction is a function that exists only over a window.
type windowFunction struct {
	kind             function.WindowKind
	algorithm        *algorithm
	minArgs, maxArgs int
	start            func(w *Worker, c *plannedCall) position.Evaluator
}

func byPeers(kind function.WindowKind, start func(*block.Cursor, *block.Peers) position.Evaluator) windowFunction {
	return windowFunction{kind, ranking, 0, 0, func(w *Worker, c *plannedCall) position.Evaluator {
		return start(w.cursor, w.peersOf(c))
	}}
}

func neighbour(kind function.WindowKind) windowFunction {
	return windowFunction{kind, lookup, 1, 3, func(w *Worker, c *plannedCall) position.Evaluator {
		return position.Lead(w.cursor, c.Args, kind == function.Lag, c.ignoreNulls)
	}}
}

// windowFunctions gives the names in Call.Function their meaning.
var windowFunctions = map[string]windowFunction{
	"row_number": {function.RowNumber, ranking, 0, 0, func(w *Worker, _ *plannedCall) position.Evaluator {
		return position.RowNumber(w.cursor)
	}},
	"rank":         byPeers(function.Rank, position.Rank),
	"dense_rank":   byPeers(function.DenseRank, position.DenseRank),
	"percent_rank": byPeers(function.PercentRank, position.PercentRank),
	"cume_dist":    byPeers(function.CumeDist, position.CumeDist),
	"ntile": {function.Ntile, ranking, 1, 1, func(w *Worker, c *plannedCall) position.Evaluator {
		return position.Ntile(w.cursor, c.Args[0])
	}},
	"fill": {function.Fill, lookup, 1, 1, func(w *Worker, c *plannedCall) position.Evaluator {
		return position.Fill(w.cursor, c.Args[0], w.plan.window.Order[0].op)
	}},
	"lead": neighbour(function.Lead),
	"lag":  neighbour(function.Lag),
	"first_value": {function.FirstValue, lookup, 1, 1, func(w *Worker, c *plannedCall) position.Evaluator {
		return position.FirstValue(w.cursor, w.framesOf(c), c.Args[0], c.ignoreNulls)
	}},
	"last_value": {function.LastValue, lookup, 1, 1, func(w *Worker, c *plannedCall) position.Evaluator {
		return position.LastValue(w.cursor, w.framesOf(c), c.Args[0], c.ignoreNulls)
	}},
	"nth_value": {function.NthValue, lookup, 2, 2, func(w *Worker, c *plannedCall) position.Evaluator {
		return position.NthValue(w.cursor, w.framesOf(c), c.Args[0], c.Args[1], c.ignoreNulls)
	}},
}

func (f windowFunction) check(c *Call, args []block.Operand) error {
	fits := f.minArgs <= len(args) && len(args) <= f.maxArgs
	// A value may come first, then a count, and last a default for the value.
	if count := block.Bit(f.algorithm == lookup); fits && count < len(args) {
		fits = args[count].Type.Kind == vector.Int && (len(args) < 3 || args[2].Type.Kind == args[0].Type.Kind)
	}
	switch {
	case !fits:
		return pgerr.New(pgerr.UndefinedFunction, "function %s does not take these arguments", c.Function)
	case c.Distinct || c.Filter.op.Present():
		return pgerr.Unsupported("DISTINCT or FILTER on the window function %s", c.Function)
	case c.IgnoreNulls && !f.kind.ReturnsValue():
		return pgerr.New(pgerr.FeatureNotSupported, "function %s does not allow RESPECT/IGNORE NULLS", c.Function)
	}
	return nil
}

// reorder makes a call look at its frame in the order of some keys.
func (p *plannedCall) reorder(keys []Key) {
	p.algorithm = reordering
	if p.window.kind == function.DenseRank {
		p.algorithm = reorderedCounts
	}
	p.OrderBy = sortKeys(keys)
	p.window.start = func(w *Worker, c *plannedCall) position.Evaluator {
		return holistic.Reordered(w.cursor, holistic.Reordering{
			Kind: c.window.kind, Args: c.Args, OrderBy: c.OrderBy, IgnoreNulls: c.ignoreNulls, Frames: w.framesOf(c),
		})
	}
}

func checkFill(c *Call, order []Key) error {
	isLinear := func(t *types.Type) bool {
		return t.Category == types.CategoryNumeric || t.Category == types.CategoryDateTime && t != types.TimeTZ
	}
	switch {
	case len(order) != 1 || len(c.OrderBy) > 0:
		return invalid("fill requires exactly one ORDER BY column, in its window")
	case !isLinear(c.Args[0].op.Type) || !isLinear(order[0].op.Type) && order[0].op.Type != types.Interval:
		return pgerr.Unsupported("fill of type %s over an ORDER BY column of type %s", c.Args[0].op.Type, order[0].op.Type)
	}
	return nil
}
