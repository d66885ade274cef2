package pgcatalog

import (
	"time"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/engine/replica"
	"github.com/orieldb/oriel/sql/datetime"
)

// eachSubscription visits those of all databases.
func (s *Snapshot) eachSubscription(visit func(*catalog.Database, *catalog.Subscription)) {
	for _, database := range s.catalog.Databases() {
		for _, sub := range catalog.AllIn[*catalog.Subscription](s.catalog, database.OID) {
			visit(database, sub)
		}
	}
}

func (s *Snapshot) isSuperuser() bool { return s.catalog.IsSuperuser(s.catalog.CurrentRole()) }

func (s *Snapshot) fillSubscriptions(w *rowWriter) {
	s.eachSubscription(func(database *catalog.Database, sub *catalog.Subscription) {
		owner := catalog.Bootstrap
		for _, rights := range catalog.AllIn[*catalog.Rights](s.catalog, database.OID) {
			if rights.Object == sub.OID {
				owner = rights.Owner
			}
		}
		w.add(row{
			"oid": sub.OID, "subdbid": database.OID, "subskiplsn": replica.LSN(sub.Skip).String(), "subname": sub.Name,
			"subowner": owner, "subenabled": sub.Enabled, "subbinary": sub.Binary, "substream": sub.Streaming,
			"subtwophasestate": "d", "subdisableonerr": sub.DisableOnError, "subpasswordrequired": sub.PasswordRequired,
			"subrunasowner": sub.RunAsOwner, "subconninfo": clause(s.isSuperuser(), replica.WithoutPassword(sub.Connection)),
			"subslotname": when(sub.Slot != "", sub.Slot), "subsynccommit": sub.SynchronousCommit,
			"subpublications": sub.Publications, "suborigin": sub.Origin,
		})
	})
}

func (s *Snapshot) fillSubscriptionTables(w *rowWriter) {
	for _, sub := range catalog.All[*catalog.Subscription](s.catalog) {
		copying := s.session.Follower(sub.OID).Copying
		for _, t := range sub.Tables {
			if s.catalog.ByOID(t.Table) != nil {
				state := either(t.Table == copying, "d", either(t.Shape == nil, "i", "r"))
				w.add(row{"srsubid": sub.OID, "srrelid": t.Table, "srsubstate": state})
			}
		}
	}
}

func (s *Snapshot) listFollowers(w *rowWriter) {
	moment := func(t time.Time) any { return when(!t.IsZero(), t) }
	s.eachSubscription(func(_ *catalog.Database, sub *catalog.Subscription) {
		status := s.session.Follower(sub.OID)
		lag, known := status.Lag()
		running, failure := row{}, row{}
		if status.Session != 0 {
			running = row{
				"worker_type": "apply", "pid": int(status.Session), "relid": when(status.Copying != 0, status.Copying),
				"received_lsn":       when(status.Received != 0, status.Received.String()),
				"last_msg_send_time": moment(status.Sent), "last_msg_receipt_time": moment(status.Heard),
			}
		}
		if status.LastError != nil { // It can quote values.
			text := either(s.isSuperuser(), replica.Explain(status.LastError), "<insufficient privilege>")
			failure = row{"last_error": text, "last_error_time": status.FailedAt}
		}
		w.add(running, failure, row{
			"subid": sub.OID, "subname": sub.Name,
			"latest_end_lsn": when(status.Applied != 0, status.Applied.String()), "latest_end_time": moment(status.AppliedAt),
			"lag": when(known, datetime.Interval{Micros: lag.Microseconds()}),
		})
	})
}
