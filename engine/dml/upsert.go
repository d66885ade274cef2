package dml

import (
	"cmp"
	"errors"
	"slices"

	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// upserter runs ON CONFLICT. It looks a batch of keys up, and writes the batch at once, without
// waiting for anything. If that fails, the batch is taken back, locks and all, and tried in halves.
// Only a single row waits or reports an error, so the outcome is that of going row by row.
type upserter struct {
	*modifier
	onConflict *action
	// skipsWritten leaves alone a row that a WITH query has written, which is otherwise an error.
	// It is set if only the action reads that query: it would then have run after the row was met.
	skipsWritten bool
}

// What became of a proposed row, other than meeting the existing row with some index.
const (
	inserted = -1 - iota
	ignored
)

var (
	errRetry    = errors.New("another transaction wrote one of the keys")
	errRepeated = pgerr.New(pgerr.CardinalityViolation,
		"ON CONFLICT DO UPDATE command cannot affect row a second time").
		WithHint("Ensure that no rows proposed for insertion within the same command have duplicate constrained values.")
)

func newUpserter(m *modifier) *upserter {
	conflict := m.node.Conflict
	input := slices.Concat(conflict.Existing, conflict.Excluded)
	return &upserter{
		modifier: m, onConflict: m.compileAction(input, conflict.Existing, conflict.Action),
		skipsWritten: readsWith(m.node) && !readsWith(m.node.Input),
	}
}

func readsWith(root plan.Node) (found bool) {
	plan.EachNode(root, func(node plan.Node) {
		_, shared := node.(*plan.SharedScan)
		found = found || shared
	})
	return found
}

func (u *upserter) consume(in, values *vector.Batch) error {
	proposed, violation := u.prepare(values)
	if proposed == nil || proposed.Rows == 0 {
		return violation
	}
	proposed = proposed.Clone() // Preparing the updated rows reuses the same buffers.
	for lo, size := 0, proposed.Rows; lo < proposed.Rows; {
		if err := u.ctx.Err(); err != nil {
			return err
		}
		count, err := u.awaitKeys(proposed.Slice(lo, min(lo+size, proposed.Rows)))
		if err != nil {
			return err
		}
		before := u.Txn.Savepoint()
		done, err := u.attempt(proposed.Slice(lo, lo+count))
		if err != nil {
			if count == 1 && !errors.Is(err, errRetry) {
				return err
			}
			u.Txn.RollbackTo(before)
			u.discard()
			size = max(count/2, 1)
			continue
		}
		if err := u.record(in.Slice(lo, lo+count), done); err != nil {
			return err
		}
		lo += count
		size = 2 * count
	}
	return violation
}

// awaitKeys returns how many rows, at least one, meet no row that another transaction is writing.
func (u *upserter) awaitKeys(proposed *vector.Batch) (int, error) {
	var keys []kv.IndexKeys
	for _, arbiter := range u.node.Conflict.Arbiters {
		unique := &u.rules.uniques[arbiter]
		keys = append(keys, kv.IndexKeys{Index: kv.IndexID(unique.index.OID), Keys: unique.keyOf(proposed)})
	}
	return u.writer.AwaitKeys(proposed.Rows, keys)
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

// upserted is what an attempt has stored.
type upserted struct {
	proposed, existing, updated, written *vector.Batch
	// outcome has, for each proposed row, a row of existing, or inserted or ignored.
	outcome []int
	// causes has the proposed row for each written one, and replaced the row of existing for each updated one.
	causes, replaced []int32
}

func (u *upserter) attempt(proposed *vector.Batch) (done *upserted, err error) {
	u.writer.Wait.Never = proposed.Rows > 1
	defer func() { u.writer.Wait.Never = false }()
	latest := u.Txn.Latest()
	defer latest.Release()
	done = &upserted{proposed: proposed}
	done.existing, done.outcome, err = u.conflicts(latest, proposed)
	if err != nil {
		return nil, err
	}
	if err := u.settleRepeats(proposed, done.outcome); err != nil {
		return nil, err
	}
	updates := u.onConflict.kind == plan.Update && done.existing.Rows > 0
	if updates {
		if err := u.lockExisting(done); err != nil {
			return nil, err
		}
	}
	if done.existing.Rows > 0 && u.Txn.RepeatableRead() {
		if err := u.checkVisible(done); err != nil {
			return nil, err
		}
	}
	if updates {
		done.updated, err = u.newVersions(proposed, done.existing, done.outcome)
		if err != nil {
			return nil, err
		}
	}
	done.causes, done.replaced = u.queue(proposed, done.existing, done.updated, done.outcome)
	if len(done.causes) == 0 {
		return done, nil
	}
	done.written = u.buffer.Clone()
	return done, u.storeOrRetry()
}

// met returns the ids of the existing rows that proposed rows have met, in the order of those.
func (d *upserted) met() (ids []int64) {
	for _, i := range d.outcome {
		if i >= 0 {
			ids = append(ids, idsOf(d.existing)[i])
		}
	}
	return ids
}

func (u *upserter) lockExisting(done *upserted) error {
	ids := done.met()
	request := kv.LockRequest{Strength: u.updateStrength, Newer: u.updateStrength, WaitForFirst: true}
	locked, err := u.writer.LockRows(ids, request)
	if err == nil && !slices.Equal(locked, ids) {
		return errRetry
	}
	return err
}

// record notes the foreign keys of what was stored, and adds it to the result.
func (u *upserter) record(in *vector.Batch, done *upserted) error {
	if len(done.causes) == 0 {
		return nil
	}
	next := 0
	for lo, hi := 0, 0; lo < len(done.causes); lo = hi {
		isNew := func(i int) bool { return done.outcome[done.causes[i]] == inserted }
		for hi < len(done.causes) && isNew(hi) == isNew(lo) {
			hi++
		}
		var old *vector.Batch
		var ids []int64
		if !isNew(lo) && len(u.incoming)+len(u.outgoing) > 0 {
			old = new(vector.Batch)
			old.Gather(done.existing, done.replaced[next:next+hi-lo])
			ids = idsOf(old)
			next += hi - lo
		}
		if err := u.noteKeys(old, done.written.Slice(lo, hi), ids); err != nil {
			return err
		}
	}
	if err := u.checkNewKeys(); err != nil {
		return err
	}
	if !u.node.Returning {
		return u.report(in, done.written, plan.Insert)
	}
	return u.yield(only(in, done.causes), done.written, u.history(done.existing, done.causes, done.outcome)...)
}

// history returns what was done for each written row, and then the row as it was: NULLs if it is new.
func (u *upserter) history(existing *vector.Batch, causes []int32, outcome []int) []*vector.Vector {
	verbs := vector.New(vector.Bytes)
	old := vector.NewBatch(types.Kinds(plan.TypesOf(u.node.Conflict.Existing))...).Columns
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
			causes = append(causes, int32(row))
			if outcome[row] >= 0 {
				replaced = append(replaced, int32(outcome[row]))
				ids = append(ids, idsOf(existing)[outcome[row]])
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
func (u *upserter) checkVisible(done *upserted) error {
	visible, _, err := u.conflicts(u.View, done.proposed)
	if err != nil {
		return err
	}
	seen := slices.Sorted(slices.Values(idsOf(visible)))
	for _, id := range done.met() {
		if _, found := slices.BinarySearch(seen, id); !found && !u.Txn.Inserted(u.relation.Storage(), id) {
			return kv.ErrConcurrentUpdate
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

// newVersions returns the new versions of the existing rows that meet the condition.
// It marks the others ignored.
func (u *upserter) newVersions(proposed, existing *vector.Batch, outcome []int) (*vector.Batch, error) {
	var rows, met []int32
	var ids []int64
	for row, i := range outcome {
		if i >= 0 {
			rows = append(rows, int32(row))
			met = append(met, int32(i))
			ids = append(ids, idsOf(existing)[i])
		}
	}
	var old vector.Batch
	old.Gather(existing, met)
	width := len(u.table.Columns)
	excluded := only(proposed, rows)
	pairs := &vector.Batch{Columns: slices.Concat(old.Columns[:width], excluded.Columns[:width]), Rows: len(rows)}
	selected := allRows(pairs.Rows)
	if u.onConflict.when != nil {
		var err error
		selected, err = u.onConflict.when.Select(pairs)
		if err != nil {
			return nil, err
		}
	}
	if u.skipsWritten {
		selected = slices.DeleteFunc(selected, func(i int32) bool { return u.writtenByWith(ids[i]) })
	}
	updating := map[int64]bool{}
	for i, id := range ids {
		if updating[id] || u.wrote(id) && (!u.skipsWritten || !u.writtenByWith(id)) {
			return nil, errRepeated
		}
		_, updating[id] = slices.BinarySearch(selected, int32(i))
		if !updating[id] {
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
	if u.leaf != nil {
		if stray, err := u.strays(values); stray != nil || err != nil {
			return nil, cmp.Or(err, error(errMovedByUpsert))
		}
	}
	return u.prepare(values)
}

var errMovedByUpsert = pgerr.New(pgerr.FeatureNotSupported, "invalid ON UPDATE specification").
	WithDetail("The result tuple would appear in a different partition than the original tuple.")

// writtenByWith reports whether the statement wrote a row before this write began.
func (u *upserter) writtenByWith(id int64) bool {
	return u.wrote(id) && (u.flushed == 0 || id < u.firstID)
}

// storeOrRetry tells a key that another transaction has just committed from a true violation.
func (u *upserter) storeOrRetry() error {
	err := u.store()
	duplicate, ok := errors.AsType[*kv.DuplicateError](err)
	if !ok {
		return err
	}
	if u.replaces == nil || u.replaces[duplicate.Row] == noRow {
		latest := u.Txn.Latest()
		defer latest.Release()
		existing, _, err := u.conflicts(latest, duplicate.Rows.Slice(duplicate.Row, duplicate.Row+1))
		if err != nil {
			return err
		}
		if existing.Rows > 0 {
			return errRetry
		}
	}
	return u.uniqueViolation(duplicate)
}
