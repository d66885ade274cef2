package cluster

import (
	"cmp"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/exec"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/cost"
	"github.com/orieldb/oriel/planner/distribute"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/builtin"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// Config is what all statements of a server share.
type Config struct {
	Scheduler Scheduler
	// Roots are the server's --files, as absolute paths and addresses.
	Roots []string
	// TaskMemory is the memory limit of each task.
	TaskMemory int64
}

// Statement is the exec.Cluster of one execution on the server.
type Statement struct {
	*Config
	Executor *exec.Executor
	Data     cost.Data
	// Required uses the cluster whatever the size of the files, and makes it an error if that is down.
	// Otherwise it is used from Threshold bytes.
	Required  bool
	Threshold int64
	// BroadcastBytes limits the expected size of a broadcast. Tasks is 0 for a number that suits the files.
	BroadcastBytes int64
	Tasks          int
	// Notify may be called by any worker.
	Notify func(*pgerr.Error)

	// isDown is set once the cluster could not be reached.
	isDown atomic.Bool
	// computed holds the broadcasts and the splitters, by their exchanges, as several jobs may need them.
	computed sync.Map
}

// opener runs a node on the server.
type opener = func(plan.Node) (*flow.Source, error)

// A task is given about taskRows of the files: a few seconds' work, beside which its start does not count.
// There are no more than mostTasks, as a shuffle has a stream for each pair of them.
const (
	taskRows   = 2_500_000
	leastTasks = 2
	mostTasks  = 2000
)

// Distribute implements exec.Cluster.
func (s *Statement) Distribute(root plan.Node) plan.Node { return s.distribute(root, s.Required) }

// distribute takes eager as distribute.Environment does.
func (s *Statement) distribute(root plan.Node, eager bool) plan.Node {
	if plan.HasExchange(root) {
		return root
	}
	size, err := s.measure(root)
	// An error is left to the scan that it belongs to, which may never run.
	if err != nil || size.scans == 0 || !s.Required && size.bytes < s.Threshold {
		return root
	}
	env := s.environment(cmp.Or(s.Tasks, min(max(size.rows/taskRows, leastTasks), mostTasks)))
	env.Eager = eager
	return distribute.Plan(root, env)
}

func (s *Statement) environment(tasks int) distribute.Environment {
	ctx := s.Executor.Context()
	return distribute.Environment{
		Model: cost.NewModel(s.Data), Functions: builtin.Registry(), Tasks: tasks,
		BroadcastBytes: float64(s.BroadcastBytes),
		CanSend:        canSend, LargestShare: s.largestShare,
		Constant: func(e plan.Expr) *vector.Vector { return eval.Given(ctx, e) },
	}
}

// Exchange implements exec.Cluster. The server meets any but a Gather only where it stands in for the tasks.
func (s *Statement) Exchange(n *plan.Exchange, open opener) (*flow.Source, error) {
	if n.Kind != plan.Gather || s.isDown.Load() {
		return open(n.Input)
	}
	rows, err := s.runJob(open, n.Input, Output{Receivers: 1}, n.Tasks)
	if s.fallsBack(err) {
		return open(n.Input)
	}
	return rows, err
}

// fallsBack reports whether the server should do the work of a job that has failed, and tells the client so.
func (s *Statement) fallsBack(err error) bool {
	switch {
	case errors.Is(err, errLargeBroadcast):
	case pgerr.Is(err, Unreachable) && !s.Required:
		if s.isDown.Swap(true) {
			return true
		}
	default:
		return false
	}
	s.Notify(pgerr.New(pgerr.SuccessfulCompletion, "the server is running the query itself").WithDetail("%v", err))
	return true
}

// runJob has tasks run a plan, and returns what its last stage sends. All of that has been checked.
func (s *Statement) runJob(open opener, root plan.Node, output Output, tasks int) (*flow.Source, error) {
	q := s.Executor.Query
	job := &Job{Settings: settingsOf(q.Env, s.Executor.WindowStrategy), Roots: s.Roots, Memory: s.TaskMemory}
	job.Params = make([]*vector.Vector, len(s.Executor.Params))
	b := &builder{Statement: s, job: job, open: open, tasks: tasks}
	last, err := b.addStage(root, output)
	if err != nil {
		return nil, err
	}
	encoded, err := job.Encode()
	if err != nil {
		return nil, err
	}
	const resultShare = 16
	results := newInbox(q.Memory, q.Memory.Limit()/resultShare, q.NewRun)
	err = s.Scheduler.Run(q.Context, encoded, job.Graph(), func(block []byte) error {
		_, err := results.add(block)
		return err
	})
	var rows *flow.Source
	if err == nil {
		rows, err = results.source(last, job.Stages[last].Tasks, 0)
	}
	if err != nil {
		results.close()
		return nil, cmp.Or(q.Err(), err)
	}
	rows.Release = results.close
	return rows, nil
}

// once returns the outcome of compute, which runs only the first time for an exchange.
func once[T any](s *Statement, n *plan.Exchange, compute func() (T, error)) (T, error) {
	result, _ := s.computed.LoadOrStore(n, sync.OnceValues(compute))
	return result.(func() (T, error))()
}
