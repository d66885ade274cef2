package pgcatalog

import (
	"net"
	"time"

	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/types"
)

// Activity is what a session is doing.
type Activity struct {
	ID                          uint32
	User, Database, Application string
	Role                        types.OID
	Address                     net.Addr
	State, Query                string
	// The times are zero for what has not happened.
	Connected, TransactionStart, QueryStart, StateChange time.Time
	// Copy is zero unless a COPY is running.
	Copy CopyProgress
}

// CopyProgress is how far a COPY has come.
type CopyProgress struct {
	Command               string
	Table                 types.OID
	Bytes, Rows, Excluded int64
}

// PreparedStatement is a prepared statement.
type PreparedStatement struct {
	Name, Text     string
	Created        time.Time
	Params, Result []*types.Type
	FromSQL        bool
}

// Cursor is an open portal.
type Cursor struct {
	Name, Text                   string
	Created                      time.Time
	Holdable, Binary, Scrollable bool
}

func (s *Snapshot) fillSettings(w *rowWriter) {
	state := s.session.Settings()
	for _, p := range settings.All() {
		value, initial, number := state.Current.Raw(p), state.Initial.Raw(p), p.Type == "integer" || p.Type == "real"
		w.add(row{
			"name": p.Name, "setting": value, "unit": when(p.Unit != "", p.Unit), "short_desc": p.Description,
			"context": either(p.ReadOnly, "internal", "user"), "vartype": p.Type,
			"source":  either(value != initial, "session", either(value != p.Default && !p.ReadOnly, "client", "default")),
			"min_val": when(number, p.Format(p.Min)), "max_val": when(number, p.Format(p.Max)), "enumvals": when(p.Choices != nil, p.Choices),
			"boot_val": p.Default, "reset_val": initial, "pending_restart": false,
		})
	}
}

func (s *Snapshot) backend(a Activity) row {
	values := row{"pid": int(a.ID), "datname": a.Database}
	if database := s.catalog.DatabaseNamed(a.Database); database != nil {
		values["datid"] = database.OID
	}
	return values
}

func (s *Snapshot) fillActivity(w *rowWriter) {
	moment := func(t time.Time) any { return when(!t.IsZero(), t) }
	lockWaits := s.lockWaits()
	for _, a := range s.session.Activities() {
		who := row{"usesysid": a.Role, "usename": a.User, "application_name": a.Application}
		if !s.maySee(a) {
			w.add(s.backend(a), who, row{"query": "<insufficient privilege>"})
			continue
		}
		client := row{}
		if tcp, ok := a.Address.(*net.TCPAddr); ok {
			client = row{"client_addr": tcp.IP.String(), "client_port": tcp.Port}
		}
		wait := row{}
		if a.State != "active" {
			wait = row{"wait_event_type": "Client", "wait_event": "ClientRead"}
		} else if kind, waits := lockWaits[a.ID]; waits {
			wait = row{"wait_event_type": "Lock", "wait_event": kind}
		}
		w.add(s.backend(a), who, client, wait, row{
			"backend_start": a.Connected,
			"xact_start":    moment(a.TransactionStart), "query_start": moment(a.QueryStart), "state_change": moment(a.StateChange),
			"state": when(a.State != "", a.State), "query": a.Query, "backend_type": "client backend",
		})
	}
}

func (s *Snapshot) fillCopyProgress(w *rowWriter) {
	for _, a := range s.session.Activities() {
		if progress := a.Copy; progress.Command != "" && s.maySee(a) {
			w.add(s.backend(a), row{
				"relid": progress.Table, "command": progress.Command, "type": "PIPE", "bytes_processed": progress.Bytes,
				"bytes_total": 0, "tuples_processed": progress.Rows, "tuples_excluded": progress.Excluded,
			})
		}
	}
}

func (s *Snapshot) fillPreparedStatements(w *rowWriter) {
	for _, p := range s.session.Statements() {
		w.add(row{
			"name": p.Name, "statement": p.Text, "prepare_time": p.Created, "parameter_types": p.Params,
			"result_types": when(p.Result != nil, p.Result), "from_sql": p.FromSQL,
		})
	}
}

func (s *Snapshot) fillCursors(w *rowWriter) {
	for _, c := range s.session.Cursors() {
		w.add(row{"name": c.Name, "statement": c.Text, "is_holdable": c.Holdable, "is_binary": c.Binary, "is_scrollable": c.Scrollable, "creation_time": c.Created})
	}
}

func (*Snapshot) fillTimeZones(w *rowWriter) {
	now := datetime.FromTime(time.Now())
	for _, name := range datetime.ZoneNames() {
		if zone := datetime.LookupZone(name); zone != nil {
			period := zone.At(now)
			w.add(row{
				"name": name, "abbrev": period.Abbreviation, "is_dst": period.Daylight,
				"utc_offset": datetime.Interval{Micros: period.Offset * datetime.MicrosPerSecond},
			})
		}
	}
}
