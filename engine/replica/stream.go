package replica

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/orieldb/oriel/engine/catalog"
)

const (
	// heartbeat is how often the source is told that we are there, and asked to answer.
	heartbeat = time.Second
	// silenceLimit is how long the source may stay silent before the connection counts as cut.
	silenceLimit = time.Minute
	queuedEvents = 64
)

// stream is the changes of a slot, in version 1 of the protocol: whole transactions, in the order of their commits.
// One goroutine reads the connection and another writes it, so the source hears from us however long a batch takes.
type stream struct {
	conn *pgconn.PgConn
	// events is closed when the stream ends, after err is set.
	events chan event
	err    error

	confirmed atomic.Uint64
	// urge asks for a status message now.
	urge    chan struct{}
	stop    context.CancelFunc
	running sync.WaitGroup
}

// event is a message of the source. One with no change is a keepalive: all commits before position have been sent.
type event struct {
	change   pglogrepl.Message
	position LSN
	sent     time.Time
}

func (s *Source) openStream(ctx context.Context, sub *catalog.Subscription, from LSN) (*stream, error) {
	// These commands have a grammar of their own, in which a backslash is never special.
	names := strings.ReplaceAll(quoteAll(sub.Publications), "'", "''")
	options := pglogrepl.StartReplicationOptions{PluginArgs: []string{"proto_version '1'",
		"publication_names '" + names + "'"}}
	if sub.Origin == "none" {
		options.PluginArgs = append(options.PluginArgs, "origin 'none'")
	}
	st := &stream{events: make(chan event, queuedEvents), urge: make(chan struct{}, 1)}
	err := whileSlotInUse(ctx, func() (err error) {
		st.conn, err = s.connectForReplication(ctx)
		if err != nil {
			return err
		}
		err = pglogrepl.StartReplication(ctx, st.conn, Quote(sub.Slot), from, options)
		if err != nil {
			closeConn(st.conn)
		}
		return fromSource(err)
	})
	if err != nil {
		return nil, err
	}
	// Now that we hold the slot, no one else can move it.
	if _, err := s.checkSlot(ctx, sub.Slot, from); err != nil {
		closeConn(st.conn)
		return nil, err
	}
	ctx, st.stop = context.WithCancel(ctx)
	socket := st.conn.Conn()
	context.AfterFunc(ctx, func() { _ = socket.Close() }) // It ends the reads and writes that wait.
	st.confirm(from)
	st.running.Go(func() { st.report(ctx) })
	st.running.Go(func() {
		st.err = fromSource(st.receive(ctx))
		close(st.events)
	})
	return st, nil
}

func (st *stream) close() {
	st.stop()
	st.running.Wait()
	closeConn(st.conn)
}

// confirm lets the source forget all before a position, which must be on disk here.
func (st *stream) confirm(position LSN) {
	st.confirmed.Store(uint64(position))
	select {
	case st.urge <- struct{}{}:
	default:
	}
}

func (st *stream) report(ctx context.Context) {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	for {
		var status pglogrepl.StandbyStatusUpdate
		select {
		case <-ticker.C:
			status.ReplyRequested = true
		case <-st.urge:
		case <-ctx.Done():
			return
		}
		status.WALWritePosition = LSN(st.confirmed.Load())
		if pglogrepl.SendStandbyStatusUpdate(ctx, st.conn, status) != nil {
			return // The reader meets the same fault.
		}
	}
}

func (st *stream) receive(ctx context.Context) error {
	var renewed time.Time
	for {
		if now := time.Now(); now.Sub(renewed) > heartbeat {
			renewed = now
			_ = st.conn.Conn().SetReadDeadline(now.Add(silenceLimit)) // If the socket is closed, the read says so.
		}
		message, err := st.conn.Frontend().Receive()
		if err != nil {
			return err
		}
		switch message := message.(type) {
		case *pgproto3.ErrorResponse:
			return pgconn.ErrorResponseToPgError(message)
		case *pgproto3.CopyDone, *pgproto3.CommandComplete:
			return errors.New("it has ended the stream")
		case *pgproto3.CopyData:
			e, err := decode(message.Data)
			if err != nil {
				return err
			}
			select {
			case st.events <- e:
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
}

// decode keeps no part of data. A request for a reply needs no more than the next heartbeat.
func decode(data []byte) (e event, err error) {
	defer func() {
		if value := recover(); value != nil { // The library takes the lengths in a message on trust.
			err = fmt.Errorf("a malformed message: %v", value)
		}
	}()
	switch data[0] {
	case pglogrepl.PrimaryKeepaliveMessageByteID:
		keepalive, err := pglogrepl.ParsePrimaryKeepaliveMessage(data[1:])
		return event{position: keepalive.ServerWALEnd, sent: keepalive.ServerTime}, err
	case pglogrepl.XLogDataByteID:
		logged, err := pglogrepl.ParseXLogData(data[1:])
		if err != nil {
			return e, err
		}
		e.position, e.sent = logged.WALStart, logged.ServerTime
		e.change, err = pglogrepl.Parse(logged.WALData)
		return e, err
	}
	return e, fmt.Errorf("a message of the unknown kind %q", data[0])
}
