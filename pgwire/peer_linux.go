package pgwire

import "golang.org/x/sys/unix"

func hungUp(fd int) bool {
	events := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLRDHUP}}
	ready, err := unix.Poll(events, 0)
	return err == nil && ready > 0
}
