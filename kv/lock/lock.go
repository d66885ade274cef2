// Package lock makes transactions wait for one another, and finds deadlocks.
// It is a part of the server, not an API.
//
// It holds the locks on named objects, which are granted in the order of their requests. Locks on
// rows are too many for a table of this kind: their holders keep them, and come here only to wait.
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

// String returns the mode's name in pg_locks.
func (m Mode) String() string {
	names := [...]string{
		"AccessShare", "RowShare", "RowExclusive", "ShareUpdateExclusive",
		"Share", "ShareRowExclusive", "Exclusive", "AccessExclusive",
	}
	return names[m-AccessShare] + "Lock"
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

// Manager holds all locks. The zero Manager is ready.
type Manager struct {
	// mu guards the manager, its queues, and the fields of its sessions and owners. No other mutex
	// is taken while it is held.
	mu      sync.Mutex
	objects map[Object]*queue
	waiting map[*Session]struct{}
}

// queue is the requests for one object. It exists only while it has some.
type queue struct {
	object        Object
	held, waiting []*request
	changed       signal
}

type request struct {
	owner *Owner
	queue *queue
	mode  Mode
	// bypass lets the request pass those that wait ahead of it, to undo a cycle of waits.
	bypass bool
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

// Session is a thread of work, which waits for one thing at a time. Its owners never block one another.
type Session struct {
	manager *Manager
	id      uint32
	// A session that waits has one of these set.
	wants  *request
	behind *Turn

	// keeper has the locks that Hold took, and holds counts them. Only the session itself uses these.
	keeper *Owner
	holds  map[heldLock]int
}

// NewSession returns a session that List and Blockers know by an ID, unless that is 0.
func (m *Manager) NewSession(id uint32) *Session { return &Session{manager: m, id: id} }

// Owner is locks that are given up together, such as those of a transaction.
type Owner struct {
	session  *Session
	held     []*request
	released signal
}

// NewOwner returns an owner that holds nothing.
func (s *Session) NewOwner() *Owner { return &Owner{session: s} }

// NewOwner returns the owner of an anonymous session of its own.
func (m *Manager) NewOwner() *Owner { return m.NewSession(0).NewOwner() }

// Session returns the session that o belongs to.
func (o *Owner) Session() *Session { return o.session }

// Acquire takes a lock. It reports whether o did not hold it already.
func (o *Owner) Acquire(wait Wait, object Object, mode Mode) (fresh bool, err error) {
	m := o.session.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	q := m.queueOf(object)
	if slices.ContainsFunc(q.held, func(r *request) bool { return r.owner == o && r.mode == mode }) {
		return false, nil
	}
	r := &request{owner: o, queue: q, mode: mode}
	if len(r.blockers(q.held)) > 0 || len(r.blockers(q.waiting)) > 0 {
		err = o.session.queueUp(wait, r)
	}
	if err == nil {
		q.held = append(q.held, r)
		o.held = append(o.held, r)
	}
	m.queueChanged(q)
	return err == nil, err
}

func (m *Manager) queueOf(object Object) *queue {
	q := m.objects[object]
	if q == nil {
		if m.objects == nil {
			m.objects = map[Object]*queue{}
		}
		q = &queue{object: object}
		m.objects[object] = q
	}
	return q
}

func (m *Manager) queueChanged(q *queue) {
	q.changed.fire()
	if len(q.held)+len(q.waiting) == 0 {
		delete(m.objects, q.object)
	}
}

// blockers returns the other sessions whose requests among others exclude r.
func (r *request) blockers(others []*request) (sessions []*Session) {
	for _, other := range others {
		if other.owner.session != r.owner.session && r.mode.excludes(other.mode) {
			sessions = append(sessions, other.owner.session)
		}
	}
	return sessions
}

// queueUp waits until r can be granted.
func (s *Session) queueUp(wait Wait, r *request) error {
	q := r.queue
	// There is no point in standing behind a request that itself waits for this session.
	place := slices.IndexFunc(q.waiting, func(other *request) bool {
		return slices.Contains(other.blockers(q.held), s)
	})
	if place < 0 {
		place = len(q.waiting)
	}
	q.waiting = slices.Insert(q.waiting, place, r)
	s.wants = r
	defer func() {
		q.waiting = slices.DeleteFunc(q.waiting, func(other *request) bool { return other == r })
		s.wants = nil
	}()
	timeout := wait.timer()
	for len(s.holdersAwaited())+len(s.waitersAhead()) > 0 {
		if err := s.sleep(wait, q.changed.next(), timeout); err != nil {
			return err
		}
	}
	return nil
}

func (w Wait) timer() <-chan time.Time {
	if w.Timeout == 0 {
		return nil
	}
	return time.After(w.Timeout)
}

// sleep gives up the manager's mutex while it waits. The session that closes a cycle is its victim.
func (s *Session) sleep(wait Wait, wake <-chan struct{}, timeout <-chan time.Time) error {
	if wait.Never {
		return ErrBusy
	}
	if err := s.resolveCycles(); err != nil {
		return err
	}
	m := s.manager
	if m.waiting == nil {
		m.waiting = map[*Session]struct{}{}
	}
	m.waiting[s] = struct{}{}
	defer delete(m.waiting, s)
	m.mu.Unlock()
	defer m.mu.Lock()
	select {
	case <-wake:
		return nil
	case <-timeout:
		return errTimeout
	case <-wait.Context.Done():
		return context.Cause(wait.Context)
	}
}

// Turn is the next time that an owner gives something up.
type Turn struct {
	owner    *Owner
	released <-chan struct{}
}

// NextRelease must be called while o is known to hold what the caller needs, or the release is missed.
func (o *Owner) NextRelease() *Turn {
	o.session.manager.mu.Lock()
	defer o.session.manager.mu.Unlock()
	return &Turn{owner: o, released: o.released.next()}
}

// Await waits for a turn.
func (o *Owner) Await(wait Wait, turn *Turn) error {
	s := o.session
	s.manager.mu.Lock()
	defer s.manager.mu.Unlock()
	s.behind = turn
	err := s.sleep(wait, turn.released, wait.timer())
	s.behind = nil
	return err
}

// Held returns a mark for ReleaseTo.
func (o *Owner) Held() int { return len(o.held) }

// ReleaseTo gives up the locks taken since a mark, and wakes whoever awaits o.
func (o *Owner) ReleaseTo(mark int) {
	m := o.session.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, r := range o.held[mark:] {
		m.release(r)
	}
	o.held = o.held[:mark]
	o.released.fire()
}

// release gives up one lock, if o holds it. It is for owners that take no marks.
func (o *Owner) release(object Object, mode Mode) {
	m := o.session.manager
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, r := range slices.Backward(o.held) {
		if r.queue.object == object && r.mode == mode {
			m.release(r)
			o.held = slices.Delete(o.held, i, i+1)
			return
		}
	}
}

func (m *Manager) release(r *request) {
	r.queue.held = slices.DeleteFunc(r.queue.held, func(other *request) bool { return other == r })
	m.queueChanged(r.queue)
}
