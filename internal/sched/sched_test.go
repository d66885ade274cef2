package sched

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/orieldb/oriel/sql/pgerr"
)

// withHelpers gives the pool a size that does not depend on the machine.
func withHelpers(t *testing.T, size int) {
	resize := func(size int) int {
		cores.mu.Lock()
		defer cores.mu.Unlock()
		old := cores.size
		cores.size = size
		return old
	}
	old := resize(size)
	t.Cleanup(func() { resize(old) })
}

func TestEachTaskRunsOnceOnAWorkerOfItsOwn(t *testing.T) {
	withHelpers(t, 5)
	for _, workers := range []int{1, 2, 4, 64} {
		runs, busy := make([]int, 500), make([]atomic.Bool, workers)
		err := For(t.Context(), len(runs), workers, func(worker, task int) error {
			if busy[worker].Swap(true) {
				return errors.New("two tasks share a worker")
			}
			defer busy[worker].Store(false)
			var inner atomic.Int64
			err := For(t.Context(), 3, 3, func(_, _ int) error {
				inner.Add(1)
				return nil
			})
			runs[task] += int(inner.Load())
			return err
		})
		if err != nil || slices.Min(runs) != 3 || slices.Max(runs) != 3 {
			t.Errorf("%d workers: %v, %v", workers, err, runs)
		}
	}
}

func TestLowestErrorWinsAndPanicsAreErrors(t *testing.T) {
	withHelpers(t, 3)
	laterFailed := make(chan struct{})
	err := For(t.Context(), 100, 4, func(_, task int) error {
		switch task {
		case 0:
			<-laterFailed
			panic("first")
		case 1:
			defer close(laterFailed)
			return errors.New("second")
		}
		return nil
	})
	if failure := pgerr.From(err); failure.Code != "XX000" || !strings.Contains(failure.Message, "first") {
		t.Errorf("got %v", err)
	}
}

func TestCancelStartsNoMoreTasks(t *testing.T) {
	withHelpers(t, 0)
	reason := errors.New("enough")
	for _, workers := range []int{1, 2} {
		ctx, cancel := context.WithCancelCause(t.Context())
		ran := 0
		err := For(ctx, 100, workers, func(_, _ int) error {
			ran++
			cancel(reason)
			return nil
		})
		if !errors.Is(err, reason) || ran != 1 {
			t.Errorf("%d workers: %v after %d tasks", workers, err, ran)
		}
	}
}

// meet returns once two tasks of one loop have run at the same time.
func meet(ctx context.Context) error {
	var both sync.WaitGroup
	both.Add(2)
	return For(ctx, 2, 2, func(_, _ int) error {
		both.Done()
		both.Wait()
		return nil
	})
}

func TestALongLoopSharesItsHelper(t *testing.T) {
	withHelpers(t, 1)
	ctx, cancel := context.WithCancel(t.Context())
	var long sync.WaitGroup
	helped := make(chan struct{})
	announce := sync.OnceFunc(func() { close(helped) })
	long.Go(func() {
		_ = For(ctx, math.MaxInt, 2, func(worker, _ int) error {
			if worker != 0 {
				announce()
			}
			runtime.Gosched()
			return nil
		})
	})
	<-helped
	if err := meet(ctx); err != nil {
		t.Error(err)
	}
	cancel()
	long.Wait()
}

// counting yields 0, 1, 2 and so on, ten from each task, and fails in place of failAt.
func counting(workers, failAt int, made *atomic.Int64) Pipeline[int] {
	return Pipeline[int]{
		Tasks: 50, Workers: workers, MaxBytes: 20,
		Produce: func(_, task int, yield func(int, int) error) error {
			for n := 10 * task; n < 10*task+10; n++ {
				if n == failAt {
					return io.ErrUnexpectedEOF
				}
				made.Add(1)
				if err := yield(n, 1); err != nil {
					return err
				}
			}
			return nil
		},
	}
}

func TestPipelineIsInOrderAndBounded(t *testing.T) {
	withHelpers(t, 3)
	simulated, _ := WithModel(t.Context(), 4)
	for _, ctx := range []context.Context{t.Context(), simulated} {
		for _, workers := range []int{1, 4} {
			for failAt, want := range map[int]int{-1: 500, 0: 0, 237: 237} {
				var made atomic.Int64
				p, next := counting(workers, failAt, &made), 0
				p.Consume = func(n int) error {
					if ahead := int(made.Load()) - next; n != next || ahead > p.MaxBytes+2+workers {
						return fmt.Errorf("got %d in place of %d, with %d made ahead", n, next, ahead)
					}
					next++
					return nil
				}
				err := p.Run(ctx)
				if next != want || errors.Is(err, io.ErrUnexpectedEOF) != (failAt >= 0) {
					t.Errorf("%d workers, failing at %d: %d items, %v", workers, failAt, next, err)
				}
			}
		}
	}
}

func TestAStalledConsumerFreesThePool(t *testing.T) {
	withHelpers(t, 1)
	var made atomic.Int64
	p := counting(2, -1, &made)
	p.Consume = func(int) error {
		for made.Load() < int64(p.MaxBytes) {
			runtime.Gosched()
		}
		return errors.Join(meet(t.Context()), io.EOF)
	}
	if err := p.Run(t.Context()); !errors.Is(err, io.EOF) || made.Load() > 30 {
		t.Errorf("got %v after %d items", err, made.Load())
	}
}

func TestModelFollowsAmdahl(t *testing.T) {
	ctx, m := WithModel(t.Context(), 4)
	var now time.Duration
	m.clock, m.lastRead = func() time.Duration { return now }, 0
	now += 5
	// Nine tasks on four cores take three rounds, and the loops inside them do not help.
	err := For(ctx, 9, 4, func(_, _ int) error {
		return For(ctx, 2, 2, func(_, _ int) error {
			now += 5
			return nil
		})
	})
	now += 2
	if path := m.CriticalPath(); err != nil || path != 37 || m.Work != 97 || m.Serial != 7 || m.Tasks != 9 {
		t.Errorf("got a path of %d, %+v, %v", path, m, err)
	}
}
