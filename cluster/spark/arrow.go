package spark

import (
	"encoding/binary"
	"errors"
)

// Spark returns rows as Arrow IPC streams. The result here is always one column of strings, for which the few
// offsets below do what a library of 8 MB would. What they misread, the checksums of the blocks catch.

var errArrow = &status{unknown, "its result is not a column of strings in Arrow's format, without compression"}

// flatTable is a table of FlatBuffers, at an offset in its buffer. A read outside the buffer panics.
type flatTable struct {
	data []byte
	at   int
}

func (t flatTable) uint32At(at int) int { return int(binary.LittleEndian.Uint32(t.data[at:])) }

func (t flatTable) int64At(at int) int { return int(binary.LittleEndian.Uint64(t.data[at:])) }

// field returns where a field is, or 0 if it has its default.
func (t flatTable) field(number int) int {
	fields := t.data[t.at-int(int32(t.uint32At(t.at))):]
	slot := 4 + 2*number
	if slot >= int(binary.LittleEndian.Uint16(fields)) || binary.LittleEndian.Uint16(fields[slot:]) == 0 {
		return 0
	}
	return t.at + int(binary.LittleEndian.Uint16(fields[slot:]))
}

func (t flatTable) long(number int) int {
	if t.field(number) == 0 {
		return 0
	}
	return t.int64At(t.field(number))
}

// follow returns the table or the vector that a field refers to.
func (t flatTable) follow(number int) flatTable {
	at := t.field(number)
	return flatTable{t.data, at + t.uint32At(at)}
}

// eachString visits the values of a stream's only column.
func eachString(stream []byte, visit func([]byte) error) error {
	values, err := parseStrings(stream)
	if err != nil {
		return errArrow
	}
	for _, value := range values {
		if err := visit(value); err != nil {
			return err
		}
	}
	return nil
}

func parseStrings(stream []byte) (values [][]byte, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("an offset is out of bounds")
		}
	}()
	const (
		headerType, header, bodyLength = 1, 2, 3 // Message
		recordBatch                    = 3
	)
	// A message is a marker, the length of its metadata, that, and a body. A length of 0 ends the stream.
	for len(stream) > 0 {
		length := int(binary.LittleEndian.Uint32(stream[4:]))
		if length == 0 {
			break
		}
		m := flatTable{data: stream[8:][:length:length]}
		m.at = m.uint32At(0)
		rest := stream[8+length : len(stream) : len(stream)]
		body := rest[:m.long(bodyLength):m.long(bodyLength)]
		stream = rest[len(body):]
		if m.data[m.field(headerType)] != recordBatch {
			continue
		}
		values, err = appendStrings(values, m.follow(header), body)
		if err != nil {
			return nil, err
		}
	}
	return values, nil
}

func appendStrings(values [][]byte, batch flatTable, body []byte) ([][]byte, error) {
	const (
		length, buffers, compression = 0, 2, 3 // RecordBatch
		offsetsBuffer, textBuffer    = 1, 2    // They follow the buffer that marks NULLs, which are empty.
	)
	list := batch.follow(buffers)
	if batch.field(compression) != 0 || list.uint32At(list.at) != textBuffer+1 {
		return nil, errors.New("the batch has another form")
	}
	buffer := func(i int) []byte {
		at := list.at + 4 + 16*i
		return body[list.int64At(at):][:list.int64At(at+8)]
	}
	offsets, text, rows := flatTable{data: buffer(offsetsBuffer)}, buffer(textBuffer), batch.long(length)
	for row := range rows {
		values = append(values, text[offsets.uint32At(4*row):offsets.uint32At(4*row+4)])
	}
	return values, nil
}
