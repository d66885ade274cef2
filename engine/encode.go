package engine

import (
	"cmp"

	"github.com/orieldb/oriel/engine/copyformat"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/overflow"
	"github.com/orieldb/oriel/sql/vector"
)

// encodedRows is a batch in the form in which it is sent.
type encodedRows struct {
	data []byte
	rows int
	// ends has the end of each row in data, if each is a message of its own.
	ends []int
}

// sendRows gives the client up to limit rows of a result, and counts them.
func (r *run) sendRows(rows rowReader, shape Shape, limit int64) (int64, error) {
	s := r.session
	if !shape.ReturnsRows {
		return rows.read(limit, func(*vector.Batch) error { return r.query.Err() })
	}
	newEncoder := func() flow.Encoder[encodedRows] {
		encode := s.client.NewRowEncoder(shape, &r.env)
		return func(b *vector.Batch, out *encodedRows) (_ int, err error) {
			out.data, err = overflow.Encode(out.data, b, func(dst []byte) ([]byte, error) { return encode(dst, b) })
			out.rows = b.Rows
			return len(out.data), err
		}
	}
	return r.readEncoded(rows, limit, newEncoder, func(encoded *encodedRows) error {
		s.engine.counters.rowsSent.Add(int64(encoded.rows))
		return s.client.SendRows(r.query.Context, encoded.data)
	})
}

// copyEncoder returns an encoder of rows for COPY TO.
func copyEncoder(writer *copyformat.Writer) flow.Encoder[encodedRows] {
	return func(b *vector.Batch, out *encodedRows) (_ int, err error) {
		out.ends, out.rows = out.ends[:0], b.Rows
		out.data, err = overflow.Encode(out.data, b, func(dst []byte) ([]byte, error) {
			for row := range b.Rows {
				extended, err := writer.AppendRow(dst, b, row)
				if err != nil {
					return dst, err
				}
				dst, out.ends = extended, append(out.ends, len(extended))
			}
			return dst, nil
		})
		return len(out.data), err
	}
}

// readEncoded passes up to limit rows to send, and counts them. Only if a whole result is asked for
// do workers compute and encode it ahead: a cursor computes little more than is fetched, and nothing
// while its session does other work.
func (r *run) readEncoded(
	rows rowReader, limit int64, newEncoder func() flow.Encoder[encodedRows], send func(*encodedRows) error,
) (count int64, err error) {
	if s, ok := rows.(*stream); ok && s.readsAll(limit) && r.query.WorkersFor(s.source) > 1 {
		err = flow.ReadAhead(&r.query, s.source, newEncoder, func(encoded *encodedRows) error {
			count += int64(encoded.rows)
			return send(encoded)
		})
		s.advance(count, limit)
		return count, err
	}
	encode, encoded := newEncoder(), &r.session.encoded
	defer encoded.trim()
	return rows.read(limit, func(b *vector.Batch) error {
		if err := r.query.Err(); err != nil {
			return err
		}
		_, err := encode(b, encoded)
		return cmp.Or(send(encoded), err)
	})
}

// trim keeps an idle session from holding the buffer of a large result, or one in a file that is about to go.
func (e *encodedRows) trim() {
	if cap(e.data) > 64<<10 || overflow.Holds(e.data) {
		*e = encodedRows{}
	}
}
