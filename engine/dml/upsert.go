package dml

import (
	"errors"
	"slices"

	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// upserter runs ON CONFLICT. It looks a batch of keys up, and writes the batch at once; if another
// transaction got in between, the batch is taken back and tried again.
type upserter struct {
	*modifier
	onConflict action
}

// What became of a proposed row, other than meeting the existing row with some index.
const (
	inserted = -1 - iota
	ignored
)

var (
	errRetry    = errors.New("another transaction wrote one of the keys")
	errRepeated = pgerr.New(pgerr.CardinalityViolation, "ON CONFLICT DO UPDATE command cannot affect row a second time").
			WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")
)

func newUpserter(m *modifier) *upserter {
	conflict := m.node.Conflict
	return &upserter{m, compileAction(m.ctx, slices.Concat(conflict.Existing, conflict.Excluded), conflict.Action)}
}

func (u *upserter) consume(in, values *vector.Batch) error {
	proposed, violation := u.prepare(values)
	if proposed == nil || proposed.Rows == 0 {
		return violation
	}
	proposed = proposed.Clone() // Preparing the updated rows reuses the same buffers.
	for {
		err := u.attempt(in, proposed)
		if err == nil {
			return violation
		}
		if !errors.Is(err, errRetry) {
			return err
		}
		if err := u.ctx.Err(); err != nil {
			return err
		}
	}
}

// conflicts returns the rows of the table that proposed rows collide with, each followed by its id,
// and for each proposed row which of them, or inserted.
func (u *upserter) conflicts(view *kv.View, proposed *vector.Batch) (*vector.Batch, []int, error) {
	existing, outcome := new(vector.Batch), slices.Repeat([]int{inserted}, proposed.Rows)
	columns := []kv.ColumnID{kv.RowID}
	if u.onConflict.kind == plan.Update {
		columns = append(u.relation.StoredColumns(), kv.RowID)
	}
	for _, arbiter := range u.node.Conflict.Arbiters {
		unique := &u.rules.uniques[arbiter]
		found, err := view.Lookup(u.relation.Storage(), kv.IndexID(unique.index.OID), unique.keyOf(proposed), columns)
		if err != nil {
			return nil, nil, err
		}
		for i, row := range found.Keys {
			if outcome[row] == inserted {
				outcome[row] = existing.Rows + i
			}
		}
		existing.Append(found.Rows, 0, found.Rows.Rows)
	}
	return existing, outcome, nil
}

func idsOf(rows *vector.Batch) []int64 { return rows.Columns[len(rows.Columns)-1].Ints }

func (u *upserter) attempt(in, proposed *vector.Batch) error {
	latest := u.Txn.Latest()
	defer latest.Release()
	existing, outcome, err := u.conflicts(latest, proposed)
	if err == nil && existing.Rows > 0 && u.Txn.RepeatableRead() {
		err = u.checkVisible(proposed, existing)
	}
	if err == nil {
		err = u.settleRepeats(proposed, outcome)
	}
	if err != nil {
		return err
	}
	var updated *vector.Batch
	if u.onConflict.kind == plan.Update && existing.Rows > 0 {
		if updated, err = u.update(proposed, existing, outcome); err != nil {
			return err
		}
	}
	causes, replaced := u.queue(proposed, existing, updated, outcome)
	if len(causes) == 0 {
		return nil
	}
	written := u.buffer.Clone()
	if err := u.storeOrRetry(); err != nil {
		return err
	}
	err = u.noteKeys(nil, only(proposed, slices.DeleteFunc(slices.Clone(causes), func(row int32) bool { return outcome[row] != inserted })))
	if err == nil && len(replaced) > 0 {
		var old vector.Batch
		old.Gather(existing, replaced)
		err = u.noteKeys(&old, updated)
	}
	if err == nil {
		err = u.checkNewKeys()
	}
	if err != nil {
		return err
	}
	if !u.node.Returning {
		return u.report(in, written, plan.Insert)
	}
	return u.yield(only(in, causes), written, u.history(existing, causes, outcome)...)
}

// history returns what was done for each written row, and then the row as it was: NULLs if it is new.
func (u *upserter) history(existing *vector.Batch, causes []int32, outcome []int) []*vector.Vector {
	verbs, old := vector.New(vector.Bytes), vector.NewBatch(types.Kinds(plan.TypesOf(u.node.Conflict.Existing))...).Columns
	for _, row := range causes {
		met, verb := outcome[row], plan.Update
		if met == inserted {
			verb = plan.Insert
		}
		verbs.AppendString(verb.String())
		for i, column := range old {
			if met == inserted {
				column.AppendNull()
			} else {
				column.AppendRow(existing.Columns[i], met)
			}
		}
	}
	return append([]*vector.Vector{verbs}, old...)
}

// queue buffers the rows to write, in order. It returns the proposed row that causes each, and the
// existing rows that are replaced.
func (u *upserter) queue(proposed, existing, updated *vector.Batch, outcome []int) (causes, replaced []int32) {
	var ids []int64
	for lo := 0; lo < len(outcome); {
		hi, first := lo+1, len(replaced)
		for hi < len(outcome) && min(outcome[hi], 0) == min(outcome[lo], 0) {
			hi++
		}
		written := outcome[lo] == inserted || outcome[lo] >= 0 && updated != nil
		for row := lo; row < hi && written; row++ {
			if causes = append(causes, int32(row)); outcome[row] >= 0 {
				replaced, ids = append(replaced, int32(outcome[row])), append(ids, idsOf(existing)[outcome[row]])
			}
		}
		if outcome[lo] == inserted {
			u.add(proposed.Slice(lo, hi), nil)
		} else if written {
			u.add(updated.Slice(first, len(replaced)), ids[first:])
		}
		lo = hi
	}
	return causes, replaced
}

// checkVisible fails if a conflicting row is newer than the transaction's snapshot.
func (u *upserter) checkVisible(proposed, existing *vector.Batch) error {
	visible, _, err := u.conflicts(u.view, proposed)
	if err != nil {
		return err
	}
	seen := slices.Sorted(slices.Values(idsOf(visible)))
	for _, id := range idsOf(existing) {
		if _, found := slices.BinarySearch(seen, id); !found && !u.wrote(id) {
			return pgerr.New(pgerr.SerializationFailure, "could not serialize access due to concurrent update")
		}
	}
	return nil
}

// settleRepeats deals with the rows that collide with an earlier row of their own batch.
func (u *upserter) settleRepeats(proposed *vector.Batch, outcome []int) error {
	if proposed.Rows == 1 {
		return nil
	}
	arbiters := u.node.Conflict.Arbiters
	keys, taken := make([]*keyReader, len(arbiters)), make([]map[string]bool, len(arbiters))
	for i, arbiter := range arbiters {
		unique := &u.rules.uniques[arbiter]
		keys[i], taken[i] = newKeyReader(unique.types, unique.keyOf(proposed)), map[string]bool{}
	}
	for row := range outcome {
		for i := 0; i < len(arbiters) && outcome[row] == inserted; i++ {
			if key, _ := keys[i].at(row); taken[i][string(key)] {
				outcome[row] = ignored
			}
		}
		if outcome[row] == ignored && u.onConflict.kind == plan.Update {
			return errRepeated
		}
		for i := 0; i < len(arbiters) && outcome[row] == inserted; i++ {
			if key, nulls := keys[i].at(row); nulls == 0 || u.rules.uniques[arbiters[i]].index.NullsEqual {
				taken[i][string(key)] = true
			}
		}
	}
	return nil
}

// update locks the existing rows, and returns the new versions of those that meet the condition.
// It marks the others ignored.
func (u *upserter) update(proposed, existing *vector.Batch, outcome []int) (*vector.Batch, error) {
	var rows, met []int32
	var ids []int64
	for row, i := range outcome {
		if i >= 0 {
			rows, met, ids = append(rows, int32(row)), append(met, int32(i)), append(ids, idsOf(existing)[i])
		}
	}
	if locked, err := u.writer.LockRows(ids, true, false); err != nil {
		return nil, err
	} else if !slices.Equal(locked, ids) {
		return nil, errRetry
	}
	var old vector.Batch
	old.Gather(existing, met)
	width := len(u.table.Columns)
	pairs := &vector.Batch{Columns: slices.Concat(old.Columns[:width], only(proposed, rows).Columns[:width]), Rows: len(rows)}
	selected := allRows(pairs.Rows)
	if u.onConflict.when != nil {
		var err error
		if selected, err = u.onConflict.when.Select(pairs); err != nil {
			return nil, err
		}
	}
	updating := map[int64]bool{}
	for i, id := range ids {
		if updating[id] || u.wrote(id) {
			return nil, errRepeated
		}
		if _, updating[id] = slices.BinarySearch(selected, int32(i)); !updating[id] {
			outcome[rows[i]] = ignored
		}
	}
	if len(selected) == 0 {
		return nil, nil
	}
	values, err := evaluate(u.onConflict.values, only(pairs, selected))
	if err != nil {
		return nil, err
	}
	return u.prepare(values)
}

// storeOrRetry tells a key that another transaction has just committed from a true violation.
func (u *upserter) storeOrRetry() error {
	before := u.Txn.Savepoint()
	err := u.store()
	duplicate, ok := errors.AsType[*kv.DuplicateError](err)
	if !ok {
		return err
	}
	u.Txn.Undo(before)
	if u.replaces == nil || u.replaces[duplicate.Row] < 0 {
		latest := u.Txn.Latest()
		defer latest.Release()
		existing, _, err := u.conflicts(latest, duplicate.Rows.Slice(duplicate.Row, duplicate.Row+1))
		if err != nil {
			return err
		}
		if existing.Rows > 0 {
			u.discard()
			return errRetry
		}
	}
	return u.uniqueViolation(duplicate)
}
