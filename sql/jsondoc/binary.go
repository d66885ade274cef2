// Package jsondoc reads and writes JSON documents: as text, which is how json holds them, and in
// the binary form of jsonb. It is a part of the server, not an API.
//
// The binary form is a part of the disk format. A value is a tag and a body, and relies on its
// container for its length:
//
//	null    00
//	string  01, UTF-8
//	number  02, the stored form of a numeric
//	false   03
//	true    04
//	array   05, the elements, a directory
//	object  06, the first key (bare UTF-8), its value, the second key, and so on; a directory
//
// A directory gives the offset, from the tag, at which each item ends; then the number of items
// (an object has two for each member); and last, in one byte, the width of those little-endian
// numbers: the least of 1, 2 and 4 that will do. It comes after the items so that a document can be
// written in one pass. Keys are distinct, and sorted by length and then by bytes.
package jsondoc

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"sort"

	"github.com/orieldb/oriel/sql/numeric"
)

// Kind is the kind of a JSON value.
type Kind byte

// The kinds, in the order in which they sort. Their numbers are the tags of the binary form.
const (
	Null Kind = iota
	String
	Number
	False
	True
	Array
	Object
	// Moment is a date or a time among the variables of a path. No document holds one.
	Moment
)

// String returns the name that jsonb_typeof gives.
func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "boolean", "array", "object", "datetime"}[k]
}

// IsScalar reports whether k is neither Array nor Object.
func (k Kind) IsScalar() bool { return k != Array && k != Object }

// Binary is one value in the binary form. A nil Binary stands for a value that is not there.
type Binary []byte

// OfString returns a string.
func OfString(chars string) Binary { return append(Binary{byte(String)}, chars...) }

// OfNumber returns a number, which must be finite.
func OfNumber(value numeric.Value) Binary { return value.AppendStored([]byte{byte(Number)}) }

// Kind returns the kind of b.
func (b Binary) Kind() Kind { return Kind(b[0]) }

// Chars returns the characters of a string.
func (b Binary) Chars() []byte { return b[1:] }

// Number returns the value of a number.
func (b Binary) Number() numeric.Value { return numeric.FromStored(b[1:]) }

// directory finds the items of an array or object.
type directory struct {
	data                []byte
	items, width, start int
}

func (b Binary) directory() directory {
	d := directory{data: b, width: int(b[len(b)-1])}
	d.items = d.number(len(b) - 1 - d.width)
	d.start = len(b) - 1 - d.width*(d.items+1)
	return d
}

func (d *directory) number(offset int) int {
	switch d.width {
	case 1:
		return int(d.data[offset])
	case 2:
		return int(binary.LittleEndian.Uint16(d.data[offset:]))
	default:
		return int(binary.LittleEndian.Uint32(d.data[offset:]))
	}
}

func (d *directory) item(i int) []byte {
	start, end := 1, d.number(d.start+i*d.width)
	if i > 0 {
		start = d.number(d.start + (i-1)*d.width)
	}
	return d.data[start:end:end]
}

// Len returns the number of elements of an array, or of members of an object.
func (b Binary) Len() int {
	if b.Kind() == Object {
		return b.directory().items / 2
	}
	return b.directory().items
}

// Index returns an element of an array, counting from the end if i is negative.
// It returns nil if there is no such element, or b is no array.
func (b Binary) Index(i int) Binary {
	if b.Kind() != Array {
		return nil
	}
	d := b.directory()
	if i < 0 {
		i += d.items
	}
	if i < 0 || i >= d.items {
		return nil
	}
	return d.item(i)
}

func compareKeys(a, b []byte) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return bytes.Compare(a, b)
}

// Field returns the value of a key. It returns nil if there is no such key, or b is no object.
func (b Binary) Field(key []byte) Binary {
	if b.Kind() != Object {
		return nil
	}
	d := b.directory()
	i, found := sort.Find(d.items/2, func(i int) int { return compareKeys(key, d.item(2*i)) })
	if !found {
		return nil
	}
	return d.item(2*i + 1)
}

// Items yields the members of an object, or the elements of an array with nil keys.
func (b Binary) Items() iter.Seq2[[]byte, Binary] {
	return func(yield func([]byte, Binary) bool) {
		d := b.directory()
		for i := 0; i < d.items; i++ {
			var key []byte
			if b.Kind() == Object {
				key = d.item(i)
				i++
			}
			if !yield(key, d.item(i)) {
				return
			}
		}
	}
}

// AppendKey appends bytes that order, and are equal, as jsonb values do.
func (b Binary) AppendKey(dst []byte) []byte {
	if b.Kind() == Array && b.Len() == 0 {
		return dst // At the top, and only there, PostgreSQL puts [] before everything.
	}
	return b.appendNestedKey(dst)
}

func (b Binary) appendNestedKey(dst []byte) []byte {
	dst = append(dst, b[0])
	switch b.Kind() {
	case String:
		return append(append(dst, b.Chars()...), 0)
	case Number:
		return b.Number().AppendKey(dst)
	case Array, Object:
		dst = binary.BigEndian.AppendUint32(dst, uint32(b.Len()))
		for key, item := range b.Items() {
			dst = item.appendNestedKey(append(append(dst, key...), 0))
		}
	}
	return dst
}

// Contains is the operator @>.
func (b Binary) Contains(part Binary) bool {
	if b.Kind() == Array && part.Kind().IsScalar() { // Only at the top.
		return b.hasElement(part)
	}
	return b.containsNested(part)
}

func (b Binary) containsNested(part Binary) bool {
	switch kind := b.Kind(); {
	case kind != part.Kind():
		return false
	case kind == Number:
		return numeric.Compare(b.Number(), part.Number()) == 0
	case kind.IsScalar():
		return bytes.Equal(b, part)
	}
	if b.Kind() == Array {
		return b.hasElements(part)
	}
	for key, wanted := range part.Items() {
		if value := b.Field(key); value == nil || !value.containsNested(wanted) {
			return false
		}
	}
	return true
}

// hasElements finds equal elements by hashing, where both arrays are long.
func (b Binary) hasElements(parts Binary) bool {
	const short = 32
	var equal map[string]bool
	if min(b.Len(), parts.Len()) > short {
		equal = make(map[string]bool, b.Len())
		for _, element := range b.Items() {
			equal[string(element.appendNestedKey(nil))] = true
		}
	}
	for _, part := range parts.Items() {
		if (equal == nil || !equal[string(part.appendNestedKey(nil))]) && !b.hasElement(part) {
			return false
		}
	}
	return true
}

func (b Binary) hasElement(part Binary) bool {
	for _, element := range b.Items() {
		if element.containsNested(part) {
			return true
		}
	}
	return false
}

// IsString reports whether b is the string with these characters.
func (b Binary) IsString(chars []byte) bool {
	return b.Kind() == String && bytes.Equal(b.Chars(), chars)
}

// Has is the operator ?: whether a string is a key of b, an element of it, or b itself.
func (b Binary) Has(key []byte) bool {
	if b.Kind() != Array {
		return b.IsString(key) || b.Field(key) != nil
	}
	for _, element := range b.Items() {
		if element.IsString(key) {
			return true
		}
	}
	return false
}
