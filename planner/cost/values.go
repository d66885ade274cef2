package cost

import (
	"math"
	"slices"

	"github.com/orieldb/oriel/sql/types"

	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
)

// Values describes what an expression takes in the rows of a node.
type Values struct {
	// Distinct is the number of different values in those rows.
	Distinct float64
	// Domain is the number of values that they were drawn from. A filter on another column lowers
	// Distinct and leaves Domain, and that is how a join learns what share of its keys is gone.
	Domain    float64
	NullShare float64

	// For integers, domain is the range of the Domain, and seen the part of it that the rows are in.
	domain, seen interval
	// origin is the scan that a column comes from. It reads tableRows, and its filter keeps originRows.
	origin                *plan.Scan
	tableRows, originRows float64
	width                 float64
}

// interval is the integers in [low, end). The zero value stands for an unknown one.
type interval struct{ low, end float64 }

func (i interval) length() float64 { return max(i.end-i.low, 0) }

func (i interval) intersect(other interval) interval {
	return interval{max(i.low, other.low), min(i.end, other.end)}
}

type columnOf struct {
	node   plan.Node
	column *plan.Column
}

// unknownValues takes a column of which nothing is known to be a key, as those in joins mostly are.
func unknownValues(rows float64) Values {
	return Values{Distinct: rows, Domain: rows, tableRows: rows}
}

// Values describes an expression over the output of a node.
func (m *Model) Values(node plan.Node, e plan.Expr) Values {
	rows := m.Estimate(node).Rows
	return Derive(e, rows, func(column *plan.Column) Values { return m.column(node, column) })
}

// Derive describes an expression over so many rows, given a description of each column.
func Derive(e plan.Expr, rows float64, describe func(*plan.Column) Values) Values {
	if column, ok := plan.Unwrap(e).(*plan.Column); ok {
		return describe(column)
	}
	// A function of columns has at most a value for each of their combinations.
	derived := Values{Distinct: 1, Domain: 1}
	seen := plan.ColumnSet{}
	plan.EachUse(e, func(column *plan.Column) {
		if !seen[column] {
			seen[column] = true
			v := describe(column)
			derived.Distinct *= v.Distinct
			derived.Domain *= v.Domain
			derived.tableRows = max(derived.tableRows, v.tableRows)
		}
	})
	if e.Type() == types.Bool {
		derived.Distinct, derived.Domain = 2, 2
	}
	derived.Distinct = min(derived.Distinct, rows)
	derived.Domain = min(derived.Domain, max(derived.tableRows, rows))
	return derived
}

func (m *Model) column(node plan.Node, column *plan.Column) Values {
	key := columnOf{node, column}
	v, known := m.values[key]
	if known {
		return v
	}
	if !slices.Contains(node.Output(), column) {
		return unknownValues(1) // It belongs to an enclosing query, and so is fixed.
	}
	v = m.describe(node, column)
	v.Distinct = max(min(v.Distinct, m.Estimate(node).Rows), 1)
	v.Domain = max(v.Domain, v.Distinct)
	m.values[key] = v
	return v
}

func (m *Model) describe(node plan.Node, column *plan.Column) Values {
	position := slices.Index(node.Output(), column)
	switch n := node.(type) {
	case *plan.Scan:
		return m.storedColumn(n, column)
	case *plan.Filter:
		return m.filteredColumn(n, column)
	case *plan.Project:
		return m.Values(n.Input, n.Items[position].Expr)
	case *plan.Join:
		return m.joinedColumn(n, column)
	case *plan.Aggregate:
		if position < len(n.Keys) {
			return m.Values(n.Input, n.Keys[position].Expr)
		}
	case *plan.SetOp:
		return m.combinedColumn(n, position)
	case *plan.SharedScan:
		if definition := m.definitions[n.Result]; definition != nil {
			return m.column(definition, definition.Output()[n.Ordinals[position]])
		}
	default:
		for _, input := range slices.Backward(node.Inputs()) {
			if slices.Contains((*input).Output(), column) {
				return m.column(*input, column)
			}
		}
	}
	return unknownValues(m.Estimate(node).Rows)
}

// statistics returns those of some columns of a scan, or nil.
func (m *Model) statistics(n *plan.Scan, columns []*plan.Column) []*tablescan.Statistics {
	ordinals := make([]int, len(columns))
	for i, column := range columns {
		ordinals[i] = n.Ordinals[slices.Index(n.Columns, column)]
	}
	if m.data == nil || slices.Contains(ordinals, plan.RowID) {
		return nil
	}
	source, err := m.data.Source(n.Table)
	if err != nil {
		return nil
	}
	list, err := source.Statistics(ordinals)
	if err != nil {
		return nil
	}
	return list
}

func (m *Model) storedColumn(n *plan.Scan, column *plan.Column) Values {
	v := unknownValues(m.Estimate(n).Rows)
	v.origin, v.originRows = n, v.tableRows
	if list := m.statistics(n, []*plan.Column{column}); list != nil {
		s := list[0]
		v.Distinct, v.Domain = s.Distinct, s.Distinct
		v.NullShare, v.width = s.NullShare, s.Width
		if s.HasRange {
			v.domain = interval{float64(s.Low), float64(s.High) + 1}
			v.seen = v.domain
		}
	}
	return v
}

func (m *Model) filteredColumn(n *plan.Filter, column *plan.Column) Values {
	v := m.column(n.Input, column)
	before, after := m.Estimate(n.Input).Rows, m.Estimate(n).Rows
	// A value is left unless all its rows are gone. It has before/Distinct rows, and the filter is taken
	// to keep each by itself, with a chance of after/before.
	v.Distinct *= 1 - math.Pow(1-min(after/before, 1), before/v.Distinct)
	v.originRows = min(v.originRows, after)
	ownShare := 1.0
	for _, condition := range plan.Conjuncts(n.Condition) {
		uses := plan.ColumnSet{}
		uses.AddUses(condition)
		if len(uses) == 1 && uses[column] {
			ownShare = min(ownShare, m.guessShare(n.Input, condition))
			v.NullShare = 0
		}
	}
	v.Distinct = min(v.Distinct, v.Domain*ownShare)
	if scan, ok := n.Input.(*plan.Scan); ok {
		m.narrowBySample(&v, scan, column, m.matches[n])
	}
	return v
}

// narrowBySample refines the description of a column by the sampled rows that pass a filter.
func (m *Model) narrowBySample(v *Values, scan *plan.Scan, column *plan.Column, matches []int32) {
	if len(matches) == 0 || v.domain.length() == 0 {
		return
	}
	list := m.statistics(scan, []*plan.Column{column})
	if list == nil {
		return
	}
	sample := list[0].Sample
	seen := interval{math.Inf(1), math.Inf(-1)}
	for _, row := range matches {
		if int(row) < sample.Len() && !sample.IsNull(int(row)) {
			value := float64(sample.Ints[row])
			seen = interval{min(seen.low, value), max(seen.end, value+1)}
		}
	}
	// A few rows say little about the ends, unless the rows that they stand for lie close together.
	const enough = 30
	if seen.length() > 0 && (len(matches) >= enough || seen.length() < v.domain.length()/20) {
		v.seen = seen
	}
}

func (m *Model) joinedColumn(n *plan.Join, column *plan.Column) Values {
	side, other := n.Left, n.Right
	padded := n.Kind.KeepsRight()
	switch {
	case column == n.Mark:
		return Values{Distinct: 2, Domain: 2}
	case !slices.Contains(side.Output(), column):
		side, other = other, side
		padded = n.Kind.KeepsLeft()
	}
	v := m.column(side, column)
	if padded && !n.Lateral {
		matched := m.link(n).pairs(m.Estimate(side).Rows, m.Estimate(other).Rows)
		v.NullShare = max(v.NullShare, 1-matched/m.Estimate(n).Rows)
	}
	return v
}

// combinedColumn takes the branches of a set operation to draw on one domain.
func (m *Model) combinedColumn(n *plan.SetOp, position int) Values {
	var v Values
	for i, branch := range n.Branches {
		own := m.column(branch, branch.Output()[position])
		if i == 0 {
			v = own
			continue
		}
		v.Domain = max(v.Domain, own.Domain)
		v.Distinct = min(v.Distinct+own.Distinct, v.Domain)
		v.tableRows += own.tableRows
		v.origin = nil
		if own.domain.length() == 0 || v.domain.length() == 0 {
			v.domain = interval{}
		} else {
			v.domain = interval{min(v.domain.low, own.domain.low), max(v.domain.end, own.domain.end)}
		}
		v.seen = v.domain
	}
	return v
}
