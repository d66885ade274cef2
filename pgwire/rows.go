package pgwire

import (
	"context"
	"encoding/binary"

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

// SendRows implements engine.Client. Values are written straight into the output buffer, which
// takes on a row only once it is whole.
func (c *conn) SendRows(ctx context.Context, shape engine.Shape, env *types.Env, rows *vector.Batch) error {
	columns := make([]outputColumn, len(shape.Columns))
	for i, column := range shape.Columns {
		columns[i] = outputColumn{rows.Columns[i], column.Type.Codec, shape.Formats.Binary(i)}
	}
	converts := c.session.Charset().Converts()
	for row := range rows.Rows {
		out := append(c.out, 'D', 0, 0, 0, 0, byte(len(columns)>>8), byte(len(columns)))
		for i := range columns {
			column := &columns[i]
			out = append(out, 0xff, 0xff, 0xff, 0xff) // NULL's length
			if column.values.IsNull(row) {
				continue
			}
			start := len(out)
			if column.isBinary {
				out = column.codec.Encode(env, out, column.values, row)
			} else {
				out = column.codec.Format(env, out, column.values, row)
			}
			if converts {
				var err error
				c.scratch = append(c.scratch[:0], out[start:]...)
				out, err = convertValue(out[:start], c.scratch, shape.Columns[i].Type, column.isBinary, c.session.Charset().Encode)
				if err != nil {
					return err
				}
			}
			binary.BigEndian.PutUint32(out[start-4:], uint32(len(out)-start))
		}
		length := len(out) - len(c.out) - 1
		if length > maxRowBytes {
			return pgerr.New(pgerr.ProgramLimitExceeded, "row of %d bytes exceeds the limit of %d bytes", length, maxRowBytes)
		}
		binary.BigEndian.PutUint32(out[len(c.out)+1:], uint32(length))
		c.out = out
		if len(out) >= flushBytes {
			if err := c.flushBehind(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}
