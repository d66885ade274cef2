// Package overflow keeps what is too large for the memory budget, and yet must be one slice, in temporary
// files that are mapped into memory: the state of an aggregate such as string_agg, and the value that it
// yields. It is a part of the server, not an API.
//
// Code that only reads such a slice need not know where it lies. Code that would copy a value to the heap
// asks AffordCopy or OnHeap, or keeps a token in its place with a Parking.
package overflow

import (
	"os"
	"slices"
	"sync"

	"github.com/orieldb/oriel/internal/memory"
)

// Disk is where the files go.
type Disk interface {
	// CreateTemp returns an empty file that is gone once it is closed and no longer mapped.
	CreateTemp() (*os.File, error)
	// Extend sets aside the space for a file to have the given size, so that no write to it can run out.
	Extend(file *os.File, size int64) error
}

// Files is the mapped files of one statement. It is safe for concurrent use. A nil Files leaves all on the heap.
type Files struct {
	disk   Disk
	budget *memory.Budget

	mu       sync.Mutex
	mappings []*mapping
}

// NewFiles returns no files yet.
func NewFiles(disk Disk, budget *memory.Budget) *Files { return &Files{disk: disk, budget: budget} }

func (f *Files) create(size int) (*mapping, error) {
	file, err := f.disk.CreateTemp()
	if err != nil {
		return nil, err
	}
	m := &mapping{owner: f, file: file}
	if err := m.extend(size); err != nil {
		m.close()
		return nil, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mappings = append(f.mappings, m)
	return m, nil
}

func (f *Files) remove(m *mapping) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.mappings = slices.DeleteFunc(f.mappings, func(other *mapping) bool { return other == m })
	m.close()
}

// Close deletes all files. Nothing may read a slice in one afterwards.
func (f *Files) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for _, m := range f.mappings {
		m.close()
	}
	f.mappings = nil
}
