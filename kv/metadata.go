package kv

import (
	"maps"
	"sync"
	"sync/atomic"
)

// Metadata is one version of the named values that commit with the tables. It is immutable.
type Metadata struct {
	// Version differs between any two Metadata of one process.
	Version uint64
	Entries map[string]*Entry
	Memo
}

// Entry is a value in Metadata. It stays the same pointer until it is set again.
type Entry struct {
	Value []byte
	// Temporary entries do not survive a restart.
	Temporary bool
	Memo
}

// Memo keeps what its user derives from an immutable value, such as its decoded form.
type Memo struct {
	once  sync.Once
	value any
	err   error
}

// Remember returns what derive returned the first time.
func Remember[T any](m *Memo, derive func() (T, error)) (T, error) {
	m.once.Do(func() { m.value, m.err = derive() })
	value, _ := m.value.(T)
	return value, m.err
}

var metadataVersions atomic.Uint64

// with returns m with entries set, or removed where they are nil.
func (m *Metadata) with(changes map[string]*Entry) *Metadata {
	if len(changes) == 0 {
		return m
	}
	entries := make(map[string]*Entry, len(m.Entries)+len(changes))
	maps.Copy(entries, m.Entries)
	for name, entry := range changes {
		if entry == nil {
			delete(entries, name)
		} else {
			entries[name] = entry
		}
	}
	return &Metadata{Version: metadataVersions.Add(1), Entries: entries}
}

func (e *Entry) durable() bool { return e != nil && !e.Temporary }
