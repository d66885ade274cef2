package pgwire

import (
	"context"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/internal/overflow"
)

// flushBytes is how much output gathers before it is sent unasked.
const flushBytes = 64 << 10

// send queues a message.
func (c *conn) send(message pgproto3.BackendMessage) {
	out, err := message.Encode(c.out)
	if err != nil {
		c.broken = err
		return
	}
	c.out = out
}

// flush sends what is queued, and waits until it is written.
func (c *conn) flush() error {
	c.writeNow(c.out)
	c.out = c.out[:0]
	if cap(c.out)+cap(c.spare) > 16*flushBytes {
		c.out, c.spare, c.scratch = nil, nil, nil
	}
	return c.broken
}

func (c *conn) flushIfFull() error {
	if len(c.out) < flushBytes {
		return c.broken
	}
	return c.flush()
}

// writeNow writes data after what is already under way. A failure is left in broken.
func (c *conn) writeNow(data []byte) {
	if c.awaitWrite(context.Background()) == nil && len(data) > 0 {
		if _, err := c.stream.Write(data); err != nil {
			c.broken = errClientGone
		}
	}
}

// sendBulk queues rows, or the rest of one. Those that lie in a file are too large for the queue, and are
// written at once. As in PostgreSQL, only ending the session can then stop a wait for the client.
func (c *conn) sendBulk(ctx context.Context, data []byte) error {
	if overflow.Holds(data) {
		if c.flush() == nil {
			c.writeNow(data)
		}
		return c.broken
	}
	c.out = append(c.out, data...)
	if len(c.out) < flushBytes {
		return nil
	}
	return c.flushBehind(ctx)
}

// flushBehind has another goroutine write what is queued. A write cannot be given up halfway,
// but this way a statement whose client has stopped reading can be.
func (c *conn) flushBehind(ctx context.Context) error {
	if err := c.awaitWrite(ctx); err != nil {
		return err
	}
	full, done := c.out, make(chan error, 1)
	c.out, c.spare, c.writing = c.spare[:0], full, done
	go func() {
		_, err := c.stream.Write(full)
		done <- err
	}()
	return nil
}

// awaitWrite waits for what flushBehind started.
func (c *conn) awaitWrite(ctx context.Context) error {
	if c.writing == nil {
		return c.broken
	}
	select {
	case err := <-c.writing:
		if c.writing = nil; err != nil {
			c.broken = errClientGone
		}
		return c.broken
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
