package dml

import (
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// targetRows knows where the rows of a table are in an input. When another transaction has changed one
// since it was read, it puts the new version in its place and checks the statement's condition again,
// with all other columns as they were.
type targetRows struct {
	access   *Access
	relation *catalog.Relation
	idAt     int
	oldAt    []int
	// holds reports whether a row of the input meets the condition with the target that it has now.
	holds func(before, now *vector.Batch) (bool, error)
	// merge keeps the halves of a row that no longer meets the condition, as rows that have no match.
	merge bool
}

func newTargetRows(
	ctx *eval.Context, s *Access, r *catalog.Relation,
	input []*plan.Column, id *plan.Column, old []*plan.Column, condition plan.Expr,
) *targetRows {
	if condition == nil {
		condition = plan.Bool(true)
	}
	// Most statements never need it.
	var program *eval.Program
	holds := func(_, now *vector.Batch) (bool, error) {
		if program == nil {
			program = eval.CompileFilter(ctx, input, condition)
		}
		selected, err := program.Select(now)
		return len(selected) > 0, err
	}
	return &targetRows{
		access: s, relation: r, idAt: slices.Index(input, id), oldAt: positions(input, old), holds: holds,
	}
}

func (t *targetRows) ids(in *vector.Batch) []int64 { return in.Columns[t.idAt].Ints }

// newerRows are the new versions of some rows, each followed by its id, to be taken in order.
type newerRows struct {
	rows  *vector.Batch
	taken int
}

func (n *newerRows) next() *vector.Batch {
	n.taken++
	return n.rows.Slice(n.taken-1, n.taken)
}

// fetchNewer reads the versions that were locked in place of those in the input.
func (t *targetRows) fetchNewer(in *vector.Batch, locked []int64) (*newerRows, error) {
	var ids []int64
	for row, id := range locked {
		if id >= 0 && id != t.ids(in)[row] {
			ids = append(ids, id)
		}
	}
	if len(ids) == 0 {
		return nil, nil
	}
	latest := t.access.Txn.Latest()
	defer latest.Release()
	rows, err := latest.Fetch(t.relation.Storage(), ids, append(t.relation.StoredColumns(), kv.RowID))
	return &newerRows{rows: rows}, err
}

// refresh returns what becomes of the rows of in, given what kv.Locker.LockRows said of each.
func (t *targetRows) refresh(in *vector.Batch, locked []int64, newer *newerRows) (*vector.Batch, error) {
	out := in.Slice(0, 0).Clone()
	for row, id := range locked {
		before := in.Slice(row, row+1)
		var now *vector.Batch
		switch id {
		case t.ids(in)[row]:
			out.Append(before, 0, 1)
			continue
		case kv.Written:
			continue
		case kv.Deleted:
		default:
			now = t.withTarget(before, newer.next())
		}
		survivors, err := t.recheck(before, now)
		if err != nil {
			return nil, err
		}
		for _, survivor := range survivors {
			out.Append(survivor, 0, 1)
		}
	}
	return out, nil
}

// recheck returns what becomes of one row whose target has changed, or was deleted if now is nil.
func (t *targetRows) recheck(before, now *vector.Batch) ([]*vector.Batch, error) {
	keep := false
	if t.merge {
		// A target row that no source row matched has no condition to meet.
		matched, err := t.holds(before, before)
		if err != nil || !matched && now == nil {
			return nil, err
		}
		keep = !matched
	}
	if now != nil && !keep {
		var err error
		keep, err = t.holds(before, now)
		if err != nil {
			return nil, err
		}
	}
	switch {
	case keep:
		return []*vector.Batch{now}, nil
	case !t.merge:
		return nil, nil
	case now == nil:
		return []*vector.Batch{t.withTarget(before, nil)}, nil
	default:
		return []*vector.Batch{t.withoutSource(now), t.withTarget(before, nil)}, nil
	}
}

// withTarget returns one row of the input with other values and id for its target, or with NULLs.
func (t *targetRows) withTarget(row, target *vector.Batch) *vector.Batch {
	changed := &vector.Batch{Columns: slices.Clone(row.Columns), Rows: 1}
	for i, at := range append(slices.Clone(t.oldAt), t.idAt) {
		switch {
		case at < 0: // The statement does not use the column.
		case target != nil:
			changed.Columns[at] = target.Columns[i]
		default:
			changed.Columns[at] = vector.OfNulls(row.Columns[at].Kind, 1)
		}
	}
	return changed
}

// withoutSource returns one row of the input with NULLs for all but its target.
func (t *targetRows) withoutSource(row *vector.Batch) *vector.Batch {
	changed := &vector.Batch{Columns: slices.Clone(row.Columns), Rows: 1}
	for at, column := range row.Columns {
		if at != t.idAt && !slices.Contains(t.oldAt, at) {
			changed.Columns[at] = vector.OfNulls(column.Kind, 1)
		}
	}
	return changed
}
