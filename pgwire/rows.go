package pgwire

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// maxRowBytes is the longest message that clients accept.
var maxRowBytes = 1<<30 - 1

// DescribeRows implements engine.Client.
func (c *conn) DescribeRows(shape engine.Shape) error {
	if !shape.ReturnsRows {
		c.send(&pgproto3.NoData{})
		return nil
	}
	fields := make([]pgproto3.FieldDescription, len(shape.Columns))
	for i, column := range shape.Columns {
		fields[i] = pgproto3.FieldDescription{
			Name: []byte(c.encode(column.Name)), TableOID: uint32(column.Table), TableAttributeNumber: uint16(column.Number),
			DataTypeOID: uint32(column.Type.OID), DataTypeSize: column.Type.Size, TypeModifier: int32(column.Mod),
		}
		if shape.Formats.Binary(i) {
			fields[i].Format = pgproto3.BinaryFormat
		}
	}
	c.send(&pgproto3.RowDescription{Fields: fields})
	return c.broken
}

// outputColumn is what the row loop needs of a column, side by side.
type outputColumn struct {
	values   *vector.Vector
	codec    types.Codec
	isBinary bool
}

// rowEncoder writes DataRow messages. It belongs to one worker.
type rowEncoder struct {
	shape   engine.Shape
	env     *types.Env
	columns []outputColumn
	// convert is nil if the client's encoding is the server's.
	convert func(dst, text []byte) ([]byte, error)
}

// NewRowEncoder implements engine.Client.
func (c *conn) NewRowEncoder(shape engine.Shape, env *types.Env) func([]byte, *vector.Batch) ([]byte, error) {
	e := &rowEncoder{shape: shape, env: env, columns: make([]outputColumn, len(shape.Columns))}
	for i, column := range shape.Columns {
		e.columns[i] = outputColumn{codec: column.Type.Codec, isBinary: shape.Formats.Binary(i)}
	}
	if encoding := c.session.Charset(); encoding.Converts() {
		e.convert = encoding.Encode
	}
	return e.appendRows
}

func (e *rowEncoder) appendRows(dst []byte, rows *vector.Batch) ([]byte, error) {
	for i := range e.columns {
		e.columns[i].values = rows.Columns[i]
	}
	for row := range rows.Rows {
		extended, err := e.appendRow(dst, row)
		if err != nil {
			return dst, err
		}
		dst = extended
	}
	return dst, nil
}

// nullLength is the length -1, which stands for NULL.
const nullLength = math.MaxUint32

// appendRow has each value written straight into the message, and fills in the lengths afterwards.
func (e *rowEncoder) appendRow(dst []byte, row int) (_ []byte, err error) {
	message := len(dst) + 1
	dst = binary.BigEndian.AppendUint32(append(dst, 'D'), 0)
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(e.columns)))
	for i := range e.columns {
		column := &e.columns[i]
		dst = binary.BigEndian.AppendUint32(dst, nullLength)
		if column.values.IsNull(row) {
			continue
		}
		start := len(dst)
		if column.isBinary {
			dst = column.codec.Encode(e.env, dst, column.values, row)
		} else {
			dst = column.codec.Format(e.env, dst, column.values, row)
		}
		if e.convert != nil {
			end := len(dst)
			dst, err = convertValue(dst, dst[start:end:end], e.shape.Columns[i].Type, column.isBinary, e.convert)
			if err != nil {
				return nil, err
			}
			dst = append(dst[:start], dst[end:]...)
		}
		binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
	}
	length := len(dst) - message
	if length > maxRowBytes {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded,
			"row of %d bytes exceeds the limit of %d bytes", length, maxRowBytes)
	}
	binary.BigEndian.PutUint32(dst[message:], uint32(length))
	return dst, nil
}

// SendRows implements engine.Client.
func (c *conn) SendRows(ctx context.Context, encoded []byte) error {
	return c.sendBulk(ctx, encoded)
}
