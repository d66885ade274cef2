package dml_test

import (
	"context"
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

var (
	interleavings = flag.Int("interleavings", 500, "how many random interleavings to compare with -oracle")
	firstSeed     = flag.Uint64("seed", 0, "the seed of the first of them")
)

const (
	waits = "waits"
	// schemaLife is how many interleavings share their tables. Were it many, PostgreSQL would reuse
	// space in them, and so lose the order in which rows were written.
	schemaLife = 4
)

// client is a session that may have a statement under way.
type client struct {
	conn   *pgconn.PgConn
	result chan string
}

// peer is one server, with three sessions and a fourth that watches them.
type peer struct {
	t       *testing.T
	clients []*client
	watcher *pgx.Conn
}

func connectPeer(t *testing.T, url string) *peer {
	watcher, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = watcher.Close(context.Background()) })
	p := &peer{t: t, watcher: watcher}
	for range 3 {
		conn, err := pgconn.Connect(t.Context(), url)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Conn().Close() })
		outcome(conn, "SET enable_indexscan = off; SET enable_bitmapscan = off; SET synchronous_commit = off")
		p.clients = append(p.clients, &client{conn: conn})
	}
	return p
}

func (p *peer) start(session int, sql string) {
	c := p.clients[session]
	result := make(chan string, 1)
	c.result = result
	go func() { result <- outcome(c.conn, sql) }()
}

// blockers leaves out all but the peer's sessions: PostgreSQL's autovacuum takes locks too.
func (p *peer) blockers(pid uint32) (pids []uint32) {
	err := p.watcher.QueryRow(p.t.Context(), "SELECT pg_blocking_pids($1)", pid).Scan(&pids)
	if err != nil {
		p.t.Fatal(err)
	}
	return slices.DeleteFunc(pids, func(pid uint32) bool {
		return !slices.ContainsFunc(p.clients, func(c *client) bool { return c.conn.PID() == pid })
	})
}

// stuck reports whether a session waits for one that is idle, directly or through a third. A cycle
// does not count: the server is about to break it.
func (p *peer) stuck(c *client) bool {
	blockers := p.blockers(c.conn.PID())
	for _, other := range p.clients {
		if other.result != nil && slices.Contains(blockers, other.conn.PID()) {
			theirs := p.blockers(other.conn.PID())
			if len(theirs) == 0 && len(other.result) == 0 || slices.Contains(theirs, c.conn.PID()) {
				return false
			}
			// The first answer may date from before the other gave way.
			return slices.Equal(blockers, p.blockers(c.conn.PID()))
		}
	}
	return len(blockers) > 0
}

// settle returns the result of a session's statement, or waits if it stands at a lock.
func (p *peer) settle(session int) string {
	c := p.clients[session]
	for pause := 500 * time.Microsecond; pause < time.Minute; pause += pause / 2 {
		select {
		case result := <-c.result:
			c.result = nil
			return result
		case <-time.After(pause):
		}
		if p.stuck(c) {
			return waits
		}
	}
	p.t.Fatal("a statement neither ends nor waits")
	return ""
}

// cancel stops a statement that waits.
func (p *peer) cancel(session int) string {
	c := p.clients[session]
	if _, err := p.watcher.Exec(p.t.Context(), "SELECT pg_cancel_backend($1)", c.conn.PID()); err != nil {
		p.t.Fatal(err)
	}
	result := <-c.result
	c.result = nil
	return result
}

func (p *peer) waiter() int {
	return slices.IndexFunc(p.clients, func(c *client) bool { return c.result != nil })
}

// step runs a statement, and says what became of it and of the one that was waiting.
//
// Which of two waiters goes first is a race in PostgreSQL, so a second one is cancelled. And PostgreSQL
// looks for a deadlock once, some time into each wait: so only that second one is told to look.
func (p *peer) step(session int, sql string) string {
	waiter := p.waiter()
	if !strings.HasPrefix(sql, "ROLLBACK") && p.clients[session].conn.TxStatus() != 'E' {
		timeout := "1h"
		if waiter >= 0 {
			timeout = "1ms"
		}
		sql = "SET deadlock_timeout = '" + timeout + "'; " + sql
	}
	p.start(session, sql)
	result := p.settle(session)
	if waiter < 0 {
		return result
	}
	if result == waits {
		result += ", " + p.cancel(session)
	}
	return fmt.Sprintf("%s; %c: %s", result, 'a'+waiter, p.settle(waiter))
}

// reset ends all transactions, and returns what the tables then hold.
func (p *peer) reset() string {
	if waiter := p.waiter(); waiter >= 0 {
		p.cancel(waiter)
	}
	for _, c := range p.clients {
		if c.conn.TxStatus() != 'I' {
			outcome(c.conn, "ROLLBACK")
		}
	}
	return outcome(p.clients[0].conn, contentsSQL)
}

// TestInterleavings runs random statements of two or three sessions, step by step, on Oriel and on
// PostgreSQL. Both must give the same results, and make the same statements wait.
func TestInterleavings(t *testing.T) {
	if *oracle == "" {
		t.Skip("it needs -oracle")
	}
	ours, theirs := connectPeer(t, startServer(t)), connectPeer(t, *oracle)
	counts := map[string]int{}
	differences, fresh := 0, false
	for seed := *firstSeed; seed < *firstSeed+uint64(*interleavings) && differences < 5; seed++ {
		setup := rowsSQL
		if !fresh || seed%schemaLife == 0 {
			setup = schemaSQL(int(seed/schemaLife)) + "; " + rowsSQL
		}
		for _, p := range []*peer{ours, theirs} {
			if got := outcome(p.clients[0].conn, setup); got != "INSERT 0 2" {
				t.Fatal("the setup gave", got)
			}
		}
		g := newGenerator(seed)
		log, ending := interleave(g, ours, theirs, counts)
		got, want := ours.reset(), theirs.reset()
		if ending == otherVictim {
			counts["deadlocks with another victim"]++
		} else if ending == diverged || got != want {
			differences++
			t.Errorf("seed %d, REFERENCES p %s:\n%sin the end: %s\nPostgreSQL: %s",
				seed, keyActions[int(seed/schemaLife)%len(keyActions)], log, got, want)
		}
		fresh = !g.altered
	}
	t.Logf("%d interleavings: %v", *interleavings, counts)
}

type ending int

const (
	agreed ending = iota
	diverged
	// otherVictim is a deadlock that both found, and broke differently. Neither promises its choice.
	otherVictim
)

func interleave(g *generator, ours, theirs *peer, counts map[string]int) (log string, _ ending) {
	for range 16 + g.IntN(12) {
		session := g.IntN(len(g.sessions))
		if session == theirs.waiter() {
			session = (session + 1) % len(g.sessions)
		}
		status := theirs.clients[session].conn.TxStatus()
		sql := g.next(session, status)
		if theirs.waiter() >= 0 && status == 'T' && g.IntN(3) == 0 {
			sql = g.oneOf("COMMIT", "COMMIT", "COMMIT", "ROLLBACK")
		}
		got, want := ours.step(session, sql), theirs.step(session, sql)
		log += fmt.Sprintf("%c: %s => %s\n", 'a'+session, sql, got)
		if got != want && strings.Contains(got, "40P01") && strings.Contains(want, "40P01") {
			return log, otherVictim
		}
		if got != want {
			return log + "PostgreSQL: " + want + "\n", diverged
		}
		counts["steps"]++
		for _, event := range []string{waits, "40001", "40P01", "23503", "23505"} {
			if strings.HasPrefix(want, event) || event != waits && strings.HasSuffix(want, event) {
				counts[event]++
			}
		}
	}
	return log, agreed
}
