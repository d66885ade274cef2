package pgwire

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/sql/pgerr"
)

func copyFormats(isBinary bool, columns int) (overall byte, each []uint16) {
	each = make([]uint16, columns)
	if isBinary {
		overall = 1
		for i := range each {
			each[i] = 1
		}
	}
	return overall, each
}

// CopyIn implements engine.Client.
func (c *conn) CopyIn(ctx context.Context, isBinary bool, columns int) (io.Reader, error) {
	overall, each := copyFormats(isBinary, columns)
	c.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return &copyReader{conn: c, ctx: ctx}, c.flush()
}

// copyReader joins the bodies of CopyData messages into one stream.
type copyReader struct {
	conn *conn
	ctx  context.Context
	// inData is set while the current message is CopyData.
	inData bool
	err    error
}

// Read fills p with what has arrived, and waits only if that is nothing.
func (r *copyReader) Read(p []byte) (filled int, err error) {
	if r.err != nil {
		return 0, r.err
	}
	defer r.conn.interruptReads(r.ctx)()
	in := &r.conn.in
	for r.err == nil && filled < len(p) && (filled == 0 || in.pending()) {
		if r.inData && in.unread > 0 {
			n, err := in.Read(p[filled:])
			filled, r.err = filled+n, r.failure(err)
		} else {
			r.err = r.advance()
		}
	}
	return filled, r.err
}

// advance moves to the next message, and returns io.EOF if that is CopyDone.
func (r *copyReader) advance() error {
	kind, err := r.conn.in.next()
	if err != nil {
		return r.failure(err)
	}
	r.inData = kind == 'd'
	switch kind {
	case 'd', 'H', 'S': // Clients send Flush and Sync before they know that a statement is a COPY.
		return nil
	case 'c':
		return io.EOF
	case 'f':
		reason, err := r.conn.in.body(readBufferBytes)
		if err != nil {
			return r.failure(err)
		}
		return pgerr.New(pgerr.QueryCanceled, "COPY from stdin failed: %s", bytes.TrimSuffix(reason, []byte{0}))
	}
	unexpected := violation("unexpected message type 0x%02X during COPY from stdin", kind)
	r.conn.session.Terminate(unexpected)
	return unexpected
}

// failure explains a failed read. It is never io.EOF: data that is cut short must not load.
func (r *copyReader) failure(err error) error {
	switch {
	case err == nil:
		return nil
	case r.ctx.Err() != nil:
		return context.Cause(r.ctx)
	}
	r.conn.broken = errClientGone
	return errClientGone
}

// interruptReads makes reads fail once ctx has ended, until the returned function is called.
func (c *conn) interruptReads(ctx context.Context) (stop func()) {
	interrupted := make(chan struct{})
	disarm := context.AfterFunc(ctx, func() {
		c.setDeadline(c.socket.SetReadDeadline, time.Now())
		close(interrupted)
	})
	return func() {
		if !disarm() {
			<-interrupted
			c.setDeadline(c.socket.SetReadDeadline, time.Time{})
		}
	}
}

// CopyOut implements engine.Client.
func (c *conn) CopyOut(ctx context.Context, isBinary bool, columns int) io.WriteCloser {
	overall, each := copyFormats(isBinary, columns)
	c.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return copyWriter{c, ctx}
}

type copyWriter struct {
	*conn
	ctx context.Context
}

func (w copyWriter) Write(row []byte) (int, error) {
	w.out = binary.BigEndian.AppendUint32(append(w.out, 'd'), uint32(len(row)+4))
	return len(row), w.sendBulk(w.ctx, row)
}

func (w copyWriter) Close() error {
	w.send(&pgproto3.CopyDone{})
	return w.broken
}
