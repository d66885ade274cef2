package overflow

import (
	"os"
	"slices"
	"sync"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/orieldb/oriel/sql/pgerr"
)

// mapping is one file, and the memory in which all of it shows.
type mapping struct {
	owner *Files
	// file is nil once the mapping can no longer grow.
	file *os.File
	data []byte
}

// live has the mappings of the whole process, as a cursor's values are sent by other statements than its own.
// Its lock is held to change the data of any, so that evict never advises on an address that has been given back.
var live struct {
	sync.RWMutex
	mappings []*mapping
	evicting bool
}

// extend makes the file longer. Its data moves to another address.
func (m *mapping) extend(size int) error {
	if err := m.owner.disk.Extend(m.file, int64(size)); err != nil {
		return err
	}
	data, err := unix.Mmap(int(m.file.Fd()), 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_SHARED)
	if err != nil {
		return pgerr.New(pgerr.OutOfMemory, "could not map a temporary file of %d bytes: %v", size, err)
	}
	m.setData(data)
	return nil
}

// seal gives back the space after the first bytes, which must no longer be touched, and the file's descriptor.
func (m *mapping) seal(size int) {
	_ = m.file.Truncate(int64(size)) // The space is otherwise given back with the rest.
	m.closeFile()
}

func (m *mapping) closeFile() {
	if m.file != nil {
		_ = m.file.Close() // Nothing is written through it.
		m.file = nil
	}
}

func (m *mapping) close() {
	m.setData(nil)
	m.closeFile()
}

func (m *mapping) setData(data []byte) {
	live.Lock()
	defer live.Unlock()
	if m.data != nil {
		_ = unix.Munmap(m.data) // It fails only for what is not mapped.
		live.mappings = slices.DeleteFunc(live.mappings, func(other *mapping) bool { return other == m })
	}
	m.data = data
	if data == nil {
		return
	}
	live.mappings = append(live.mappings, m)
	if !live.evicting {
		live.evicting = true
		go evict()
	}
}

// holds reports whether a slice lies in a mapping.
func holds[T any](m *mapping, s []T) bool {
	offset := uintptr(unsafe.Pointer(unsafe.SliceData(s))) - uintptr(unsafe.Pointer(unsafe.SliceData(m.data)))
	return offset < uintptr(len(m.data))
}

// ownerOf returns the files among which data lies, or nil if it is on the heap.
func ownerOf(data []byte) *Files {
	live.RLock()
	defer live.RUnlock()
	for _, m := range live.mappings {
		if holds(m, data) {
			return m.owner
		}
	}
	return nil
}

// evictEvery lets one pass over a mapping bring in some tens of megabytes.
const evictEvery = 5 * time.Millisecond

// evict keeps taking the pages that were touched out of the process, for as long as there are mappings.
// Their contents stay in the system's cache of the files, which it writes out when it needs the room.
func evict() {
	for evicting := true; evicting; {
		time.Sleep(evictEvery)
		live.Lock()
		for _, m := range live.mappings {
			_ = unix.Madvise(m.data, unix.MADV_DONTNEED) // It is only advice.
		}
		evicting = len(live.mappings) > 0
		live.evicting = evicting
		live.Unlock()
	}
}
