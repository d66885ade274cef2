package engine

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"strings"
	"time"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/sql/charset"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Session is one client's state. It belongs to one goroutine, but for ID, Cancel, Terminate and
// Terminated.
type Session struct {
	// encoded is the buffer for rows that are encoded on the session's own goroutine.
	encoded encodedRows

	engine   *Engine
	client   Client
	id       uint32
	login    Login
	identity identity
	database *catalog.Session
	locks    *lock.Session
	// replicating is set for the session of a subscription's follower.
	replicating bool

	settings settings.State
	// reported holds the settings as the client last heard of them, or is nil.
	reported *settings.Values
	// txn is nil between transactions.
	txn        *transaction
	statements map[string]*prepared
	portals    map[string]*portal

	random function.RandomState
	// nesting counts the portals that are starting one another.
	nesting int
	// received is when the running statement arrived.
	received time.Time

	routines routineHost

	monitor monitor
	// The timers are nil unless their timeout is running.
	statementTimer, idleTimer *time.Timer
}

// Connect starts a session for a client that has authenticated.
func (e *Engine) Connect(login Login, client Client) (*Session, error) {
	s := &Session{
		engine: e, client: client, login: login, settings: settings.NewState(e.defaults),
		statements: map[string]*prepared{}, portals: map[string]*portal{},
	}
	s.routines.session = s
	s.monitor.activity = pgcatalog.Activity{User: login.User, Database: login.Database, Address: login.Address, Connected: time.Now()}
	err := e.enrol(s)
	if err != nil {
		return nil, err
	}
	s.locks = e.store.Locks().NewSession(s.id)
	if s.database, err = e.cluster.Connect(context.Background(), login.Database, func() { s.Terminate(errTerminated) }); err != nil {
		e.withdraw(s)
		return nil, err
	}
	if err := s.latestCatalog(s.logIn); err != nil {
		s.Close()
		return nil, err
	}
	s.log().Debug("connected")
	return s, nil
}

// Close rolls back what is not committed, and frees all that the session holds.
func (s *Session) Close() {
	defer s.engine.withdraw(s)
	stopTimer(&s.idleTimer)
	s.rollback()
	s.locks.UnholdAll()
	s.closePortals(func(*portal) bool { return true })
	if err := s.database.Close(); err != nil {
		s.log().Error("cannot drop the session's temporary tables", "error", err)
	}
	s.log().Debug("disconnected")
}

// ID returns the number by which cancel requests and pg_stat_activity know the session.
func (s *Session) ID() uint32 { return s.id }

// Charset returns the client's encoding.
func (s *Session) Charset() *charset.Charset { return s.settings.Current.Charset }

// ChangedSettings returns the settings that clients track, where they differ from the last call.
func (s *Session) ChangedSettings() (changed []Setting) {
	current := s.settings.Current
	if current == s.reported {
		return nil
	}
	for _, p := range settings.All() {
		if p.Reported && (s.reported == nil || s.reported.Raw(p) != current.Raw(p)) {
			changed = append(changed, Setting{p.Name, current.Display(p)})
		}
	}
	s.reported = current
	return changed
}

// Ready notes that the session awaits its client, and returns the protocol's letter for the state
// of its transaction.
func (s *Session) Ready() byte {
	values := s.settings.Current
	status, state, timeout, reason := byte('I'), "idle", values.IdleSessionTimeout, errIdleSession
	if s.txn != nil {
		status, state, timeout, reason = 'T', "idle in transaction", values.IdleInTransactionTimeout, errIdleInTransaction
		if s.txn.failed {
			status, state = 'E', "idle in transaction (aborted)"
		}
	}
	s.monitor.rest(state, values.ApplicationName)
	stopTimer(&s.idleTimer)
	s.idleTimer = startTimer(timeout, func() { s.Terminate(reason) })
	return status
}

// Fail aborts the transaction for an error that the client is about to get, and describes that.
func (s *Session) Fail(err error) *pgerr.Error {
	failure := pgerr.From(err)
	s.engine.counters.errors.Add(1)
	message, statement := failure.Message, s.monitor.text()
	if failure.Code == pgerr.SyntaxError && strings.HasSuffix(statement, redacted) {
		message = "syntax error" // It quotes a token, which may be the password.
	}
	level, details := slog.LevelDebug, []any{"sqlstate", failure.Code, "error", message, "statement", statement}
	switch failure.Code[:2] {
	case "XX", "58", "53": // Faults of the server, and of the machine.
		level = slog.LevelError
	}
	if failure.Stack != nil {
		details = append(details, "stack", string(failure.Stack))
	}
	s.log().Log(context.Background(), level, "statement failed", details...)
	s.abort()
	return failure
}

// work runs one step of a client's statement. It is where cancel and statement_timeout apply, and
// where a panic becomes an error.
func (s *Session) work(text string, step func() error) (err error) {
	stopTimer(&s.idleTimer)
	s.received = time.Now()
	s.monitor.begin(text, s.received)
	s.restartStatementTimer()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // A value may lie in a mapped file, whose disk can fail.
	defer func() {
		if value := recover(); value != nil {
			err = pgerr.Recovered(value)
		}
		stopTimer(&s.statementTimer)
		if cause := s.monitor.end(); cause != nil && errors.Is(err, context.Canceled) {
			err = cause
		}
		s.engine.counters.busyNanos.Add(int64(time.Since(s.received)))
	}()
	if err := s.Terminated(); err != nil {
		return err
	}
	return step()
}

func (s *Session) restartStatementTimer() {
	stopTimer(&s.statementTimer)
	if timeout := s.settings.Current.StatementTimeout; timeout > 0 {
		turn := s.monitor.currentTurn()
		s.statementTimer = time.AfterFunc(timeout, func() { s.monitor.interruptTurn(turn, errStatementTimeout) })
	}
}

// account records that a statement was executed, and logs it if it was slow.
func (s *Session) account(statement *prepared, start time.Time) {
	s.engine.counters.statements.Add(1)
	elapsed := time.Since(start)
	if threshold := s.settings.Current.SlowQuery; threshold >= 0 && elapsed >= threshold {
		s.log().Info("slow statement", "duration", elapsed, "statement", clip(statement.text()))
	}
}

func (s *Session) log() *slog.Logger {
	return s.engine.config.Logger.With("session", s.id, "user", s.login.User, "database", s.login.Database)
}

// notify sends a notice or a warning, unless the client has asked not to get it.
func (s *Session) notify(notice *pgerr.Error, severity Severity) {
	if values := s.settings.Current; values.Notices || severity == Warning && values.Warnings {
		s.client.Notice(severity, notice)
	}
}

func startTimer(timeout time.Duration, expire func()) *time.Timer {
	if timeout == 0 {
		return nil
	}
	return time.AfterFunc(timeout, expire)
}

func stopTimer(timer **time.Timer) {
	if *timer != nil {
		(*timer).Stop()
		*timer = nil
	}
}
