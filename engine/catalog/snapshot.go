package catalog

import (
	"encoding/binary"
	"strings"
	"sync"

	"github.com/orieldb/oriel/internal/persistent"
	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/sql/types"
)

// snapshot indexes one version of the metadata. It is immutable. A new one is derived from any
// other, at a cost that depends only on the entries in which the two differ.
type snapshot struct {
	entries persistent.Map[string, *kv.Entry]
	// contents is by database, and under 0 has what belongs to the whole cluster.
	contents persistent.Map[types.OID, *contents]
	lastOID  types.OID
}

// contents indexes the objects of one database. Its address changes only when one of them does.
type contents struct {
	index
	// lists caches the results of All, by their type.
	lists sync.Map
}

type index struct {
	// byOID also leads from the parts of an object to it.
	byOID persistent.Map[types.OID, Object]
	// byName is keyed by Name.key and then the object's OID, as several objects can hold one name.
	byName persistent.Map[string, Object]
	// byUse is keyed by the OID of what is used, in the high half, and that of its user.
	byUse persistent.Map[uint64, Object]
}

// noContents stands for a database that has no objects.
var noContents = new(contents)

// systemSchemas are in every database, and have no entries.
var systemSchemas = []*Schema{
	{OID: CatalogSchema, Name: "pg_catalog", Comment: "system catalog schema"},
	{OID: InformationSchema, Name: "information_schema"},
}

// snapshotOf indexes a version of the metadata, starting from a snapshot that is likely to be near it.
func snapshotOf(meta *kv.Metadata, near *snapshot) (*snapshot, error) {
	return kv.Remember(&meta.Memo, func() (*snapshot, error) { return near.advance(meta.Entries) })
}

func (s *snapshot) advance(entries persistent.Map[string, *kv.Entry]) (*snapshot, error) {
	next := &snapshot{entries: entries, contents: s.contents, lastOID: s.lastOID}
	var added []*record
	// All that goes is removed first, as a part's OID can pass from one object to another.
	for name := range entries.Diff(s.entries) {
		old, current := s.entries.Get(name), entries.Get(name)
		if old != nil {
			r, _ := recordOf(name, old) // It was decoded when it was added.
			next.update(r.In, next.of(r.In).without(r.object()))
		}
		if current != nil {
			r, err := recordOf(name, current)
			if err != nil {
				return nil, err
			}
			added = append(added, r)
		}
	}
	for _, r := range added {
		next.lastOID = max(next.lastOID, r.LastOID)
		next.update(r.In, next.of(r.In).with(r.object()))
	}
	return next, nil
}

func (s *snapshot) of(database types.OID) *contents {
	found := s.contents.Get(database)
	if found == nil {
		return noContents
	}
	return found
}

func (s *snapshot) update(database types.OID, changed index) {
	if changed.byOID.Empty() {
		s.contents = s.contents.Without(database)
	} else {
		s.contents = s.contents.With(database, &contents{index: changed})
	}
}

// key ends in a zero byte, which no name holds, so that it is a prefix of no other name's key.
func (n Name) key() string {
	key := binary.BigEndian.AppendUint32([]byte{byte(n.Space)}, uint32(n.Schema))
	return string(append(append(key, n.Text...), 0))
}

func nameKey(name Name, holder types.OID) string {
	return string(binary.BigEndian.AppendUint32([]byte(name.key()), uint32(holder)))
}

func useKey(used, user types.OID) uint64 { return uint64(used)<<32 | uint64(user) }

// droppable leaves out the built-in types, which nearly every table uses. Those of citext lie just below
// the users' OIDs.
func droppable(oid types.OID) bool {
	return oid >= types.Citext.OID || oid == PublicSchema
}

func (x index) with(o Object) index {
	for _, oid := range OIDsOf(o) {
		x.byOID = x.byOID.With(oid, o)
	}
	for _, name := range o.Names() {
		x.byName = x.byName.With(nameKey(name, o.ID()), o)
	}
	for _, used := range o.Uses() {
		if droppable(used) {
			x.byUse = x.byUse.With(useKey(used, o.ID()), o)
		}
	}
	return x
}

func (x index) without(o Object) index {
	for _, oid := range OIDsOf(o) {
		x.byOID = x.byOID.Without(oid)
	}
	for _, name := range o.Names() {
		x.byName = x.byName.Without(nameKey(name, o.ID()))
	}
	for _, used := range o.Uses() {
		x.byUse = x.byUse.Without(useKey(used, o.ID()))
	}
	return x
}

// named returns the holders of a name, in order of OID.
func (x index) named(name Name) (holders []Object) {
	prefix := name.key()
	for key, o := range x.byName.From(prefix) {
		if !strings.HasPrefix(key, prefix) {
			break
		}
		holders = append(holders, o)
	}
	return holders
}

// users returns the objects that use an OID, in order of their own.
func (x index) users(used types.OID) (users []Object) {
	for key, o := range x.byUse.From(useKey(used, 0)) {
		if types.OID(key>>32) != used {
			break
		}
		users = append(users, o)
	}
	return users
}
