// Package engine carries a statement through its life: a session's state, its transaction, and
// the hand-over between parser, planner, executor and storage.
// It is a part of the server, not an API.
package engine

import (
	"cmp"
	"errors"
	"log/slog"
	"maps"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orieldb/oriel/cluster"
	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Superuser is the user that every data directory has.
const Superuser = "postgres"

// Version returns Oriel's version, as the Go toolchain recorded it.
func Version() string {
	const module = "github.com/orieldb/oriel"
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, m := range append([]*debug.Module{&info.Main}, info.Deps...) {
			if m.Path == module && m.Version != "" && m.Version != "(devel)" {
				return m.Version
			}
		}
	}
	return "devel"
}

// Config describes an engine. Only SlowQuery, Files and the cluster may be zero.
type Config struct {
	DataDir                 string
	MemoryLimit             int64
	Threads, MaxConnections int
	SlowQuery               time.Duration
	Logger                  *slog.Logger
	// Files are the folders and s3:// prefixes that SQL may reach.
	Files []string
	// Cluster, if set, can run queries over those files, in tasks that each have TaskMemory.
	Cluster    cluster.Scheduler
	TaskMemory int64
}

// Engine is what all sessions share.
type Engine struct {
	config   Config
	store    *kv.Store
	cluster  *catalog.Cluster
	memory   *memory.Budget
	files    *filestore.Store
	footers  *dataset.Cache
	defaults *settings.Values
	// tasks is nil if there is no cluster to run them.
	tasks    *cluster.Config
	started  time.Time
	counters counters

	followers followers

	mu       sync.Mutex
	sessions map[uint32]*Session
	lastID   uint32
}

type counters struct {
	statements, errors, busyNanos, commits, rollbacks, rowsSent atomic.Int64
}

// Open opens a data directory, or creates it.
func Open(config Config) (*Engine, error) {
	e := &Engine{config: config, memory: memory.NewBudget(config.MemoryLimit), started: time.Now(), sessions: map[uint32]*Session{}}
	e.defaults = settings.Defaults().
		WithFact("max_connections", strconv.Itoa(config.MaxConnections)).
		WithFact("oriel.memory_limit", strconv.FormatInt(config.MemoryLimit>>10, 10))
	if config.SlowQuery > 0 {
		e.defaults = e.defaults.WithFact("log_min_duration_statement", strconv.FormatInt(config.SlowQuery.Milliseconds(), 10))
	}
	var err error
	if e.store, err = kv.Open(config.DataDir, kv.Options{Memory: e.memory, Log: config.Logger}); err != nil {
		return nil, err
	}
	e.footers = dataset.NewCache(int(config.MemoryLimit / footerShare))
	e.files, err = filestore.New(filestore.Config{Roots: config.Files, Private: config.DataDir, Getenv: os.Getenv})
	if err != nil {
		return nil, errors.Join(err, e.store.Close())
	}
	if config.Cluster != nil {
		e.tasks = &cluster.Config{Scheduler: config.Cluster, Roots: e.files.Roots(), TaskMemory: config.TaskMemory}
	}
	if e.cluster, err = catalog.Open(e.store); err != nil {
		return nil, errors.Join(err, e.store.Close())
	}
	e.cluster.System, e.cluster.Builtins = pgcatalog.Relations{}, pgcatalog.Functions()
	e.startFollowers()
	return e, nil
}

// Close closes the data directory. All sessions must have been closed.
func (e *Engine) Close() error {
	e.stopFollowers()
	return e.store.Close()
}

// enrol gives a session its ID, and its place among the server's connections.
func (e *Engine) enrol(s *Session) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if len(e.sessions) >= e.config.MaxConnections {
		return pgerr.New(pgerr.TooManyConnections, "sorry, too many clients already")
	}
	for s.id == 0 || e.sessions[s.id] != nil {
		e.lastID = (e.lastID + 1) % (1 << 31) // Clients take an ID for a positive integer.
		s.id = e.lastID
	}
	s.monitor.update(func(a *pgcatalog.Activity) { a.ID = s.id })
	e.sessions[s.id] = s
	return nil
}

func (e *Engine) withdraw(s *Session) {
	e.mu.Lock()
	defer e.mu.Unlock()
	delete(e.sessions, s.id)
}

// allSessions returns the sessions, in order of ID.
func (e *Engine) allSessions() []*Session {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.SortedFunc(maps.Values(e.sessions), func(a, b *Session) int { return cmp.Compare(a.id, b.id) })
}

// Metric is a figure for monitoring. A counter only grows.
type Metric struct {
	Name, Help string
	Counter    bool
	Value      func() float64
}

// Metrics returns the engine's figures.
func (e *Engine) Metrics() []Metric {
	count := func(counter *atomic.Int64) func() float64 {
		return func() float64 { return float64(counter.Load()) }
	}
	return []Metric{
		{"sessions", "Open sessions.", false, func() float64 { return float64(len(e.allSessions())) }},
		{"memory_used_bytes", "Memory that statements hold.", false, func() float64 { return float64(e.memory.Used()) }},
		{"memory_limit_bytes", "Memory that statements may hold.", false, func() float64 { return float64(e.memory.Limit()) }},
		{"statements_total", "Statements executed.", true, count(&e.counters.statements)},
		{"statement_seconds_total", "Time spent on statements.", true, func() float64 { return time.Duration(e.counters.busyNanos.Load()).Seconds() }},
		{"errors_total", "Errors sent to clients.", true, count(&e.counters.errors)},
		{"commits_total", "Transactions committed.", true, count(&e.counters.commits)},
		{"rollbacks_total", "Transactions rolled back.", true, count(&e.counters.rollbacks)},
		{"rows_sent_total", "Result rows sent to clients.", true, count(&e.counters.rowsSent)},
	}
}
