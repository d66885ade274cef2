package lock

import (
	"cmp"
	"slices"
)

// Status is a lock that a session holds or waits for.
type Status struct {
	Session uint32
	Object  Object
	Mode    Mode
	Granted bool
	// Behind is set, in place of Object, for a wait for a row or a key. It is the session that has it.
	Behind uint32
}

// List returns the locks of all sessions that have an ID, in order of that.
func (m *Manager) List() []Status {
	m.mu.Lock()
	defer m.mu.Unlock()
	var list []Status
	for _, q := range m.objects {
		for i, r := range slices.Concat(q.held, q.waiting) {
			list = append(list, Status{
				Session: r.owner.session.id, Object: q.object, Mode: r.mode, Granted: i < len(q.held),
			})
		}
	}
	for s := range m.waiting {
		if s.behind != nil {
			list = append(list, Status{Session: s.id, Mode: Share, Behind: s.behind.owner.session.id})
		}
	}
	list = slices.DeleteFunc(list, func(s Status) bool { return s.Session == 0 })
	slices.SortFunc(list, func(a, b Status) int {
		return cmp.Or(cmp.Compare(a.Session, b.Session), cmp.Compare(a.Object.ID, b.Object.ID),
			cmp.Compare(a.Object.Name, b.Object.Name), cmp.Compare(a.Mode, b.Mode))
	})
	// Two owners of one session may hold the same lock.
	return slices.Compact(list)
}

// Blockers returns the IDs of the sessions that a session waits for.
func (m *Manager) Blockers(id uint32) []uint32 {
	m.mu.Lock()
	defer m.mu.Unlock()
	var ids []uint32
	for s := range m.waiting {
		if s.id != id {
			continue
		}
		for _, blocker := range s.allAwaited() {
			if blocker.id != 0 {
				ids = append(ids, blocker.id)
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}
