// Package exec runs plans. It is a part of the server, not an API.
//
// Opening a node returns a flow.Source. A streaming operator only wraps its input; one that needs
// all of its input does that work while it is opened.
//
// Every source must be closed. A function that "takes over" one does that, or returns a source that
// does, also after an error. An emitted batch is valid until Emit returns, and is copied to be kept.
// What is computed once for a statement, by once, is not closed: it lasts as long as the flow.Query.
package exec

import (
	"fmt"
	"slices"
	"sync"

	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/exec/match"
	"github.com/orieldb/oriel/exec/order"
	"github.com/orieldb/oriel/exec/window"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Runtime is the executor's way to stored data, always as the statement's snapshot has it.
type Runtime interface {
	// Source returns the rows of a relation. It may be called many times, and concurrently.
	Source(table *plan.Table) (tablescan.Source, error)
	// Modify takes over in, and has done all its writes when it returns.
	Modify(ctx *eval.Context, node *plan.Modify, in *flow.Source) (*flow.Source, error)
	// Lock takes over in.
	Lock(ctx *eval.Context, node *plan.Lock, in *flow.Source) (*flow.Source, error)
}

// Cluster runs parts of plans in other processes.
type Cluster interface {
	// Distribute returns a plan with the exchanges that are worth having, and leaves root as it is.
	Distribute(root plan.Node) plan.Node
	// Exchange returns the rows that come out of an exchange. open runs a node in this process.
	Exchange(node *plan.Exchange, open func(plan.Node) (*flow.Source, error)) (*flow.Source, error)
}

// Executor is one execution of a plan.
type Executor struct {
	Query   *flow.Query
	Runtime Runtime
	// Session is handed to kernels.
	Session function.Session
	Params  []*vector.Vector
	// WindowStrategy is the setting oriel.window_strategy.
	WindowStrategy string
	// Cluster is nil if all runs in this process.
	Cluster Cluster
	// Profile, if set, collects the figures of EXPLAIN ANALYZE.
	Profile *Profile

	// results holds what is computed once for the whole statement, by the part of the plan that defines it.
	results sync.Map
}

// Open starts a plan, whose rows can be copied.
func (s *Executor) Open(root plan.Node) (*flow.Source, error) {
	source, err := s.OpenToPass(root)
	if err != nil {
		return nil, err
	}
	return Copyable(source), nil
}

// OpenToPass starts a plan for a reader that allows for values which lie in files; see package overflow.
func (s *Executor) OpenToPass(root plan.Node) (*flow.Source, error) {
	if s.Cluster != nil {
		root = s.Cluster.Distribute(root)
	}
	x := s.newScope(nil, nil)
	x.passes = true
	return x.openToPass(root)
}

// OpenHere is Open for a plan that is not to be given any further exchanges.
func (s *Executor) OpenHere(root plan.Node) (*flow.Source, error) {
	return s.newScope(nil, nil).open(root)
}

// Context returns a context for evaluating expressions outside any plan.
func (s *Executor) Context() *eval.Context { return s.newScope(nil, nil).ctx }

// once returns the outcome of compute, which runs only the first time for a key.
func once[T any](s *Executor, key any, compute func() (T, error)) (T, error) {
	result, ok := s.results.Load(key)
	if !ok {
		result, _ = s.results.LoadOrStore(key, sync.OnceValues(compute))
	}
	return result.(func() (T, error))()
}

// scope is the surroundings in which a part of a plan runs.
type scope struct {
	*Executor
	ctx    *eval.Context
	shared *sharedResult
	// filters are those of the joins whose left side this is. A subquery starts with none.
	filters *runtimeFilter
	// passes says that expressions may yield values which lie in files, as nothing will copy those unasked.
	passes bool
}

func (s *Executor) newScope(outer *eval.Binding, shared *sharedResult) *scope {
	x := &scope{Executor: s, shared: shared}
	x.ctx = &eval.Context{Query: s.Query, Session: s.Session, Params: s.Params, Outer: outer, Subquery: x.subquery}
	return x
}

// binding returns a scope in which columns stand for a row of values, which the caller moves along.
func (x *scope) binding(columns []*plan.Column) (*scope, *eval.Binding) {
	binding := &eval.Binding{Columns: columns, Parent: x.ctx.Outer}
	return x.newScope(binding, x.shared), binding
}

// open runs a node for an operator that may copy its rows.
func (x *scope) open(node plan.Node) (*flow.Source, error) {
	source, err := x.openToPass(node)
	if _, isScan := node.(*plan.Scan); err != nil || isScan {
		return source, err
	}
	return Copyable(source), nil
}

// openToPass runs a node for an operator that allows for values which lie in files.
func (x *scope) openToPass(node plan.Node) (*flow.Source, error) {
	if x.Profile != nil {
		return x.Profile.observe(node, func() (*flow.Source, error) { return x.openNode(node) })
	}
	return x.openNode(node)
}

// openNode has two switches. The first is for the operators that open their inputs themselves, or have
// none. The second is for those that are given their one input open.
func (x *scope) openNode(node plan.Node) (*flow.Source, error) {
	switch n := node.(type) {
	case *plan.Scan:
		return x.scan(n, nil)
	case *plan.Filter:
		// However few rows files have, a filter may spare opening some of them.
		scan, ok := n.Input.(*plan.Scan)
		if ok && (scan.Table.Rows >= int64(vector.BatchRows) || scan.Table.Kind == plan.External) {
			return x.filteredScan(n, scan)
		}
	case *plan.Failure:
		return nil, n.Err
	case *plan.Values:
		return x.values(n), nil
	case *plan.FunctionScan:
		return x.functionScan(n), nil
	case *plan.Lookup:
		return x.lookup(n)
	case *plan.Join:
		return x.join(n)
	case *plan.AsOfJoin:
		return x.asOfJoin(n)
	case *plan.Limit:
		return x.limit(n)
	case *plan.Window:
		if n.Unsorted {
			openInput := func() (*flow.Source, error) { return x.open(n.Input) }
			return window.OpenUnsorted(x.ctx, n, openInput, x.WindowStrategy, x.stats(n))
		}
	case *plan.SetOp:
		return x.setOperation(n)
	case *plan.With:
		return x.with(n)
	case *plan.SharedScan:
		return x.sharedScan(n)
	case *plan.Recursive:
		return x.recursive(n), nil
	case *plan.Exchange:
		return x.Cluster.Exchange(n, x.open)
	}
	open := x.open
	if passesValues(node) {
		open = x.openToPass
	}
	in, err := open(*node.Inputs()[0])
	if err != nil {
		return nil, err
	}
	switch n := node.(type) {
	case *plan.Filter:
		return x.filter(in, n.Input.Output(), n.Condition), nil
	case *plan.Project:
		return x.project(in, n.Input.Output(), plan.ItemExprs(n.Items)), nil
	case *plan.ProjectSet:
		return x.projectSet(n, in), nil
	case *plan.Aggregate:
		return x.aggregate(n, in)
	case *plan.Sort:
		return x.sort(n, in, -1)
	case *plan.Distinct:
		return x.distinct(n, in), nil
	case *plan.Window:
		return window.Open(x.ctx, n, in, x.WindowStrategy, x.stats(n))
	case *plan.GapFill:
		return x.gapFill(n, in)
	case *plan.Match:
		return match.Open(x.ctx, n, in, x.stats(n))
	case *plan.Modify:
		return x.Runtime.Modify(x.ctx, n, in)
	case *plan.Lock:
		return x.Runtime.Lock(x.ctx, n, in)
	}
	panic(fmt.Sprintf("cannot run %T", node))
}

// each runs a plan to its end on the calling goroutine.
func (x *scope) each(node plan.Node, emit flow.Emit) error {
	source, err := x.open(node)
	if err != nil {
		return err
	}
	return x.consume(source, emit)
}

// consume reads a source to its end on the calling goroutine, and closes it.
func (x *scope) consume(source *flow.Source, emit flow.Emit) error {
	defer source.Close()
	if err := x.Query.Err(); err != nil {
		return err
	}
	return x.Query.Drain(source, 1, func(int) flow.Emit { return emit })
}

// newStop returns an error for an Emit that has seen enough. Each is distinct, as readers can nest.
func newStop() error { return pgerr.Internal("a reader was stopped early") }

// sort takes over in. A limit that is not negative says that only so many rows will be read.
func (x *scope) sort(n *plan.Sort, in *flow.Source, limit int) (*flow.Source, error) {
	if n.Presorted {
		return in, nil
	}
	columns := n.Input.Output()
	keys := make([]order.Key, len(n.Keys))
	for i, key := range n.Keys {
		keys[i] = order.Key{Column: slices.Index(columns, key.Expr.(*plan.Column)), Direction: key.Direction}
	}
	parking := new(overflow.Parking)
	sorted, err := order.Sort(x.Query, parked(in, keys, parking), plan.TypesOf(columns), keys, limit, x.stats(n))
	if err != nil {
		return nil, err
	}
	return restored(sorted, parking), nil
}
