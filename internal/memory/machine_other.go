//go:build !linux

package memory

import "golang.org/x/sys/unix"

func physicalMemory() int64 {
	for _, name := range []string{"hw.memsize", "hw.physmem"} {
		if size, err := unix.SysctlUint64(name); err == nil {
			return int64(size)
		}
	}
	return 4 << 30
}
