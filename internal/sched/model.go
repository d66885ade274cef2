package sched

import (
	"context"
	"slices"
	"time"

	"golang.org/x/sys/unix"
)

// Model predicts how a statement would scale on more cores than the machine has.
//
// The statement divides its work as it would for that many. Its tasks then run one at a time, and
// each is booked, for the CPU time that it took, on the first imaginary core that is free once all
// that it waits for has ended. What runs outside any task waits for every loop before it.
//
// So the model sees serial phases, uneven tasks and too few of them. It does not see cores compete
// for memory, caches or locks, nor a wait for the disk or the client. The clock is that of the
// whole process, so the collector's work counts, and the server must be otherwise idle.
type Model struct {
	// Work is the CPU time of the whole statement, and Serial the part of it outside any task.
	Work, Serial time.Duration
	// Tasks counts those that were booked.
	Tasks int

	// free has the time from which each core is free, and now is the statement's own time.
	free []time.Duration
	now  time.Duration
	// inTask says that a task is running. A loop inside one counts as a part of it.
	inTask bool

	clock    func() time.Duration
	lastRead time.Duration
}

type modelKey struct{}

// WithModel returns a context under which all loops are simulated on the given number of cores.
// Only one goroutine at a time may start loops under it.
func WithModel(ctx context.Context, cores int) (context.Context, *Model) {
	m := &Model{free: make([]time.Duration, cores), clock: processTime, lastRead: processTime()}
	return context.WithValue(ctx, modelKey{}, m), m
}

func modelOf(ctx context.Context) *Model {
	m, _ := ctx.Value(modelKey{}).(*Model)
	return m
}

func processTime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_PROCESS_CPUTIME_ID, &now) // It fails only for an unknown clock.
	return time.Duration(now.Nano())
}

// CriticalPath returns the time that the statement would have taken so far.
func (m *Model) CriticalPath() time.Duration {
	m.bookSerial()
	return m.now
}

// elapsed returns the CPU time since it was last called.
func (m *Model) elapsed() time.Duration {
	spent := m.clock() - m.lastRead
	m.lastRead += spent
	m.Work += spent
	return spent
}

// book puts work on the core that is free first, and returns when it ends.
func (m *Model) book(ready, spent time.Duration) time.Duration {
	core := earliest(m.free)
	m.free[core] = max(m.free[core], ready) + spent
	return m.free[core]
}

// bookSerial accounts for what the statement's own goroutine has done since the last task.
func (m *Model) bookSerial() {
	spent := m.elapsed()
	m.Serial += spent
	m.now += spent
	// It has no need to wait for a core, but delays the tasks on one by as much.
	m.free[earliest(m.free)] += spent
}

func earliest(times []time.Duration) int { return slices.Index(times, slices.Min(times)) }

// runTask runs a task, no sooner than ready, as the worker that is free first. It returns its end.
func (m *Model) runTask(workers []time.Duration, ready time.Duration, do func(int) error) (time.Duration, error) {
	worker := earliest(workers)
	m.inTask = true
	err := do(worker)
	m.inTask = false
	m.Tasks++
	workers[worker] = m.book(max(workers[worker], ready), m.elapsed())
	return workers[worker], err
}

func (m *Model) simulateLoop(ctx context.Context, n, workers int, do func(worker, task int) error) error {
	if m.inTask {
		return serially(ctx, n, do)
	}
	m.bookSerial()
	start, busyUntil := m.now, make([]time.Duration, workers)
	return serially(ctx, n, func(_, task int) error {
		end, err := m.runTask(busyUntil, start, func(worker int) error { return do(worker, task) })
		m.now = max(m.now, end)
		return err
	})
}

// simulate lets the consumer take a task's items once the task has ended. A task starts only after
// the consumer has made room for as many bytes as the task before it yielded.
func (p Pipeline[T]) simulate(ctx context.Context, m *Model) error {
	if m.inTask {
		p.Workers = 1
		return p.Run(ctx)
	}
	type consumed struct {
		bytes int
		at    time.Duration
	}
	m.bookSerial()
	ready, busyUntil := m.now, make([]time.Duration, p.Workers)
	var history []consumed
	waiting := 0
	return serially(ctx, p.Tasks, func(_, task int) error {
		for len(history) > 0 && waiting+history[len(history)-1].bytes > p.MaxBytes {
			ready = max(ready, history[0].at)
			waiting -= history[0].bytes
			history = history[1:]
		}
		var items []T
		total := 0
		consume := func() error {
			pending := items
			items = nil
			for _, item := range pending {
				if err := p.Consume(item); err != nil {
					return err
				}
			}
			return nil
		}
		end, produceErr := m.runTask(busyUntil, ready, func(worker int) error {
			return p.Produce(worker, task, func(item T, bytes int) error {
				items = append(items, item)
				total += bytes
				if total <= p.MaxBytes || len(items) < 2 {
					return nil
				}
				// A task that yields so much would wait for the consumer, so that counts as its work.
				total = 0
				return consume()
			})
		})
		m.now = max(m.now, end)
		if err := consume(); err != nil {
			return err
		}
		m.bookSerial()
		history = append(history, consumed{total, m.now})
		waiting += total
		return produceErr
	})
}
