package replica

import (
	"context"
	"time"

	"github.com/orieldb/oriel/sql/pgerr"
)

// The source's catalog is read every few seconds, or less often if it is so large that this would take more than
// a share of the source's time.
const (
	leastWatchInterval = 2 * time.Second
	mostWatchInterval  = time.Minute
	watchShare         = 50
)

// watcher reads the definitions of the published tables again and again. The stream tells of an altered table only
// with its next change, and never of a partition that is attached, detached or truncated.
type watcher struct {
	// described is closed when the watcher ends, after err is set.
	described chan []*Table
	err       error
	stop      context.CancelFunc
}

// watch starts a watcher, on a connection of its own: a query can wait for a lock of the source's DDL.
func (a *attempt) watch() *watcher {
	ctx, stop := context.WithCancel(a.ctx)
	w := &watcher{described: make(chan []*Table), stop: stop}
	publications := a.sub.Publications
	go func() {
		defer close(w.described)
		source, err := connect(ctx, a.source.config)
		if err == nil {
			defer source.Close()
			err = w.run(ctx, source, publications)
		}
		w.err = err
	}()
	return w
}

func (w *watcher) run(ctx context.Context, source *Source, publications []string) error {
	for interval := leastWatchInterval; ; {
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return ctx.Err()
		}
		start := time.Now()
		tables, err := source.Published(ctx, publications)
		if pgerr.Is(err, pgerr.LockNotAvailable) {
			continue
		}
		if err != nil {
			return err
		}
		interval = min(max(watchShare*time.Since(start), leastWatchInterval), mostWatchInterval)
		select {
		case w.described <- tables:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (w *watcher) close() {
	w.stop()
	for range w.described {
	}
}
