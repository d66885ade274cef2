package catalog

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Cluster is all databases of one store.
type Cluster struct {
	Store *kv.Store
	// System supplies the relations of pg_catalog and information_schema. It is set before any session.
	System SystemRelations
	// Builtins holds the built-in functions, and is set at the same time.
	Builtins *function.Registry

	lastOID atomic.Uint32
	// recent is the snapshot that the last session to connect saw, for the next one to start from.
	recent atomic.Pointer[snapshot]

	mu       sync.Mutex
	sessions map[int]*Session
}

// SystemRelations finds the relations that the engine computes. It returns nil where there is none.
type SystemRelations interface {
	Relation(schema, name string) *plan.Table
	RelationByOID(oid types.OID) *plan.Table
	RelationOfType(oid types.OID) *plan.Table
}

// Open reads the catalog of a store. A new store gets the database postgres.
func Open(store *kv.Store) (*Cluster, error) {
	txn := store.Begin()
	defer txn.Rollback()
	view := txn.View()
	stored, err := snapshotOf(view.Metadata(), new(snapshot))
	view.Release()
	if err != nil {
		return nil, err
	}
	c := &Cluster{Store: store, sessions: map[int]*Session{}}
	c.lastOID.Store(uint32(max(stored.lastOID, FirstUserOID-1)))
	c.recent.Store(stored)
	counters := map[uint64]bool{}
	for _, database := range stored.contents.All() {
		for _, r := range listOf[*Relation](database) {
			if r.Sequence != nil {
				counters[r.Sequence.Counter] = true
			}
			if r.Stored() {
				if err := c.buildMissingIndexes(r); err != nil {
					return nil, err
				}
			}
		}
	}
	if err := store.KeepCounters(counters); err != nil {
		return nil, err
	}
	if len(listOf[*Database](stored.of(0))) == 0 {
		c.createDatabase(txn, &Database{OID: PostgresDatabase, Name: "postgres", Comment: "default administrative connection database"})
	}
	return c, txn.Commit()
}

// RoleNamed returns a role as it was last committed, or nil.
func (c *Cluster) RoleNamed(name string) (role *Role) {
	c.readLatest(func(objects *Catalog) { role = objects.RoleNamed(name) })
	return role
}

// readLatest lends read a catalog with all commits so far, which is in no database.
func (c *Cluster) readLatest(read func(*Catalog)) {
	txn := c.Store.Begin()
	defer txn.Rollback()
	view := txn.View()
	defer view.Release()
	s := &Session{cluster: c}
	s.recent.Store(c.recent.Load())
	read(s.Catalog(view, nil))
}

// Session is a connection to a database. It keeps the database from being dropped.
type Session struct {
	cluster   *Cluster
	database  types.OID
	number    int
	terminate func()
	// presence is a transaction that only holds the lock on the database.
	presence *kv.Txn
	// recent is the snapshot that the session saw last, from which it derives the next.
	recent atomic.Pointer[snapshot]

	// Sequences remembers the values that nextval gave.
	Sequences SequenceMemory
	// UsesOnCommit is set once the session has made a table with an ON COMMIT action.
	UsesOnCommit bool
	Journal      Journal
	// Alias is the name under which the session logged in, if no role has that. It stands for postgres.
	Alias string
}

// SequenceMemory is what currval and lastval read.
type SequenceMemory struct {
	sync.Mutex
	Current map[types.OID]int64
	Last    types.OID
}

// Reset is DISCARD SEQUENCES.
func (m *SequenceMemory) Reset() {
	m.Lock()
	defer m.Unlock()
	m.Current, m.Last = nil, 0
}

// Connect starts a session. DROP DATABASE WITH (FORCE) calls terminate, from another goroutine, to
// have it closed soon.
func (c *Cluster) Connect(ctx context.Context, database string, terminate func()) (*Session, error) {
	s := &Session{cluster: c, terminate: terminate, presence: c.Store.Begin()}
	s.recent.Store(c.recent.Load())
	for {
		view := s.presence.View()
		found := s.Catalog(view, nil).DatabaseNamed(database)
		view.Release()
		if database == Template.Name {
			found = Template
		}
		c.recent.Store(s.recent.Load())
		if found != nil && found.OID == s.database {
			break
		}
		if s.presence.Rollback(); found == nil {
			return nil, pgerr.New(pgerr.InvalidCatalogName, "database \"%s\" does not exist", database)
		}
		s.database = found.OID
		if _, err := s.presence.Lock(lock.Wait{Context: ctx}, DatabaseLock(found.OID), lock.AccessShare); err != nil {
			return nil, err
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for s.number = 1; c.sessions[s.number] != nil; {
		s.number++
	}
	c.sessions[s.number] = s
	return s, nil
}

func (s *Session) snapshotOf(view *kv.View) *snapshot {
	current, err := snapshotOf(view.Metadata(), s.recent.Load())
	if err != nil {
		panic(err) // Open has decoded what was stored, and all later entries were made here.
	}
	s.recent.Store(current)
	return current
}

// Close ends the session, whose transaction must have ended, and drops its temporary relations.
func (s *Session) Close() error {
	defer s.presence.Rollback()
	if err := s.dropTemporary(); err != nil {
		return err // The number stays taken, so that no other session finds those relations.
	}
	s.cluster.mu.Lock()
	defer s.cluster.mu.Unlock()
	delete(s.cluster.sessions, s.number)
	return nil
}

func (s *Session) dropTemporary() error {
	txn := s.cluster.Store.Begin()
	defer txn.Rollback()
	view := txn.View()
	defer view.Release()
	c := s.Catalog(view, nil)
	if schema := c.SchemaNamed(TempAlias); schema != nil {
		doomed := append(Dependents[Object](c, schema.OID), schema)
		for _, r := range Dependents[*Relation](c, schema.OID) {
			for _, stats := range Dependents[*Statistics](c, r.OID) {
				doomed = append(doomed, stats) // It can be in another schema.
			}
		}
		for _, o := range doomed {
			if err := s.Remove(txn, lock.Wait{Context: context.Background()}, o); err != nil {
				return err
			}
		}
	}
	return txn.Commit()
}

// DatabaseOID returns the session's database.
func (s *Session) DatabaseOID() types.OID { return s.database }

// Store returns the store that the session works on.
func (s *Session) Store() *kv.Store { return s.cluster.Store }

// TempSchemaName returns the name that the session's temporary schema has, once it exists.
func (s *Session) TempSchemaName() string { return fmt.Sprintf("%s_%d", TempAlias, s.number) }

// CountOthers returns the number of other sessions in a database. If asked to, it terminates them.
func (s *Session) CountOthers(database types.OID, terminate bool) int {
	var others []*Session
	s.cluster.mu.Lock()
	for _, other := range s.cluster.sessions {
		if other != s && other.database == database {
			others = append(others, other)
		}
	}
	s.cluster.mu.Unlock()
	for _, other := range others {
		if terminate && other.terminate != nil {
			other.terminate()
		}
	}
	return len(others)
}
