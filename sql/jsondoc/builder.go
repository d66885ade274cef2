package jsondoc

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
)

// Builder appends one value in the binary form to a buffer. In an object, each value follows
// its Key; keys may come in any order, and the last of equal keys wins.
type Builder struct {
	// The value is data[start:].
	data  []byte
	start int
	open  []openContainer
	// ends holds the offsets in data at which the items of the open containers end.
	ends []int

	members  []member
	unsorted []byte
	chars    []byte
}

// openContainer locates a container's tag in data, and its first item in ends.
type openContainer struct{ start, firstItem int }

// member is where in Builder.unsorted a key starts, where its value starts, and where that ends.
type member = [3]int

// Reset starts a value at the end of dst.
func (b *Builder) Reset(dst []byte) {
	b.data, b.start, b.open, b.ends = dst, len(dst), b.open[:0], b.ends[:0]
}

// Reserve takes from buffers all that b needs besides its result, to build a container of so many items and bytes.
func (b *Builder) Reserve(buffers *overflow.Buffers, kind Kind, items, size int) (err error) {
	if kind == Object {
		if b.members, err = overflow.Grow(buffers, b.members[:0], items); err != nil {
			return err
		}
		if b.unsorted, err = overflow.Grow(buffers, b.unsorted[:0], size); err != nil {
			return err
		}
		items *= 2
	}
	b.ends, err = overflow.Grow(buffers, b.ends[:0], items+1)
	return err
}

// Finish returns the extended buffer, and lets go of it. It refuses a value that is too large,
// or too deep for the functions that recurse over one.
func (b *Builder) Finish() ([]byte, error) {
	data, err := b.data, b.checkSize()
	if b.data = nil; err == nil && Binary(data[b.start:]).deeperThan(MaxDepth) {
		err = errTooDeep
	}
	return data, err
}

func (b *Builder) checkSize() error {
	const maxBytes = 1<<28 - 1
	if len(b.data)-b.start > maxBytes {
		return pgerr.New(pgerr.ProgramLimitExceeded, "total size of jsonb value exceeds the maximum of %d bytes", maxBytes)
	}
	return nil
}

func (b Binary) deeperThan(levels int) bool {
	const leastBytesPerLevel = 3
	if len(b) < leastBytesPerLevel*(levels+1) || b.Kind().IsScalar() {
		return false
	}
	if levels == 0 {
		return true
	}
	for _, item := range b.Items() {
		if item.deeperThan(levels - 1) {
			return true
		}
	}
	return false
}

func (b *Builder) endItem(data []byte) { b.data, b.ends = data, append(b.ends, len(data)) }

// Null adds a null.
func (b *Builder) Null() { b.endItem(append(b.data, byte(Null))) }

// Bool adds true or false.
func (b *Builder) Bool(value bool) {
	kind := False
	if value {
		kind = True
	}
	b.endItem(append(b.data, byte(kind)))
}

// String adds a string.
func (b *Builder) String(chars []byte) { b.endItem(append(append(b.data, byte(String)), chars...)) }

// Number adds a finite number.
func (b *Builder) Number(value numeric.Value) {
	b.endItem(value.AppendStored(append(b.data, byte(Number))))
}

// Value adds a copy of a value.
func (b *Builder) Value(value Binary) { b.endItem(append(b.data, value...)) }

// Key starts a member if the innermost open container is an object, and otherwise does nothing.
func (b *Builder) Key(key []byte) {
	if Kind(b.data[b.open[len(b.open)-1].start]) == Object {
		b.endItem(append(b.data, key...))
	}
}

// Item adds a copy of what Binary.Items yielded.
func (b *Builder) Item(key []byte, value Binary) {
	b.Key(key)
	b.Value(value)
}

// Begin opens an Array or an Object.
func (b *Builder) Begin(kind Kind) {
	b.open = append(b.open, openContainer{start: len(b.data), firstItem: len(b.ends)})
	b.data = append(b.data, byte(kind))
}

// End closes the innermost open container.
func (b *Builder) End() {
	container := b.open[len(b.open)-1]
	if Kind(b.data[container.start]) == Object && !b.keysAscend(container) {
		b.sortMembers(container)
	}
	ends, width := b.ends[container.firstItem:], 4
	if largest := max(len(b.data)-container.start, len(ends)); largest <= math.MaxUint8 {
		width = 1
	} else if largest <= math.MaxUint16 {
		width = 2
	}
	put := func(n int) { b.data = binary.LittleEndian.AppendUint32(b.data, uint32(n))[:len(b.data)+width] }
	for _, end := range ends {
		put(end - container.start)
	}
	put(len(ends))
	b.open, b.ends = b.open[:len(b.open)-1], b.ends[:container.firstItem]
	b.endItem(append(b.data, byte(width)))
}

func (b *Builder) keysAscend(object openContainer) bool {
	start := object.start + 1
	for ends := b.ends[object.firstItem:]; len(ends) > 2; ends = ends[2:] {
		if compareKeys(b.data[start:ends[0]], b.data[ends[1]:ends[2]]) >= 0 {
			return false
		}
		start = ends[1]
	}
	return true
}

func (b *Builder) sortMembers(object openContainer) {
	base := object.start + 1
	b.unsorted, b.members = append(b.unsorted[:0], b.data[base:]...), b.members[:0]
	start := 0
	for ends := b.ends[object.firstItem:]; len(ends) > 0; ends = ends[2:] {
		middle, end := ends[0]-base, ends[1]-base
		b.members, start = append(b.members, member{start, middle, end}), end
	}
	key := func(m member) []byte { return b.unsorted[m[0]:m[1]] }
	slices.SortStableFunc(b.members, func(x, y member) int { return compareKeys(key(x), key(y)) })
	b.data, b.ends = b.data[:base], b.ends[:object.firstItem]
	for i, m := range b.members {
		if i+1 == len(b.members) || compareKeys(key(m), key(b.members[i+1])) != 0 {
			b.Item(key(m), b.unsorted[m[1]:m[2]])
		}
	}
}
