package kv

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// allocate sets aside the space for a part of a file, without writing to it.
func allocate(file *os.File, offset, length int64) error {
	for {
		if err := unix.Fallocate(int(file.Fd()), 0, offset, length); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
