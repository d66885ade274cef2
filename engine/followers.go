package engine

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/orieldb/oriel/engine/replica"
	"github.com/orieldb/oriel/sql/types"
)

// followers runs a goroutine for each subscription. DDL on a subscription holds it, which keeps that goroutine
// stopped until the transaction ends. So the two never write the subscription at once, and a follower that starts
// finds out what has become of it.
type followers struct {
	mu     sync.Mutex
	all    map[types.OID]*follower
	closed bool
}

type follower struct {
	replica.Follower
	// holds counts the holds of open transactions. While it is not 0, nothing runs.
	holds int
	// stop ends the goroutine, and waits for that.
	stop func()
}

// A follower's batch takes a share of the memory limit, within bounds.
const (
	batchShare     = 32
	mostBatchBytes = 16 << 20
)

func (e *Engine) startFollowers() {
	e.followers.all = map[types.OID]*follower{}
	for _, subscriptions := range e.cluster.Subscriptions() {
		for _, sub := range subscriptions {
			e.holdFollower(sub.OID)
			e.releaseFollower(sub.OID)
		}
	}
}

func (e *Engine) stopFollowers() {
	e.followers.mu.Lock()
	e.followers.closed = true
	var stops []func()
	for _, f := range e.followers.all {
		stops = append(stops, f.stop)
	}
	e.followers.mu.Unlock()
	for _, stop := range stops {
		stop()
	}
}

func (e *Engine) holdFollower(subscription types.OID) {
	e.followers.mu.Lock()
	f := e.followers.all[subscription]
	if f == nil {
		f = &follower{stop: func() {}}
		e.followers.all[subscription] = f
	}
	f.holds++
	stop := f.stop
	e.followers.mu.Unlock()
	stop()
}

func (e *Engine) releaseFollower(subscription types.OID) {
	e.followers.mu.Lock()
	defer e.followers.mu.Unlock()
	f := e.followers.all[subscription]
	f.holds--
	if f.holds > 0 || e.followers.closed {
		return
	}
	state, exists := e.findSubscription(subscription)
	if !exists {
		delete(e.followers.all, subscription)
		return
	}
	f.Log = e.config.Logger.With("subscription", state.Name, "database", state.Database)
	f.BatchBytes = int(min(e.config.MemoryLimit/batchShare, mostBatchBytes))
	f.Open = func(ctx context.Context) (replica.Subscriber, error) {
		now, _ := e.findSubscription(subscription) // Its database may have been renamed.
		return e.openSubscriber(ctx, now.Database, subscription)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { f.Run(ctx) })
	f.stop = func() {
		cancel()
		running.Wait()
	}
}

// holdFollower stops the follower of a subscription until the transaction ends.
func (s *Session) holdFollower(subscription types.OID) {
	s.engine.holdFollower(subscription)
	s.txn.held = append(s.txn.held, subscription)
}

// SubscriptionState describes a subscription for monitoring.
type SubscriptionState struct {
	OID            types.OID
	Database, Name string
	replica.Status
}

func (e *Engine) committedSubscriptions() (list []SubscriptionState) {
	for database, subscriptions := range e.cluster.Subscriptions() {
		for _, sub := range subscriptions {
			list = append(list, SubscriptionState{OID: sub.OID, Database: database.Name, Name: sub.Name})
		}
	}
	slices.SortFunc(list, func(a, b SubscriptionState) int { return cmp.Compare(a.OID, b.OID) })
	return list
}

func (e *Engine) findSubscription(oid types.OID) (_ SubscriptionState, exists bool) {
	for _, state := range e.committedSubscriptions() {
		if state.OID == oid {
			return state, true
		}
	}
	return SubscriptionState{}, false
}

// Subscriptions describes the subscriptions of all databases.
func (e *Engine) Subscriptions() []SubscriptionState {
	list := e.committedSubscriptions()
	for i := range list {
		list[i].Status = e.followerStatus(list[i].OID)
	}
	return list
}

func (e *Engine) followerStatus(subscription types.OID) replica.Status {
	e.followers.mu.Lock()
	defer e.followers.mu.Unlock()
	if f := e.followers.all[subscription]; f != nil {
		return f.Status()
	}
	return replica.Status{}
}

func (c caller) Follower(subscription types.OID) replica.Status {
	return c.session.engine.followerStatus(subscription)
}
