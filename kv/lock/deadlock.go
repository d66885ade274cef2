package lock

import "slices"

// The graph of waits has two kinds of edge. A session waits for the holders of what it wants, and
// nothing can change that. It also waits for the conflicting requests ahead of it in a queue, which is
// only fairness: it keeps a stream of writers from starving DDL. A cycle of the first kind alone is a
// deadlock. Any other is undone by letting a request bypass its queue.
//
// A cycle can only appear when a session starts to wait, so that is when it is looked for.

// holdersAwaited returns the sessions that hold what s waits for.
func (s *Session) holdersAwaited() []*Session {
	if s.wants != nil {
		return s.wants.blockers(s.wants.queue.held)
	}
	// Once the turn has come, s is as good as awake.
	if turn := s.behind; turn != nil && turn.released == turn.owner.released.waiters {
		return []*Session{turn.owner.session}
	}
	return nil
}

// waitersAhead returns the sessions that s stands behind in a queue.
func (s *Session) waitersAhead() []*Session {
	r := s.wants
	if r == nil || r.bypass {
		return nil
	}
	return r.blockers(r.queue.waiting[:slices.Index(r.queue.waiting, r)])
}

func (s *Session) allAwaited() []*Session { return append(s.holdersAwaited(), s.waitersAhead()...) }

// resolveCycles fails if the wait of s closes a deadlock, and undoes the other cycles through s.
func (s *Session) resolveCycles() error {
	if s.pathTo(s, (*Session).holdersAwaited, map[*Session]bool{}) != nil {
		return errDeadlock
	}
	for {
		cycle := s.pathTo(s, (*Session).allAwaited, map[*Session]bool{})
		if cycle == nil {
			return nil
		}
		for i, member := range cycle {
			next := cycle[(i+1)%len(cycle)]
			if !slices.Contains(member.holdersAwaited(), next) {
				member.wants.bypass = true
				member.wants.queue.changed.fire()
				break
			}
		}
	}
}

// pathTo returns s and the sessions through which it waits for target, or nil if it does not.
func (s *Session) pathTo(target *Session, edges func(*Session) []*Session, seen map[*Session]bool) []*Session {
	if seen[s] {
		return nil
	}
	seen[s] = true
	for _, next := range edges(s) {
		if next == target {
			return []*Session{s}
		}
		if rest := next.pathTo(target, edges, seen); rest != nil {
			return append([]*Session{s}, rest...)
		}
	}
	return nil
}
