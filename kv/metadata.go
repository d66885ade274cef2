package kv

import (
	"sync"
	"sync/atomic"

	"github.com/orieldb/oriel/internal/persistent"
)

// Metadata is one version of the named values that commit with the tables. It is immutable.
type Metadata struct {
	// Version differs between any two Metadata of one process.
	Version uint64
	Entries entries
	Memo
}

// entries are by name. In a set of changes, nil removes an entry.
type entries = persistent.Map[string, *Entry]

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

// with returns m after some changes.
func (m *Metadata) with(changes entries) *Metadata {
	next := m.Entries
	for name, entry := range changes.All() {
		next = setEntry(next, name, entry)
	}
	return m.holding(next)
}

// holding returns m, or a new version if the entries are not those of m.
func (m *Metadata) holding(next entries) *Metadata {
	if next == m.Entries {
		return m
	}
	return &Metadata{Version: metadataVersions.Add(1), Entries: next}
}

func setEntry(all entries, name string, entry *Entry) entries {
	if entry == nil {
		return all.Without(name)
	}
	return all.With(name, entry)
}

// overlay is a transaction's changes laid over a committed version of the metadata.
type overlay struct {
	committed *Metadata
	changes   entries
	result    *Metadata
}

// update moves the overlay to other inputs, in time that depends on how much they differ from the last.
func (o *overlay) update(committed *Metadata, changes entries) {
	if o.result == nil || changes.Empty() {
		*o = overlay{committed, changes, committed.with(changes)}
		return
	}
	next := o.result.Entries
	revise := func(name string) {
		entry, changed := changes.Lookup(name)
		if !changed {
			entry = committed.Entries.Get(name)
		}
		next = setEntry(next, name, entry)
	}
	for name := range committed.Entries.Diff(o.committed.Entries) {
		revise(name)
	}
	for name := range changes.Diff(o.changes) {
		revise(name)
	}
	*o = overlay{committed, changes, o.result.holding(next)}
}

func (e *Entry) durable() bool { return e != nil && !e.Temporary }
