// Package ddl runs the statements that define, change and look after objects.
// It is a part of the server, not an API.
//
// A statement works on the latest catalog, whatever the isolation level: it locks an object, looks
// at it again, and puts a changed copy.
package ddl

import (
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/kv/lock"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Command is a running statement, with what it needs from its session. Its methods lock, find and
// put objects; the work of each kind of statement is in plain functions that take it. While it runs,
// its View and Catalog, and those of Tables and Planner, move on to show each step that it has taken.
type Command struct {
	// Tables reads and writes rows, through the same View and Catalog.
	Tables  *dml.Access
	Txn     *kv.Txn
	View    *kv.View
	Catalog *catalog.Catalog

	Source  *parser.Statement
	Planner *planner.Planner
	Context *eval.Context
	// Params are the types of the parameters that the query of a CREATE TABLE AS may use.
	Params []*types.Type
	// Open starts a query, which reads through Tables.
	Open func(*plan.Plan) (*flow.Source, error)
	// Notice sends a NOTICE, or a WARNING if the code is that of one.
	Notice func(*pgerr.Error)
	// SessionRole is session_user. The catalog knows the current one.
	SessionRole types.OID
	// ActAs makes routines run as a role, until the function that it returns is called.
	ActAs func(role types.OID) (restore func())
	// Setting returns the value of a setting.
	Setting func(name string) string
	// Settle returns what a SET that is to be stored means, as a name and a value.
	Settle func(*pg.VariableSetStmt) (name, value string, _ error)
	// InBlock says that the statement is not a transaction by itself.
	InBlock bool
	// CommitsAtOnce is set by a statement that can run in no block. What follows it in a pipeline
	// must not be able to undo it.
	CommitsAtOnce bool
	// HoldFollower stops the follower of a subscription until the transaction ends.
	HoldFollower func(types.OID)
	// InUse reports whether another statement of the session, such as a cursor, is reading a table.
	InUse func(types.OID) bool

	// own is the view that the statement itself took last, and tag its command tag.
	own      *kv.View
	tag      string
	retyping *retyping
	// check, if set, decides who may look a relation up, in place of its owner.
	check func(*catalog.Relation) error
	// newOwner, if set, gets what the statement makes. dropped is set once it has dropped anything.
	newOwner types.OID
	dropped  bool
}

type handler struct {
	tag string
	run func(*Command) error
	// harmless statements are allowed in a read-only transaction.
	harmless bool
}

func handle[T any](tag string, run func(*Command, T) error, node T) handler {
	return handler{tag: tag, run: func(s *Command) error { return run(s, node) }}
}

func (h handler) readOnly() handler {
	h.harmless = true
	return h
}

func handlerOf(node *pg.Node) handler {
	if h, ok := typeHandlerOf(node); ok {
		return h
	}
	if h, ok := subscriptionHandlerOf(node); ok {
		return h
	}
	if h, ok := statisticsHandlerOf(node); ok {
		return h
	}
	switch n := node.Node.(type) {
	case *pg.Node_CreateStmt:
		return handle("CREATE TABLE", createTable, n.CreateStmt)
	case *pg.Node_CreateTableAsStmt:
		if n.CreateTableAsStmt.Objtype == pg.ObjectType_OBJECT_MATVIEW {
			return handle("CREATE MATERIALIZED VIEW", createTableAs, n.CreateTableAsStmt)
		}
		return handle("CREATE TABLE AS", createTableAs, n.CreateTableAsStmt)
	case *pg.Node_SelectStmt:
		if firstBranch(node).IntoClause != nil {
			return handle("SELECT INTO", selectInto, node)
		}
	case *pg.Node_ViewStmt:
		return handle("CREATE VIEW", createView, n.ViewStmt)
	case *pg.Node_RefreshMatViewStmt:
		return handle("REFRESH MATERIALIZED VIEW", refreshView, n.RefreshMatViewStmt)
	case *pg.Node_IndexStmt:
		return handle("CREATE INDEX", createIndex, n.IndexStmt)
	case *pg.Node_CreateSeqStmt:
		return handle("CREATE SEQUENCE", createSequence, n.CreateSeqStmt)
	case *pg.Node_AlterSeqStmt:
		return handle("ALTER SEQUENCE", alterSequence, n.AlterSeqStmt)
	case *pg.Node_CreateSchemaStmt:
		return handle("CREATE SCHEMA", createSchema, n.CreateSchemaStmt)
	case *pg.Node_CreateFunctionStmt:
		if n.CreateFunctionStmt.IsProcedure {
			return handle("CREATE PROCEDURE", createRoutine, n.CreateFunctionStmt)
		}
		return handle("CREATE FUNCTION", createRoutine, n.CreateFunctionStmt)
	case *pg.Node_AlterFunctionStmt:
		return handle("ALTER "+objectName(n.AlterFunctionStmt.Objtype), alterRoutineOptions, n.AlterFunctionStmt)
	case *pg.Node_DefineStmt:
		if n.DefineStmt.Kind == pg.ObjectType_OBJECT_AGGREGATE {
			return handle("CREATE AGGREGATE", createAggregate, n.DefineStmt)
		}
	case *pg.Node_CreateRoleStmt:
		return handle("CREATE ROLE", createRole, n.CreateRoleStmt)
	case *pg.Node_AlterRoleStmt:
		return handle("ALTER ROLE", alterRole, n.AlterRoleStmt)
	case *pg.Node_AlterRoleSetStmt:
		return handle("ALTER ROLE", alterRoleSettings, n.AlterRoleSetStmt)
	case *pg.Node_AlterDatabaseSetStmt:
		return handle("ALTER DATABASE", alterDatabaseSettings, n.AlterDatabaseSetStmt)
	case *pg.Node_DropRoleStmt:
		return handle("DROP ROLE", dropRoles, n.DropRoleStmt)
	case *pg.Node_GrantStmt:
		return handle(grantWords[n.GrantStmt.IsGrant], grant, n.GrantStmt)
	case *pg.Node_GrantRoleStmt:
		return handle(grantWords[n.GrantRoleStmt.IsGrant]+" ROLE", grantRoles, n.GrantRoleStmt)
	case *pg.Node_AlterDefaultPrivilegesStmt:
		return handle("ALTER DEFAULT PRIVILEGES", alterDefaultPrivileges, n.AlterDefaultPrivilegesStmt)
	case *pg.Node_DropOwnedStmt:
		return handle("DROP OWNED", dropOwned, n.DropOwnedStmt)
	case *pg.Node_ReassignOwnedStmt:
		return handle("REASSIGN OWNED", reassignOwned, n.ReassignOwnedStmt)
	case *pg.Node_CreatedbStmt:
		return handle("CREATE DATABASE", createDatabase, n.CreatedbStmt)
	case *pg.Node_DropdbStmt:
		return handle("DROP DATABASE", dropDatabase, n.DropdbStmt)
	case *pg.Node_DropStmt:
		return handle("DROP "+objectName(n.DropStmt.RemoveType), dropNamed, n.DropStmt)
	case *pg.Node_AlterTableStmt:
		return handle("ALTER "+objectName(n.AlterTableStmt.Objtype), alterTable, n.AlterTableStmt)
	case *pg.Node_RenameStmt:
		return handle("ALTER "+objectName(renamedIn(n.RenameStmt)), renameObject, n.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		return handle("ALTER "+objectName(n.AlterObjectSchemaStmt.ObjectType), setSchema, n.AlterObjectSchemaStmt)
	case *pg.Node_AlterOwnerStmt:
		return handle("ALTER "+objectName(n.AlterOwnerStmt.ObjectType), setOwner, n.AlterOwnerStmt)
	case *pg.Node_CommentStmt:
		return handle("COMMENT", setComment, n.CommentStmt)
	case *pg.Node_TruncateStmt:
		return handle("TRUNCATE TABLE", truncate, n.TruncateStmt)
	case *pg.Node_LockStmt:
		return handle("LOCK TABLE", lockTables, n.LockStmt).readOnly()
	case *pg.Node_ClusterStmt:
		return handle("CLUSTER", clusterTable, n.ClusterStmt).readOnly()
	case *pg.Node_ReindexStmt:
		return handle("REINDEX", reindex, n.ReindexStmt).readOnly()
	case *pg.Node_VacuumStmt:
		if n.VacuumStmt.IsVacuumcmd {
			return handle("VACUUM", vacuum, n.VacuumStmt).readOnly()
		}
		return handle("ANALYZE", vacuum, n.VacuumStmt).readOnly()
	case *pg.Node_ConstraintsSetStmt:
		return handle("SET CONSTRAINTS", setConstraints, n.ConstraintsSetStmt).readOnly()
	}
	return handler{}
}

// firstBranch returns the part of a SELECT on which the grammar leaves INTO.
func firstBranch(node *pg.Node) *pg.SelectStmt {
	query := node.GetSelectStmt()
	for query.Larg != nil {
		query = query.Larg
	}
	return query
}

// objectName spells a kind of object as SQL does.
func objectName(kind pg.ObjectType) string {
	if kind == pg.ObjectType_OBJECT_MATVIEW {
		return "MATERIALIZED VIEW"
	}
	return strings.ReplaceAll(strings.TrimPrefix(kind.String(), "OBJECT_"), "_", " ")
}

// Handles reports whether a statement is one for Run.
func Handles(node *pg.Node) bool { return handlerOf(node).run != nil }

// clusterCommands change nothing in the session's own database.
var clusterCommands = []string{
	"CREATE DATABASE", "ALTER DATABASE", "DROP DATABASE",
	"CREATE ROLE", "ALTER ROLE", "DROP ROLE", "GRANT ROLE", "REVOKE ROLE",
}

// Run runs a statement, and returns its command tag.
func Run(s *Command) (tag string, err error) {
	h := handlerOf(s.Source.Node)
	if s.Tables.ReadOnly && !h.harmless {
		return "", pgerr.New(pgerr.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", h.tag)
	}
	if s.Tables.Catalog.CurrentDatabase() == catalog.Template && !slices.Contains(clusterCommands, h.tag) {
		return "", pgerr.Unsupported("%s in the database %s", h.tag, catalog.Template.Name)
	}
	s.tag = h.tag
	err = s.within(h.run)
	return s.tag, err
}

func (s *Command) within(run func(*Command) error) error {
	view, before := s.Tables.View, s.Tables.Catalog
	s.Txn, s.Catalog = s.Tables.Txn, before
	defer func() {
		s.own.Release()
		s.own = nil
		s.use(view, before)
	}()
	s.refresh()
	journal := &s.session().Journal
	defer func(outer catalog.Journal) { *journal = outer }(*journal)
	*journal = catalog.Journal{}
	if err := run(s); err != nil {
		return err
	}
	return s.settleOwnership()
}

func (s *Command) look(view *kv.View) {
	if s.own != nil {
		s.own.Release()
	}
	s.own = view
	s.use(view, s.Catalog.At(view))
}

func (s *Command) use(view *kv.View, objects *catalog.Catalog) {
	s.View, s.Catalog = view, objects
	s.Tables.View, s.Tables.Catalog = view, objects
	s.Planner.Catalog = objects
}

func (s *Command) refresh() { s.look(s.Txn.Latest()) }

func (s *Command) session() *catalog.Session { return s.Catalog.Session }

func (s *Command) wait() lock.Wait { return s.Tables.Wait(s.Context) }

// lock takes a lock, and then sees what its last holder committed.
func (s *Command) lock(object lock.Object, mode lock.Mode) error {
	fresh, err := s.Txn.Lock(s.wait(), object, mode)
	if fresh {
		s.refresh()
	}
	return err
}

func (s *Command) put(r *catalog.Relation) {
	s.session().PutRelation(s.Txn, r)
	s.refresh()
}

func (s *Command) notice(code pgerr.Code, format string, args ...any) {
	s.Notice(pgerr.New(code, format, args...))
}

// orSkip turns an error into the notice of IF EXISTS or IF NOT EXISTS, if one of those was given.
func (s *Command) orSkip(skip bool, err *pgerr.Error) error {
	if !skip {
		return err
	}
	code := pgerr.SuccessfulCompletion
	if strings.HasSuffix(err.Message, "already exists") {
		code = err.Code
	}
	s.notice(code, "%s, skipping", err.Message)
	return nil
}

func (s *Command) outsideBlock(command string) error {
	if s.InBlock {
		return pgerr.New(pgerr.ActiveSQLTransaction, "%s cannot run inside a transaction block", command)
	}
	s.CommitsAtOnce = true
	return nil
}

// HasCommitWork reports whether a transaction needs BeforeCommit.
func HasCommitWork(session *catalog.Session, deferred *dml.Deferred) bool {
	return session.UsesOnCommit || deferred.Pending()
}

// BeforeCommit checks deferred constraints, and does the ON COMMIT actions of temporary tables.
// It needs no Source. If it fails, the transaction must be rolled back.
func BeforeCommit(s *Command) error {
	return s.within(func(s *Command) error {
		if err := s.Tables.SetConstraints(s.Context, nil, false); err != nil {
			return err
		}
		var doomed []object
		for _, r := range s.temporaryRelations() {
			switch r.OnCommit {
			case catalog.DropTable:
				doomed = append(doomed, relationObject(r.OID))
			case catalog.DeleteRows:
				if err := s.emptyAtCommit(r); err != nil {
					return err
				}
			}
		}
		return dropObjects(s, doomed, quietly)
	})
}

func (s *Command) emptyAtCommit(r *catalog.Relation) error {
	for _, child := range s.Catalog.Referrers(r.OID) {
		if child.OnCommit != catalog.DeleteRows {
			return pgerr.New(pgerr.FeatureNotSupported, "unsupported ON COMMIT and foreign key combination").
				WithDetail(`Table "%s" references "%s", but they do not have the same ON COMMIT setting.`, child.Name, r.Name)
		}
	}
	if s.View.Rows(r.Storage()) == 0 {
		return nil
	}
	return s.Txn.ResetTable(s.wait(), r.Storage(), r.StorageSchema())
}

// DiscardTemp drops the session's temporary relations. It needs no Source.
func DiscardTemp(s *Command) error {
	return s.within(func(s *Command) error {
		var doomed []object
		for _, r := range s.temporaryRelations() {
			doomed = append(doomed, relationObject(r.OID))
		}
		if schema := s.Catalog.SchemaNamed(catalog.TempAlias); schema != nil {
			for _, o := range catalog.Dependents[catalog.Standalone](s.Catalog, schema.OID) {
				doomed = append(doomed, object{kind: standaloneKind, oid: o.ID()})
			}
		}
		return dropObjects(s, doomed, quietly)
	})
}

func (s *Command) temporaryRelations() []*catalog.Relation {
	if schema := s.Catalog.SchemaNamed(catalog.TempAlias); schema != nil {
		return catalog.Dependents[*catalog.Relation](s.Catalog, schema.OID)
	}
	return nil
}

func selected(rows int) string { return fmt.Sprintf("SELECT %d", rows) }
