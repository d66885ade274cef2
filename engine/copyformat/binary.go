package copyformat

import (
	"bytes"
	"encoding/binary"
	"math"
)

// The binary format is a signature, 32 bits of flags, and an extension behind its 32-bit length.
// Each row is a 16-bit count of fields, each behind its 32-bit length, which is -1 for NULL.
// A count of -1 ends the rows.
const signature = "PGCOPY\n\xFF\r\n\x00"

func readInt32(data []byte) int { return int(int32(binary.BigEndian.Uint32(data))) }

func readInt16(data []byte) int { return int(int16(binary.BigEndian.Uint16(data))) }

// headerLength returns the length of the header, or else its fault and whether more data may mend it.
func headerLength(data []byte) (length int, short bool, err error) {
	const flagsEnd, lengthEnd, withOIDs = len(signature) + 4, len(signature) + 8, 1 << 16
	switch {
	case !bytes.HasPrefix(data, []byte(signature)):
		return 0, len(data) < len(signature), malformed("COPY file signature not recognized")
	case len(data) < flagsEnd:
		return 0, true, malformed("invalid COPY file header (missing flags)")
	case readInt32(data[len(signature):])&withOIDs != 0:
		return 0, false, malformed("invalid COPY file header (WITH OIDS)")
	case readInt16(data[len(signature):]) != 0:
		return 0, false, malformed("unrecognized critical flags in COPY file header")
	case len(data) < lengthEnd || readInt32(data[flagsEnd:]) < 0:
		return 0, len(data) < lengthEnd, malformed("invalid COPY file header (missing length)")
	case len(data)-lengthEnd < readInt32(data[flagsEnd:]):
		return 0, true, malformed("invalid COPY file header (wrong length)")
	default:
		return lengthEnd + readInt32(data[flagsEnd:]), false, nil
	}
}

// wholeBinaryRecords walks over the lengths. It passes a malformed row on, for the parser to report.
func wholeBinaryRecords(b *block) (end int, err error) {
	data := b.data
	if b.first {
		var short bool
		if end, short, err = headerLength(data); short && !b.last {
			return 0, nil
		} else if err != nil {
			return 0, err
		}
	}
	if b.last {
		return len(data), nil
	}
	for end+2 < len(data) {
		if readInt16(data[end:]) != len(b.table.Columns) {
			return len(data), nil
		}
		next := end + 2
		for range b.table.Columns {
			if next+4 > len(data) {
				return end, nil
			}
			length := readInt32(data[next:])
			if length < -1 {
				return len(data), nil
			}
			next += 4 + max(length, 0)
		}
		if next > len(data) {
			break
		}
		end = next
	}
	return end, nil
}

func (b *block) parseBinary() *failure {
	data := b.data
	if b.first {
		length, _, _ := headerLength(data) // The splitter has checked it.
		data = data[length:]
	}
	for len(data) > 0 {
		b.lines++
		if len(data) < 2 {
			return b.fail(errTruncated)
		}
		count := readInt16(data)
		switch data = data[2:]; {
		case count == -1 && len(data) == 0:
			return nil
		case count == -1:
			return b.fail(malformed("received copy data after EOF marker"))
		case count != len(b.table.Columns):
			return b.fail(malformed("row field count is %d, expected %d", count, len(b.table.Columns)))
		}
		var f *failure
		data, f = b.decodeRow(data)
		if f != nil {
			return f
		}
		b.keep(0, 0)
	}
	return nil
}

var errTruncated = malformed("unexpected EOF in COPY data")

func (b *block) decodeRow(data []byte) (rest []byte, _ *failure) {
	vectors := b.batch.Columns
	for i := range b.table.Columns {
		column, length := &b.table.Columns[i], math.MaxInt
		if len(data) >= 4 {
			length, data = readInt32(data), data[4:]
		}
		var err error
		switch {
		case length > len(data):
			err = errTruncated
		case length >= 0:
			err = column.Type.Codec.Decode(b.env, data[:length], column.Mod, vectors[i])
			data = data[length:]
		case length == -1:
			err = column.Type.AppendNull(b.env, vectors[i])
		default:
			err = malformed("invalid field size")
		}
		if err != nil {
			f := b.fail(err)
			f.column = column
			return nil, f
		}
	}
	return data, nil
}
