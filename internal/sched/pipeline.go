package sched

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Pipeline is a loop whose tasks yield items, which one consumer takes in the order of the tasks.
// Workers run ahead of the consumer, as far as a limit on the bytes that wait for it allows.
type Pipeline[T any] struct {
	Tasks, Workers int
	// MaxBytes limits the items that wait. Each worker may hold one more, which it cannot yet yield.
	MaxBytes int
	// Produce runs one task, as in For. It must return the error of yield.
	Produce func(worker, task int, yield func(item T, bytes int) error) error
	// Consume runs on the goroutine that called Run.
	Consume func(item T) error
}

// errConsumerGone stops the tasks once their items are no longer wanted.
var errConsumerGone = errors.New("the consumer of a pipeline has stopped")

// Run returns once no task is running. The consumer sees what it would if the tasks ran one after
// another: all items before the first error, and then that error.
func (p Pipeline[T]) Run(ctx context.Context) error {
	p.Workers = min(p.Workers, p.Tasks)
	if p.Workers <= 1 {
		yield := func(item T, _ int) error { return p.Consume(item) }
		return serially(ctx, p.Tasks, func(_, task int) error { return p.Produce(0, task, yield) })
	}
	if model := modelOf(ctx); model != nil {
		return p.simulate(ctx, model)
	}
	q := &queue[T]{outputs: make([]output[T], p.Tasks), maxBytes: p.MaxBytes}
	q.hasItem.L, q.hasRoom.L = &q.mu, &q.mu
	var producers sync.WaitGroup
	defer producers.Wait()
	defer q.abandon()
	producers.Go(func() {
		q.finish(For(ctx, p.Tasks, p.Workers, func(worker, task int) error {
			err := p.produce(q, worker, task)
			q.endTask(task, err)
			return err
		}))
	})
	for {
		item, ok, err := q.take()
		if !ok {
			return err
		}
		if err := p.Consume(item); err != nil {
			return err
		}
	}
}

func (p Pipeline[T]) produce(q *queue[T], worker, task int) (err error) {
	defer pgerr.Recover(&err)
	if q.abandoned.Load() {
		return errConsumerGone
	}
	return p.Produce(worker, task, func(item T, bytes int) error {
		return q.put(worker, task, sized[T]{item, bytes})
	})
}

type sized[T any] struct {
	item  T
	bytes int
}

// output is what one task has yielded and the consumer has not yet taken.
type output[T any] struct {
	items []sized[T]
	ended bool
	err   error
}

// queue puts the items of all tasks in order.
type queue[T any] struct {
	mu               sync.Mutex
	hasItem, hasRoom sync.Cond
	outputs          []output[T]
	// head is the task whose items the consumer takes now.
	head            int
	bytes, maxBytes int
	// finished says that no task runs or will start, and err why some did not.
	finished  bool
	err       error
	abandoned atomic.Bool
}

// mustWait reports whether a task cannot yield now. The head may always yield an item if none of
// its own waits, or else later tasks could fill the queue and stop everything.
func (q *queue[T]) mustWait(task int) bool {
	starving := task == q.head && len(q.outputs[task].items) == 0
	return q.bytes >= q.maxBytes && !starving && !q.abandoned.Load()
}

func (q *queue[T]) put(worker, task int, item sized[T]) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	// A client that has stopped reading must not keep the pool's cores from other statements.
	if worker != 0 && q.mustWait(task) {
		cores.block()
		defer cores.unblock()
	}
	for q.mustWait(task) {
		q.hasRoom.Wait()
	}
	if q.abandoned.Load() {
		return errConsumerGone
	}
	q.outputs[task].items = append(q.outputs[task].items, item)
	q.bytes += item.bytes
	if task == q.head {
		q.hasItem.Signal()
	}
	return nil
}

// take returns the next item, or else the error with which the items end.
func (q *queue[T]) take() (item T, ok bool, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for q.head < len(q.outputs) {
		out := &q.outputs[q.head]
		switch {
		case len(out.items) > 0:
			first := out.items[0]
			out.items[0] = sized[T]{}
			out.items = out.items[1:]
			q.bytes -= first.bytes
			q.hasRoom.Broadcast()
			return first.item, true, nil
		case out.err != nil:
			return item, false, out.err
		case out.ended:
			q.head++
			q.hasRoom.Broadcast()
		case q.finished:
			return item, false, q.err
		default:
			q.hasItem.Wait()
		}
	}
	return item, false, nil
}

func (q *queue[T]) endTask(task int, err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.outputs[task].ended, q.outputs[task].err = true, err
	if task == q.head {
		q.hasItem.Signal()
	}
}

func (q *queue[T]) finish(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.finished, q.err = true, err
	q.hasItem.Signal()
}

func (q *queue[T]) abandon() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.abandoned.Store(true)
	q.hasRoom.Broadcast()
}
