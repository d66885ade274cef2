package pgwire

import (
	"net"
	"syscall"
)

// peerClosed reports whether the other end has closed a socket, without reading from it.
func peerClosed(socket net.Conn) bool {
	system, ok := socket.(syscall.Conn)
	if !ok {
		return false
	}
	raw, err := system.SyscallConn()
	if err != nil {
		return true
	}
	closed := false
	err = raw.Control(func(fd uintptr) { closed = hungUp(int(fd)) })
	return closed || err != nil
}

// isLocal reports whether a client connects from this host.
func isLocal(address net.Addr) bool {
	tcp, ok := address.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback()
}
