package pgwire

import (
	"errors"
	"io"
	"net"
	"runtime"
	"syscall"
	"time"
)

// Putting a thread to sleep and waking it takes longer than a lookup by key. So while a client follows
// each answer at once with its next request, the connection asks the socket again and again for a moment
// before it sleeps. It stops doing so after the first wait that was in vain.

// pollTime bounds that moment. It is about what a round trip to a client on the same machine takes.
const pollTime = 100 * time.Microsecond

// pollingReader reads a socket in that way.
type pollingReader struct {
	socket net.Conn
	raw    syscall.RawConn
	// quick says that the last read had its data within pollTime.
	quick bool
}

func newPollingReader(socket net.Conn) io.Reader {
	if system, ok := socket.(syscall.Conn); ok {
		if raw, err := system.SyscallConn(); err == nil {
			return &pollingReader{socket: socket, raw: raw}
		}
	}
	return socket
}

func (r *pollingReader) Read(p []byte) (n int, err error) {
	start := time.Now()
	if r.quick && 2*int(awake.Load()) <= runtime.GOMAXPROCS(0) {
		// The end of the stream, an error and a deadline that has passed are left for the read below to report.
		_ = r.raw.Read(func(descriptor uintptr) (done bool) {
			for {
				n, err = syscall.Read(int(descriptor), p)
				if !errors.Is(err, syscall.EAGAIN) || time.Since(start) > pollTime {
					return true
				}
			}
		})
		if n > 0 {
			return n, nil
		}
	}
	awake.Add(-1)
	n, err = r.socket.Read(p)
	awake.Add(1)
	r.quick = time.Since(start) < pollTime
	return n, err
}
