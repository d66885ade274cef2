package kv

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/orieldb/oriel/sql/pgerr"
)

const (
	// maintenancePeriod is also how soon the cache gives way to a statement that has stopped reading.
	maintenancePeriod = 100 * time.Millisecond
	watermarkPeriod   = time.Second
	retryPeriod       = 10 * time.Second
)

type background struct {
	stop       context.CancelFunc
	running    sync.WaitGroup
	collecting sync.Mutex
	watermark  uint64
}

// runBackground does the background work until ctx ends.
// Merges can be long, so they have their own goroutine.
func (s *Store) runBackground(ctx context.Context) {
	s.background.running.Go(func() { s.repeat(ctx, watermarkPeriod, s.raiseWatermark) })
	s.background.running.Go(func() { s.repeat(ctx, maintenancePeriod, func() error { return s.compactAll(ctx) }) })
	s.repeat(ctx, maintenancePeriod, func() error {
		s.cache.trim()
		return errors.Join(s.disk.adjustBallast(), s.collectGarbage())
	})
}

func (s *Store) repeat(ctx context.Context, period time.Duration, work func() error) {
	attempt := func() (err error) {
		defer pgerr.Recover(&err)
		return work()
	}
	for pause := period; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		pause = period
		if err := attempt(); err != nil && ctx.Err() == nil {
			s.options.Log.Warn("storage maintenance failed, and will be tried again", "error", err)
			pause = retryPeriod
		}
	}
}

func (s *Store) raiseWatermark() error {
	stored := s.visible.Load().stored
	if stored == s.background.watermark {
		return nil
	}
	err := s.directory.setWatermark(stored)
	if err == nil {
		s.background.watermark = stored
	}
	return err
}
