//go:build !linux

package pgwire

import (
	"errors"

	"golang.org/x/sys/unix"
)

// hungUp sees the end of the stream only if nothing unread comes before it.
func hungUp(fd int) bool {
	n, _, err := unix.Recvfrom(fd, make([]byte, 1), unix.MSG_PEEK|unix.MSG_DONTWAIT)
	return n == 0 && err == nil || errors.Is(err, unix.ECONNRESET)
}
