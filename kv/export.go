package kv

import (
	"fmt"
	"sync"
)

// exports are the snapshots that running transactions offer to others.
type exports struct {
	mu    sync.Mutex
	byID  map[string]export
	count uint32
}

type export struct {
	pin   *pin
	scope uint64
}

// Export offers the commits that a view sees to other transactions, until this one ends. Only one
// that gives the same scope can import them.
func (t *Txn) Export(view *View, scope uint64) (id string) {
	e := &t.store.exports
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.byID == nil {
		e.byID = map[string]export{}
	}
	e.count++
	id = fmt.Sprintf("%08X-%08X-1", uint32(view.pin.state.commit), e.count)
	e.byID[id] = export{t.store.pin(&pin{state: view.pin.state}, false), scope}
	t.exported = append(t.exported, id)
	return id
}

// Import gives a transaction that has no snapshot yet an exported one, and makes it repeatable.
// It reports whether there is one with that id and scope.
func (t *Txn) Import(id string, scope uint64) bool {
	e := &t.store.exports
	e.mu.Lock()
	defer e.mu.Unlock()
	offered, found := e.byID[id]
	if !found || offered.scope != scope {
		return false
	}
	t.repeatable = true
	t.snapshot = t.store.pin(&pin{state: offered.pin.state}, false)
	return true
}

func (t *Txn) withdrawExports() {
	if len(t.exported) == 0 {
		return
	}
	e := &t.store.exports
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, id := range t.exported {
		t.store.versions.unpin(e.byID[id].pin)
		delete(e.byID, id)
	}
}
