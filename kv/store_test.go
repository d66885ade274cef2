package kv

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

func TestSingleRowsEndAsFullSegments(t *testing.T) {
	s := newStore(t, tiny(vfs.NewMem()))
	const rows = 1000
	for key := range int64(rows) {
		check(commitRows(s, numbered(key, key+1)))
		if key%7 == 0 {
			compactFully(s)
		}
	}
	compactFully(s)
	segments := s.head.tables.Get(testTable).segments
	for i, seg := range segments[:rows/32-1] {
		if seg.rows != 32 || seg.resident {
			t.Fatalf("segment %d of %d has %d rows", i, len(segments), seg.rows)
		}
	}
	if !slices.Equal(must(committedRows(s, testTable)), numbered(0, rows)) {
		t.Error("the rows are not in the order of their commits")
	}
}

func TestDeletedRowsGoOnceNoSnapshotSeesThem(t *testing.T) {
	s := newStore(t, tiny(vfs.NewMem()))
	check(commitRows(s, numbered(0, 320)))
	reader, txn := s.Begin().View(), s.Begin()
	check(write(txn, testTable, func(w *Writer) error {
		_, ids, err := scan(reader, Scan{Table: testTable})
		w.Delete(must(w.LockRows(ids[:256], forUpdate)))
		return err
	}))
	check(txn.Commit())
	if compactFully(s); statsOf(s).DeletedRows != 256 {
		t.Errorf("rows that a snapshot sees were purged: %+v", statsOf(s))
	}
	reader.Release()
	if compactFully(s); statsOf(s).Segments != 2 || len(s.versions.onDisk) > 6 {
		t.Errorf("%+v, with %d segments on disk", statsOf(s), len(s.versions.onDisk))
	}
}

func TestLookupsAndBoundsReadFewChunks(t *testing.T) {
	s := newStore(t, tiny(vfs.NewMem()))
	check(commitRows(s, numbered(0, 3200)))
	txn := s.Begin()
	check(txn.AlterTable(patient, testTable, testSchema(byGroup)))
	check(txn.Commit())
	check(s.Vacuum(t.Context(), testTable))
	view := s.Begin().View()
	defer view.Release()
	for _, c := range []struct {
		scan         Scan
		rows, chunks int
	}{
		{Scan{Table: testTable, Keys: keyIs(1234)}, 1, 6},
		{Scan{Table: testTable, Bounds: []Bound{{groupColumn, Equal, vector.OfInts(4)}}}, 320, 40},
	} {
		s.cache = newCache(s.options.Memory)
		rows, _, err := scan(view, c.scan)
		if err != nil || len(rows) != c.rows || len(s.cache.entries) > c.chunks {
			t.Errorf("%d rows from %d chunks, want %d from %d; %v", len(rows), len(s.cache.entries), c.rows, c.chunks, err)
		}
	}
}

func TestCacheGivesWay(t *testing.T) {
	options := tiny(vfs.NewMem())
	options.Memory = memory.NewBudget(1 << 20)
	s := newStore(t, options)
	check(commitRows(s, numbered(0, 640)))
	if must(committedRows(s, testTable)); s.cache.used == 0 {
		t.Fatal("nothing was cached")
	}
	check(options.Memory.Reserve(1 << 20))
	if s.cache.trim(); s.cache.used != 0 || len(must(committedRows(s, testTable))) != 640 {
		t.Errorf("the cache still holds %d bytes", s.cache.used)
	}
}

// addTo adds to the group of the row with a key, following its updates as READ COMMITTED does.
func addTo(txn *Txn, key, amount int64) error {
	return write(txn, testTable, func(w *Writer) error {
		_, ids, err := scan(w.view, Scan{Table: testTable, Keys: keyIs(key)})
		if err == nil {
			ids, err = w.LockRows(ids, forUpdate)
		}
		if err != nil {
			return err
		}
		latest := txn.Latest()
		defer latest.Release()
		current := must(latest.Fetch(testTable, ids, testColumns[:3]))
		current.Columns[2].Ints[0] += amount
		_, err = w.Insert(current, ids)
		return err
	})
}

func TestConcurrentTransfersLoseNothing(t *testing.T) {
	s := newStore(t, tiny(vfs.NewMem()))
	const accounts, total = 10, 45
	check(commitRows(s, numbered(0, accounts)))
	var work sync.WaitGroup
	for worker := range uint64(6) {
		work.Go(func() {
			r := rand.New(rand.NewPCG(worker, 0))
			for range 150 {
				txn := s.Begin()
				txn.SetRepeatableRead(worker == 0)
				err := addTo(txn, r.Int64N(accounts), 5)
				if err == nil {
					err = addTo(txn, r.Int64N(accounts), -5)
				}
				if err == nil {
					err = txn.Commit()
				}
				if txn.Rollback(); err != nil && !pgerr.Is(err, pgerr.DeadlockDetected) && (worker != 0 || !pgerr.Is(err, pgerr.SerializationFailure)) {
					t.Error(err)
				}
				var sum int64
				rows := must(committedRows(s, testTable))
				for _, r := range rows {
					sum += r.group
				}
				if compactFully(s); sum != total || len(rows) != accounts {
					t.Errorf("%d accounts hold %d", len(rows), sum)
				}
			}
		})
	}
	work.Wait()
}

func TestConcurrentInsertsOfOneKey(t *testing.T) {
	s := newStore(t, tiny(vfs.NewMem()))
	var work sync.WaitGroup
	for range 4 {
		work.Go(func() {
			for key := int64(0); key < 600; key += 20 {
				txn := s.Begin()
				_ = insert(txn, testTable, numbered(key, key+20)) // Whatever it adds is rolled back.
				txn.Rollback()
				err := commitRows(s, numbered(key, key+20))
				if _, duplicate := errors.AsType[*DuplicateError](err); err != nil && !duplicate {
					t.Error(err)
				}
				compactFully(s)
			}
		})
	}
	if work.Wait(); !slices.Equal(sortedByKey(must(committedRows(s, testTable))), numbered(0, 600)) {
		t.Error("some keys are missing, or there twice")
	}
}

func TestTemporaryThingsDoNotSurvive(t *testing.T) {
	options := tiny(vfs.NewMem())
	s := must(Open(testDirectory, options))
	txn, schema := s.Begin(), testSchema(nil)
	schema.Temporary = true
	check(txn.ResetTable(patient, testTable, schema))
	txn.SetMeta(map[string]*Entry{"temporary": {Value: []byte("x"), Temporary: true}})
	check(insert(txn, testTable, numbered(0, 100)))
	check(txn.Commit())
	if len(must(committedRows(s, testTable))) != 100 || s.head.stored != 0 {
		t.Error("the rows are missing, or were logged")
	}
	check(s.Close())
	s = must(Open(testDirectory, options))
	if used := must(s.disk.EstimateDiskUsage([]byte{0}, []byte{0xFF})); used > 0 || !s.head.tables.Empty() || !s.head.meta.Entries.Empty() {
		t.Errorf("%d bytes are left", used)
	}
	check(s.Close())
}

func TestCleanRestartSkipsNoSequenceValue(t *testing.T) {
	options, q := tiny(vfs.NewMem()), &Sequence{Counter: 1, Initial: Position{Last: 10}, Increment: -3, Min: 0, Max: 20, Cycle: true}
	values := make([]int64, 6)
	for pair := range slices.Chunk(values, 2) {
		s := must(Open(testDirectory, options))
		check(s.Begin().NextValues(q, pair))
		check(s.Close())
	}
	if want := []int64{10, 7, 4, 1, 20, 17}; !slices.Equal(values, want) {
		t.Errorf("got %v, want %v", values, want)
	}
}

func TestSpill(t *testing.T) {
	s := newStore(t, tiny(vfs.NewMem()))
	spill := s.NewSpill()
	run, other := must(spill.NewRun()), must(spill.NewRun())
	for i := range 20 {
		check(run.Append(batchOf(numbered(0, int64(i)))))
		check(other.Append(&vector.Batch{Rows: i}))
		if at := i * 7 % (i + 1); i%3 == 0 {
			got := must(run.Read(at))
			if got.Rows != at || at > 0 && got.Columns[1].Text(at-1) != numbered(0, 20)[at-1].name || must(other.Read(i)).Rows != i {
				t.Fatalf("batch %d came back wrong", at)
			}
		}
	}
	run.Close()
	spill.Close()
	staged := must(s.options.fs.List(s.spills.disk.stagingDir()))
	if used := must(s.spills.disk.EstimateDiskUsage([]byte{0}, []byte{0xFF})); used > 0 || len(staged) > 0 {
		t.Errorf("%d bytes and the files %v are left", used, staged)
	}
}
