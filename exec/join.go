package exec

import (
	"hash/maphash"
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/flow"
	"github.com/orieldb/oriel/exec/hash"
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

// open holds right in memory if it fits, and otherwise divides both sides and joins the pieces.
func (j *hashJoin) open(right *flow.Source, openLeft func() (*flow.Source, error), depth int) (*flow.Source, error) {
	n := j.node
	table := j.newJoinTable(n.Right.Output(), rightKeys(n.Keys), n.Keys, j.stats)
	seed := maphash.MakeSeed()
	var rights *divider
	err := j.consume(right, func(b *vector.Batch) error {
		if rights != nil {
			return rights.add(b)
		}
		size := table.add(b)
		if len(n.Keys) == 0 || depth == maxDivisions {
			return table.account.must(size)
		}
		if table.account.try(size) {
			return nil
		}
		rights = j.newDivider(seed, plan.TypesOf(rightKeys(n.Keys)), j.stats)
		return table.spill(rights)
	})
	var source *flow.Source
	release := table.account.release
	switch {
	case rights != nil:
		release = rights.close
		if err == nil {
			source, err = j.divided(rights, openLeft, seed, depth)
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

// prober is one worker's half of a hash join.
type prober struct {
	*hashJoin
	table  *joinTable
	finder *finder
	output *pairing
	// condition is evaluated on the columns that tested gathers.
	condition *eval.Program
	tested    *pairing

	// lefts and rights are candidate pairs. In a left join the table's row of NULLs follows
	// each left row's candidates, and is kept only if lastMatch is not that row.
	lefts, rights         []int32
	realLefts, realRights []int32
	lastMatch             int32
	// matched marks the right rows that found a partner, if the others are wanted.
	matched []bool
}

func (j *hashJoin) newProber(table *joinTable) *prober {
	n := j.node
	left, right := n.Left.Output(), n.Right.Output()
	p := &prober{hashJoin: j, table: table, finder: table.newFinder(), output: newPairing(left, right, n.Columns)}
	if n.Condition != nil {
		uses := plan.ColumnSet{}
		uses.AddUses(n.Condition)
		columns := uses.Only(slices.Concat(left, right))
		p.condition, p.tested = eval.CompileFilter(j.ctx, columns, n.Condition), newPairing(left, right, columns)
	}
	return p
}

func (p *prober) probe(keyed *vector.Batch, emit flow.Emit) error {
	keys, padded := len(p.node.Keys), p.node.Kind.KeepsLeft()
	left := &vector.Batch{Columns: keyed.Columns[keys:], Rows: keyed.Rows}
	p.lastMatch = -1
	ids := p.finder.find(keyed.Columns[:keys], keyed.Rows)
	if p.table.isUnique() && (!padded || p.condition == nil) {
		for row, id := range ids {
			if id == hash.Missing {
				if id = int32(p.table.count); !padded {
					continue
				}
			}
			p.lefts, p.rights = append(p.lefts, int32(row)), append(p.rights, id)
		}
		return p.flush(left, emit)
	}
	for row, id := range ids {
		candidates := p.table.rowsOf(id)
		for _, right := range candidates {
			if p.lefts, p.rights = append(p.lefts, int32(row)), append(p.rights, right); len(p.lefts) >= vector.BatchRows {
				if err := p.flush(left, emit); err != nil {
					return err
				}
			}
		}
		if padded && (len(candidates) == 0 || p.condition != nil) {
			p.lefts, p.rights = append(p.lefts, int32(row)), append(p.rights, int32(p.table.count))
		}
	}
	return p.flush(left, emit)
}

func (p *prober) flush(left *vector.Batch, emit flow.Emit) error {
	if p.condition != nil {
		if err := p.applyCondition(left); err != nil {
			return err
		}
	}
	lefts, rights := p.lefts, p.rights
	if p.lefts, p.rights = lefts[:0], rights[:0]; len(lefts) == 0 {
		return p.Query.Err()
	}
	for i := 0; p.matched != nil && i < len(rights); i++ {
		if int(rights[i]) < p.table.count {
			p.matched[rights[i]] = true
		}
	}
	return emit(p.output.assemble(left, lefts, p.table.rows, rights))
}

// applyCondition narrows the candidate pairs to those that belong in the result.
func (p *prober) applyCondition(left *vector.Batch) (err error) {
	padding := int32(p.table.count)
	p.realLefts, p.realRights = p.realLefts[:0], p.realRights[:0]
	for i, right := range p.rights {
		if right != padding {
			p.realLefts, p.realRights = append(p.realLefts, p.lefts[i]), append(p.realRights, right)
		}
	}
	var passed []int32
	if len(p.realLefts) > 0 {
		if passed, err = p.condition.Select(p.tested.assemble(left, p.realLefts, p.table.rows, p.realRights)); err != nil {
			return err
		}
	}
	kept, position := 0, int32(-1)
	for i, right := range p.rights {
		keep := p.lastMatch != p.lefts[i]
		if right != padding {
			position++
			if keep = len(passed) > 0 && passed[0] == position; keep {
				passed, p.lastMatch = passed[1:], p.lefts[i]
			}
		}
		if keep {
			p.lefts[kept], p.rights[kept] = p.lefts[i], right
			kept++
		}
	}
	p.lefts, p.rights = p.lefts[:kept], p.rights[:kept]
	return nil
}

// unmatched emits the right rows that found no partner.
func (p *prober) unmatched(emit flow.Emit) error {
	nulls := newBatch(p.node.Left.Output())
	padWithNulls(nulls, 1)
	var lonely []int32
	for row, matched := range p.matched {
		if !matched {
			lonely = append(lonely, int32(row))
		}
	}
	zeros := make([]int32, min(len(lonely), vector.BatchRows))
	for rows := range slices.Chunk(lonely, vector.BatchRows) {
		if err := emit(p.output.assemble(nulls, zeros[:len(rows)], p.table.rows, rows)); err != nil {
			return err
		}
	}
	return nil
}

// pairing gathers chosen columns from two sides into one batch.
type pairing struct {
	// sources has the position of each column among the left columns followed by the right.
	sources  []int
	gathered []vector.Vector
	out      vector.Batch
}

func newPairing(left, right, columns []*plan.Column) *pairing {
	p := &pairing{gathered: make([]vector.Vector, len(columns))}
	both := slices.Concat(left, right)
	for _, column := range columns {
		p.sources = append(p.sources, slices.Index(both, column))
	}
	p.out.Columns = make([]*vector.Vector, len(columns))
	return p
}

// assemble pairs rows of left with rows of right, or, if rights is nil, with all of them in order.
func (p *pairing) assemble(left *vector.Batch, lefts []int32, right *vector.Batch, rights []int32) *vector.Batch {
	wholeLeft := len(lefts) == left.Rows
	for i := 0; wholeLeft && i < len(lefts); i++ {
		wholeLeft = int(lefts[i]) == i
	}
	for i, source := range p.sources {
		p.out.Columns[i] = &p.gathered[i]
		switch onRight := source - len(left.Columns); {
		case onRight >= 0 && rights == nil:
			p.out.Columns[i] = right.Columns[onRight]
		case onRight >= 0:
			p.gathered[i].Gather(right.Columns[onRight], rights)
		case wholeLeft:
			p.out.Columns[i] = left.Columns[source]
		default:
			p.gathered[i].Gather(left.Columns[source], lefts)
		}
	}
	p.out.Rows = len(lefts)
	return &p.out
}

func (x *scope) lateralJoin(n *plan.Join) (*flow.Source, error) {
	left, err := x.open(n.Left)
	if err != nil {
		return nil, err
	}
	nulls := newBatch(n.Right.Output())
	padWithNulls(nulls, 1)
	source := left.Through(func() flow.Stage {
		args := eval.Compile(x.ctx, n.Left.Output(), n.Args...)
		inner, binding := x.binding(n.Outer)
		out := newExpansion(n.Left.Output(), n.Right.Output(), n.Columns)
		return func(b *vector.Batch, emit flow.Emit) (err error) {
			if binding.Values, err = args.Eval(b); err != nil {
				return err
			}
			return out.expand(b, emit, func(row int, add flow.Emit) error {
				binding.Row = row
				found := false
				err := inner.each(n.Right, func(b *vector.Batch) error { found = true; return add(b) })
				if err == nil && !found && n.Kind.KeepsLeft() {
					return add(nulls)
				}
				return err
			})
		}
	})
	source.Serial = source.Serial || plan.CallsVolatile(n.Right)
	return source, nil
}
