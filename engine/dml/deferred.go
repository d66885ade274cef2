package dml

import (
	"maps"
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/sql/types"
)

// Deferred is the checks that one transaction has put off until it commits. The zero value is ready.
// It returns to a savepoint together with the transaction.
type Deferred struct {
	work []*keyWork
	// settings says what SET CONSTRAINTS asked for, by constraint. It is replaced, never changed.
	settings map[types.OID]bool
}

// allConstraints stands for ALL in Deferred.settings.
const allConstraints types.OID = 0

func (d *Deferred) defers(w *keyWork) bool {
	if d == nil || !w.References.Deferrable || w.action != catalog.NoAction {
		return false
	}
	for _, oid := range []types.OID{w.OID, allConstraints} {
		if deferred, set := d.settings[oid]; set {
			return deferred
		}
	}
	return w.References.Deferred
}

// Pending reports whether any check is put off.
func (d *Deferred) Pending() bool { return d != nil && len(d.work) > 0 }

// Involves reports whether writes to a table have checks that are put off.
func (d *Deferred) Involves(table types.OID) bool {
	return d != nil && slices.ContainsFunc(d.work, func(w *keyWork) bool {
		if w.cause == childWritten {
			return w.child.OID == table
		}
		return w.parent.OID == table
	})
}

// saveDeferred comes before each change of s.Deferred.
func (s *Access) saveDeferred() {
	d := s.Deferred
	before := *d
	s.Txn.OnUndo(func() { *d = before })
}

// SetConstraints defers some constraints, or all if there are none, or else checks them now.
func (s *Access) SetConstraints(ctx *eval.Context, constraints []types.OID, deferred bool) error {
	d := s.Deferred
	if d == nil {
		return nil
	}
	s.saveDeferred()
	settings := map[types.OID]bool{}
	if len(constraints) == 0 {
		settings[allConstraints] = deferred
	} else {
		maps.Copy(settings, d.settings)
	}
	for _, oid := range constraints {
		settings[oid] = deferred
	}
	work := d.work
	*d = Deferred{settings: settings}
	for _, w := range work {
		if d.defers(w) {
			d.work = append(d.work, w)
		} else if err := s.enforce(ctx, w); err != nil {
			return err
		}
	}
	return nil
}

// Finish enforces foreign keys, and does their actions. It comes after all writes of a statement.
func (s *Access) Finish(ctx *eval.Context) error {
	for len(s.pending) > 0 {
		w := s.pending[0]
		s.pending = s.pending[1:]
		if s.Deferred.defers(w) {
			w.deferred = true
			s.saveDeferred()
			s.Deferred.work = append(s.Deferred.work, w)
		} else if err := s.enforce(ctx, w); err != nil {
			return err
		}
	}
	return nil
}
