package cost

import (
	"slices"

	"github.com/orieldb/oriel/planner/plan"
)

// Link sums up the conditions between the two sides of a join.
type Link struct {
	// share is the share of pairs that are not ruled out by a NULL, a range or a condition other than a key.
	share float64
	// domain is the number of combinations of the keys, and tableRows the most that it can be.
	domain, tableRows float64
	// coverage bounds, for each side, the share of its rows whose key the other side has.
	coverage [2]float64
	keyed    bool
}

// NewLink returns the link of a cross product.
func NewLink() Link { return Link{share: 1, domain: 1, coverage: [2]float64{1, 1}} }

// AddKey adds an equality between a left and a right value.
//
// Of two domains, the smaller is taken to lie within the larger, but only where their ranges overlap:
// a calendar of two centuries has no more days that matter than the five years of facts joined to it.
func (l *Link) AddKey(left, right Values) {
	common := left.seen.intersect(right.seen)
	domain := 1.0
	for side, v := range [...]Values{left, right} {
		own := v.Domain
		if common.length() > 0 {
			own *= common.length() / v.domain.length()
			l.share *= common.length() / v.seen.length()
		}
		domain = max(domain, own)
		l.share *= 1 - v.NullShare
		l.tableRows = max(l.tableRows, v.tableRows, own)
		other := [...]Values{right, left}[side]
		l.coverage[side] = min(l.coverage[side], other.Distinct/v.Domain)
	}
	// The columns of a composite key are far from independent: they have no more combinations than
	// the table that they are the key of has rows.
	l.domain = min(l.domain*domain, l.tableRows)
	l.keyed = true
}

// AddCondition adds a condition that keeps a share of the pairs. No guess about one that spans tables
// is trusted far, as the parts of it that concern one table have already been applied to that.
func (l *Link) AddCondition(share float64) {
	const least = 0.05
	if l.keyed {
		share = max(share, least)
	}
	l.share *= share
}

// pairs is the textbook size of an inner join: two rows have the same key with a chance of 1/domain.
func (l Link) pairs(left, right float64) float64 { return left * right * l.share / l.domain }

// Rows returns the number of rows that a join of so many left and right rows yields.
func (l Link) Rows(kind plan.JoinKind, left, right float64) float64 {
	// leastUnmatched: nobody asks for the rows with no match unless some are expected.
	const leastUnmatched = 0.1
	if !kind.YieldsLeft() {
		l.coverage[0] = l.coverage[1]
		kind = kind.Mirrored()
		left, right = right, left
	}
	rows := l.pairs(left, right)
	matched := min(rows/left, l.coverage[0])
	switch kind {
	case plan.SemiJoin:
		rows = left * matched
	case plan.AntiJoin:
		rows = left * max(1-matched, leastUnmatched)
	case plan.MarkJoin:
		rows = left
	}
	if kind.KeepsLeft() && kind.YieldsPairs() {
		rows = max(rows, left)
	}
	if kind.KeepsRight() && kind.YieldsPairs() {
		rows = max(rows, right)
	}
	return min(max(rows, 1), mostRows)
}

// JoinWork returns the work of building a table of rows that have so many columns, and of probing it.
func JoinWork(keyed bool, probeRows, buildRows float64, buildColumns int) float64 {
	build := buildRows * (buildWork + buildColumnWork*float64(buildColumns))
	switch {
	case !keyed:
		return build + probeRows*buildRows
	case buildRows <= cachedRows:
		return build + probeRows*cachedProbeWork
	}
	return build + probeRows*probeWork
}

// ProbingWork returns the work, for each row, of finding its match and fetching so many columns of that.
func ProbingWork(columns int) float64 { return float64(2 * (1 + columns)) }

// link returns the link of a join whose keys have been found.
func (m *Model) link(n *plan.Join) Link {
	link := NewLink()
	for _, key := range n.Keys {
		link.AddKey(m.Values(n.Left, key.Left), m.Values(n.Right, key.Right))
	}
	describe := func(e plan.Expr) Values {
		return Derive(e, mostRows, func(column *plan.Column) Values {
			if slices.Contains(n.Left.Output(), column) {
				return m.column(n.Left, column)
			}
			return m.column(n.Right, column)
		})
	}
	for _, condition := range plan.Conjuncts(n.Condition) {
		link.AddCondition(Share(condition, describe))
	}
	if n.Range != nil {
		for range n.Range.Bounds {
			link.AddCondition(unknownShare)
		}
	}
	return link
}

func (m *Model) join(n *plan.Join) Estimate {
	left, right := m.Estimate(n.Left), m.Estimate(n.Right)
	if n.Lateral {
		return Estimate{left.Rows * right.Rows, left.Startup + right.Startup, left.Total + left.Rows*right.Total}
	}
	link := m.link(n)
	rows := link.Rows(n.Kind, left.Rows, right.Rows)
	if n.Range != nil && n.Range.Limit > 0 {
		rows = min(rows, left.Rows*float64(n.Range.Limit))
	}
	keyed := link.keyed || n.Range != nil || n.Alternatives != nil
	columns := len(n.Right.Output())
	startup := right.Total + JoinWork(keyed, 0, right.Rows, columns) + left.Startup
	return Estimate{rows, startup, right.Total + JoinWork(keyed, left.Rows, right.Rows, columns) + left.Total + rows}
}
