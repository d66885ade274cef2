package parquet

import (
	"errors"
	"io"
	"unsafe"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/internal/memory"
)

var compact thrift.CompactProtocol

type byteReader interface {
	thrift.BytesReader
	Discard(n int) (int, error)
}

// boundedReader keeps a damaged file from ending the process: the library makes a list as long as the file
// says, and recurses as deeply as the file nests.
type boundedReader struct {
	byteReader
	size   int
	budget *memory.Budget
	// open has, for each level of nesting, the number of structures that have yet to end.
	open []int
}

const maxThriftDepth = 32

var errNesting = errors.New("the metadata nests as Parquet's never does")

// decodeThrift returns the number of bytes that the value takes. The value refers to data.
func decodeThrift(data []byte, value any, budget *memory.Budget) (int, error) {
	r := &boundedReader{
		byteReader: compact.NewReaderFromBytes(data).(byteReader), size: len(data), budget: budget, open: []int{1},
	}
	err := thrift.NewDecoder(r).Decode(value)
	return r.BytesRead(), err
}

func (r *boundedReader) ReadField() (thrift.Field, error) {
	field, err := r.byteReader.ReadField()
	switch last := len(r.open) - 1; {
	case err != nil:
	case last < 0 || last > maxThriftDepth || field.Type == thrift.MAP || field.Type == thrift.SET:
		err = errNesting
	case field.Type == thrift.STRUCT:
		r.open = append(r.open, 1)
	case field.Type == thrift.STOP && r.open[last] == 1:
		r.open = r.open[:last]
	case field.Type == thrift.STOP:
		r.open[last]--
	}
	return field, err
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	list, err := r.byteReader.ReadList()
	size := int(list.Size)
	switch {
	case err != nil:
	case size < 0 || size > r.size-r.BytesRead():
		err = io.ErrUnexpectedEOF
	case list.Type == thrift.LIST || list.Type == thrift.MAP || list.Type == thrift.SET:
		err = errNesting
	case list.Type == thrift.STRUCT && size > 0:
		r.open = append(r.open, size)
		check(r.budget.Afford(size * int(unsafe.Sizeof(format.ColumnChunk{}))))
	}
	return list, err
}
