// Package pgwire speaks PostgreSQL's protocol, versions 3.0 and 3.2: TLS, authentication, the
// simple and extended query flows, COPY and cancel. It knows no SQL.
// It is a part of the server, not an API.
package pgwire

import (
	"crypto/subtle"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/xdg-go/scram"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/sql/password"
	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	// maxHandshakes bounds the connections that have not authenticated, and so have no session.
	maxHandshakes = 1024
	// watchInterval is how often the clients of running statements are checked for having left.
	watchInterval = 200 * time.Millisecond
)

// authenticationTimeout bounds the time from connecting to being ready for a query.
var authenticationTimeout = time.Minute

var (
	errShutdown   = pgerr.New(pgerr.AdminShutdown, "terminating connection due to administrator command")
	errClientGone = pgerr.New(pgerr.ConnectionFailure, "connection to client lost")
)

// Config says whom a server admits.
type Config struct {
	// Password, if set, is required of every client, and only engine.Superuser can log in.
	Password string
	// Certificate, if set, offers TLS, and requires it of clients on other hosts.
	Certificate *tls.Certificate
	Logger      *slog.Logger
}

// Server serves an engine's sessions to clients.
type Server struct {
	engine  *engine.Engine
	log     *slog.Logger
	tls     *tls.Config
	binding scram.ChannelBinding
	// verifiers stand for the server's password. There are none if clients are trusted.
	verifiers []password.Verifier

	running sync.WaitGroup
	stop    chan struct{}

	mu         sync.Mutex
	listener   net.Listener
	conns      map[*conn]*admission // nil until the connection has a session
	handshakes int
}

// admission is what other goroutines may know of a connection that has a session.
type admission struct {
	session *engine.Session
	secret  []byte
}

// NewServer returns a server that is not yet listening.
func NewServer(e *engine.Engine, config Config) (*Server, error) {
	s := &Server{engine: e, log: config.Logger, stop: make(chan struct{}), conns: map[*conn]*admission{}}
	var err error
	if config.Certificate != nil {
		s.binding, err = certificateBinding(config.Certificate)
		if err != nil {
			return nil, err
		}
		s.tls = &tls.Config{
			Certificates: []tls.Certificate{*config.Certificate},
			MinVersion:   tls.VersionTLS12,
			NextProtos:   []string{protocolName},
		}
	}
	if config.Password != "" {
		s.verifiers, err = verifiersOf(config.Password)
	}
	return s, err
}

// Start serves the connections of listener until Close.
func (s *Server) Start(listener net.Listener) {
	s.listener = listener
	s.running.Go(s.accept)
	s.running.Go(s.watch)
}

// Close stops listening, ends every session, and waits until they are gone.
func (s *Server) Close() {
	s.mu.Lock()
	close(s.stop)
	_ = s.listener.Close()
	for c, admitted := range s.conns {
		if admitted != nil {
			admitted.session.Terminate(errShutdown)
		} else {
			_ = c.socket.Close()
		}
	}
	s.mu.Unlock()
	s.running.Wait()
}

func (s *Server) accept() {
	for {
		socket, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // Most likely out of file descriptors, which passes.
			s.log.Warn("cannot accept a connection", "error", err)
			time.Sleep(watchInterval)
			continue
		}
		s.handle(socket)
	}
}

func (s *Server) handle(socket net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping() || s.handshakes >= maxHandshakes {
		_ = socket.Close()
		return
	}
	c := newConn(s, socket)
	s.conns[c] = nil
	s.handshakes++
	s.running.Go(func() {
		defer s.forget(c)
		c.serve()
	})
}

func (s *Server) stopping() bool {
	select {
	case <-s.stop:
		return true
	default:
		return false
	}
}

// admit records that c has a session.
func (s *Server) admit(c *conn, secret []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.stopping() {
		return errShutdown
	}
	s.conns[c] = &admission{c.session, secret}
	s.handshakes--
	return nil
}

func (s *Server) forget(c *conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conns[c] == nil {
		s.handshakes--
	}
	delete(s.conns, c)
}

// cancel serves a CancelRequest. A wrong key is ignored, as the protocol has no answer to give.
func (s *Server) cancel(id uint32, secret []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, admitted := range s.conns {
		if admitted != nil && admitted.session.ID() == id && subtle.ConstantTimeCompare(admitted.secret, secret) == 1 {
			admitted.session.Cancel()
		}
	}
}

// watch ends the sessions whose client left while they work. One goroutine polls for all, so that
// a short statement pays only for a counter. A statement is spared the first time it is seen:
// a client may send its last one and leave.
func (s *Server) watch() {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	for {
		select {
		case <-s.stop:
			return
		case <-ticker.C:
		}
		s.mu.Lock()
		for c, admitted := range s.conns {
			turn := c.turn.Load()
			if admitted != nil && turn%2 == 1 && turn == c.watchedTurn && peerClosed(c.socket) {
				admitted.session.Terminate(errClientGone)
			}
			c.watchedTurn = turn
		}
		s.mu.Unlock()
	}
}
