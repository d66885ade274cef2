package kv

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

func TestSecondServerIsRefusedByAnySpelling(t *testing.T) {
	root := t.TempDir()
	dir, link := filepath.Join(root, "data"), filepath.Join(root, "link")
	s := must(Open(dir, Options{}))
	defer func() { check(s.Close()) }()
	check(os.Symlink(dir, link))
	for _, spelling := range []string{link, dir + "/.", dir + "/../data"} {
		if _, err := Open(spelling, Options{}); err == nil || !strings.Contains(err.Error(), "in use by another") {
			t.Errorf("%s: got %v", spelling, err)
		}
	}
}

func TestDataIsPrivateInAPublicDirectory(t *testing.T) {
	dir := t.TempDir()
	check(must(Open(dir, Options{})).Close())
	store := filepath.Join(dir, "store")
	check(os.Chmod(dir, 0o755))   //nolint:gosec // This is the mistake that is tested.
	check(os.Chmod(store, 0o755)) //nolint:gosec // So is this.
	check(must(Open(dir, Options{})).Close())
	if mode := must(os.Stat(store)).Mode().Perm(); mode != 0o700 {
		t.Errorf("the store has mode %o", mode)
	}
}

func resetTable(s *Store) error {
	txn := s.Begin()
	defer txn.Rollback()
	check(txn.ResetTable(patient, testTable, testSchema(nil)))
	return txn.Commit()
}

func TestSnapshotKeepsOnlyWhatItSees(t *testing.T) {
	s := newStore(t, tiny(vfs.NewMem()))
	check(commitRows(s, numbered(0, 64)))
	compactFully(s)
	seen := len(s.versions.onDisk)
	reader := s.Begin().View()
	defer reader.Release()
	for range 5 {
		check(resetTable(s))
		check(commitRows(s, numbered(0, 320)))
	}
	check(resetTable(s))
	compactFully(s)
	if len(s.versions.onDisk) != seen {
		t.Errorf("%d segments are on disk, of which the snapshot sees %d", len(s.versions.onDisk), seen)
	}
	if rows, _, err := scan(reader, Scan{Table: testTable}); err != nil || !slices.Equal(rows, numbered(0, 64)) {
		t.Errorf("the snapshot has %d rows, %v", len(rows), err)
	}
}

func TestCompactionWritesNothingForATableThatIsBeingAltered(t *testing.T) {
	s := newStore(t, tiny(vfs.NewMem()))
	for key := range int64(40) {
		check(commitRows(s, numbered(key, key+1)))
	}
	txn := s.Begin()
	check(txn.AlterTable(patient, testTable, testSchema(nil)))
	before := s.disk.files.Load()
	compactFully(s)
	if written := s.disk.files.Load() - before; written > 0 {
		t.Errorf("%d files were written for nothing", written)
	}
	txn.Rollback()
	compactFully(s)
	if stats := statsOf(s); stats.Segments == 0 {
		t.Errorf("compaction did not resume: %+v", stats)
	}
}

func TestDeleteAndVacuumFreeANearlyFullDisk(t *testing.T) {
	fs := gaugedFS{vfs.NewMem(), new(atomic.Uint64)}
	fs.free.Store(1 << 40)
	s := newStore(t, tiny(fs))
	check(commitRows(s, numbered(0, 320)))
	fs.free.Store(diskReserve / 2)
	reader, txn := s.Begin().View(), s.Begin()
	check(write(txn, testTable, func(w *Writer) error {
		_, ids, err := scan(reader, Scan{Table: testTable})
		w.Delete(must(w.LockRows(ids[:300], forUpdate)))
		return err
	}))
	reader.Release()
	check(txn.Commit())
	check(s.Vacuum(t.Context(), testTable))
	if stats := statsOf(s); stats.DeletedRows > 0 || stats.Rows != 20 {
		t.Errorf("after VACUUM: %+v", stats)
	}
}

func TestBallastMakesRoomOnAFullDisk(t *testing.T) {
	fs := gaugedFS{vfs.NewMem(), new(atomic.Uint64)}
	fs.free.Store(ballastBelow / 2)
	s := newStore(t, tiny(fs))
	check(s.disk.adjustBallast())
	if size := must(fs.Stat(s.disk.ballastPath())).Size(); size != ballastSize {
		t.Fatalf("the ballast has %d bytes", size)
	}
	fs.free.Store(0)
	if err := commitRows(s, numbered(0, 1)); !pgerr.Is(err, pgerr.DiskFull) {
		t.Errorf("an insert gave %v, want 53100", err)
	}
	_ = resetTable(s) // The gauge does not rise when the ballast goes, as that of a disk would.
	if _, err := fs.Stat(s.disk.ballastPath()); err == nil {
		t.Error("a truncation left the ballast in place")
	}
}

func TestIndexServesAPrefixOfItsKeyIfFewRowsMatch(t *testing.T) {
	const byGroupAndName IndexID = 3
	s := newStore(t, tiny(vfs.NewMem()))
	rare := []row{{-1, "a", 77}, {-2, "b", 77}}
	check(commitRows(s, append(numbered(0, 3200), rare[0])))
	schema := testSchema(nil)
	schema.Indexes = append(schema.Indexes,
		Index{ID: byGroupAndName, Columns: []ColumnID{groupColumn, 2}, NonUnique: true, Prefixed: true})
	txn := s.Begin()
	check(txn.AlterTable(patient, testTable, schema))
	check(txn.Commit())
	check(commitRows(s, rare[1:]))

	view := s.Begin().View()
	defer view.Release()
	rows, _, err := scan(view, Scan{Table: testTable, Keys: []Keys{{groupColumn, vector.OfInts(77, 77, 78)}}})
	if err != nil || !slices.Equal(rows, rare) || view.IndexScans(byGroupAndName) != 1 {
		t.Errorf("a rare key gave %d rows in %d index scans, %v", len(rows), view.IndexScans(byGroupAndName), err)
	}
	_, _, err = scan(view, Scan{Table: testTable, Keys: []Keys{{groupColumn, vector.OfInts(4)}}})
	if err != nil || indexShare > 10 && view.IndexScans(byGroupAndName) != 1 {
		t.Errorf("the index was used for a tenth of the table, %v", err)
	}
}
