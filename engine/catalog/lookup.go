package catalog

import (
	"reflect"
	"slices"
	"sync"

	"github.com/orieldb/oriel/sql/types"
)

// Every reading of the catalog goes through the functions of this file, so that Record sees it.

// Get returns the object with an OID, or whose part has it. It returns nil if there is none of this
// kind, in the session's database or in the cluster.
func Get[T Object](c *Catalog, oid types.OID) T {
	found, _ := c.answer(lookup{kind: byOID, oid: oid}).(T)
	return found
}

// Named returns the objects of a kind that hold a name, in order of OID.
func Named[T Object](c *Catalog, name Name) []T {
	return ofKind[T](c.answers(lookup{kind: byName, name: name}))
}

// FirstNamed is Named for a name that only one object can hold. It returns nil if none does.
func FirstNamed[T Object](c *Catalog, name Name) (found T) {
	for _, holder := range c.answers(lookup{kind: byName, name: name}) {
		found, ok := holder.(T)
		if ok {
			return found
		}
	}
	return found
}

// Dependents returns the objects of a kind that use an OID, in order of their own. With Object as
// the kind, and a schema's OID, it returns all that the schema holds.
func Dependents[T Object](c *Catalog, oid types.OID) []T {
	return ofKind[T](c.answers(lookup{kind: byUse, oid: oid}))
}

// All returns the objects of a kind in the session's database, in order of OID. It takes time in
// proportion to the whole database, the first time after each change. The caller must not change the list.
func All[T Object](c *Catalog) []T { return AllIn[T](c, c.Session.database) }

// AllIn is All for any database, or with 0 for what belongs to the whole cluster.
func AllIn[T Object](c *Catalog, database types.OID) []T {
	c.ReadsEverything()
	return listOf[T](c.snapshot.of(database))
}

func listOf[T Object](in *contents) []T {
	kind := reflect.TypeFor[T]()
	cached, found := in.lists.Load(kind)
	if found {
		return cached.([]T)
	}
	var list []T
	for oid, o := range in.byOID.All() {
		wanted, ok := o.(T)
		if ok && oid == o.ID() {
			list = append(list, wanted)
		}
	}
	list = slices.Clip(list)
	in.lists.Store(kind, list)
	return list
}

func ofKind[T Object](objects []Object) (list []T) {
	for _, o := range objects {
		wanted, ok := o.(T)
		if ok {
			list = append(list, wanted)
		}
	}
	return list
}

type lookupKind uint8

const (
	byOID lookupKind = iota
	byName
	byUse
)

// lookup is one question to the catalog.
type lookup struct {
	kind lookupKind
	oid  types.OID
	name Name
}

func (l lookup) in(x index) []Object {
	switch l.kind {
	case byName:
		return x.named(l.name)
	case byUse:
		return x.users(l.oid)
	}
	found := x.byOID.Get(l.oid)
	if found == nil {
		return nil
	}
	return []Object{found}
}

// answers looks in the session's database, and in the cluster. No OID or name is in both.
func (c *Catalog) answers(l lookup) []Object {
	found := append(l.in(c.contents.index), l.in(c.cluster.index)...)
	reads := c.recording.Load()
	if reads != nil {
		reads.add(l, found)
	}
	return found
}

func (c *Catalog) answer(l lookup) Object {
	found := c.answers(l)
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// Reads is what a plan has asked of the catalog, with the answers. A name that led to nothing is
// among them, since a new object with that name could change what the statement means.
type Reads struct {
	mu         sync.Mutex
	answers    map[lookup][]Object
	everything bool
	// checked is the last version that was found to give these answers.
	checked uint64
}

func (r *Reads) add(l lookup, found []Object) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answers[l] = found
}

// Record runs work, and returns what it read of c. It must not be called inside another call on c.
func (c *Catalog) Record(work func() error) (*Reads, error) {
	reads := &Reads{checked: c.Version()}
	return reads, c.Extend(reads, work)
}

// Extend is Record, and adds to what was recorded before.
func (c *Catalog) Extend(reads *Reads, work func() error) error {
	if reads.answers == nil {
		reads.answers = map[lookup][]Object{}
	}
	c.recording.Store(reads)
	defer c.recording.Store(nil)
	return work()
}

// ReadsEverything tells Record that any change at all may alter what the work has found.
func (c *Catalog) ReadsEverything() {
	reads := c.recording.Load()
	if reads != nil {
		reads.mu.Lock()
		defer reads.mu.Unlock()
		reads.everything = true
	}
}

// Agrees reports whether c gives the recorded answers. If so, and if the search path is the same,
// what was made from them is still good. Descriptions are immutable, so their addresses are compared.
func (c *Catalog) Agrees(reads *Reads) bool {
	if reads.checked == c.Version() {
		return true
	}
	if reads.everything {
		return false
	}
	for l, recorded := range reads.answers {
		if !slices.Equal(c.answers(l), recorded) {
			return false
		}
	}
	reads.checked = c.Version()
	return true
}
