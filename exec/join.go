package exec

import (
	"slices"
	"sync/atomic"

	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// A join makes a table of its right side, and probes that with its left. Every kind of join goes the
// same way: a matcher (matcher.go) proposes right rows for each left row, and a prober (prober.go)
// tests them, counts them, and yields what the kind asks for. A right side that does not fit into memory
// is partitioned along with the left, or else read in blocks (joinspill.go).

// joinSide is what a join computes of one input: its keys, and the columns that it passes on or tests.
type joinSide struct {
	node  plan.Node
	exprs []plan.Expr
	// columns has the column at each position, or nil where that is not just a column.
	columns []*plan.Column
	key     spillKey
	// alternatives has the positions of the keys of each of Join.Alternatives.
	alternatives [][]int
}

func newJoinSide(node plan.Node, keys []plan.Expr, needed plan.ColumnSet) joinSide {
	side := joinSide{node: node}
	side.key = spillKey{side.add(keys...), plan.TypesOf(keys)}
	side.add(plan.Exprs(needed.Only(node.Output()))...)
	return side
}

// add returns the positions of expressions, of which a column is computed only once.
func (s *joinSide) add(exprs ...plan.Expr) []int {
	positions := make([]int, len(exprs))
	for i, e := range exprs {
		column, _ := e.(*plan.Column)
		positions[i] = slices.Index(s.columns, column)
		if column == nil || positions[i] < 0 {
			positions[i] = len(s.exprs)
			s.exprs, s.columns = append(s.exprs, e), append(s.columns, column)
		}
	}
	return positions
}

func (x *scope) openSide(side *joinSide) (*flow.Source, error) {
	in, err := x.open(side.node)
	if err != nil {
		return nil, err
	}
	return x.project(in, side.node.Output(), side.exprs), nil
}

// join is one run of a plan.Join.
type join struct {
	*scope
	node        *plan.Join
	stats       *flow.Stats
	left, right joinSide
	// order has the positions in right of the keys of Join.Range.
	order []int
	// rightRows and rightHasNull describe the whole right side, for a join that is NullAware.
	rightRows    int
	rightHasNull bool
}

func (x *scope) newJoin(n *plan.Join) *join {
	needed := plan.SetOf(n.Columns)
	needed.AddUses(n.Condition)
	if n.Range != nil {
		for _, bound := range n.Range.Bounds {
			needed.AddUses(bound.Value)
		}
	}
	j := &join{scope: x, node: n, stats: x.stats(n)}
	j.left = newJoinSide(n.Left, plan.LeftKeys(n.Keys), needed)
	j.right = newJoinSide(n.Right, plan.RightKeys(n.Keys), needed)
	for _, keys := range n.Alternatives {
		j.left.alternatives = append(j.left.alternatives, j.left.add(plan.LeftKeys(keys)...))
		j.right.alternatives = append(j.right.alternatives, j.right.add(plan.RightKeys(keys)...))
	}
	if n.Range != nil {
		j.order = j.right.add(plan.KeyExprs(n.Range.Order)...)
	}
	return j
}

func (x *scope) join(n *plan.Join) (*flow.Source, error) {
	if n.Lateral {
		return x.lateralJoin(n)
	}
	j := x.newJoin(n)
	var right *buildSide
	var err error
	if n.Reuse {
		// It is never partitioned, as the left side would have to be in each run.
		right, err = once(x.Executor, n, func() (*buildSide, error) { return j.buildRight(spillKey{}) })
	} else {
		right, err = j.buildRight(j.right.key)
	}
	if err != nil {
		return nil, err
	}
	j.rightRows, j.rightHasNull = right.count, right.hasNull
	source, err := j.probe(right, 0, func() (*flow.Source, error) {
		return x.withRuntimeFilters(j, right.table).openSide(&j.left)
	})
	if n.Reuse {
		return source, err
	}
	return closingAlso(source, err, right.close)
}

// closingAlso returns a source that calls release when it is closed, or calls it now if there is none.
func closingAlso(source *flow.Source, err error, release func()) (*flow.Source, error) {
	if err != nil {
		release()
		return nil, err
	}
	return alsoReleasing(source, release), nil
}

// buildSide is the right rows of a join, or of one of its partitions: a table, unless they are spilled.
type buildSide struct {
	*collection
	table *joinTable
	count int
	// hasNull says that the first key of some row is NULL. It is known only if the join is NullAware.
	hasNull bool
}

func (j *join) buildRight(key spillKey) (*buildSide, error) {
	in, err := j.openSide(&j.right)
	if err == nil && len(j.order) > 0 {
		in, err = j.sortRight(in)
	}
	if err != nil {
		return nil, err
	}
	var hasNull atomic.Bool
	if j.node.NullAware {
		rows := in.Rows
		in = in.Through(func() flow.Stage {
			return func(b *vector.Batch, emit flow.Emit) error {
				if slices.Contains(b.Columns[j.right.key.positions[0]].Nulls, true) {
					hasNull.Store(true)
				}
				return emit(b)
			}
		})
		in.Rows = rows
	}
	right, err := j.build(in, key, 0)
	if err == nil {
		right.hasNull = hasNull.Load()
	}
	return right, err
}

// sortRight puts the rows of each key together, in the order of Join.Range.
func (j *join) sortRight(in *flow.Source) (*flow.Source, error) {
	var keys []order.Key
	for _, position := range j.right.key.positions {
		keys = append(keys, order.Key{Column: position})
	}
	for i, position := range j.order {
		keys = append(keys, order.Key{Column: position, Direction: j.node.Range.Order[i].Direction})
	}
	return order.Sort(j.Query, in, plan.TypesOf(j.right.exprs), keys, -1, j.stats)
}

func (j *join) build(in *flow.Source, key spillKey, depth int) (*buildSide, error) {
	indexes := max(len(j.node.Alternatives), min(len(j.node.Keys), 1))
	rows, err := j.collect(in, plan.TypesOf(j.right.exprs), indexes, key, depth, j.stats)
	if err != nil {
		return nil, err
	}
	side := &buildSide{collection: rows}
	if rows.spilled != nil {
		for i := range rows.spilled[0].partitions {
			side.count += rows.spilled.source(i).Rows
		}
		return side, nil
	}
	side.count = rows.rows.Rows
	side.table, err = j.newTable(rows.rows)
	if err != nil {
		rows.close()
		return nil, err
	}
	rows.account.shrink(side.table.footprint())
	return side, nil
}

// probe joins the left rows with a build side, which it leaves open.
func (j *join) probe(right *buildSide, depth int, openLeft func() (*flow.Source, error)) (*flow.Source, error) {
	kind := j.node.Kind
	if right.count == 0 && !kind.KeepsLeft() {
		return flow.OfBatches(), nil
	}
	left, err := openLeft()
	if err != nil {
		return nil, err
	}
	left.Serial = left.Serial || plan.IsVolatile(j.node.Condition)
	switch {
	case right.table != nil:
		return j.probeTable(right.table, left)
	case len(right.spilled[0].partitions) == 1:
		return j.probeBlocks(right.spilled, left), nil
	}
	return j.probePartitions(right, left, depth)
}

// tracksRight reports whether the output depends on which right rows have found a match.
func (j *join) tracksRight() bool { return j.node.Kind.KeepsRight() || !j.node.Kind.YieldsLeft() }

func (j *join) probeTable(table *joinTable, left *flow.Source) (*flow.Source, error) {
	var matched rowSet
	if j.tracksRight() {
		matched = newRowSet(table.count)
	}
	matches := left.Through(func() flow.Stage { return j.newProber(table, matched).probe })
	if !j.tracksRight() {
		return matches, nil
	}
	// The right rows can be judged only after all left rows. One reader does that by itself.
	rest := j.rightRowsOf(table, matched)
	if j.node.Kind.YieldsPairs() && j.Query.WorkersFor(matches) == 1 {
		return j.serial(concatenate([]*flow.Source{matches, rest}), passOn), nil
	}
	pairs, err := j.spoolAll(matches, j.stats)
	if err != nil {
		return nil, err
	}
	return alsoReleasing(concatenate([]*flow.Source{pairs.source(), rest}), pairs.close), nil
}

func passOn(b *vector.Batch, emit flow.Emit) error { return emit(b) }

// rightRowsOf yields what a join makes of the rows of a table, once it knows which have matched.
func (j *join) rightRowsOf(table *joinTable, matched rowSet) *flow.Source {
	kind := j.node.Kind
	parts := (table.count + vector.BatchRows - 1) / vector.BatchRows
	return &flow.Source{Parts: parts, Rows: flow.UnknownRows, NewReader: func() flow.Reader {
		output := j.newOutput()
		nulls := vector.NewBatch(types.Kinds(plan.TypesOf(j.left.exprs))...)
		padWithNulls(nulls, 1)
		zeros := make([]int32, min(table.count, vector.BatchRows))
		var rows []int32
		return func(part int, emit flow.Emit) error {
			rows = rows[:0]
			output.mark.Reset()
			for row := part * vector.BatchRows; row < min((part+1)*vector.BatchRows, table.count); row++ {
				found := matched.has(int32(row))
				if kind == plan.RightMarkJoin {
					output.mark.AppendBool(found)
				} else if found != (kind == plan.RightSemiJoin) {
					continue
				}
				rows = append(rows, int32(row))
			}
			if len(rows) == 0 {
				return nil
			}
			return flow.Split(output.assemble(nulls, zeros[:len(rows)], table.rows, rows), emit)
		}
	}}
}

func (j *join) newOutput() *pairing {
	return newPairing(j.left.columns, j.right.columns, j.node.Columns)
}
