// Package sched shares the processor's cores among statements. It is a part of the server, not an API.
//
// All parallel work is a loop over small, numbered tasks. The goroutine that starts a loop works on
// it, so a loop always makes progress, however busy the server is and however deeply loops nest.
// The other cores are a pool of helpers. After each task, a helper goes to the loop that has the
// fewest, so statements share the cores evenly, and a new one gets its share within one task's time.
//
// Which worker runs a task is a matter of chance. A result stays the same from run to run if it is
// put together in the order of the tasks, and workers own nothing but buffers.
package sched

import (
	"context"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"

	"github.com/orieldb/oriel/sql/pgerr"
)

// For runs tasks 0 to n-1 on up to the given number of workers, and waits for them.
//
// Tasks start in ascending order. worker is below workers, and no two running tasks have the same.
// Tasks need not run at the same time, so one must never wait for a later one. After an error, or
// once ctx has ended, no more are started. For returns the error of the lowest task that failed.
func For(ctx context.Context, n, workers int, do func(worker, task int) error) error {
	workers = min(workers, n)
	if workers <= 1 {
		return serially(ctx, n, do)
	}
	if model := modelOf(ctx); model != nil {
		return model.simulateLoop(ctx, n, workers, do)
	}
	return cores.run(&loop{ctx: ctx, tasks: n, workers: workers, do: do})
}

func serially(ctx context.Context, n int, do func(worker, task int) error) error {
	for task := range n {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err := do(0, task); err != nil {
			return err
		}
	}
	return nil
}

// loop is one call of For. Worker 0 is the caller.
type loop struct {
	ctx            context.Context
	tasks, workers int
	do             func(worker, task int) error

	// The pool's mutex guards the rest.
	next int
	// vacant lists the numbers of the workers that a helper can become.
	vacant     []int
	err        error
	failedTask int
	// helped counts the tasks that helpers are running.
	helped sync.WaitGroup
}

func (l *loop) helpers() int { return l.workers - 1 - len(l.vacant) }

func (l *loop) runTask(worker, task int) (err error) {
	defer pgerr.Recover(&err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // A value may lie in a mapped file, whose disk can fail.
	if l.ctx.Err() != nil {
		return context.Cause(l.ctx)
	}
	return l.do(worker, task)
}

// pool is the helpers. They are goroutines that exist only while there is work for them.
type pool struct {
	mu sync.Mutex
	// loops are those that have tasks left to start.
	loops []*loop
	// helpers counts those that are not blocked. It exceeds size only until the next tasks end.
	helpers, size int
}

// cores is shared by all servers of a process, as the cores are.
var cores = &pool{size: runtime.GOMAXPROCS(0) - 1}

func (p *pool) run(l *loop) error {
	for worker := l.workers - 1; worker > 0; worker-- {
		l.vacant = append(l.vacant, worker)
	}
	p.mu.Lock()
	p.loops = append(p.loops, l)
	p.hire(len(l.vacant))
	for l.next < l.tasks {
		p.runNext(l, 0)
	}
	p.mu.Unlock()
	l.helped.Wait()
	return l.err
}

// hire starts up to n helpers. The mutex is held.
func (p *pool) hire(n int) {
	for ; n > 0 && p.helpers < p.size; n-- {
		p.helpers++
		go p.help()
	}
}

func (p *pool) help() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.helpers <= p.size {
		l := p.neediest()
		if l == nil {
			break
		}
		last := len(l.vacant) - 1
		worker := l.vacant[last]
		l.vacant = l.vacant[:last]
		l.helped.Add(1)
		p.runNext(l, worker)
		l.vacant = append(l.vacant, worker)
		l.helped.Done()
	}
	p.helpers--
}

// neediest returns the loop that has the fewest helpers and can use another, or nil. It moves that
// loop to the back, so that loops with equally many take turns. The mutex is held.
func (p *pool) neediest() *loop {
	best := -1
	for i, l := range p.loops {
		if len(l.vacant) > 0 && (best < 0 || l.helpers() < p.loops[best].helpers()) {
			best = i
		}
	}
	if best < 0 {
		return nil
	}
	l := p.loops[best]
	p.loops = append(slices.Delete(p.loops, best, best+1), l)
	return l
}

// runNext runs the next task of l. The mutex is held, except while the task runs.
func (p *pool) runNext(l *loop, worker int) {
	task := l.next
	l.next++
	if l.next == l.tasks {
		p.retire(l)
	}
	p.mu.Unlock()
	err := l.runTask(worker, task)
	p.mu.Lock()
	if err != nil && (l.err == nil || task < l.failedTask) {
		l.err, l.failedTask = err, task
		p.retire(l)
	}
}

// retire lets no more tasks of l start. The mutex is held.
func (p *pool) retire(l *loop) {
	l.next = l.tasks
	p.loops = slices.DeleteFunc(p.loops, func(other *loop) bool { return other == l })
}

// block gives a helper's core to other loops while its task waits. unblock takes it back.
func (p *pool) block() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.helpers--
	if len(p.loops) > 0 {
		p.hire(1)
	}
}

func (p *pool) unblock() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.helpers++
}
