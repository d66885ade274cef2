package pgwire

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"
	"sync/atomic"

	"github.com/orieldb/oriel/sql/pgerr"
)

// The largest messages accepted. COPY data streams, so its messages may have any size.
const (
	maxStartupBytes = 10_000
	maxMessageBytes = 256 << 20
)

const readBufferBytes = 32 << 10

// awake counts the connections that are not asleep in a read. None polls (poll.go) unless they
// leave half of the cores free, as the clients and the other statements need those.
var awake atomic.Int32

// reader cuts a stream into messages. Unlike pgproto3's it takes memory only for bytes that
// have arrived, and can stream a body. A read that times out between messages, or in a streamed
// body, loses nothing.
type reader struct {
	in *bufio.Reader
	// unread is what remains of the current message's body.
	unread int
}

func newReader(in io.Reader) reader { return reader{in: bufio.NewReaderSize(in, readBufferBytes)} }

// startupPacket returns the body of a message that has no type.
func (r *reader) startupPacket() ([]byte, error) {
	header, err := r.in.Peek(4)
	if err != nil {
		return nil, err
	}
	length := int(int32(binary.BigEndian.Uint32(header)))
	if length < 8 || length > maxStartupBytes {
		return nil, violation("invalid length of startup packet")
	}
	_, _ = r.in.Discard(len(header))
	packet := make([]byte, length-4)
	_, err = io.ReadFull(r.in, packet)
	return packet, err
}

// next skips what remains of the current message, and returns the type of the next.
func (r *reader) next() (byte, error) {
	skipped, err := r.in.Discard(r.unread)
	r.unread -= skipped
	if err != nil {
		return 0, err
	}
	header, err := r.in.Peek(5)
	if err != nil {
		return 0, err
	}
	kind, length := header[0], int(int32(binary.BigEndian.Uint32(header[1:])))
	if length < 4 {
		return 0, violation("invalid message length")
	}
	_, _ = r.in.Discard(len(header))
	r.unread = length - 4
	return kind, nil
}

// body returns the current message's body, which is valid until the next read.
func (r *reader) body(limit int) ([]byte, error) {
	if r.unread > limit {
		return nil, pgerr.New(pgerr.ProgramLimitExceeded, "message of %d bytes exceeds the limit of %d bytes", r.unread, limit)
	}
	if r.unread <= readBufferBytes {
		return r.in.Peek(r.unread)
	}
	var body []byte
	for r.unread > 0 {
		body = slices.Grow(body, min(r.unread, max(len(body), readBufferBytes)))
		n, err := r.Read(body[len(body):cap(body)])
		if err != nil {
			return nil, err
		}
		body = body[:len(body)+n]
	}
	return body, nil
}

// Read streams the current message's body, of which something must remain.
func (r *reader) Read(p []byte) (int, error) {
	n, err := r.in.Read(p[:min(len(p), r.unread)])
	r.unread -= n
	return n, err
}

// pending reports whether there are bytes that can be read without waiting.
func (r *reader) pending() bool { return r.in.Buffered() > 0 }

func violation(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.ProtocolViolation, format, args...)
}
