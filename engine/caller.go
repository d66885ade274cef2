package engine

import (
	"maps"
	"slices"

	"github.com/orieldb/oriel/engine/dml"
	"github.com/orieldb/oriel/engine/pgcatalog"
	"github.com/orieldb/oriel/engine/settings"
	"github.com/orieldb/oriel/planner"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// caller is a running statement as its functions and system relations see it. Its workers may
// use it at once, while the session's own goroutine waits for them.
type caller struct{ *run }

var (
	_ pgcatalog.Session = caller{}
	_ function.Session  = caller{}
)

func (c caller) Tables() *dml.Access { return c.snapshot() }

func (c caller) Random() *function.RandomState { return &c.session.random }

func (c caller) CallSystem(kernel function.SystemKernel, call *function.Call) error {
	return c.SystemCatalog().CallSystem(kernel, call)
}

func (c caller) CallSystemSet(kernel function.SystemKernel, call *function.Call, row int, emit func(*vector.Batch) error) error {
	return c.SystemCatalog().CallSystemSet(kernel, call, row, emit)
}

func (c caller) SystemCatalog() *pgcatalog.Snapshot {
	c.mu.Lock()
	defer c.mu.Unlock()
	data := c.snapshot()
	data.Catalog.ReadsEverything() // The system catalog remembers its answers, and so does not ask twice.
	if c.systemCatalog != data.Catalog {
		c.system, c.systemCatalog = pgcatalog.New(c, data.Catalog, data.View), data.Catalog
	}
	return c.system
}

func (c caller) SessionRole() types.OID { return c.session.sessionRole(c.settings) }

func (c caller) Planner() *planner.Planner { return c.planner }

func (c caller) Settings() settings.State {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session.settings
}

func (c caller) Set(name, value string, local bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session.assign(name, value, local)
}

func (c caller) Statements() (list []pgcatalog.PreparedStatement) {
	for _, name := range slices.Sorted(maps.Keys(c.session.statements)) {
		if p := c.session.statements[name]; name != "" {
			described := pgcatalog.PreparedStatement{Name: name, Text: p.text(), Created: p.created, Params: p.params, FromSQL: p.fromSQL}
			for _, column := range p.shape.Columns {
				described.Result = append(described.Result, column.Type)
			}
			list = append(list, described)
		}
	}
	return list
}

func (c caller) Cursors() (list []pgcatalog.Cursor) {
	for _, name := range slices.Sorted(maps.Keys(c.session.portals)) {
		p := c.session.portals[name]
		list = append(list, pgcatalog.Cursor{
			Name: name, Text: p.statement.text(), Created: p.created,
			Holdable: p.holdable, Binary: p.shape.Formats.Binary(0), Scrollable: p.scrollable,
		})
	}
	return list
}

func (c caller) Activity() pgcatalog.Activity { return c.session.monitor.snapshot() }

func (c caller) Activities() (list []pgcatalog.Activity) {
	for _, s := range c.session.engine.allSessions() {
		list = append(list, s.monitor.snapshot())
	}
	return list
}

func (c caller) Signal(id uint32, terminate bool) bool {
	all := c.session.engine.allSessions()
	switch i := slices.IndexFunc(all, func(s *Session) bool { return s.id == id }); {
	case i < 0:
		c.mu.Lock()
		defer c.mu.Unlock()
		c.session.notify(pgerr.New(pgerr.Warning, "PID %d is not a PostgreSQL backend process", int32(id)), Warning)
		return false
	case terminate:
		all[i].Terminate(errTerminated)
	default:
		all[i].Cancel()
	}
	return true
}

func (c caller) Warn(warning *pgerr.Error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.session.notify(warning, Warning)
}

func (c caller) Server() pgcatalog.Server {
	return pgcatalog.Server{Version: Version(), Started: c.session.engine.started}
}
