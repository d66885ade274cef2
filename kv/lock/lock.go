// Package lock makes transactions wait for one another, and finds deadlocks.
// It is a part of the server, not an API.
//
// It holds the locks on named objects. Locks on rows are too many for a table of this kind: their
// holders keep them, and come here only to wait.
package lock

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Mode is one of PostgreSQL's table lock modes, under its number.
type Mode uint8

// The modes, from the weakest.
const (
	AccessShare Mode = iota + 1
	RowShare
	RowExclusive
	ShareUpdateExclusive
	Share
	ShareRowExclusive
	Exclusive
	AccessExclusive
)

// conflicts has a bit, from the right and counting from 1, for each mode that a mode excludes.
var conflicts = [...]uint8{
	AccessShare:          0b10000000,
	RowShare:             0b11000000,
	RowExclusive:         0b11110000,
	ShareUpdateExclusive: 0b11111000,
	Share:                0b11101100,
	ShareRowExclusive:    0b11111100,
	Exclusive:            0b11111110,
	AccessExclusive:      0b11111111,
}

func (m Mode) excludes(other Mode) bool { return conflicts[m]>>(other-1)&1 != 0 }

// Object is something that can be locked: a numbered object, or a name inside one.
type Object struct {
	ID   uint64
	Name string
}

// Wait says how long a transaction is willing to wait.
type Wait struct {
	Context context.Context
	// Timeout limits each wait, unless it is zero.
	Timeout time.Duration
	// Never makes a request that would wait fail with ErrBusy.
	Never bool
}

// ErrBusy is the refusal of a request that may not wait.
var ErrBusy = pgerr.New(pgerr.LockNotAvailable, "could not obtain lock")

var (
	errTimeout  = pgerr.New(pgerr.LockNotAvailable, "canceling statement due to lock timeout")
	errDeadlock = pgerr.New(pgerr.DeadlockDetected, "deadlock detected")
)

// courtesy is how long a request that no holder excludes stands behind earlier requests. It keeps a
// stream of writers from starving DDL; being limited, it cannot be a part of a deadlock.
const courtesy = time.Second

// Manager holds all locks. The zero Manager is ready.
type Manager struct {
	mu      sync.Mutex
	objects map[Object]*queue
}

type queue struct {
	object        Object
	held, waiting []*request
	changed       signal
}

type request struct {
	owner *Owner
	queue *queue
	mode  Mode
}

// signal wakes all who wait on it, and can then be used again.
type signal struct{ waiters chan struct{} }

func (s *signal) next() <-chan struct{} {
	if s.waiters == nil {
		s.waiters = make(chan struct{})
	}
	return s.waiters
}

func (s *signal) fire() {
	if s.waiters != nil {
		close(s.waiters)
		s.waiters = nil
	}
}

// Owner is one transaction's part in a Manager.
type Owner struct {
	manager  *Manager
	held     []*request
	released signal
	// An owner that waits has one of these set.
	wants  *request
	behind *Turn
}

// NewOwner returns an owner that holds nothing.
func (m *Manager) NewOwner() *Owner { return &Owner{manager: m} }

// Acquire takes a lock. It reports whether o did not hold it already.
func (o *Owner) Acquire(wait Wait, object Object, mode Mode) (fresh bool, err error) {
	m := o.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.objects[object]
	if q == nil {
		if m.objects == nil {
			m.objects = map[Object]*queue{}
		}
		q = &queue{object: object}
		m.objects[object] = q
	}
	if slices.ContainsFunc(q.held, func(r *request) bool { return r.owner == o && r.mode == mode }) {
		return false, nil
	}
	r := &request{owner: o, queue: q, mode: mode}
	if len(r.blockers(q.held)) > 0 || len(r.blockers(q.waiting)) > 0 {
		err = o.queueUp(wait, r)
	}
	if err == nil {
		q.held, o.held = append(q.held, r), append(o.held, r)
	}
	m.tidy(q)
	return err == nil, err
}

func (r *request) blockers(others []*request) (owners []*Owner) {
	for _, other := range others {
		if other.owner != r.owner && r.mode.excludes(other.mode) {
			owners = append(owners, other.owner)
		}
	}
	return owners
}

func (o *Owner) queueUp(wait Wait, r *request) error {
	q := r.queue
	q.waiting, o.wants = append(q.waiting, r), r
	defer func() {
		q.waiting, o.wants = slices.DeleteFunc(q.waiting, func(other *request) bool { return other == r }), nil
	}()
	timeout, patience := wait.timer(), time.After(courtesy)
	if slices.ContainsFunc(q.held, func(other *request) bool { return other.owner == o }) {
		patience = nil // Those ahead may well be waiting for o.
	}
	for {
		ahead := q.waiting[:slices.Index(q.waiting, r)]
		if len(r.blockers(q.held)) == 0 && (patience == nil || len(r.blockers(ahead)) == 0) {
			return nil
		}
		impatient, err := o.sleep(wait, q.changed.next(), timeout, patience)
		if err != nil {
			return err
		}
		if impatient {
			patience = nil
		}
	}
}

func (w Wait) timer() <-chan time.Time {
	if w.Timeout == 0 {
		return nil
	}
	return time.After(w.Timeout)
}

// sleep gives up the manager's mutex while it waits. The owner that closes a cycle is its victim.
func (o *Owner) sleep(wait Wait, wake <-chan struct{}, timeout, patience <-chan time.Time) (impatient bool, err error) {
	if wait.Never {
		return false, ErrBusy
	}
	if o.reaches(o, map[*Owner]bool{}) {
		return false, errDeadlock
	}
	o.manager.mu.Unlock()
	defer o.manager.mu.Lock()
	select {
	case <-wake:
		return false, nil
	case <-patience:
		return true, nil
	case <-timeout:
		return false, errTimeout
	case <-wait.Context.Done():
		return false, context.Cause(wait.Context)
	}
}

func (o *Owner) reaches(target *Owner, seen map[*Owner]bool) bool {
	if seen[o] {
		return false
	}
	seen[o] = true
	var blockers []*Owner
	if o.wants != nil {
		blockers = o.wants.blockers(o.wants.queue.held)
	} else if turn := o.behind; turn != nil && turn.released == turn.owner.released.waiters {
		blockers = []*Owner{turn.owner}
	}
	return slices.ContainsFunc(blockers, func(b *Owner) bool { return b == target || b.reaches(target, seen) })
}

func (m *Manager) tidy(q *queue) {
	q.changed.fire()
	if len(q.held)+len(q.waiting) == 0 {
		delete(m.objects, q.object)
	}
}

// Turn is the next time that an owner gives something up.
type Turn struct {
	owner    *Owner
	released <-chan struct{}
}

// NextRelease must be called while o is known to hold what the caller needs, or the release is missed.
func (o *Owner) NextRelease() *Turn {
	o.manager.mu.Lock()
	defer o.manager.mu.Unlock()
	return &Turn{owner: o, released: o.released.next()}
}

// Await waits for a turn.
func (o *Owner) Await(wait Wait, turn *Turn) error {
	o.manager.mu.Lock()
	defer o.manager.mu.Unlock()
	o.behind = turn
	_, err := o.sleep(wait, turn.released, wait.timer(), nil)
	o.behind = nil
	return err
}

// Held returns a mark for ReleaseTo.
func (o *Owner) Held() int { return len(o.held) }

// ReleaseTo gives up the locks taken since a mark, and wakes whoever awaits o.
func (o *Owner) ReleaseTo(mark int) {
	o.manager.mu.Lock()
	defer o.manager.mu.Unlock()
	for _, r := range o.held[mark:] {
		r.queue.held = slices.DeleteFunc(r.queue.held, func(other *request) bool { return other == r })
		o.manager.tidy(r.queue)
	}
	o.held = o.held[:mark]
	o.released.fire()
}
