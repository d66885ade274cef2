// Package cost estimates how many rows a plan yields, and how much work that takes.
// It is a part of the server, not an API.
//
// A condition on one table is tried on the table's sample, which needs no assumption about how its
// columns are related. Everything else follows from counts of distinct values, on the usual
// assumptions that values are uniform and columns independent. Estimates only choose among plans that
// give the same rows, so whatever goes wrong in making one leads to a default, and never to an error.
package cost

import (
	"cmp"
	"fmt"
	"math"

	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// Data is the planner's way to the values in the database.
type Data interface {
	// Source returns the rows of a relation.
	Source(table *plan.Table) (tablescan.Source, error)
	// Select returns the rows of a batch, which has the given columns, that satisfy a condition.
	Select(condition plan.Expr, columns []*plan.Column, rows *vector.Batch) ([]int32, error)
}

// Model estimates the nodes of one statement. It remembers its answers, so a node must not be changed,
// other than by pruning, once it has been asked about.
type Model struct {
	data        Data
	estimates   map[plan.Node]Estimate
	values      map[columnOf]Values
	matches     map[*plan.Filter][]int32
	definitions map[*plan.Shared]plan.Node
}

// NewModel returns a model. With nil data it knows only the sizes of tables.
func NewModel(data Data) *Model {
	return &Model{
		data:        data,
		estimates:   map[plan.Node]Estimate{},
		values:      map[columnOf]Values{},
		matches:     map[*plan.Filter][]int32{},
		definitions: map[*plan.Shared]plan.Node{},
	}
}

// Define says which plan the scans of a shared result read.
func (m *Model) Define(result *plan.Shared, definition plan.Node) { m.definitions[result] = definition }

// SetRows settles the size of a join, so that the plan above it is chosen by the figure that chose the join.
func (m *Model) SetRows(n *plan.Join, rows float64) {
	e := m.Estimate(n)
	e.Rows = rows
	m.estimates[n] = e
}

// Estimate is what a node is expected to do. The unit of work is passing on one row, about a nanosecond.
type Estimate struct {
	// Rows is at least 1, as a plan that counts on no rows is ruined by a few.
	Rows float64
	// Startup is the work before the first row, and Total all of it. Both include the inputs'.
	Startup, Total float64
}

// The work of operators for each row. The ratios are what matters, and are those of profiles.
const (
	buildWork       = 4
	buildColumnWork = 1
	groupWork       = 6
	sortWork        = 12
	// A table of up to cachedRows is probed in the cache.
	cachedRows      = 1 << 16
	cachedProbeWork = 1
	probeWork       = 3
	// mostRows keeps products of many sizes finite.
	mostRows = 1e30
)

// Estimate returns the estimate for a node.
func (m *Model) Estimate(node plan.Node) Estimate {
	e, known := m.estimates[node]
	if !known {
		e = m.estimate(node)
		e.Rows = min(max(e.Rows, 1), mostRows)
		m.estimates[node] = e
	}
	return e
}

func (m *Model) estimate(node plan.Node) Estimate {
	switch n := node.(type) {
	case *plan.Scan:
		return produced(float64(n.Table.Rows))
	case *plan.Values:
		return produced(float64(len(n.Rows)))
	case *plan.FunctionScan:
		return produced(setRows(n.Calls[0].Expr))
	case *plan.SharedScan:
		if definition := m.definitions[n.Result]; definition != nil {
			return produced(m.Estimate(definition).Rows)
		}
		return produced(unknownSet)
	case *plan.Join:
		return m.join(n)
	case *plan.AsOfJoin:
		left, right := m.Estimate(n.Left), m.Estimate(n.Right)
		startup := right.Total + (sortWork+buildWork)*right.Rows
		return Estimate{left.Rows, startup + left.Startup, startup + left.Total + probeWork*left.Rows}
	case *plan.SetOp:
		return m.setOperation(n)
	case *plan.With:
		m.Define(n.Result, n.Definition)
		definition, in := m.Estimate(n.Definition), m.Estimate(n.Input)
		return Estimate{in.Rows, definition.Total + in.Startup, definition.Total + in.Total}
	case *plan.Recursive:
		const rounds = 10
		seed, step := m.Estimate(n.Seed), m.Estimate(n.Step)
		return Estimate{seed.Rows + rounds*step.Rows, seed.Startup, seed.Total + rounds*step.Total}
	}
	return m.estimateUnary(node)
}

func (m *Model) estimateUnary(node plan.Node) Estimate {
	if len(node.Inputs()) != 1 {
		panic(fmt.Sprintf("cannot estimate %T", node))
	}
	input := *node.Inputs()[0]
	in := m.Estimate(input)
	switch n := node.(type) {
	case *plan.Project, *plan.Lock, *plan.Modify, *plan.Exchange:
		return in.streamed(in.Rows)
	case *plan.Filter:
		return in.streamed(in.Rows * m.filterShare(n))
	case *plan.ProjectSet:
		return in.streamed(in.Rows * setRows(n.Sets[0].Expr))
	case *plan.Distinct:
		return in.streamed(m.Groups(input, n.Keys))
	case *plan.Lookup:
		return in.blocked(in.Rows/m.Groups(input, plan.LeftKeys(n.Keys)), buildWork)
	case *plan.Sort:
		if n.Presorted {
			return in
		}
		return in.blocked(in.Rows, sortWork)
	case *plan.GapFill:
		return in.streamed(max(2*in.Rows, unknownSet))
	case *plan.Window, *plan.Match:
		return in.blocked(in.Rows, sortWork)
	case *plan.Aggregate:
		return in.blocked(m.aggregateRows(n), groupWork)
	case *plan.Limit:
		rows := in.Rows
		if count, ok := integer(n.Count); ok {
			rows = min(rows, count)
		}
		return Estimate{rows, in.Startup, in.Startup + (in.Total-in.Startup)*max(rows, 0)/in.Rows}
	}
	panic(fmt.Sprintf("cannot estimate %T", node))
}

func produced(rows float64) Estimate { return Estimate{Rows: rows, Total: rows} }

// streamed is the estimate of an operator that yields rows while it reads its input.
func (in Estimate) streamed(rows float64) Estimate {
	return Estimate{rows, in.Startup, in.Total + max(in.Rows, rows)}
}

// blocked is the estimate of an operator that reads all of its input first.
func (in Estimate) blocked(rows, workPerRow float64) Estimate {
	startup := in.Total + workPerRow*in.Rows
	return Estimate{rows, startup, startup + rows}
}

func (m *Model) setOperation(n *plan.SetOp) Estimate {
	var sum Estimate
	least := math.Inf(1)
	for _, branch := range n.Branches {
		e := m.Estimate(branch)
		sum.Rows += e.Rows
		sum.Total += e.Total
		least = min(least, e.Rows)
	}
	switch n.Operator {
	case plan.Intersect:
		return sum.blocked(least/2, groupWork)
	case plan.Except:
		return sum.blocked(m.Estimate(n.Branches[0]).Rows/2, groupWork)
	}
	return sum
}

func (m *Model) aggregateRows(n *plan.Aggregate) float64 {
	keys := plan.ItemExprs(n.Keys)
	if n.Sets == nil {
		return m.Groups(n.Input, keys)
	}
	rows := 0.0
	for _, set := range n.Sets {
		var own []plan.Expr
		for _, key := range set {
			own = append(own, keys[key])
		}
		rows += m.Groups(n.Input, own)
	}
	return rows
}

// Groups returns the number of different combinations of keys in a node's rows.
// The keys that come from one table have at most as many as that has rows.
func (m *Model) Groups(node plan.Node, keys []plan.Expr) float64 {
	combinations := 1.0
	byOrigin := map[*plan.Scan]float64{}
	for _, key := range keys {
		v := m.Values(node, key)
		if v.origin == nil {
			combinations *= v.Distinct
			continue
		}
		before := max(byOrigin[v.origin], 1)
		byOrigin[v.origin] = max(min(before*v.Distinct, v.originRows), before)
		combinations *= byOrigin[v.origin] / before
	}
	return min(combinations, m.Estimate(node).Rows)
}

// NewGroupWork is the work of making a group, merging it among workers, and yielding it.
const NewGroupWork = 40

// GroupingWork returns the work, for each row, of finding its group among so many.
func GroupingWork(keys []plan.Expr, groups float64) (work float64) {
	const integerKey, otherKey, cacheMiss = 2, 5, 6
	// The table misses the cache, and so do the dictionaries of the keys.
	misses := 1.0
	for _, key := range keys {
		if key.Type().Kind == vector.Int {
			work += integerKey
		} else {
			work += otherKey
			misses++
		}
	}
	if groups > cachedRows {
		work += misses * cacheMiss
	}
	return work
}

// Width returns the mean bytes of a node's rows, as EXPLAIN shows it.
func (m *Model) Width(node plan.Node) int {
	const unknownWidth = 32
	width := 0.0
	for _, column := range node.Output() {
		if size := column.Of.Size; size > 0 {
			width += float64(size)
		} else {
			width += cmp.Or(m.Values(node, column).width, unknownWidth)
		}
	}
	return int(width)
}
