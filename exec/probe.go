package exec

import (
	"slices"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/hash"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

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
	return flow.Split(p.output.assemble(left, lefts, p.table.rows, rights), emit)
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
