package engine

import (
	"slices"
	"strings"
	"time"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

var errAborted = pgerr.New(pgerr.InFailedSQLTransaction, "current transaction is aborted, commands ignored until end of transaction block")

// transaction is a block that BEGIN opened, or else the implicit one around a simple query or
// the messages up to a Sync.
type transaction struct {
	// store is nil once a failed transaction has been rolled back as a whole.
	store *kv.Txn
	start time.Time
	timer *time.Timer

	explicit, failed bool
	// shared is set for an implicit transaction of several statements.
	shared bool
	// commitsAtOnce is set by a statement that ends an implicit transaction, even before a Sync.
	commitsAtOnce bool
	// hasRead is set once a statement has seen the database.
	hasRead bool
	// executed counts the statements that have started.
	executed int

	before     settings.State
	savepoints []savepoint
	deferred   dml.Deferred
	// held has the subscriptions whose followers it keeps stopped.
	held []types.OID
}

type savepoint struct {
	name     string
	store    kv.Savepoint
	settings settings.State
	// executed tells the portals opened before the savepoint from those after.
	executed int
}

func (s *Session) ensureTransaction() *transaction {
	if s.txn == nil {
		s.txn = &transaction{store: s.engine.store.BeginIn(s.locks), start: s.received, before: s.settings}
		s.restartTransactionTimer()
		s.monitor.update(func(a *pgcatalog.Activity) { a.TransactionStart = s.txn.start })
	}
	return s.txn
}

func (s *Session) restartTransactionTimer() {
	stopTimer(&s.txn.timer)
	s.txn.timer = startTimer(s.settings.Current.TransactionTimeout, func() { s.Terminate(errTransactionTimeout) })
}

// admit opens a transaction for a statement, or refuses it as the transaction has failed.
func (s *Session) admit(statement *prepared) error {
	if !s.ensureTransaction().failed || statement.node == nil {
		return nil
	}
	switch statement.node.GetTransactionStmt().GetKind() {
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK, pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		return nil
	}
	return errAborted
}

// inBlock reports whether the running statement shares its transaction with others.
func (t *transaction) inBlock() bool { return t.explicit || t.shared || t.executed > 1 }

func errOutsideBlock(command string) *pgerr.Error {
	return pgerr.New(pgerr.NoActiveSQLTransaction, "%s can only be used in transaction blocks", command)
}

func errInsideBlock(command string) *pgerr.Error {
	return pgerr.New(pgerr.ActiveSQLTransaction, "%s cannot run inside a transaction block", command)
}

func (s *Session) commitImplicit() error {
	if s.txn == nil || s.txn.explicit {
		return nil
	}
	return s.commit()
}

// commit ends the transaction. If that fails, it is rolled back.
func (s *Session) commit() error {
	s.closePortals(func(p *portal) bool { return !p.holdable })
	if err := s.commitStore(); err != nil {
		s.rollback()
		return err
	}
	s.settings.Commit()
	s.engine.counters.commits.Add(1)
	s.endTransaction()
	return nil
}

func (s *Session) rollback() {
	if s.txn != nil {
		s.undoAll()
		s.settings.Commit() // A chained transaction began with characteristics that must end now.
		s.engine.counters.rollbacks.Add(1)
		s.endTransaction()
	}
}

func (s *Session) endTransaction() {
	stopTimer(&s.txn.timer)
	for _, subscription := range s.txn.held {
		s.engine.releaseFollower(subscription)
	}
	s.txn = nil
	s.monitor.update(func(a *pgcatalog.Activity) { a.TransactionStart = time.Time{} })
}

func (s *Session) undoAll() {
	s.closePortals(func(p *portal) bool { return p.txn == s.txn })
	if s.txn.store != nil {
		s.txn.store.Rollback()
		s.txn.store = nil
	}
	s.settings = s.txn.before
}

func (s *Session) undoTo(point savepoint) {
	s.closePortals(func(p *portal) bool { return p.txn == s.txn && p.opened >= point.executed })
	s.txn.store.RollbackTo(point.store)
	s.settings = point.settings
}

// abort undoes what an error has doomed at once, so that its locks hold up no one.
func (s *Session) abort() {
	t := s.txn
	switch {
	case t == nil:
	case !t.explicit:
		s.rollback()
	case len(t.savepoints) == 0:
		t.failed = true
		s.undoAll()
	default:
		t.failed = true
		s.undoTo(t.savepoints[len(t.savepoints)-1])
	}
}

// controlTransaction runs BEGIN, COMMIT and their relatives, and returns the command tag.
func (s *Session) controlTransaction(stmt *pg.TransactionStmt) (string, error) {
	switch stmt.Kind {
	case pg.TransactionStmtKind_TRANS_STMT_BEGIN:
		return "BEGIN", s.begin(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_START:
		return "START TRANSACTION", s.begin(stmt.Options)
	case pg.TransactionStmtKind_TRANS_STMT_COMMIT:
		return s.finish("COMMIT", stmt.Chain)
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK:
		return s.finish("ROLLBACK", stmt.Chain)
	case pg.TransactionStmtKind_TRANS_STMT_SAVEPOINT:
		if !s.txn.explicit {
			return "", errOutsideBlock("SAVEPOINT")
		}
		s.txn.savepoints = append(s.txn.savepoints, savepoint{stmt.SavepointName, s.txn.store.Savepoint(), s.settings, s.txn.executed})
		return "SAVEPOINT", nil
	case pg.TransactionStmtKind_TRANS_STMT_RELEASE:
		i, err := s.txn.findSavepoint("RELEASE SAVEPOINT", stmt.SavepointName)
		if err == nil {
			s.settings.KeepCharacteristics(s.txn.savepoints[i].settings.Current)
			s.txn.store.Release(s.txn.savepoints[i].store)
			s.txn.savepoints = s.txn.savepoints[:i]
		}
		return "RELEASE", err
	case pg.TransactionStmtKind_TRANS_STMT_ROLLBACK_TO:
		i, err := s.txn.findSavepoint("ROLLBACK TO SAVEPOINT", stmt.SavepointName)
		if err == nil {
			s.undoTo(s.txn.savepoints[i])
			s.txn.savepoints, s.txn.failed = s.txn.savepoints[:i+1], false
		}
		return "ROLLBACK", err
	}
	return "", pgerr.Unsupported("two-phase commit")
}

func (s *Session) begin(modes []*pg.Node) error {
	if s.txn.explicit {
		s.notify(pgerr.New(pgerr.ActiveSQLTransaction, "there is already a transaction in progress"), Warning)
	}
	err := s.setModes("", modes)
	s.txn.explicit = s.txn.explicit || err == nil
	return err
}

// finish runs COMMIT or ROLLBACK.
func (s *Session) finish(command string, chain bool) (tag string, err error) {
	if !s.txn.explicit {
		if chain {
			return "", errOutsideBlock(command + " AND CHAIN")
		}
		s.notify(pgerr.New(pgerr.NoActiveSQLTransaction, "there is no transaction in progress"), Warning)
	}
	ended := s.settings.Current
	if command == "ROLLBACK" || s.txn.failed {
		command = "ROLLBACK"
		s.rollback()
	} else if err := s.commit(); err != nil {
		return "", err
	}
	if chain {
		s.ensureTransaction().explicit = true
		s.settings.KeepCharacteristics(ended)
		s.txn.before = s.settings // So they outlast a failure, and reach the next in the chain.
	}
	return command, nil
}

func (t *transaction) findSavepoint(command, name string) (int, error) {
	if !t.explicit {
		return 0, errOutsideBlock(command)
	}
	for i, point := range slices.Backward(t.savepoints) {
		if point.name == name {
			return i, nil
		}
	}
	return 0, pgerr.New(pgerr.InvalidSavepointSpecification, `savepoint "%s" does not exist`, name)
}

// importSnapshot runs SET TRANSACTION SNAPSHOT.
func (s *Session) importSnapshot(id string) error {
	t := s.txn
	if !t.inBlock() {
		s.notify(errOutsideBlock("SET TRANSACTION"), Warning)
	}
	if t.hasRead || len(t.savepoints) > 0 {
		return pgerr.New(pgerr.ActiveSQLTransaction, "SET TRANSACTION SNAPSHOT must be called before any query")
	}
	if s.settings.Current.Isolation() != settings.RepeatableRead {
		return pgerr.New(pgerr.FeatureNotSupported,
			"a snapshot-importing transaction must have isolation level SERIALIZABLE or REPEATABLE READ")
	}
	if strings.Trim(id, "0123456789ABCDEF-") != "" {
		return pgerr.New(pgerr.InvalidParameterValue, `invalid snapshot identifier: "%s"`, id)
	}
	if !t.store.Import(id, uint64(s.database.DatabaseOID())) {
		return pgerr.New(pgerr.UndefinedObject, `snapshot "%s" does not exist`, id)
	}
	t.hasRead = true
	return nil
}
