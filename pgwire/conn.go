package pgwire

import (
	"context"
	"errors"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/engine"
	"github.com/orieldb/oriel/sql/pgerr"
)

// farewellTimeout is how long a client that is being dropped gets to take the reason.
const farewellTimeout = 300 * time.Millisecond

// conn is one client's connection. It is the engine.Client of its session.
type conn struct {
	server *Server
	// socket is the network connection, and stream the same after any TLS handshake.
	socket, stream net.Conn
	in             reader
	session        *engine.Session

	// out gathers messages. spare is the buffer before it, which is being written unless writing is nil.
	out, spare []byte
	writing    chan error
	// broken is the first failure to read or write. Nothing is sent after it.
	broken error
	// scratch holds a value while its encoding is converted.
	scratch []byte

	// skipping is set after an error in the extended flow, until Sync.
	skipping bool
	// turn counts each start and end of handling a message, so it is odd while the session works.
	turn atomic.Uint64
	// watchedTurn belongs to Server.watch.
	watchedTurn uint64

	deadlines sync.Mutex
	hungUp    bool
}

func newConn(server *Server, socket net.Conn) *conn {
	return &conn{server: server, socket: socket, stream: socket, in: newReader(newPollingReader(socket))}
}

// serve runs the connection from its first byte to its last.
func (c *conn) serve() {
	awake.Add(1)
	defer awake.Add(-1)
	defer func() {
		_ = c.stream.Close()
		_ = c.awaitWrite(context.Background())
	}()
	defer func() { // A statement's panic never gets here, but one in cleaning up after it does.
		if value := recover(); value != nil {
			c.farewell(pgerr.Recovered(value))
		}
	}()
	defer func() {
		if c.session != nil {
			c.session.Close()
		}
	}()
	err := c.start()
	if err == nil && c.session != nil {
		err = c.converse()
	}
	if c.session != nil && c.session.Terminated() != nil {
		err = c.session.Terminated()
	}
	if reason, ok := errors.AsType[*pgerr.Error](err); ok && reason != errClientGone {
		c.farewell(reason)
	}
}

// farewell tells the client why its connection ends.
func (c *conn) farewell(reason *pgerr.Error) {
	c.server.log.Warn("connection ended", "client", c.socket.RemoteAddr().String(), "sqlstate", reason.Code, "reason", reason.Message)
	if reason.Stack != nil {
		c.server.log.Error("panic", "stack", string(reason.Stack))
	}
	_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
	c.send(c.response("FATAL", reason))
	_ = c.flush()
}

// Hangup implements engine.Client.
func (c *conn) Hangup() {
	c.deadlines.Lock()
	defer c.deadlines.Unlock()
	c.hungUp = true
	_ = c.socket.SetReadDeadline(time.Now())
	_ = c.socket.SetWriteDeadline(time.Now().Add(farewellTimeout))
}

// setDeadline calls one of the socket's setters, unless that would undo Hangup.
func (c *conn) setDeadline(set func(time.Time) error, deadline time.Time) {
	c.deadlines.Lock()
	defer c.deadlines.Unlock()
	if !c.hungUp {
		_ = set(deadline)
	}
}

// ready reports changed settings and the transaction's state, and awaits the next query.
func (c *conn) ready() error {
	for _, setting := range c.session.ChangedSettings() {
		c.send(&pgproto3.ParameterStatus{Name: setting.Name, Value: c.encode(setting.Value)})
	}
	c.out = append(c.out, 'Z', 0, 0, 0, 5, c.session.Ready())
	return c.flush()
}

// Complete implements engine.Client.
func (c *conn) Complete(tag string) {
	if tag == "" {
		c.send(&pgproto3.EmptyQueryResponse{})
	} else {
		c.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
	}
}

// Notice implements engine.Client.
func (c *conn) Notice(severity engine.Severity, notice *pgerr.Error) {
	c.send((*pgproto3.NoticeResponse)(c.response(string(severity), notice)))
	_ = c.flushIfFull() // The next write reports it.
}

func (c *conn) response(severity string, e *pgerr.Error) *pgproto3.ErrorResponse {
	return &pgproto3.ErrorResponse{
		Severity: severity, SeverityUnlocalized: severity, Code: string(e.Code),
		Message: c.encode(e.Message), Detail: c.encode(e.Detail), Hint: c.encode(e.Hint),
		Position: int32(e.Position), Where: c.encode(e.Where),
		InternalQuery: c.encode(e.InternalQuery), InternalPosition: int32(e.InternalPosition),
		SchemaName: c.encode(e.Schema), TableName: c.encode(e.Table), ColumnName: c.encode(e.Column),
		DataTypeName: c.encode(e.DataType), ConstraintName: c.encode(e.Constraint),
	}
}
