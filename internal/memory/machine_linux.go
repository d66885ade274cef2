package memory

import "golang.org/x/sys/unix"

func physicalMemory() int64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // It fails only for a bad address.
	return int64(info.Totalram) * int64(info.Unit)
}
