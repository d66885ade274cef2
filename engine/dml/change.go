package dml

import (
	"slices"

	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Other transactions must not be able to tell that rows are updated and deleted in batches. So a
// statement locks as many rows as it can without waiting, and writes them. Before it waits for the next
// one, it stores all that it has buffered, and it holds no lock on a later row.

// maxSingleRows is how many rows a statement writes one at a time, where a write may itself have to
// wait for a key. Past that it goes back to batches, and may hold later rows while it waits.
const maxSingleRows = 1024

// rowChanges is rows of the input that one action updates or deletes.
type rowChanges struct {
	kind plan.ActionKind
	in   *vector.Batch
	// updated has the new rows of an update, as they are stored.
	updated *vector.Batch
	// moved has the new values of rows that are deleted as they belong in another partition.
	moved *vector.Batch
	// changesKey says for which of them a unique key changes. It is nil if that is none.
	changesKey []bool
}

func (c *rowChanges) strength(row int) kv.RowLock {
	if c.kind == plan.Delete || c.changesKey != nil && c.changesKey[row] {
		return kv.ForUpdate
	}
	return kv.ForNoKeyUpdate
}

// change updates or deletes the target rows of in. As in PostgreSQL, the new rows are computed and
// checked first, since they decide how strong a lock is needed.
func (m *modifier) change(a *action, in *vector.Batch) error {
	if a.kind == plan.Delete {
		return m.changeAll(&rowChanges{kind: a.kind, in: in})
	}
	values, err := evaluate(a.values, in)
	if err != nil {
		return err
	}
	if m.leaf != nil {
		return m.updateOrMove(a, in, values)
	}
	return m.update(a, in, values)
}

func (m *modifier) update(a *action, in, values *vector.Batch) error {
	updated, violation := m.prepare(values)
	if updated == nil {
		return violation
	}
	c := &rowChanges{kind: a.kind, in: in.Slice(0, updated.Rows), updated: updated}
	c.changesKey = keyChanges(columnsAt(c.in, m.rows.oldAt), updated, a.setKeys)
	if err := m.changeAll(c); err != nil {
		return err
	}
	return m.afterEarlierRows(violation)
}

func (m *modifier) changeAll(c *rowChanges) error {
	for lo := 0; lo < c.in.Rows; {
		done, err := m.changeSome(c, lo)
		if err != nil {
			return err
		}
		lo += done
	}
	return nil
}

// keyChanges returns which rows differ in some columns, or nil if none does.
func keyChanges(old, updated *vector.Batch, ordinals []int) (changed []bool) {
	for _, ordinal := range ordinals {
		before, after := old.Columns[ordinal], updated.Columns[ordinal]
		for row := range updated.Rows {
			if (vector.Direction{}).Compare(before, row, after, row) == 0 {
				continue
			}
			if changed == nil {
				changed = make([]bool, updated.Rows)
			}
			changed[row] = true
		}
	}
	return changed
}

// changeSome deals with at least one row, from lo on, and returns how many.
func (m *modifier) changeSome(c *rowChanges, lo int) (int, error) {
	hi := c.in.Rows
	mayWaitForKey := m.node.Merge || c.changesKey != nil || c.kind == plan.Update && m.rules.hasHidden()
	alone := mayWaitForKey && m.takeSingleRow()
	if alone {
		hi = lo + 1
	}
	locked, err := m.lockRows(c, lo, hi, false)
	if err == nil && len(locked) == 0 {
		if err := m.flush(); err != nil {
			return 0, err
		}
		locked, err = m.lockRows(c, lo, lo+1, true)
	}
	if err == nil {
		err = m.writeLocked(c, lo, locked)
	}
	if err == nil && alone {
		err = m.flush()
	}
	return len(locked), err
}

// takeSingleRow reports whether the next row should be written by itself.
func (m *modifier) takeSingleRow() bool {
	if m.singleRows == maxSingleRows || !m.writer.Contended() {
		return false
	}
	m.singleRows++
	return true
}

// lockRows is kv.Locker.LockRows for rows that need different strengths.
func (m *modifier) lockRows(c *rowChanges, lo, hi int, wait bool) (locked []int64, err error) {
	ids := m.rows.ids(c.in)
	for lo < hi {
		request := kv.LockRequest{Strength: c.strength(lo), Newer: c.strength(lo), WaitForFirst: wait}
		if m.node.Merge {
			request.Newer = m.updateStrength // Which action a newer version gets is yet to be seen.
		}
		end := lo + 1
		for end < hi && c.strength(end) == request.Strength {
			end++
		}
		more, err := m.writer.LockRows(ids[lo:end], request)
		locked = append(locked, more...)
		if err != nil || len(more) < end-lo {
			return locked, err
		}
		lo = end
	}
	return locked, nil
}

// writeLocked writes the rows from first on, given what was locked for each. A row that another
// transaction has changed starts again, with its new values.
func (m *modifier) writeLocked(c *rowChanges, first int, locked []int64) error {
	in := c.in.Slice(first, first+len(locked))
	newer, err := m.rows.fetchNewer(in, locked)
	if err != nil {
		return err
	}
	ids := m.rows.ids(in)
	changed := func(row int) bool { return locked[row] != ids[row] && locked[row] != kv.Written }
	cloned := false
	for lo, hi := 0, 0; lo < len(locked); lo = hi {
		for hi < len(locked) && changed(hi) == changed(lo) {
			hi++
		}
		if !changed(lo) {
			if err := m.writeUnchanged(c, first+lo, locked[lo:hi]); err != nil {
				return err
			}
			continue
		}
		if c.updated != nil && !cloned && first+hi < c.in.Rows {
			c.updated, cloned = c.updated.Clone(), true // Starting again reuses the same buffers.
		}
		current, err := m.rows.refresh(in.Slice(lo, hi), locked[lo:hi], newer)
		if err == nil && current.Rows > 0 {
			err = m.dispatch(current)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *modifier) writeUnchanged(c *rowChanges, first int, locked []int64) error {
	if m.stepwise && locked[0] == kv.Written && !m.hasTouched(m.rows.ids(c.in)[first]) {
		verb := map[plan.ActionKind]string{plan.Update: "updated", plan.Delete: "deleted"}[c.kind]
		return pgerr.New(pgerr.TriggeredDataChangeViolation,
			"tuple to be %s was already modified by an operation triggered by the current command", verb)
	}
	wanted, err := m.firstTouches(locked)
	if err != nil || len(wanted) == 0 {
		return err
	}
	in := only(c.in.Slice(first, first+len(locked)), wanted)
	old, ids := columnsAt(in, m.rows.oldAt), m.rows.ids(in)
	if m.inSnapshot != nil && slices.ContainsFunc(ids, func(id int64) bool { return !m.inSnapshot[id] }) {
		return kv.ErrConcurrentUpdate
	}
	if c.moved != nil {
		return m.move(in, only(c.moved.Slice(first, first+len(locked)), wanted))
	}
	if c.kind == plan.Delete {
		if err := m.remove(old, ids); err != nil {
			return err
		}
		return m.report(in, old, c.kind)
	}
	updated := only(c.updated.Slice(first, first+len(locked)), wanted)
	if err := m.write(updated, old, ids); err != nil {
		return err
	}
	return m.report(in, updated, c.kind)
}

func (m *modifier) hasTouched(id int64) bool { return m.touched[id/64]&(1<<(id%64)) != 0 }

// firstTouches returns the rows that the statement has not dealt with before, and notes them.
func (m *modifier) firstTouches(locked []int64) ([]int32, error) {
	wanted := make([]int32, 0, len(locked))
	for row, id := range locked {
		if id != kv.Written {
			word, bit := id/64, uint64(1)<<(id%64)
			if bits := m.touched[word]; bits&bit == 0 {
				m.touched[word] = bits | bit
				wanted = append(wanted, int32(row))
				continue
			}
		}
		if m.node.Merge {
			return nil, pgerr.New(pgerr.CardinalityViolation, "MERGE command cannot affect row a second time").
				WithHint("Ensure that not more than one source row matches any one target row.")
		}
	}
	return wanted, nil
}
