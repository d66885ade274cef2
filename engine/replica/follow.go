package replica

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// After a failure the follower waits, twice as long each time until it has made progress.
const (
	leastRetryWait = 200 * time.Millisecond
	mostRetryWait  = 5 * time.Second
)

// Subscriber is the local session of a follower. It may write followed tables, and checks no foreign keys.
type Subscriber interface {
	Local
	// Subscription returns the subscription, or nil if it has been dropped.
	Subscription() (*catalog.Subscription, *catalog.Progress, error)
	// Table returns a table and its name as SQL spells it, or nil if it has been dropped.
	Table(oid types.OID) (*catalog.Relation, string, error)
	// AsOwner runs work as the role that writes a table, whose defaults and checks may call its owner's functions.
	AsOwner(table types.OID, work func() error) error
	// Apply is dml.Access.Replicate. It does nothing to a table that has been dropped.
	Apply(table types.OID, changes *dml.Changes) (missing int, err error)
	// Put stores a subscription or its progress.
	Put(catalog.Object) error
	// ID is the session's number, and Close rolls back what is not committed.
	ID() uint32
	Close()
}

// Status is what a follower is doing. A time is zero for what has not happened.
type Status struct {
	// Session is 0 while there is none.
	Session uint32
	// Copying is the table that is being copied, or 0.
	Copying types.OID
	// Received is the last position that the source has sent: at Sent by its clock, and at Heard by ours.
	Received    LSN
	Sent, Heard time.Time
	// Applied is the position of the tables, since AppliedAt.
	Applied   LSN
	AppliedAt time.Time

	Failures  int64
	LastError *pgerr.Error
	FailedAt  time.Time

	// asOf is the time of the source that the tables show. It means nothing while they are caughtUp.
	asOf     time.Time
	caughtUp bool
}

// Lag returns how old the state is that readers see, unless that is not known.
func (s *Status) Lag() (lag time.Duration, known bool) {
	if s.caughtUp {
		return 0, true
	}
	return max(time.Since(s.asOf), 0), !s.asOf.IsZero()
}

func (s *Status) hear(e event) {
	s.Received = max(s.Received, e.position)
	s.Sent, s.Heard = e.sent, time.Now()
}

// Follower keeps the tables of one subscription up to date.
type Follower struct {
	// Open starts a local session, which ctx ends.
	Open func(ctx context.Context) (Subscriber, error)
	Log  *slog.Logger
	// BatchBytes is about the most memory that changes take before they are written.
	BatchBytes int

	mu     sync.Mutex
	status Status

	// stale has the tables whose changes the stream has shown not to fit, until they are copied again.
	stale map[types.OID]bool
	// carefulUntil is the position after the last transaction of a batch that has failed.
	carefulUntil LSN
}

// Status may be called from any goroutine.
func (f *Follower) Status() Status {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.status
}

func (f *Follower) update(change func(*Status)) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change(&f.status)
}

// errChanged ends an attempt that should be followed by another at once. It is no failure.
var errChanged = errors.New("the source's tables have changed")

// Run follows until ctx ends, or the subscription is disabled or dropped. It tries again after any failure.
func (f *Follower) Run(ctx context.Context) {
	f.stale = map[types.OID]bool{}
	for wait := leastRetryWait; ; wait = min(2*wait, mostRetryWait) {
		before := f.Status().Applied
		err := f.try(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		if f.Status().Applied != before {
			wait = leastRetryWait
		}
		if !errors.Is(err, errChanged) {
			f.report(err)
		} else if wait == leastRetryWait {
			continue
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return
		}
	}
}

// report logs a failure only if it differs from the last.
func (f *Follower) report(err error) {
	failure := pgerr.From(err)
	f.update(func(s *Status) {
		if s.LastError == nil || s.LastError.Message != failure.Message || s.AppliedAt.After(s.FailedAt) {
			f.Log.Error("a subscription has failed", "sqlstate", failure.Code, "error", Explain(failure))
		}
		s.Failures++
		s.LastError, s.FailedAt = failure, time.Now()
	})
}

// Explain returns all that an error says, as one text.
func Explain(err *pgerr.Error) string {
	text := err.Message
	for _, more := range []string{err.Detail, err.Where, err.Hint} {
		if more != "" {
			text += "\n" + more
		}
	}
	return text
}

// attempt is a follower's work from one start until a failure. It knows only what it has read since that start.
type attempt struct {
	*Follower
	ctx    context.Context
	local  Subscriber
	source *Source
	// sub is a copy, which is put when it changes. progress is as it was last committed.
	sub      *catalog.Subscription
	progress catalog.Progress
	// open is set during a local transaction.
	open bool
	// lastBegun is where the newest transaction that has begun to arrive commits.
	lastBegun LSN
}

// try returns nil if there is nothing to follow.
func (f *Follower) try(ctx context.Context) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = pgerr.Recovered(value)
		}
		f.update(func(s *Status) {
			if s.caughtUp {
				s.caughtUp, s.asOf = false, s.Sent
			}
			s.Session, s.Copying = 0, 0
		})
	}()
	local, err := f.Open(ctx)
	if err != nil {
		return err
	}
	defer local.Close()
	sub, progress, err := local.Subscription()
	if sub == nil {
		return err
	}
	f.update(func(s *Status) {
		s.Applied = LSN(progress.Position)
		if s.asOf.IsZero() {
			s.asOf = progress.Time
		}
	})
	if !sub.Enabled {
		return nil
	}
	f.update(func(s *Status) { s.Session = local.ID() })
	a := &attempt{Follower: f, ctx: ctx, local: local, sub: sub.Clone(), progress: *progress}
	err = a.run()
	if sub.DisableOnError && ctx.Err() == nil && !errors.Is(err, errChanged) && !isTransient(err) {
		f.report(err)
		return a.disable()
	}
	return err
}

// isTransient reports whether a failure is one of the connection, or of a server that is stopping.
func isTransient(err error) bool {
	class := pgerr.From(err).Code[:2]
	return class == "08" || class == "57"
}

func (a *attempt) disable() error {
	if err := a.local.Exec("ROLLBACK; BEGIN"); err != nil {
		return err
	}
	sub, _, err := a.local.Subscription()
	if err != nil {
		return err
	}
	sub = sub.Clone()
	sub.Enabled = false
	if err := a.local.Put(sub); err != nil {
		return err
	}
	return a.local.Exec("COMMIT")
}

func (a *attempt) run() (err error) {
	a.source, err = Connect(a.ctx, a.sub.Connection)
	if err != nil {
		return err
	}
	defer a.source.Close()
	position, err := a.source.checkSlot(a.ctx, a.sub.Slot, LSN(a.progress.Position))
	if err != nil {
		return err
	}
	if a.progress.Position == 0 {
		first := a.progress
		first.Position = uint64(position)
		if err := a.commit(first); err != nil {
			return err
		}
	}
	if err := a.align(); err != nil {
		return err
	}
	return a.newApplier().follow()
}

func (a *attempt) begin() error {
	if a.open {
		return nil
	}
	a.open = true
	return a.local.Exec("BEGIN")
}

// commit ends the local transaction, with the position that its rows stand for.
func (a *attempt) commit(reached catalog.Progress) error {
	err := a.begin()
	if err == nil {
		err = a.local.Put(&reached)
	}
	if err == nil && a.sub.Skip != 0 && a.sub.Skip < reached.Position {
		a.sub.Skip = 0
		err = a.local.Put(a.sub)
	}
	if err == nil {
		err = a.local.Exec("COMMIT")
	}
	if err != nil {
		return err
	}
	a.open, a.progress = false, reached
	a.update(func(s *Status) {
		s.Applied, s.AppliedAt = LSN(reached.Position), time.Now()
		s.asOf = reached.Time
	})
	return nil
}

// empty truncates a table, unless it has been dropped.
func (a *attempt) empty(table types.OID) error {
	if err := a.begin(); err != nil {
		return err
	}
	r, name, err := a.local.Table(table)
	if r == nil {
		return err
	}
	return a.local.Exec("TRUNCATE " + name)
}
