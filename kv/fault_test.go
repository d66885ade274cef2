package kv

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"

	"github.com/orieldb/oriel/sql/pgerr"
)

func writeFile(fs vfs.FS, path string, data []byte) {
	file := must(fs.Create(path, vfs.WriteCategoryUnspecified))
	must(file.Write(slices.Clone(data)))
	check(file.Close())
}

func readFile(fs vfs.FS, path string) []byte {
	file := must(fs.Open(path))
	data := must(io.ReadAll(file))
	check(file.Close())
	return data
}

func TestForeignDirectoriesAreLeftAlone(t *testing.T) {
	for _, c := range []struct{ file, content, message string }{
		{"notes.txt", "mine", "not an Oriel data directory"},
		{formatFile, "something else", "is not Oriel's"},
		{formatFile, fmt.Sprintf(formatText, FormatVersion+1), fmt.Sprint("it has format ", FormatVersion+1)},
	} {
		fs := vfs.NewMem()
		check(fs.MkdirAll(testDirectory, 0o700))
		writeFile(fs, testDirectory+"/"+c.file, []byte(c.content))
		before := fs.String()
		if _, err := Open(testDirectory, tiny(fs)); err == nil || !strings.Contains(err.Error(), c.message) {
			t.Errorf("with %s: got %v, want %q", c.file, err, c.message)
		}
		if fs.String() != before {
			t.Errorf("with %s: the directory was changed to\n%s", c.file, fs)
		}
	}
}

func TestEarlierFormatIsUpgraded(t *testing.T) {
	fs := vfs.NewMem()
	check(must(Open(testDirectory, tiny(fs))).Close())
	path := testDirectory + "/" + formatFile
	writeFile(fs, path, fmt.Appendf(nil, formatText, 1))
	check(must(Open(testDirectory, tiny(fs))).Close())
	if got := string(readFile(fs, path)); got != fmt.Sprintf(formatText, FormatVersion) {
		t.Errorf("the directory says %q", got)
	}
}

func TestSecondServerIsRefused(t *testing.T) {
	dir := t.TempDir()
	s := must(Open(dir, Options{}))
	if _, err := Open(dir, Options{}); err == nil || !strings.Contains(err.Error(), "in use by another server") {
		t.Errorf("got %v", err)
	}
	check(s.Close())
	check(must(Open(dir, Options{})).Close())
}

// gaugedFS reports the free space that it is told to.
type gaugedFS struct {
	vfs.FS
	free *atomic.Uint64
}

func (fs gaugedFS) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: fs.free.Load()}, nil
}

func TestNearlyFullDisk(t *testing.T) {
	fs := gaugedFS{vfs.NewMem(), new(atomic.Uint64)}
	fs.free.Store(1 << 40)
	s := newStore(t, tiny(fs))
	check(commitRows(s, numbered(0, 100)))
	fs.free.Store(diskReserve / 2)
	spill := s.NewSpill()
	defer spill.Close()
	for what, err := range map[string]error{
		"a small insert": commitRows(s, numbered(100, 101)),
		"a load":         commitRows(s, numbered(100, 200)),
		"a spill":        must(spill.NewRun()).Append(batchOf(numbered(0, 5))),
	} {
		if !pgerr.Is(err, pgerr.DiskFull) {
			t.Errorf("%s: got %v, want 53100", what, err)
		}
	}
	if !slices.Equal(must(committedRows(s, testTable)), numbered(0, 100)) {
		t.Error("the table changed")
	}
	txn := s.Begin()
	check(txn.ResetTable(patient, testTable, testSchema(nil)))
	if err := txn.Commit(); err != nil {
		t.Errorf("truncating is the way out, but: %v", err)
	}
	fs.free.Store(1 << 40)
	check(commitRows(s, numbered(100, 200)))
}

func TestFailedLoadChangesNothing(t *testing.T) {
	var left atomic.Int64
	s := newStore(t, tiny(errorfs.Wrap(vfs.NewMem(), errorfs.InjectorFunc(func(op errorfs.Op) error {
		writes := op.Kind == errorfs.OpCreate || op.Kind == errorfs.OpFileWrite || op.Kind == errorfs.OpFileSync
		if writes && strings.Contains(op.Path, "staging/") && left.Add(-1) == 0 {
			return syscall.ENOSPC
		}
		return nil
	}))))
	failures := int64(0)
	for ; ; failures++ {
		left.Store(failures + 1)
		err := commitRows(s, numbered(0, 70))
		if err == nil {
			break
		}
		if compactFully(s); !pgerr.Is(err, pgerr.DiskFull) || statsOf(s).Rows > 0 || len(s.versions.onDisk) > 0 {
			t.Fatalf("failure %d: got %v, and %d segments are left", failures, err, len(s.versions.onDisk))
		}
	}
	if failures < 10 || !slices.Equal(must(committedRows(s, testTable)), numbered(0, 70)) {
		t.Errorf("after %d failures the table is wrong", failures)
	}
}

func TestLogErrorHaltsWithoutAcknowledging(t *testing.T) {
	for _, failing := range []errorfs.OpKind{errorfs.OpFileWrite, errorfs.OpFileSyncData} {
		disk := vfs.NewCrashableMem()
		var broken atomic.Bool
		options := tiny(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			if broken.Load() && op.Kind == failing && strings.HasSuffix(op.Path, ".log") {
				return syscall.EIO
			}
			return nil
		})))
		outcome := make(chan string, 2)
		options.halt = func(error) {
			outcome <- "halted"
			runtime.Goexit()
		}
		s := must(Open(testDirectory, options))
		createTable(s, testTable)
		check(commitRows(s, numbered(0, 5)))
		broken.Store(true)
		go func() {
			txn := s.Begin()
			check(insert(txn, testTable, numbered(5, 10)))
			outcome <- fmt.Sprint("returned ", txn.Commit())
		}()
		if got := <-outcome; got != "halted" || statsOf(s).Rows != 5 {
			t.Fatalf("the commit %s, and %d rows are visible", got, statsOf(s).Rows)
		}
		restarted := must(Open(testDirectory, tiny(disk.CrashClone(vfs.CrashCloneCfg{}))))
		if !slices.Equal(must(committedRows(restarted, testTable)), numbered(0, 5)) {
			t.Error("the acknowledged rows are not whole")
		}
		check(restarted.Close())
	}
}

// TestDamageIsNeverSilent flips a bit of, cuts short or deletes each file in turn, both of a store
// that was closed and of one that crashed with commits in its log.
func TestDamageIsNeverSilent(t *testing.T) {
	disk, r := vfs.NewCrashableMem(), rand.New(rand.NewPCG(1, 1))
	s := must(Open(testDirectory, tiny(disk)))
	createTable(s, testTable)
	check(commitRows(s, numbered(0, 40)))
	for key := int64(40); key < 60; key++ {
		check(commitRows(s, numbered(key, key+1)))
	}
	check(s.raiseWatermark())
	crashed := disk.CrashClone(vfs.CrashCloneCfg{})
	check(s.Close())
	noticed := 0
	for _, original := range []*vfs.MemFS{crashed, disk} {
		for _, name := range slices.Sorted(slices.Values(must(original.List(testDirectory + "/" + storeDir)))) {
			path := testDirectory + "/" + storeDir + "/" + name
			if info := must(original.Stat(path)); info.IsDir() || info.Size() == 0 {
				continue
			}
			for attempt := range 14 {
				copied := original.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: r})
				data := readFile(copied, path)
				if at := r.IntN(len(data)); attempt < 2 {
					data = data[:at]
				} else {
					data[at] ^= 1 << r.IntN(8)
				}
				if writeFile(copied, path, data); attempt == 0 {
					check(copied.Remove(path))
				}
				switch err := readBack(copied); {
				case errors.Is(err, errRefused) || pgerr.Is(err, pgerr.DataCorrupted):
					noticed++
				case err != nil:
					t.Errorf("%s, attempt %d: %v", name, attempt, err)
				}
			}
		}
	}
	if noticed < 50 {
		t.Errorf("only %d faults were noticed, so the test damages too little", noticed)
	}
}

var errRefused = errors.New("refused to start")

func readBack(fs vfs.FS) error {
	s, err := Open(testDirectory, tiny(fs))
	if err != nil {
		return errRefused
	}
	defer func() { _ = s.Close() }() // It may fail on the damage too.
	view := s.Begin().View()
	defer view.Release()
	return model{rows: numbered(0, 60)}.verify(rand.New(rand.NewPCG(2, 2)), view, testTable)
}
