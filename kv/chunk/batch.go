package chunk

import (
	"encoding/binary"

	"github.com/orieldb/oriel/sql/vector"
)

// BatchEncoder encodes the batches that are kept or sent for a while, and never stored: a uvarint number of
// rows, and for each column its kind and a field with its chunk. The zero value is ready.
type BatchEncoder struct {
	encoder Encoder
	column  []byte
}

// Append appends the encoded form of b.
func (e *BatchEncoder) Append(dst []byte, b *vector.Batch) []byte {
	dst = binary.AppendUvarint(dst, uint64(b.Rows))
	for _, v := range b.Columns {
		e.column = e.column[:0]
		if v.Len() > 0 {
			e.column = e.encoder.Append(e.column, v)
		}
		dst = AppendField(append(dst, byte(v.Kind)), e.column)
	}
	return dst
}

// DecodeBatch is the inverse of BatchEncoder.Append. The batch's text refers to data.
func DecodeBatch(data []byte) (*vector.Batch, error) {
	in := NewReader(data)
	b := &vector.Batch{Rows: in.Count()}
	for in.More() {
		v := vector.New(vector.Kind(in.Byte()))
		if encoded := in.Field(); len(encoded) > 0 {
			c, err := Parse(encoded)
			if err != nil {
				return nil, err
			}
			v = new(Decoder).Decode(c, 0, c.Rows)
		}
		b.Columns = append(b.Columns, v)
	}
	return b, in.Err()
}
