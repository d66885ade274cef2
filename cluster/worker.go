package cluster

import (
	"cmp"
	"context"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/orieldb/oriel/exec"
	"github.com/orieldb/oriel/exec/eval"
	"github.com/orieldb/oriel/internal/dataset"
	"github.com/orieldb/oriel/internal/filestore"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Host is what a Worker takes from its machine.
type Host struct {
	// Getenv gives the endpoint and the keys for S3.
	Getenv func(string) string
	// TempDir is where rows are spilled.
	TempDir string
}

// Worker runs tasks of one stage: those that it is assigned, and those for which it receives blocks.
type Worker struct {
	job     *Job
	stage   int
	host    Host
	scratch *scratch
	inbox   *inbox
	tasks   map[int]bool
}

// inboxShare is the part of a task's memory that keeps blocks. It is apart from the rest, or else the order
// in which they come would decide when operators spill, and so the order of their rows.
const inboxShare = 4

// NewWorker returns a worker that must be closed.
func (j *Job) NewWorker(stage int, host Host) *Worker {
	w := &Worker{job: j, stage: stage, host: host, scratch: &scratch{dir: host.TempDir}, tasks: map[int]bool{}}
	room := j.Memory / inboxShare
	w.inbox = newInbox(memory.NewBudget(room), room, w.scratch.newRun)
	return w
}

// Assign adds a task of a stage that has no inputs.
func (w *Worker) Assign(task int) { w.tasks[task] = true }

// Receive takes over a block.
func (w *Worker) Receive(block []byte) error {
	task, err := w.inbox.add(block)
	if err == nil {
		w.tasks[task] = true
	}
	return err
}

// Run runs the tasks, once all blocks have been received. An error means that another attempt may do better.
func (w *Worker) Run(ctx context.Context, send Send) error {
	env, err := w.job.Settings.env()
	if err != nil {
		return err
	}
	for _, number := range slices.Sorted(maps.Keys(w.tasks)) {
		t := &task{Worker: w, Stage: w.job.Stages[w.stage], number: number}
		t.out = newOutbox(w.stage, number, t.Output.Receivers, send)
		budget := memory.NewBudget(w.job.Memory - w.job.Memory/inboxShare)
		t.executor = &exec.Executor{
			Query:   &flow.Query{Context: ctx, Env: env, Workers: 1, Memory: budget, NewRun: w.scratch.newRun},
			Runtime: t, Cluster: t, Params: w.job.Params, WindowStrategy: w.job.Settings.WindowStrategy,
		}
		t.ctx = t.executor.Context()
		if err := t.run(); err != nil {
			return err
		}
	}
	return nil
}

// Close gives back memory and temporary files.
func (w *Worker) Close() {
	w.inbox.close()
	w.scratch.close()
}

// task is one task at work. It is the exec.Runtime and the exec.Cluster of its plan.
type task struct {
	*Worker
	*Stage
	number   int
	executor *exec.Executor
	ctx      *eval.Context
	out      *outbox
	// received has the rows of each of Inputs.
	received map[*plan.Exchange]*flow.Source
}

func (t *task) run() error {
	t.received = map[*plan.Exchange]*flow.Source{}
	for _, input := range t.Inputs {
		rows, err := t.inbox.source(input.Stage, t.job.Stages[input.Stage].Tasks, t.number)
		if err != nil {
			return err
		}
		t.received[input.Exchange] = rows
	}
	err := t.produce()
	switch {
	case err == nil:
		return t.out.end(nil)
	case t.ctx.Err() != nil, pgerr.Is(err, pgerr.IOError), pgerr.Is(err, pgerr.DiskFull):
		return cmp.Or(t.ctx.Err(), err)
	}
	return t.out.end(pgerr.From(err))
}

func (t *task) produce() (err error) {
	defer pgerr.Recover(&err)
	rows, err := t.executor.Open(t.Root)
	if err != nil {
		return err
	}
	switch output := t.Output; {
	case output.Ranges != nil:
		return t.sendRanges(rows, output.Ranges)
	case output.Sample != nil:
		return t.sendSample(rows, output.Sample)
	case output.Export != nil:
		return t.export(rows, output.Export)
	}
	return t.scatter(rows, t.Root.Output(), t.Output.Hash)
}

// each reads all of a source, and closes it.
func (t *task) each(rows *flow.Source, emit flow.Emit) error {
	defer rows.Close()
	return t.ctx.Drain(rows, 1, func(int) flow.Emit { return emit })
}

// Distribute implements exec.Cluster.
func (t *task) Distribute(root plan.Node) plan.Node { return root }

// Exchange implements exec.Cluster.
func (t *task) Exchange(n *plan.Exchange, _ func(plan.Node) (*flow.Source, error)) (*flow.Source, error) {
	for _, b := range t.Broadcasts {
		if b.Exchange == n {
			load := func(i int) ([]byte, error) { return b.Batches[i], nil }
			return encodedSource(len(b.Batches), flow.UnknownRows, b.Err, load), nil
		}
	}
	return new(*t.received[n]), nil
}

// Source implements exec.Runtime. It reads the footers of the task's own files only.
func (t *task) Source(table *plan.Table) (tablescan.Source, error) {
	scan := t.Scans[slices.IndexFunc(t.Scans, func(s Scan) bool { return s.Table == table })]
	pieces := shareOf(scan.Pieces, t.number, t.Tasks)
	if len(pieces) == 0 {
		return tablescan.Computed(func([]int) (*flow.Source, error) { return flow.OfBatches(), nil }), nil
	}
	store, err := t.store(slices.ContainsFunc(pieces, func(p dataset.Piece) bool { return isAddress(p.File.Path) }))
	if err != nil {
		return nil, err
	}
	columns := make([]dataset.Column, len(table.Columns))
	for i, c := range table.Columns {
		columns[i] = dataset.Column{Name: c.Name, Type: c.Type, Mod: c.Mod}
	}
	return dataset.OfPieces(t.ctx.Context, store.Open, pieces, columns, t.ctx.Memory)
}

// shareOf returns a task's run of the pieces: those whose middle row lies in its share of all rows.
func shareOf(pieces []dataset.Piece, task, tasks int) (own []dataset.Piece) {
	total, before := 0, 0
	for _, piece := range pieces {
		total += piece.Rows
	}
	for _, piece := range pieces {
		if (before+piece.Rows/2)*tasks/total == task {
			own = append(own, piece)
		}
		before += piece.Rows
	}
	return own
}

func isAddress(location string) bool { return strings.Contains(location, "://") }

// store reaches those of the server's folders that this machine has, and if need be its buckets.
func (t *task) store(buckets bool) (*filestore.Store, error) {
	roots := slices.DeleteFunc(slices.Clone(t.job.Roots), func(root string) bool {
		if isAddress(root) {
			return !buckets
		}
		_, err := os.Stat(root)
		return err != nil
	})
	store, err := filestore.New(filestore.Config{Roots: roots, Getenv: t.host.Getenv})
	if err == nil && !store.IsEmpty() {
		return store, nil
	}
	failure := pgerr.New(pgerr.ObjectNotInPrerequisiteState, "a task on the cluster cannot reach the files").
		WithHint("Executors need the server's folders at the same paths, and the AWS variables for S3.")
	if err != nil {
		failure = failure.WithDetail("%v.", err)
	}
	return nil, failure
}

// Modify implements exec.Runtime.
func (*task) Modify(*eval.Context, *plan.Modify, *flow.Source) (*flow.Source, error) {
	panic("a write was sent to a task")
}

// Lock implements exec.Runtime.
func (*task) Lock(*eval.Context, *plan.Lock, *flow.Source) (*flow.Source, error) {
	panic("a lock was sent to a task")
}
