package replica

import (
	"maps"
	"slices"
	"time"

	"github.com/jackc/pglogrepl"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	// commitInterval is the least time between two commits. The source's transactions in between share one.
	commitInterval = 100 * time.Millisecond
	// idleInterval is the same for a position that brings no rows. It must be stored all the same before it is
	// confirmed, or the slot would seem to have been moved by someone else.
	idleInterval = time.Second
)

// applier turns a stream's events into local writes.
type applier struct {
	*attempt
	// batches is by the source's OID. It has nil for a table whose changes are not wanted.
	batches map[uint32]*batch
	size    int

	// current is the source's transaction that is arriving, or nil between two.
	current *pglogrepl.BeginMessage
	// reached is the position after the last whole one, and when the source was there.
	reached catalog.Progress
	// pending says that some have arrived since the last commit.
	pending bool
	// quiet says that the last event was a keepalive, which the source sends when it has nothing else.
	quiet bool
}

func (a *attempt) newApplier() *applier {
	return &applier{attempt: a, batches: map[uint32]*batch{}, reached: a.progress}
}

// catchUp applies the transactions that commit before a position, and leaves the local transaction open.
func (a *applier) catchUp(until LSN) error {
	st, err := a.source.openStream(a.ctx, a.sub, LSN(a.progress.Position))
	if err != nil {
		return err
	}
	defer st.close()
	for e := range st.events {
		if begin, ok := e.change.(*pglogrepl.BeginMessage); ok && begin.FinalLSN >= until {
			return a.flush()
		}
		if err := a.handle(e); err != nil {
			return err
		}
		if LSN(a.reached.Position) >= until {
			return a.flush()
		}
	}
	return st.err
}

// follow applies and commits changes until something fails, or a table needs to be copied again.
func (a *applier) follow() error {
	st, err := a.source.openStream(a.ctx, a.sub, LSN(a.progress.Position))
	if err != nil {
		return err
	}
	defer st.close()
	w := a.watch()
	defer w.close()

	var committed time.Time
	timer := time.NewTimer(idleInterval)
	defer timer.Stop()
	for {
		described := w.described
		if a.current != nil {
			described = nil
		}
		select {
		case e, more := <-st.events:
			if !more {
				return st.err
			}
			err = a.handle(e)
			if err == nil && len(a.stale) > 0 {
				return errChanged
			}
		case tables, more := <-described:
			if !more {
				return w.err
			}
			err = a.revise(tables)
		case <-timer.C:
		}
		if err != nil {
			return err
		}
		if a.current != nil || a.reached.Position == a.progress.Position && !a.open {
			continue
		}
		if wait := a.patience() - time.Since(committed); wait > 0 {
			timer.Reset(wait)
			continue
		}
		if err := a.commitBatch(); err != nil {
			return err
		}
		st.confirm(LSN(a.progress.Position))
		committed = time.Now()
	}
}

// patience returns how long after a commit the next may come.
func (a *applier) patience() time.Duration {
	switch {
	case !a.pending:
		return idleInterval
	case a.isCareful():
		return 0
	}
	return commitInterval
}

// isCareful reports whether each transaction is applied by itself, to find the one at fault.
func (a *applier) isCareful() bool { return LSN(a.progress.Position) < a.carefulUntil }

func (a *applier) commitBatch() error {
	if err := a.flush(); err != nil {
		return err
	}
	a.pending = false
	if err := a.commit(a.reached); err != nil {
		return err
	}
	a.update(func(s *Status) { s.caughtUp = a.quiet })
	return nil
}

func (a *applier) handle(e event) (err error) {
	size := 0
	a.quiet = e.change == nil
	switch m := e.change.(type) {
	case nil:
		if a.current == nil {
			a.advance(e.position, e.sent)
		}
		a.update(func(s *Status) {
			s.hear(e)
			s.caughtUp = a.current == nil && !a.pending && !a.open
		})
	case *pglogrepl.BeginMessage:
		a.current, a.lastBegun = m, m.FinalLSN
		a.update(func(s *Status) {
			s.hear(e)
			if s.caughtUp {
				s.caughtUp, s.asOf = false, m.CommitTime
			}
		})
	case *pglogrepl.CommitMessage:
		a.current, a.pending = nil, true
		a.advance(m.TransactionEndLSN, m.CommitTime)
	case *pglogrepl.RelationMessage:
		err = a.define(m)
	case *pglogrepl.InsertMessage:
		if b := a.batchOf(m.RelationID); b != nil {
			size, err = b.insert(m)
		}
	case *pglogrepl.UpdateMessage:
		if b := a.batchOf(m.RelationID); b != nil {
			size, err = b.update(m)
		}
	case *pglogrepl.DeleteMessage:
		if b := a.batchOf(m.RelationID); b != nil {
			size, err = b.delete(m)
		}
	case *pglogrepl.TruncateMessage:
		err = a.truncate(m)
	}
	a.size += size
	if err == nil && a.size > a.BatchBytes {
		return a.flush()
	}
	return err
}

func (a *applier) advance(position LSN, at time.Time) {
	if uint64(position) > a.reached.Position {
		a.reached.Position, a.reached.Time = uint64(position), at
	}
}

// batchOf returns nil if the change that is arriving is to be passed over.
func (a *applier) batchOf(relation uint32) *batch {
	if a.current == nil || uint64(a.current.FinalLSN) == a.sub.Skip {
		return nil
	}
	return a.batches[relation]
}

// define takes the description that comes before a table's first change, and again after any DDL on it.
func (a *applier) define(m *pglogrepl.RelationMessage) error {
	if a.batches[m.RelationID] != nil {
		if err := a.flush(); err != nil {
			return err
		}
	}
	a.batches[m.RelationID] = nil
	at := slices.IndexFunc(a.sub.Tables, func(t catalog.FollowedTable) bool {
		return t.Shape != nil && t.Shape.OID == m.RelationID && !t.Shape.Unpublished
	})
	if at < 0 { // It may have been dropped and made anew.
		at = slices.IndexFunc(a.sub.Tables, func(t catalog.FollowedTable) bool {
			return t.Schema == m.Namespace && t.Name == m.RelationName
		})
	}
	if at < 0 || a.stale[a.sub.Tables[at].Table] {
		return nil
	}
	same := func(theirs *pglogrepl.RelationMessageColumn, ours catalog.SourceColumn) bool {
		return theirs.Name == ours.Name && theirs.DataType == ours.Type && theirs.TypeModifier == ours.Mod
	}
	t := a.sub.Tables[at]
	if t.Shape != nil && t.Shape.OID == m.RelationID && slices.EqualFunc(m.Columns, t.Shape.Columns, same) {
		a.batches[m.RelationID] = newBatch(t.Table, m)
	} else {
		a.stale[t.Table] = true
	}
	return nil
}

func (a *applier) truncate(m *pglogrepl.TruncateMessage) error {
	for _, relation := range m.RelationIDs {
		if b := a.batchOf(relation); b != nil {
			b.drain()
			if err := a.empty(b.table); err != nil {
				return err
			}
		}
	}
	return nil
}

// flush writes the batches, in the local transaction.
func (a *applier) flush() error {
	a.size = 0
	for _, relation := range slices.Sorted(maps.Keys(a.batches)) {
		b := a.batches[relation]
		if b == nil {
			continue
		}
		changes := b.drain()
		if changes == nil {
			continue
		}
		if err := a.begin(); err != nil {
			return err
		}
		missing, err := a.local.Apply(b.table, changes)
		if err != nil {
			return a.blame(err)
		}
		if missing > 0 {
			a.Log.Warn("rows that the source has changed are not here", "table", b.table, "rows", missing)
		}
	}
	return nil
}

// blame finds out which transaction cannot be applied. The first failure only has the follower start again, with
// a new look at the source's catalog, and go one transaction at a time. Often that is the end of it: an enum has
// a new label, or a constraint is gone.
func (a *applier) blame(err error) error {
	switch {
	case a.ctx.Err() != nil || a.source.snapshot != "":
		return err
	case !a.isCareful():
		a.carefulUntil = a.lastBegun + 1
		return errChanged
	}
	return pgerr.From(err).WithContext("applying the transaction that finished at %s", a.lastBegun)
}
