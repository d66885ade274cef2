package chunk

import (
	"encoding/binary"

	"github.com/orieldb/oriel/sql/vector"
)

// Directory says where the rows of a chunk are in its bytes, so that a few rows can be read without the
// rest. It is immutable. Its stored form is
//
//	marker    1 byte, FF, which no chunk starts with
//	kind      1 byte
//	encoding  1 byte
//	uvarints  the chunk's length, its rows, its scale, and the offsets of its null bits and its text
//	sequences each a uvarint factor, a uvarint number of blocks, and for each of those
//	          varint base, varint step, 1 byte width, uvarint offset
//
// An offset of 0 means that there is no such part.
type Directory struct {
	Kind vector.Kind
	// Size is the length of the chunk.
	Rows, Size int

	encoding        encoding
	scale           int32
	nullsAt, textAt int
	// sequences are the values; then the days and months of intervals, or the offsets of a dictionary.
	// They have no data, and their blocks' offsets count from the start of the chunk.
	sequences []ints
}

const directoryMarker = 0xFF

// IsDirectory tells a stored directory from a stored chunk.
func IsDirectory(data []byte) bool { return len(data) > 0 && data[0] == directoryMarker }

// AppendDirectory appends the stored form of the directory of c.
func (c *Chunk) AppendDirectory(dst []byte) []byte {
	size := len(c.encoded)
	sequences := []*ints{&c.values}
	nullsAt, textAt := 0, 0
	if c.nulls != nil {
		const kindEncodingAndFlag = 3
		nullsAt = kindEncodingAndFlag + len(binary.AppendUvarint(nil, uint64(c.Rows)))
	}
	switch c.encoding {
	case intervals:
		sequences = append(sequences, &c.days, &c.months)
	case dictionary:
		sequences = append(sequences, &c.entryOffsets)
		fallthrough
	case plain:
		textAt = size - padding - len(c.text)
	}
	dst = append(dst, directoryMarker, byte(c.Kind), byte(c.encoding))
	for _, number := range []int{size, c.Rows, int(c.scale), nullsAt, textAt} {
		dst = binary.AppendUvarint(dst, uint64(number))
	}
	for _, s := range sequences {
		dst = binary.AppendUvarint(dst, uint64(s.factor))
		dst = binary.AppendUvarint(dst, uint64(len(s.blocks)))
		for _, b := range s.blocks {
			dst = binary.AppendVarint(binary.AppendVarint(dst, b.base), b.step)
			dst = binary.AppendUvarint(append(dst, byte(b.width)), uint64(size-len(s.data)+b.offset))
		}
	}
	return dst
}

// ParseDirectory reads what AppendDirectory wrote.
func ParseDirectory(data []byte) (*Directory, error) {
	in := NewReader(data)
	in.Byte()
	d := &Directory{Kind: vector.Kind(in.Byte()), encoding: encoding(in.Byte())}
	d.Size = int(in.Uvarint())
	d.Rows = in.Count()
	d.scale = int32(in.Count())
	d.nullsAt = in.Count()
	d.textAt = in.Count()
	for in.More() {
		s := ints{factor: int64(in.Uvarint())}
		for n := in.Count(); n > 0 && in.Err() == nil; n-- {
			s.blocks = append(s.blocks, block{
				base: in.Varint(), step: in.Varint(), width: uint(in.Byte()), offset: in.Count(),
			})
		}
		d.sequences = append(d.sequences, s)
	}
	return d, in.Err()
}

// Footprint returns the bytes of memory that d keeps alive.
func (d *Directory) Footprint() int {
	footprint := fixedFootprint
	for _, s := range d.sequences {
		footprint += blockFootprint * cap(s.blocks)
	}
	return footprint
}

// Source gives the bytes of a chunk. After a failure, which it keeps to itself, it gives zeros.
type Source interface {
	// Append appends the bytes from one offset up to another.
	Append(dst []byte, from, to int) []byte
	// Word returns the eight bytes at an offset, as a little-endian number.
	Word(at int) uint64
}

func (d *Directory) at(source Source, sequence, row int) int64 {
	s := &d.sequences[sequence]
	b, i := &s.blocks[row/blockRows], uint(row%blockRows)
	value := b.base + b.step*int64(i)
	if b.width == 0 {
		return value
	}
	bit := i * b.width
	packed := source.Word(b.offset+int(bit/8)) >> (bit % 8) & (1<<b.width - 1)
	return value + s.factor*int64(packed)
}

// Int returns one row of a chunk of integers.
func (d *Directory) Int(source Source, row int) int64 { return d.at(source, 0, row) }

// Pick returns some rows, of which there is at least one.
func (d *Directory) Pick(source Source, rows []int32) *vector.Vector {
	out := vector.New(d.Kind)
	if d.textAt > 0 {
		d.pickText(source, rows, out)
	} else {
		d.pickNumbers(source, rows, out)
	}
	if d.nullsAt > 0 {
		nulls := out.NullMask()
		for i, row := range rows {
			nulls[i] = source.Word(d.nullsAt+int(row)/8)>>(row%8)&1 != 0
		}
	}
	return out
}

func (d *Directory) pickText(source Source, rows []int32, out *vector.Vector) {
	var text []byte
	offsets := make([]int, 1, len(rows)+1)
	for _, row := range rows {
		sequence, entry := 0, int(row)
		if d.encoding == dictionary {
			sequence, entry = 1, int(d.Int(source, entry))
		}
		from, to := d.at(source, sequence, entry), d.at(source, sequence, entry+1)
		text = source.Append(text, d.textAt+int(from), d.textAt+int(to))
		offsets = append(offsets, len(text))
	}
	out.SetEntries(text, offsets)
}

func (d *Directory) pickNumbers(source Source, rows []int32, out *vector.Vector) {
	values := make([]int64, len(rows))
	for i, row := range rows {
		values[i] = d.Int(source, int(row))
	}
	out.Resize(len(rows))
	switch d.Kind {
	case vector.Float:
		toFloats(d.encoding, d.scale, values, out.Floats)
	case vector.Bool:
		for i, value := range values {
			out.Bools[i] = value != 0
		}
	case vector.Interval:
		for i, row := range rows {
			out.Intervals[i].Micros = values[i]
			out.Intervals[i].Days = int32(d.at(source, 1, int(row)))
			out.Intervals[i].Months = int32(d.at(source, 2, int(row)))
		}
	default:
		out.Scale = d.scale
		copy(out.Ints, values)
	}
}
