package engine

import (
	"time"

	"github.com/orieldb/oriel/sql/pgerr"
)

// reportModel tells the client how the statement would have scaled, if it was simulated.
func (r *run) reportModel() {
	m := r.model
	if m == nil || r.data == nil {
		return
	}
	milliseconds := func(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
	path := m.CriticalPath()
	r.session.notify(pgerr.New(pgerr.SuccessfulCompletion,
		"model of %d cores: work %.1f ms, critical path %.1f ms, outside tasks %.1f ms, %d tasks",
		r.query.Workers, milliseconds(m.Work), milliseconds(path), milliseconds(m.Serial), m.Tasks), Notice)
}
