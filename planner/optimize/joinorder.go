package optimize

import (
	"math"
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/plan"
)

// orderJoins chooses the order of all joins in a plan, finds their keys, and picks the side of each
// that becomes its table.
func (o *optimizer) orderJoins(node plan.Node) plan.Node {
	if o.canReorder(node) {
		g := o.newJoinGraph(node)
		s := &joinSearch{joinGraph: g, rows: map[relationSet]float64{}}
		return g.build(s.best())
	}
	with, _ := node.(*plan.With)
	for _, input := range node.Inputs() {
		columns := (*input).Output()
		*input = o.orderJoins(*input)
		switch node.(type) {
		// These take their inputs' columns by position, which reordering changes.
		case *plan.With, *plan.SetOp, *plan.Recursive:
			*input = plan.Exactly(*input, columns)
		}
		if with != nil {
			o.model.Define(with.Result, with.Definition)
		}
	}
	if join, ok := node.(*plan.Join); ok && !join.Lateral {
		findKeys(join)
		o.orient(join)
	}
	return node
}

// joinTree is a way to join some relations of a graph.
type joinTree struct {
	set relationSet
	// left and right are nil for a single relation.
	left, right *joinTree
	// dependent is set for a single relation that can only be the right side of its own join.
	dependent *relation
	rows      float64
	// work leaves out that of the relations, which is the same in every tree.
	work    float64
	columns int
}

// exhaustiveLimit is the most trees that are combined in every way, which takes 3^n/2 steps.
var exhaustiveLimit = tuning.Size("optimize.exhaustiveLimit", 11, 2)

type joinSearch struct {
	*joinGraph
	// rows has the size of each set that has been tried. It is estimated once, as estimates that went
	// by the order of the joins would differ, and the search would pick the one that errs lowest.
	rows map[relationSet]float64
}

// best returns the tree to build: greedy steps bring the graph down to a size that can be searched whole.
func (s *joinSearch) best() *joinTree {
	trees := make([]*joinTree, len(s.relations))
	for i, r := range s.relations {
		trees[i] = &joinTree{set: 1 << i, columns: len(r.node.Output())}
		if r.join != nil {
			trees[i].dependent = &s.relations[i]
		}
		if !s.AsWritten {
			trees[i].rows = s.model.Estimate(r.node).Rows
		}
	}
	if s.AsWritten {
		return s.inWrittenOrder(trees)
	}
	for len(trees) > exhaustiveLimit {
		trees = s.joinSmallest(trees)
	}
	return s.exhaustive(trees, byCondition)
}

// inWrittenOrder takes next the first relation that has a key to those so far, or else just the first.
func (s *joinSearch) inWrittenOrder(trees []*joinTree) *joinTree {
	root, rest := trees[0], trees[1:]
	for len(rest) > 0 {
		next := max(slices.IndexFunc(rest, func(t *joinTree) bool { return s.connection(root.set, t.set) == byKey }), 0)
		root = &joinTree{set: root.set | rest[next].set, left: root, right: rest[next]}
		rest = slices.Delete(rest, next, next+1)
	}
	return root
}

// joinSmallest is a step of the greedy search: of the best connected pairs, it joins the one with the
// smallest result.
func (s *joinSearch) joinSmallest(trees []*joinTree) []*joinTree {
	var best *joinTree
	for least := byKey; best == nil; least-- {
		for i, a := range trees {
			for _, b := range trees[i+1:] {
				joined, ok := s.combine(a, b, least)
				if ok && (best == nil || joined.rows < best.rows) {
					best = &joined
				}
			}
		}
	}
	trees = slices.DeleteFunc(trees, func(t *joinTree) bool { return t == best.right })
	trees[slices.Index(trees, best.left)] = best
	return trees
}

// exhaustive finds the cheapest tree by dynamic programming over the subsets of trees. It tries only
// pairs that are connected at least so well, unless that leaves the graph in pieces.
func (s *joinSearch) exhaustive(trees []*joinTree, least connection) *joinTree {
	best := make([]*joinTree, 1<<len(trees))
	for i, tree := range trees {
		best[1<<i] = tree
	}
	for subset := 3; subset < len(best); subset++ {
		// The half with the lowest member is listed first, so that each split comes up once.
		lowest := 1 << bits.TrailingZeros(uint(subset))
		others := subset &^ lowest
		// This steps through every subset of others that is not empty.
		for second := others; second > 0; second = (second - 1) & others {
			a, b := best[subset&^second], best[second]
			if a == nil || b == nil {
				continue
			}
			joined, ok := s.combine(a, b, least)
			if ok && (best[subset] == nil || joined.work < best[subset].work) {
				best[subset] = new(joined)
			}
		}
	}
	if all := best[len(best)-1]; all != nil {
		return all
	}
	return s.exhaustive(trees, crossProduct)
}

// combine joins two trees, if they are connected at least so well.
func (s *joinSearch) combine(a, b *joinTree, least connection) (joined joinTree, ok bool) {
	if a.dependent != nil {
		a, b = b, a
	}
	kind, swappable := plan.InnerJoin, true
	var keyed bool
	if b.dependent != nil {
		if a.dependent != nil || !a.set.has(b.dependent.needs) {
			return joined, false
		}
		join := b.dependent.join
		kind, swappable = join.Kind, canSwap(join)
		keyed = len(join.Keys) > 0
	} else {
		connection := s.connection(a.set, b.set)
		if connection < least {
			return joined, false
		}
		keyed = connection == byKey
	}
	joined = joinTree{set: a.set | b.set, left: a, right: b, columns: a.columns}
	if kind.YieldsPairs() {
		joined.columns += b.columns
	}
	joined.rows = s.rows[joined.set]
	if joined.rows == 0 {
		joined.rows = s.estimate(a, b)
		s.rows[joined.set] = joined.rows
	}
	work := cost.JoinWork(keyed, a.rows, b.rows, b.columns)
	if swappable {
		work = min(work, cost.JoinWork(keyed, b.rows, a.rows, a.columns))
	}
	joined.work = a.work + b.work + work + joined.rows
	return joined, true
}

// estimate returns the rows of two trees joined.
func (s *joinSearch) estimate(a, b *joinTree) float64 {
	describe := func(e plan.Expr) cost.Values { return s.values(e, math.Inf(1)) }
	kind, link := plan.InnerJoin, cost.NewLink()
	var keys []plan.EquiKey
	var conditions, filters []plan.Expr
	for _, p := range s.predicates {
		_, isKey := p.separates(a.set, b.set)
		if b.dependent != nil && !a.set.has(p.needs) && (a.set | b.set).has(p.needs) {
			filters = append(filters, p.expr)
		} else if p.spans(a.set, b.set) && !isKey {
			conditions = append(conditions, p.expr)
		}
	}
	limit := math.Inf(1)
	if b.dependent != nil {
		join := b.dependent.join
		kind, keys = join.Kind, join.Keys
		conditions = plan.Conjuncts(join.Condition)
		if join.Range != nil {
			limit = a.rows * float64(join.Range.Limit)
		}
	} else {
		keys = s.keys(a.set, b.set)
	}
	for _, key := range keys {
		link.AddKey(s.values(key.Left, a.rows), s.values(key.Right, b.rows))
	}
	for _, condition := range conditions {
		link.AddCondition(cost.Share(condition, describe))
	}
	rows := min(link.Rows(kind, a.rows, b.rows), limit)
	for _, condition := range filters {
		// The NULLs that the join makes up are not in the statistics.
		const leastShare = 0.2
		rows *= max(cost.Share(condition, describe), leastShare)
	}
	return max(rows, 1)
}

// build returns the plan of a tree.
func (g *joinGraph) build(tree *joinTree) plan.Node {
	if tree.left == nil {
		return filtered(g.relations[bits.TrailingZeros64(uint64(tree.set))].node, g.takePredicates(tree.set))
	}
	left := g.build(tree.left)
	var join *plan.Join
	if dependent := tree.right.dependent; dependent != nil {
		join = dependent.join
		join.Left, join.Right = left, dependent.node
		join.Columns = join.Available()
	} else {
		join = newJoin(plan.InnerJoin, left, g.build(tree.right), nil)
		join.Keys = g.keys(tree.left.set, tree.right.set)
		for _, p := range g.predicates {
			if _, isKey := p.separates(tree.left.set, tree.right.set); isKey {
				p.applied = true
			}
		}
		join.Condition = cheapestFirst(g.takePredicates(tree.set))
	}
	if g.AsWritten {
		g.orient(join)
	} else {
		orientBy(join, tree.left.rows, tree.right.rows)
		g.model.SetRows(join, tree.rows)
	}
	return filtered(join, g.takePredicates(tree.set))
}

// takePredicates returns the conditions that can be applied to a set, and have not been yet.
func (g *joinGraph) takePredicates(set relationSet) (conditions []plan.Expr) {
	for _, p := range g.predicates {
		if !p.applied && set.has(p.needs) {
			p.applied = true
			conditions = append(conditions, p.expr)
		}
	}
	return conditions
}
