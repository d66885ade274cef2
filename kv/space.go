package kv

import (
	"errors"
	"math"
	"math/rand/v2"
	"sync"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	// diskReserve is the free space below which writes are refused. Pebble cannot recover from a full
	// disk, so it is left room for its log, a flush and a compaction.
	diskReserve = 128 << 20
	// reclaimReserve is what even the work that frees space must leave: a flush of Pebble's memtable.
	reclaimReserve = 4 << 20
	// sequenceReserve stops nextval later than other writes, and sooner than the way out.
	sequenceReserve = 16 << 20

	// ballastSize has room for reclaimReserve, and for rewriting a segment without its deleted rows.
	ballastSize = 16 << 20
	// ballastBelow is the free space from which a store keeps a ballast.
	ballastBelow = 1 << 30
	ballastFile  = "BALLAST"
)

// ballast is a file that only takes up space. Other programs can fill a disk to its last byte;
// removing the ballast then leaves room for the commit of a DROP. Its space counts as free.
type ballast struct {
	mu      sync.Mutex
	present bool
}

func (d *disk) ballastPath() string {
	return d.options.FS.PathJoin(d.options.FS.PathDir(d.dir), ballastFile)
}

// available returns the bytes that the file system has free. One that cannot tell has plenty.
func (d *disk) available() uint64 {
	usage, err := d.options.FS.GetDiskUsage(d.dir)
	if err != nil {
		return math.MaxInt64
	}
	return usage.AvailBytes
}

// free is available with the ballast.
func (d *disk) free() uint64 {
	d.ballast.mu.Lock()
	defer d.ballast.mu.Unlock()
	if d.ballast.present {
		return d.available() + ballastSize
	}
	return d.available()
}

// checkSpace fails with 53100 unless reserve bytes are free.
func (d *disk) checkSpace(reserve uint64) error {
	if free := d.free(); free < reserve {
		return pgerr.New(pgerr.DiskFull, "could not write: the disk is nearly full").
			WithDetail("%d MB are free, and writes stop below %d MB.", free>>20, reserve>>20).
			WithHint("Free some space, or drop or truncate a table.")
	}
	return nil
}

// checkSpaceToReclaim is checkSpace for a write of some size that will free more than it takes.
func (d *disk) checkSpaceToReclaim(size uint64) error {
	if d.available() >= size+reclaimReserve {
		return nil
	}
	if err := d.dropBallast(); err != nil {
		return diskError(err)
	}
	return d.checkSpace(size + reclaimReserve)
}

func (d *disk) dropBallast() error {
	d.ballast.mu.Lock()
	defer d.ballast.mu.Unlock()
	d.ballast.present = false
	return d.options.FS.RemoveAll(d.ballastPath())
}

// adjustBallast makes the ballast when space begins to be short, and drops it when Pebble needs the room.
func (d *disk) adjustBallast() error {
	available := d.available()
	if available < reclaimReserve {
		return d.dropBallast()
	}
	d.ballast.mu.Lock()
	defer d.ballast.mu.Unlock()
	if d.ballast.present || available >= ballastBelow || available < 3*ballastSize {
		return nil
	}
	file, err := d.options.FS.Create(d.ballastPath(), vfs.WriteCategoryUnspecified)
	if err != nil {
		return err
	}
	// A file system that compresses would store zeros in no space.
	noise := rand.NewChaCha8([32]byte{})
	block := make([]byte, 1<<20)
	for written := 0; written < ballastSize && err == nil; written += len(block) {
		_, _ = noise.Read(block) // It never fails.
		_, err = file.Write(block)
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, d.options.FS.Remove(d.ballastPath()))
	}
	d.ballast.present = true
	return nil
}
