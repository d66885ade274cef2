package overflow

import (
	"slices"
	"unsafe"

	"github.com/orieldb/oriel/internal/memory"
	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/vector"
)

// Buffers grows the slices of one column of aggregate states, and makes room for their results. It is for
// one goroutine at a time. With a nil Buffers all stays on the heap.
type Buffers struct {
	files    *Files
	mappings []*mapping
	// reserved is what the budget has given for the latest large result.
	reserved int
}

// NewBuffers returns buffers that must be closed, or nil if f is.
func (f *Files) NewBuffers() *Buffers {
	if f == nil {
		return nil
	}
	return &Buffers{files: f}
}

// Close deletes the slices that Grow has moved to files. Results stay.
func (b *Buffers) Close() {
	if b == nil {
		return
	}
	for _, m := range b.mappings {
		b.files.remove(m)
	}
	b.mappings = nil
	b.releaseResult()
}

// Element is what a file can hold: nothing that the garbage collector must see.
type Element interface {
	byte | int | int64 | float64 | [3]int
}

func sizeOf[T Element](count int) int { return count * int(unsafe.Sizeof(*new(T))) }

// Grow returns s with room for n more elements, after which s itself must not be used.
// If it fails, it returns s as it was.
func Grow[T Element](b *Buffers, s []T, n int) ([]T, error) {
	if len(s)+n <= cap(s) {
		return s, nil
	}
	return grow(b, s, n)
}

func grow[T Element](b *Buffers, s []T, n int) ([]T, error) {
	capacity := max(len(s)+n, cap(s)+cap(s)/2)
	m := mappingOf(b, s)
	switch {
	case m != nil:
		if err := m.extend(sizeOf[T](capacity)); err != nil {
			return s, err
		}
	case b.mayUseHeap(sizeOf[T](capacity)):
		return slices.Grow(s, capacity-len(s)), nil
	default:
		var err error
		if m, err = b.files.create(sizeOf[T](capacity)); err != nil {
			return s, err
		}
		b.mappings = append(b.mappings, m)
		copy(elementsOf[T](m), s)
	}
	return elementsOf[T](m)[:len(s)], nil
}

func elementsOf[T Element](m *mapping) []T {
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(m.data))), len(m.data)/sizeOf[T](1))
}

func mappingOf[T Element](b *Buffers, s []T) *mapping {
	for i := 0; b != nil && i < len(b.mappings); i++ {
		if holds(b.mappings[i], s) {
			return b.mappings[i]
		}
	}
	return nil
}

// smallBytes is the size up to which a slice is never worth a file.
var smallBytes = tuning.Size("overflow.smallBytes", 64<<10, 256)

// mayUseHeap lets a slice have an eighth of the memory that is free, as several may grow before any is counted.
// A 64th of the limit is always allowed, so that states which would fit together never need many files.
func (b *Buffers) mayUseHeap(size int) bool {
	if b == nil || size <= smallBytes {
		return true
	}
	budget := b.files.budget
	return size <= memory.SpillAt && int64(size) <= max(budget.Available()/8, budget.Limit()/64)
}

// Footprint returns the bytes of the heap that s holds.
func Footprint[T Element](b *Buffers, s []T) int {
	if mappingOf(b, s) != nil {
		return 0
	}
	return sizeOf[T](cap(s))
}

// AppendResult adds a row to out, a Bytes vector, by a function that appends at most size bytes to a slice.
func (b *Buffers) AppendResult(out *vector.Vector, size int, write func(dst []byte) ([]byte, error)) error {
	add := func() error {
		data, err := write(slices.Grow(out.BeginBytes(), size))
		if err == nil {
			out.EndBytes(data)
		}
		return err
	}
	if b == nil || size <= largeBytes {
		return add()
	}
	b.releaseResult()
	if b.files.budget.TryReserve(size) {
		b.reserved = size
		return add()
	}
	return b.files.fill(out, size, add)
}

func (b *Buffers) releaseResult() {
	if b.reserved > 0 {
		b.files.budget.Release(b.reserved)
		b.reserved = 0
	}
}
