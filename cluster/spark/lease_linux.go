package spark

import (
	"os"

	"golang.org/x/sys/unix"
)

// unreadBytes returns how many bytes wait in a pipe, or 0 if that is not known.
func unreadBytes(pipe *os.File) int64 {
	n, err := unix.IoctlGetUint32(int(pipe.Fd()), unix.TIOCINQ)
	if err != nil {
		return 0
	}
	return int64(n)
}
