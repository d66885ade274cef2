package overflow

import (
	"errors"
	"os"
	"slices"
	"testing"

	"github.com/orieldb/oriel/internal/memory"
)

var errFull = errors.New("the disk is full")

// smallDisk lets each file have a number of bytes.
type smallDisk struct {
	dir  string
	most int64
}

func (d smallDisk) CreateTemp() (*os.File, error) { return os.CreateTemp(d.dir, "") }

func (d smallDisk) Extend(file *os.File, size int64) error {
	if size > d.most {
		return errFull
	}
	return file.Truncate(size)
}

func TestGrowKeepsAllUntilTheDiskIsFull(t *testing.T) {
	files := NewFiles(smallDisk{t.TempDir(), 8 << 20}, memory.NewBudget(1<<20))
	defer files.Close()
	buffers := files.NewBuffers()
	var got, want []int64
	var err error
	for i := int64(0); err == nil; i++ {
		if got, err = Grow(buffers, got, 1); err == nil {
			got, want = append(got, i), append(want, i)
		}
	}
	if !errors.Is(err, errFull) || 8*len(got) < 4<<20 || !slices.Equal(got, want) {
		t.Errorf("stopped at %d elements with %v; they are intact: %v", len(got), err, slices.Equal(got, want))
	}
	if held := Footprint(buffers, got); held != 0 {
		t.Errorf("%d bytes count as heap", held)
	}
	buffers.Close()
	if len(files.mappings) > 0 {
		t.Errorf("%d files are left", len(files.mappings))
	}
}
