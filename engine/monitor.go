package engine

import (
	"context"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/sql/pgerr"
)

// The reasons for which work is stopped.
var (
	errCanceled           = pgerr.New(pgerr.QueryCanceled, "canceling statement due to user request")
	errStatementTimeout   = pgerr.New(pgerr.QueryCanceled, "canceling statement due to statement timeout")
	errTerminated         = pgerr.New(pgerr.AdminShutdown, "terminating connection due to administrator command")
	errIdleSession        = pgerr.New(pgerr.IdleSessionTimeout, "terminating connection due to idle-session timeout")
	errIdleInTransaction  = pgerr.New(pgerr.IdleInTransactionSessionTimeout, "terminating connection due to idle-in-transaction timeout")
	errTransactionTimeout = pgerr.New(pgerr.TransactionTimeout, "terminating connection due to transaction timeout")
)

// monitor is the part of a session that other goroutines can see and interrupt.
type monitor struct {
	terminated atomic.Pointer[pgerr.Error]

	mu       sync.Mutex
	activity pgcatalog.Activity
	// turn counts the steps of work, and is odd during one.
	turn uint64
	// cause is why the current step must stop, and running are the contexts that it works under:
	// a statement's, and that of a cursor which it reads.
	cause   error
	running []context.CancelCauseFunc
}

// Cancel stops the statement that the session is running, if any.
func (s *Session) Cancel() { s.monitor.interrupt(errCanceled) }

// Terminate ends the session for a reason, which its client gets.
func (s *Session) Terminate(reason *pgerr.Error) {
	s.monitor.terminated.CompareAndSwap(nil, reason)
	s.monitor.interrupt(reason)
	s.client.Hangup()
}

// Terminated returns the reason given to Terminate, or nil.
func (s *Session) Terminated() error {
	if reason := s.monitor.terminated.Load(); reason != nil {
		return reason
	}
	return nil
}

func (m *monitor) currentTurn() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.turn
}

func (m *monitor) interrupt(cause error) { m.interruptTurn(m.currentTurn(), cause) }

// interruptTurn stops a step of work, unless that is over.
func (m *monitor) interruptTurn(turn uint64, cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if turn != m.turn || turn%2 == 0 || m.cause != nil {
		return
	}
	m.cause = cause
	for _, cancel := range m.running {
		cancel(cause)
	}
}

// begin starts a step of work on the given statement, or on the last one if text is empty.
func (m *monitor) begin(text string, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.activity.State, m.activity.StateChange = "active", now
	if text != "" {
		m.activity.Query, m.activity.QueryStart = shorten(text), now
	}
	m.turn++
}

// nextStatement forgets the contexts of the step so far, and returns why it must stop, or nil.
func (m *monitor) nextStatement() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running = slices.Delete(m.running, 0, len(m.running))
	return m.cause
}

// end closes a step of work, and returns why it was interrupted, or nil.
func (m *monitor) end() (cause error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.turn++
	cause, m.cause, m.running = m.cause, nil, slices.Delete(m.running, 0, len(m.running))
	return cause
}

// watch makes an interruption of the current step cancel a context.
func (m *monitor) watch(cancel context.CancelCauseFunc) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.running = append(m.running, cancel)
	if m.cause != nil {
		cancel(m.cause)
	}
}

func (m *monitor) rest(state, application string) {
	m.update(func(a *pgcatalog.Activity) { a.State, a.StateChange, a.Application = state, time.Now(), application })
}

func (m *monitor) update(change func(*pgcatalog.Activity)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change(&m.activity)
}

func (m *monitor) snapshot() pgcatalog.Activity {
	m.mu.Lock()
	defer m.mu.Unlock()
	shown := m.activity
	shown.Query = redact(shown.Query) // Here, as statements run far more often than they are shown.
	return shown
}

func (m *monitor) text() string { return m.snapshot().Query }

// clip prepares a statement for logs and pg_stat_activity.
func clip(text string) string { return redact(shorten(text)) }

func shorten(text string) string {
	const longest = 4096
	if len(text) <= longest {
		return text
	}
	return strings.Clone(strings.ToValidUTF8(text[:longest], ""))
}
