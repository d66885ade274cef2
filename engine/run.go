package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/exec"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/internal/sched"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// run is one attempt at a statement: what it holds while it works, and what the planner, the
// executor and functions are given of the engine.
type run struct {
	session   *Session
	txn       *transaction
	start     time.Time
	statement *prepared
	params    []*vector.Vector
	// plan is that of the statement's query, once it has been analyzed.
	plan *plan.Plan

	settings *settings.Values
	env      types.Env
	query    flow.Query
	cancel   context.CancelCauseFunc
	spill    *kv.Spill
	listings listings
	// model is set under oriel.model_cores.
	model *sched.Model

	// data is nil until the statement first looks at the database, which SET and BEGIN never do.
	// DDL changes its View and Catalog as it goes.
	data      *dml.Access
	planner   *planner.Planner
	savepoint kv.Savepoint

	// nested is set for a statement inside a routine, and evaluates for the run that serves its expressions.
	nested, evaluates bool
	// lentView, if set, is the snapshot to read through, which is that of a routine that is not volatile.
	lentView *kv.View
	// callsRoutines is set once planning has met a routine that runs in the session.
	callsRoutines bool
	routines      routineState

	// mu guards what workers reach through functions: the fields below, and the session's settings.
	mu            sync.Mutex
	system        *pgcatalog.Snapshot
	systemCatalog *catalog.Catalog
}

// newRun starts a statement of the client's.
func (s *Session) newRun(statement *prepared, params []*vector.Vector) *run {
	r := s.newRunUnder(context.Background(), statement, params)
	if cores := r.settings.ModelCores; cores > 0 {
		r.query.Workers = cores
		r.query.Context, r.model = sched.WithModel(r.query.Context, cores)
	}
	r.watch()
	return r
}

// newRunUnder starts a statement that stops when parent does.
func (s *Session) newRunUnder(parent context.Context, statement *prepared, params []*vector.Vector) *run {
	e, r := s.engine, s.newBareRun(statement, params)
	r.spill = e.store.NewSpill()
	r.query = flow.Query{
		Env: &r.env, Workers: cmp.Or(r.settings.Workers, e.config.Threads), Memory: e.memory.Child(), NewRun: r.spill.NewRun,
	}
	r.query.Overflow = overflow.NewFiles(r.spill, r.query.Memory)
	r.query.Context, r.cancel = context.WithCancelCause(parent)
	return r
}

// newBareRun returns a run that has no resources of its own.
func (s *Session) newBareRun(statement *prepared, params []*vector.Vector) *run {
	values := s.settings.Current
	r := &run{
		session: s, txn: s.ensureTransaction(), start: s.received, statement: statement, params: params,
		settings: values, env: values.Env,
	}
	r.env.Objects = objectNames{r}
	r.env.Domains = &domainChecker{run: r}
	r.env.Time.Now, r.env.Time.StatementStart = datetime.FromTime(r.txn.start), datetime.FromTime(s.received)
	return r
}

// inBlock reports whether the statement is only a part of its transaction.
func (r *run) inBlock() bool { return r.nested || r.txn.inBlock() }

// onRoutine is told that the statement calls a routine. That runs in the session, which does one thing at a time.
func (r *run) onRoutine() { r.query.Workers, r.callsRoutines = 1, true }

// watch lets an interruption of the session's current step of work stop r.
func (r *run) watch() { r.session.monitor.watch(r.cancel) }

func (r *run) close() {
	r.reportModel()
	if time.Since(r.start) > replanAfter {
		r.statement.plan = nil
	}
	r.cancel(nil)
	r.routines.dropContexts()
	if r.data != nil {
		r.data.View.Release()
	}
	r.query.Overflow.Close()
	r.spill.Close()
	r.query.Memory.Close()
}

// locate gives an error its position, if that is in the text which the client has just sent.
func (r *run) locate(err error) error {
	if err == nil || r.statement.syntax == nil {
		return err
	}
	return r.statement.syntax.Locate(err)
}

// snapshot returns the database as the statement sees it, which is decided by the first call.
func (r *run) snapshot() *dml.Access {
	if r.data != nil {
		return r.data
	}
	s, t := r.session, r.txn
	// LOCK takes no snapshot, so that a transaction can see all that happened before it had the lock.
	// Nor does SET CONSTRAINTS, which has nothing to check yet.
	if node := r.statement.node; !t.hasRead && node.GetLockStmt() == nil && node.GetConstraintsSetStmt() == nil {
		t.store.SetRepeatableRead(r.settings.Isolation() == settings.RepeatableRead)
		t.hasRead = true
	}
	var view *kv.View
	if r.lentView != nil {
		view = r.lentView.Share()
	} else {
		view = t.store.View()
	}
	r.savepoint = t.store.Savepoint()
	objects, role := s.database.Catalog(view, nil), s.currentRole(r.settings)
	r.data = &dml.Access{
		Txn: t.store, View: view, Catalog: objects.As(role, searchPath(r.settings, objects, role)),
		LockTimeout: r.settings.LockTimeout, ReadOnly: r.settings.ReadOnly(), Deferred: &t.deferred,
		Replicating: s.replicating && !r.nested && !r.evaluates,
	}
	r.planner = &planner.Planner{
		Catalog: r.data.Catalog, Functions: pgcatalog.Functions(), Env: &r.env, RowOffsets: r.settings.RowOffsets,
		Body: r.statement.body, OnRoutine: r.onRoutine,
		Fold: func(e plan.Expr) (*vector.Vector, error) { return eval.Scalar(r.executor().Context(), e) },
		Data: runtime{r.data, r}, AsWritten: r.settings.AsWritten, Files: runFiles{r},
	}
	r.data.Planner = r.planner
	r.data.NewContext = func() *eval.Context { return r.executor().Context() }
	return r.data
}

func searchPath(values *settings.Values, objects *catalog.Catalog, role types.OID) []string {
	path := slices.Clone(values.SearchPath)
	if i := slices.Index(path, "$user"); i >= 0 {
		path[i] = objects.RoleName(role)
	}
	return path
}

func (r *run) executor() *exec.Executor {
	executor := &exec.Executor{
		Query: &r.query, Runtime: runtime{r.snapshot(), r}, Session: caller{r}, Params: r.params,
		WindowStrategy: r.settings.WindowStrategy,
	}
	if statement := r.clusterFor(executor); statement != nil {
		executor.Cluster = statement
	}
	return executor
}

// objectNames looks at the database only when a name is asked for.
type objectNames struct{ *run }

func (o objectNames) ObjectOID(class *types.Type, name string) (types.OID, error) {
	return caller(o).SystemCatalog().ObjectOID(class, name)
}

func (o objectNames) ObjectName(class *types.Type, oid types.OID) (string, bool) {
	return caller(o).SystemCatalog().ObjectName(class, oid)
}
