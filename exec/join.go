package exec

import (
	"hash/maphash"
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

func (x *scope) join(n *plan.Join) (*flow.Source, error) {
	if n.Lateral {
		return x.lateralJoin(n)
	}
	j := &hashJoin{scope: x, node: n, stats: x.stats(n)}
	openLeft := func() (*flow.Source, error) { return x.openKeyed(n.Left, leftKeys(n.Keys)) }
	if n.Reuse {
		table, err := x.invariantTable(n, n.Right, rightKeys(n.Keys), n.Keys, n.Kind.KeepsLeft())
		if err != nil {
			return nil, err
		}
		return j.probe(table, openLeft)
	}
	right, err := x.openKeyed(n.Right, rightKeys(n.Keys))
	if err != nil {
		return nil, err
	}
	return j.open(right, openLeft, 0)
}

func leftKeys(keys []plan.EquiKey) (list []plan.Expr) {
	for _, key := range keys {
		list = append(list, key.Left)
	}
	return list
}

func rightKeys(keys []plan.EquiKey) (list []plan.Expr) {
	for _, key := range keys {
		list = append(list, key.Right)
	}
	return list
}

// openKeyed opens a plan with the values of keys in front of its columns.
func (x *scope) openKeyed(node plan.Node, keys []plan.Expr) (*flow.Source, error) {
	in, err := x.open(node)
	if err != nil {
		return nil, err
	}
	columns := node.Output()
	return x.project(in, columns, slices.Concat(keys, plan.Exprs(columns))), nil
}

// hashJoin joins two keyed sources. With no keys every pair is a candidate, as in a nested loop.
type hashJoin struct {
	*scope
	node  *plan.Join
	stats *flow.Stats
}

// open holds right in memory if it fits. Otherwise it divides both sides and joins the pieces or,
// with no keys to divide by, reads right again for each batch of left.
func (j *hashJoin) open(right *flow.Source, openLeft func() (*flow.Source, error), depth int) (*flow.Source, error) {
	n := j.node
	table := j.newJoinTable(n.Right.Output(), rightKeys(n.Keys), n.Keys, j.stats)
	seed := maphash.MakeSeed()
	var rights *divider
	var overflow *spool
	err := j.consume(right, func(b *vector.Batch) error {
		if rights != nil {
			return rights.add(b)
		}
		if overflow != nil {
			return overflow.add(b)
		}
		size := table.add(b)
		if len(n.Keys) == 0 && n.Kind != plan.InnerJoin || depth == maxDivisions {
			return table.account.must(size)
		}
		if table.account.try(size) {
			return nil
		}
		if len(n.Keys) == 0 {
			overflow = j.newSpool(j.stats)
			overflow.onDisk = true
			return table.spill(overflow.add)
		}
		rights = j.newDivider(seed, plan.TypesOf(rightKeys(n.Keys)), j.stats)
		return table.spill(rights.add)
	})
	var source *flow.Source
	release := table.account.release
	switch {
	case rights != nil:
		release = rights.close
		if err == nil {
			source, err = j.divided(rights, openLeft, seed, depth)
		}
	case overflow != nil:
		release = overflow.close
		if err == nil {
			source, err = j.blockwise(overflow, openLeft)
		}
	case err == nil:
		table.finish(n.Kind.KeepsLeft())
		source, err = j.probe(table, openLeft)
	}
	if err != nil {
		release()
		return nil, err
	}
	return alsoReleasing(source, release), nil
}

func (j *hashJoin) divided(rights *divider, openLeft func() (*flow.Source, error), seed maphash.Seed, depth int) (*flow.Source, error) {
	left, err := openLeft()
	if err != nil {
		return nil, err
	}
	lefts := j.newDivider(seed, plan.TypesOf(leftKeys(j.node.Keys)), j.stats)
	if err := j.consume(left, lefts.add); err != nil {
		lefts.close()
		return nil, err
	}
	source := flow.Generate(func(emit flow.Emit) error {
		for i := range fanOut {
			right, err := rights.pieces[i].handOver(nil)
			if err != nil {
				return err
			}
			piece, err := j.open(right, func() (*flow.Source, error) { return lefts.pieces[i].handOver(nil) }, depth+1)
			if err != nil {
				return err
			}
			if err := j.consume(piece, emit); err != nil {
				return err
			}
		}
		return nil
	})
	source.Release = lefts.close
	return source, nil
}

// blockwise is an inner join with no keys, that holds one batch of each side at a time.
func (j *hashJoin) blockwise(rights *spool, openLeft func() (*flow.Source, error)) (*flow.Source, error) {
	if err := rights.flush(); err != nil {
		return nil, err
	}
	left, err := openLeft()
	if err != nil {
		return nil, err
	}
	source := left.Through(func() flow.Stage {
		return func(b *vector.Batch, emit flow.Emit) error {
			return j.consume(rights.source(), func(block *vector.Batch) error {
				table := j.newJoinTable(j.node.Right.Output(), nil, nil, j.stats)
				table.add(block)
				table.finish(false)
				return j.newProber(table).probe(b, emit)
			})
		}
	})
	source.Serial = source.Serial || plan.IsVolatile(j.node.Condition)
	return source, nil
}

func (j *hashJoin) probe(table *joinTable, openLeft func() (*flow.Source, error)) (*flow.Source, error) {
	n := j.node
	if table.count == 0 && !n.Kind.KeepsLeft() {
		return flow.OfBatches(), nil
	}
	left, err := openLeft()
	if err != nil {
		return nil, err
	}
	if !n.Kind.KeepsRight() {
		source := left.Through(func() flow.Stage { return j.newProber(table).probe })
		source.Serial = source.Serial || plan.IsVolatile(n.Condition)
		return source, nil
	}
	p := j.newProber(table)
	p.matched = make([]bool, table.count)
	matches := j.serial(left, p.probe)
	source := concatenate([]*flow.Source{matches, flow.Generate(p.unmatched)})
	source.Serial = true
	return source, nil
}
