package replica

import (
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/jackc/pglogrepl"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/orieldb/oriel/sql/pgerr"
)

// LSN is a position in the source's log.
type LSN = pglogrepl.LSN

// slotPatience is how long a slot may stay in use by a connection that has just been closed.
const slotPatience = 5 * time.Second

func createSlot(ctx context.Context, conn *pgconn.PgConn, name string, options pglogrepl.CreateReplicationSlotOptions,
) (at LSN, snapshot string, err error) {
	made, err := pglogrepl.CreateReplicationSlot(ctx, conn, Quote(name), "pgoutput", options)
	if err == nil {
		at, err = pglogrepl.ParseLSN(made.ConsistentPoint)
	}
	return at, made.SnapshotName, fromSource(err)
}

// CreateSlot makes a slot, and returns the position from which it keeps changes.
func (s *Source) CreateSlot(ctx context.Context, name string) (LSN, error) {
	conn, err := s.connectForReplication(ctx)
	if err != nil {
		return 0, err
	}
	defer closeConn(conn)
	at, _, err := createSlot(ctx, conn, name,
		pglogrepl.CreateReplicationSlotOptions{SnapshotAction: "NOEXPORT_SNAPSHOT"})
	return at, err
}

// DropSlot drops a slot, and reports whether there was one.
func (s *Source) DropSlot(ctx context.Context, name string) (found bool, err error) {
	err = whileSlotInUse(ctx, func() error {
		return s.Each(ctx, "SELECT true FROM pg_drop_replication_slot($1)", []any{name}, []any{&found}, nil)
	})
	if pgerr.Is(err, pgerr.UndefinedObject) {
		return false, nil
	}
	return found, err
}

func whileSlotInUse(ctx context.Context, try func() error) error {
	for start := time.Now(); ; {
		err := try()
		if !pgerr.Is(err, pgerr.ObjectInUse) || time.Since(start) > slotPatience {
			return err
		}
		select {
		case <-time.After(50 * time.Millisecond):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// freezeAtPosition is Freeze, and returns the position before which lie exactly the commits that the snapshot sees.
// Only making a slot tells that, so it makes one that goes with its connection.
func (s *Source) freezeAtPosition(ctx context.Context) (LSN, error) {
	conn, err := s.connectForReplication(ctx)
	if err != nil {
		return 0, err
	}
	defer closeConn(conn)
	options := pglogrepl.CreateReplicationSlotOptions{Temporary: true, SnapshotAction: "EXPORT_SNAPSHOT"}
	at, snapshot, err := createSlot(ctx, conn, "oriel_copy_"+strings.ToLower(rand.Text()), options)
	if err != nil {
		return 0, err
	}
	return at, s.freezeAt(ctx, snapshot)
}

// checkSlot makes sure that a slot still has all changes after a position, as the source would leave the others
// out with no word. For the position 0, it returns the slot's own.
func (s *Source) checkSlot(ctx context.Context, name string, position LSN) (LSN, error) {
	var found, lost bool
	var confirmed, end LSN
	err := s.Each(ctx, `SELECT true, coalesce(wal_status = 'lost', false), coalesce(confirmed_flush_lsn::text, '0/0'),
			(CASE WHEN pg_is_in_recovery() THEN pg_last_wal_replay_lsn() ELSE pg_current_wal_lsn() END)::text
		FROM pg_replication_slots WHERE slot_name = $1 AND database = current_database()`,
		[]any{name}, []any{&found, &lost, &confirmed, &end}, nil)
	var fault string
	switch {
	case err != nil:
		return 0, err
	case !found:
		fault = "does not exist"
	case lost:
		fault = "has lost changes that it was keeping"
	case position == 0:
		return confirmed, nil
	case confirmed > position:
		fault = "has been moved on to " + confirmed.String() + ", while the tables are at " + position.String()
	case end < position:
		fault = "is on a server that has gone back to " + end.String() +
			", while the tables are at " + position.String()
	default:
		return position, nil
	}
	return 0, pgerr.New(pgerr.ObjectNotInPrerequisiteState, `replication slot "%s" %s`, name, fault).
		WithHint("Drop the subscription, and copy the tables again.")
}
