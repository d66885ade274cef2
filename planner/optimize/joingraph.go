package optimize

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/plan"
)

// relationSet has a bit for each relation of a joinGraph.
type relationSet uint64

// maxRelations is the width of a relationSet. A larger tree of joins is cut into several graphs.
const maxRelations = 64

func (s relationSet) has(other relationSet) bool { return s&other == other }
func (s relationSet) count() int                 { return bits.OnesCount64(uint64(s)) }

// joinGraph is a tree of joins as what it must do, in whichever order.
type joinGraph struct {
	*optimizer
	relations  []relation
	predicates []*predicate
	classes    []equalityClass
	// owner is the relation that brings each column. Other columns belong to an enclosing query.
	owner map[*plan.Column]int
}

// relation is an input of the joins.
type relation struct {
	node plan.Node
	// join is set for a dependent relation: the right side of a left, semi, anti or mark join. Those
	// work on each left row by itself, and so can be done on any set of relations that has what they
	// need. That is how an inner join gets below an outer one.
	join  *plan.Join
	needs relationSet
}

// predicate is a condition of an inner join, or of a filter between the joins.
type predicate struct {
	expr  plan.Expr
	needs relationSet
	// For an equality, left and right are what its sides need.
	key         plan.EquiKey
	left, right relationSet
	applied     bool
}

// separates reports whether p is an equality between two sets, and returns it with its left side in a.
func (p *predicate) separates(a, b relationSet) (plan.EquiKey, bool) {
	switch {
	case p.left == 0 || p.right == 0:
	case a.has(p.left) && b.has(p.right):
		return p.key, true
	case a.has(p.right) && b.has(p.left):
		return plan.EquiKey{Left: p.key.Right, Right: p.key.Left, NullsMatch: p.key.NullsMatch}, true
	}
	return plan.EquiKey{}, false
}

// equalityClass is columns that are all equal. Any two relations that have one can be joined on it,
// whether or not the query compares those two.
type equalityClass struct {
	columns   []*plan.Column
	relations relationSet
}

// canReorder reports whether a node is a part of a join graph, and not one of its relations.
func (o *optimizer) canReorder(node plan.Node) bool {
	switch n := node.(type) {
	case *plan.Filter:
		_, joins := n.Input.(*plan.Join)
		return joins && !n.Pinned && !isLate(n.Condition) && o.canReorder(n.Input)
	case *plan.Join:
		if o.AsWritten {
			return isPlainInner(n)
		}
		return !n.Lateral && n.Kind != plan.FullJoin && (isPlainInner(n) || !plan.IsVolatile(n.Condition))
	}
	return false
}

// newJoinGraph flattens a tree of joins. An equality between columns of two independent relations
// goes into a class, and every other condition becomes a predicate.
func (o *optimizer) newJoinGraph(root plan.Node) *joinGraph {
	g := &joinGraph{optimizer: o, owner: map[*plan.Column]int{}}
	var conditions []plan.Expr
	g.add(root, maxRelations, &conditions)

	classes := equivalence{}
	for _, condition := range conditions {
		left, right := equalColumns(condition)
		if g.isIndependent(left) && g.isIndependent(right) && g.owner[left] != g.owner[right] {
			classes.unite(left, right)
			continue
		}
		p := &predicate{expr: condition, needs: g.needs(condition)}
		if key, ok := plan.AsEquality(condition); ok {
			p.key = key
			p.left, p.right = g.needs(key.Left), g.needs(key.Right)
		}
		g.predicates = append(g.predicates, p)
	}
	// Going by the conditions again keeps the classes, and so the plan, the same from run to run.
	for _, condition := range conditions {
		left, _ := equalColumns(condition)
		if columns := classes[left]; columns != nil && *columns != nil {
			g.classes = append(g.classes, equalityClass{*columns, g.needs(plan.Exprs(*columns)...)})
			*columns = nil
		}
	}
	return g
}

// add takes in a tree, as at most room relations, and returns those.
func (g *joinGraph) add(node plan.Node, room int, conditions *[]plan.Expr) relationSet {
	if room < 2 || !g.canReorder(node) {
		return g.addRelation(relation{node: g.orderJoins(node)})
	}
	if filter, ok := node.(*plan.Filter); ok {
		added := g.add(filter.Input, room, conditions)
		*conditions = append(*conditions, plan.Conjuncts(filter.Condition)...)
		return added
	}
	join := node.(*plan.Join)
	if join.Kind == plan.RightJoin {
		swapSides(join)
	}
	left := g.add(join.Left, room-1, conditions)
	if isPlainInner(join) {
		right := g.add(join.Right, room-left.count(), conditions)
		*conditions = append(*conditions, plan.Conjuncts(join.Condition)...)
		return left | right
	}
	findKeys(join)
	var needs relationSet
	for _, e := range join.Exprs() {
		needs |= g.needs(*e)
	}
	// A join that reads nothing of its left side still needs one, and keeps that which it was written on.
	return left | g.addRelation(relation{g.orderJoins(join.Right), join, cmp.Or(needs, left)})
}

func (g *joinGraph) addRelation(r relation) relationSet {
	index := len(g.relations)
	for _, column := range r.node.Output() {
		g.owner[column] = index
	}
	if r.join != nil && r.join.Mark != nil {
		g.owner[r.join.Mark] = index
	}
	g.relations = append(g.relations, r)
	return 1 << index
}

// isIndependent reports whether a column, which may be nil, comes from a relation that is not dependent.
func (g *joinGraph) isIndependent(column *plan.Column) bool {
	index, ok := g.owner[column]
	return ok && g.relations[index].join == nil
}

// needs returns the relations that expressions read.
func (g *joinGraph) needs(list ...plan.Expr) (set relationSet) {
	for _, e := range list {
		plan.EachUse(e, func(column *plan.Column) {
			if index, ok := g.owner[column]; ok {
				set |= 1 << index
			}
		})
	}
	return set
}

// connection says how two sets of relations can be joined.
type connection uint8

const (
	crossProduct connection = iota
	byCondition
	byKey
)

func (g *joinGraph) connection(a, b relationSet) connection {
	for _, class := range g.classes {
		if class.relations&a != 0 && class.relations&b != 0 {
			return byKey
		}
	}
	found := crossProduct
	for _, p := range g.predicates {
		if !p.spans(a, b) {
			continue
		}
		if _, ok := p.separates(a, b); ok {
			return byKey
		}
		found = byCondition
	}
	return found
}

// spans reports whether joining two sets is the first chance to apply p.
func (p *predicate) spans(a, b relationSet) bool {
	return (a | b).has(p.needs) && !a.has(p.needs) && !b.has(p.needs)
}

// members returns the columns of a class that a set of relations has. The first is the one that
// takes the fewest values, and so stands for them all.
func (g *joinGraph) members(class equalityClass, set relationSet) []*plan.Column {
	elsewhere := func(c *plan.Column) bool { return !set.has(1 << g.owner[c]) }
	members := slices.DeleteFunc(slices.Clone(class.columns), elsewhere)
	if len(members) > 1 && !g.AsWritten {
		slices.SortStableFunc(members, func(a, b *plan.Column) int {
			return cmp.Compare(g.column(a).Domain, g.column(b).Domain)
		})
	}
	return members
}

// keys returns the equalities between two sets of relations.
func (g *joinGraph) keys(a, b relationSet) (keys []plan.EquiKey) {
	for _, class := range g.classes {
		if class.relations&a == 0 || class.relations&b == 0 {
			continue
		}
		left, right := g.members(class, a), g.members(class, b)
		keys = append(keys, plan.EquiKey{Left: left[0], Right: right[0]})
		// The members on one side are known to be equal only once that side has been joined on them.
		for i := 1; i < len(left) && (class.relations&a).count() == 1; i++ {
			keys = append(keys, plan.EquiKey{Left: left[i], Right: right[0]})
		}
		for i := 1; i < len(right) && (class.relations&b).count() == 1; i++ {
			keys = append(keys, plan.EquiKey{Left: left[0], Right: right[i]})
		}
	}
	for _, p := range g.predicates {
		if key, ok := p.separates(a, b); ok {
			keys = append(keys, key)
		}
	}
	return keys
}

// column describes a column as it is in its own relation, before any join.
func (g *joinGraph) column(column *plan.Column) cost.Values {
	index, ok := g.owner[column]
	if !ok {
		return cost.Values{Distinct: 1, Domain: 1}
	}
	if join := g.relations[index].join; join != nil && join.Mark == column {
		return cost.Values{Distinct: 2, Domain: 2}
	}
	return g.model.Values(g.relations[index].node, column)
}

// values describes an expression in the rows of a tree.
func (g *joinGraph) values(e plan.Expr, rows float64) cost.Values {
	v := cost.Derive(e, rows, g.column)
	v.Distinct = min(v.Distinct, rows)
	return v
}
