package chunk

import (
	"encoding/binary"
	"math"

	"github.com/orieldb/oriel/sql/pgerr"
)

// Reader takes a stored record apart. Past the end it returns zeros, and Err reports it.
type Reader struct {
	rest    []byte
	damaged bool
}

// NewReader returns a reader at the start of data.
func NewReader(data []byte) *Reader { return &Reader{rest: data} }

// Err returns XX001 if the record was too short for what was read.
func (r *Reader) Err() error {
	if r.damaged {
		return pgerr.New(pgerr.DataCorrupted, "stored record is damaged")
	}
	return nil
}

// More reports whether any bytes are left.
func (r *Reader) More() bool { return len(r.rest) > 0 }

func (r *Reader) fail() { r.rest, r.damaged = nil, true }

// Take returns the next n bytes.
func (r *Reader) Take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.fail()
		return nil
	}
	taken := r.rest[:n:n]
	r.rest = r.rest[n:]
	return taken
}

// Field returns what AppendField wrote.
func (r *Reader) Field() []byte { return r.Take(r.Count()) }

// Byte returns the next byte.
func (r *Reader) Byte() byte {
	if taken := r.Take(1); taken != nil {
		return taken[0]
	}
	return 0
}

// Uvarint returns an unsigned integer.
func (r *Reader) Uvarint() uint64 {
	value, n := binary.Uvarint(r.rest)
	if n <= 0 {
		r.fail()
		return 0
	}
	r.rest = r.rest[n:]
	return value
}

// Varint returns a signed integer.
func (r *Reader) Varint() int64 {
	zigzag := r.Uvarint()
	return int64(zigzag>>1) ^ -int64(zigzag&1)
}

// Count returns an unsigned integer that is a length.
func (r *Reader) Count() int {
	value := r.Uvarint()
	if value > math.MaxInt32 {
		r.fail()
		return 0
	}
	return int(value)
}
