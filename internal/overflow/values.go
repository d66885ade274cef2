package overflow

import (
	"bytes"
	"slices"

	"github.com/orieldb/oriel/internal/tuning"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// A value in a file never changes, and stays there until its statement ends.

// largeBytes is the size up to which the entries of a vector are always on the heap.
var largeBytes = tuning.Size("overflow.largeBytes", 4<<20, 256)

// Holds reports whether data is large, and lies in a file.
func Holds(data []byte) bool { return len(data) > largeBytes && ownerOf(data) != nil }

// HasRoom reports whether data lies in a file that has room for so many more bytes.
func HasRoom(data []byte, size int) bool {
	return size <= cap(data)-len(data) && Holds(data[:cap(data)])
}

// HoldsAny reports whether the entries of some vector lie in a file.
func HoldsAny(columns []*vector.Vector) bool { return slices.ContainsFunc(columns, isInFile) }

func isInFile(v *vector.Vector) bool { return v != nil && Holds(v.Data) }

// Keep is Clone for a vector of one row, but shares a value that lies in a file.
func Keep(v *vector.Vector) *vector.Vector {
	if !isInFile(v) || v.IsNull(0) || len(v.Bytes(0)) <= largeBytes {
		return v.Clone()
	}
	return vectorOf(v.Bytes(0))
}

func vectorOf(value []byte) *vector.Vector {
	v := vector.New(vector.Bytes)
	v.SetEntries(value, []int{0, len(value)})
	return v
}

// measure returns the size of the rows that lie in files, and whose files those are.
func measure(columns []*vector.Vector) (size int, owner *Files) {
	for _, v := range columns {
		if isInFile(v) {
			size, owner = size+v.VariableBytes(0, v.Len()), ownerOf(v.Data)
		}
	}
	return size, owner
}

// AffordCopy fails with 53200 if some rows lie in files, and the memory that is free has no room for them.
func AffordCopy(columns ...*vector.Vector) error {
	if size, owner := measure(columns); owner != nil {
		return owner.afford(size)
	}
	return nil
}

// OnHeap returns b, or a copy in which nothing lies in a file. It fails as AffordCopy does.
func OnHeap(b *vector.Batch) (*vector.Batch, error) {
	if !HoldsAny(b.Columns) {
		return b, nil
	}
	if err := AffordCopy(b.Columns...); err != nil {
		return nil, err
	}
	copied := &vector.Batch{Columns: slices.Clone(b.Columns), Rows: b.Rows}
	for i, v := range b.Columns {
		if isInFile(v) {
			copied.Columns[i] = v.Clone()
		}
	}
	return copied, nil
}

// AffordCopyOf is AffordCopy for one value.
func AffordCopyOf(value []byte) error {
	if !Holds(value) {
		return nil
	}
	return ownerOf(value).afford(len(value))
}

func (f *Files) afford(size int) error {
	if f.budget.Afford(size) == nil {
		return nil
	}
	return pgerr.New(pgerr.OutOfMemory, "out of memory").
		WithDetail("A value of %d bytes was kept on disk, and this statement needs a copy of it in memory.", size).
		WithHint("Raise --memory-limit.")
}

const (
	// expansion is how much longer than a value its text may be: an array of bytea doubles, and is escaped by COPY.
	expansion = 8
	// mostRoom is enough for the longest value, and for a second copy while it is quoted or converted.
	mostRoom = 2<<30 + 1<<20
)

func roomFor(size int) int { return min(expansion*size+1<<20, mostRoom) }

// Derive runs compute, which makes the rows of out, an empty vector, from args.
// If those lie in files, so will the entries of out, unless they turn out to be small.
func Derive(out *vector.Vector, args []*vector.Vector, compute func() error) error {
	if out.Kind != vector.Bytes {
		return compute()
	}
	size, owner := measure(args)
	if size <= largeBytes {
		return compute()
	}
	return owner.fill(out, roomFor(size), compute)
}

// Encode calls encode to append some form of rows to an empty slice: that of buffer or, if they lie in files,
// one in another file. Like them, that result is read-only.
func Encode(buffer []byte, rows *vector.Batch, encode func(dst []byte) ([]byte, error)) ([]byte, error) {
	if Holds(buffer) {
		buffer = nil
	}
	size, owner := measure(rows.Columns)
	if size <= largeBytes {
		return encode(buffer[:0])
	}
	m, err := owner.create(roomFor(size))
	if err != nil {
		return nil, err
	}
	data, err := encode(m.data[:0])
	return owner.settle(m, data), err
}

// fill runs write with the entries of out in a new file, which has room for so many more bytes.
func (f *Files) fill(out *vector.Vector, room int, write func() error) error {
	before := out.BeginBytes()
	m, err := f.create(len(before) + room)
	if err != nil {
		return err
	}
	out.Data = append(m.data[:0], before...)
	err = write()
	out.Data = f.settle(m, out.Data)
	if Holds(out.Data) {
		// A view does not use its memory again when it is reset.
		out.View(out, 0, out.Len())
	}
	return err
}

// settle ends the writing of data, which started in m. The file is kept only if data is still there, and large.
func (f *Files) settle(m *mapping, data []byte) []byte {
	switch {
	case !holds(m, data):
	case len(data) <= largeBytes:
		data = bytes.Clone(data)
	default:
		m.seal(len(m.data) - cap(data) + len(data))
		return slices.Clip(data)
	}
	f.remove(m)
	return data
}
