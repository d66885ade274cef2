package exec

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/orieldb/oriel/exec/match"
	"github.com/orieldb/oriel/exec/window"
	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/planner/explain"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/vector"
)

// Profile collects what each node of a plan did. The zero value is ready for use.
type Profile struct{ nodes sync.Map }

type nodeProfile struct {
	flow.Stats
	rows, loops atomic.Int64
	// busy is the time in the node and below it, added up over the workers that read it.
	busy atomic.Int64
}

func (p *Profile) of(node plan.Node) *nodeProfile {
	profile, ok := p.nodes.Load(node)
	if !ok {
		profile, _ = p.nodes.LoadOrStore(node, new(nodeProfile))
	}
	return profile.(*nodeProfile)
}

func (x *scope) stats(node plan.Node) *flow.Stats {
	if x.Profile == nil {
		return new(flow.Stats)
	}
	return &x.Profile.of(node).Stats
}

// observe opens a node, and if p is not nil, measures it.
func (p *Profile) observe(node plan.Node, open func() (*flow.Source, error)) (*flow.Source, error) {
	if p == nil {
		return open()
	}
	profile, opened := p.of(node), time.Now()
	profile.loops.Add(1)
	source, err := open()
	if err != nil {
		return nil, err
	}
	profile.busy.Add(int64(time.Since(opened)))
	observed := *source
	observed.NewReader = func() flow.Reader {
		read := source.NewReader()
		return func(part int, emit flow.Emit) error {
			resumed := time.Now()
			defer func() { profile.busy.Add(int64(time.Since(resumed))) }()
			return read(part, func(b *vector.Batch) error {
				profile.rows.Add(int64(b.Rows))
				profile.busy.Add(int64(time.Since(resumed)))
				defer func() { resumed = time.Now() }()
				return emit(b)
			})
		}
	}
	return &observed, nil
}

// Details tells EXPLAIN what only the executor knows of a node.
func (s *Executor) Details(node plan.Node) (details []explain.Detail) {
	w, isWindow := node.(*plan.Window)
	if isWindow {
		var strategies []string
		for _, call := range w.Calls {
			strategies = append(strategies, window.Strategy(w, call, s.WindowStrategy))
		}
		details = append(details, explain.Detail{Name: explain.Strategies, Value: strategies})
	}
	if n, ok := node.(*plan.Match); ok {
		details = append(details, explain.Detail{Name: explain.Strategies, Value: match.Strategy(n)})
	}
	if s.Profile == nil {
		return details
	}
	profile := s.Profile.of(node)
	if s.Cluster != nil && profile.loops.Load() == 0 { // It may have run in tasks, which report no figures.
		return details
	}
	details = append(details,
		explain.Detail{Name: explain.ActualTime, Value: float64(profile.busy.Load()) / float64(time.Millisecond)},
		explain.Detail{Name: explain.ActualRows, Value: profile.rows.Load()},
		explain.Detail{Name: explain.ActualLoops, Value: profile.loops.Load()})
	if isWindow {
		details = append(details,
			explain.Detail{Name: "Partitions", Value: profile.Partitions.Load()},
			explain.Detail{Name: "Fallbacks", Value: profile.Fallbacks.Load()})
	}
	if peak, spilled := profile.PeakMemory.Load(), profile.SpilledBytes.Load(); isWindow || peak+spilled > 0 {
		details = append(details,
			explain.Detail{Name: "Peak Memory", Value: peak, Unit: "bytes"},
			explain.Detail{Name: "Spilled", Value: spilled, Unit: "bytes"})
	}
	return details
}
