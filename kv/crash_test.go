package kv

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
)

var crashes = flag.Int("crashes", 40, "how many crashes to simulate")

// history is what one writer has done to its own table. Each commit stores its number as metadata.
type history struct {
	table        TableID
	models       []model
	acknowledged atomic.Int64
	// lastValue is the last value of the writer's sequence that an acknowledged commit used.
	lastValue atomic.Int64
}

func (h *history) name() string { return fmt.Sprint(h.table) }

func (h *history) sequence() *Sequence {
	return &Sequence{Counter: uint64(h.table), Initial: Position{Last: 1}, Increment: 1, Min: 1, Max: 1 << 60}
}

func (h *history) commitOne(s *Store, r *rand.Rand) error {
	p := &player{Rand: r, table: h.table, txn: s.Begin()}
	defer p.txn.Rollback()
	var err error
	if len(h.models) == 0 {
		err = p.txn.ResetTable(patient, h.table, testSchema(nil))
	} else {
		p.model = h.models[len(h.models)-1]
	}
	values := make([]int64, 1+r.IntN(20))
	if err := errors.Join(err, p.step(), p.step(), p.txn.NextValues(h.sequence(), values)); err != nil {
		return err
	}
	h.models = append(h.models, p.model)
	p.txn.SetMeta(map[string]*Entry{h.name(): {Value: []byte(strconv.Itoa(len(h.models)))}})
	if err := p.txn.Commit(); err != nil {
		return err
	}
	h.acknowledged.Store(int64(len(h.models)))
	h.lastValue.Store(values[len(values)-1])
	return nil
}

// recover checks that a store holds exactly one of the commits, and no older than the acknowledged.
func (h *history) recover(s *Store, r *rand.Rand, acknowledged, lastValue int64) error {
	view := s.Begin().View()
	defer view.Release()
	found := 0
	if entry := view.Metadata().Entries.Get(h.name()); entry != nil {
		found = must(strconv.Atoi(string(entry.Value)))
	}
	if int64(found) < acknowledged {
		return fmt.Errorf("commit %d was acknowledged, and only %d survived", acknowledged, found)
	}
	if at := s.Position(h.sequence()); at.Last < lastValue {
		return fmt.Errorf("the sequence went back from %d to %d", lastValue, at.Last)
	}
	h.acknowledged.Store(int64(found))
	if h.lastValue.Store(lastValue); found == 0 {
		h.models = nil
		return nil
	}
	h.models = h.models[:found]
	return h.models[found-1].verify(r, view, h.table)
}

// linkGuard keeps a crash out of MemFS.Link, which takes a read lock twice and would deadlock with it.
type linkGuard struct {
	vfs.FS
	mu sync.Mutex
}

func (seg *linkGuard) Link(from, to string) error {
	seg.mu.Lock()
	defer seg.mu.Unlock()
	return seg.FS.Link(from, to)
}

// TestCrashes cuts the power at a random write, with two writers and compaction at work, or while the
// store is being created or recovered. Each directory lives through several crashes.
func TestCrashes(t *testing.T) {
	const crashesEach = 10
	var disk *vfs.MemFS
	var histories [2]*history
	var acknowledged, lastValues [2]int64
	for seed := range uint64(*crashes) {
		r := rand.New(rand.NewPCG(seed, 1))
		if seed%crashesEach == 0 {
			disk, histories = vfs.NewCrashableMem(), [2]*history{{table: 1}, {table: 2}}
			acknowledged, lastValues = [2]int64{}, [2]int64{}
		}
		var left atomic.Int64
		var remains atomic.Pointer[vfs.MemFS]
		var recovered atomic.Bool
		left.Store(1 + r.Int64N([]int64{100, 600, 600}[r.IntN(3)]))
		loss := vfs.CrashCloneCfg{UnsyncedDataPercent: []int{0, 30, 70, 100}[r.IntN(4)], RNG: rand.New(rand.NewPCG(seed, 2))}
		nextAcknowledged, nextValues := acknowledged, lastValues
		links := &linkGuard{FS: disk}
		s, err := Open(testDirectory, tiny(errorfs.Wrap(links, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if op.Kind.ReadOrWrite() == errorfs.OpIsWrite && left.Add(-1) == 0 {
				for i := 0; i < len(histories) && recovered.Load(); i++ {
					nextAcknowledged[i], nextValues[i] = histories[i].acknowledged.Load(), histories[i].lastValue.Load()
				}
				links.mu.Lock()
				defer links.mu.Unlock()
				remains.Store(disk.CrashClone(loss))
			}
			return nil
		}))))
		if err != nil {
			t.Fatalf("after crash %d: %v", seed, err)
		}
		for i, h := range histories {
			if err := h.recover(s, r, acknowledged[i], lastValues[i]); err != nil {
				t.Fatalf("after crash %d, table %d: %v", seed, h.table, err)
			}
		}
		recovered.Store(true)
		var work sync.WaitGroup
		for i, h := range histories {
			r := rand.New(rand.NewPCG(seed, uint64(3+i)))
			work.Go(func() {
				for left.Load() > 0 {
					check(h.commitOne(s, r))
					if r.IntN(4) == 0 {
						compactFully(s)
					}
					if i == 0 && r.IntN(4) == 0 {
						check(s.raiseWatermark())
					}
				}
			})
		}
		work.Wait()
		check(s.Close())
		disk, acknowledged, lastValues = remains.Load(), nextAcknowledged, nextValues
	}
}
