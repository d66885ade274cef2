package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// record is an entry of the metadata. It holds one object.
type record struct {
	// In is the database of a schema or a relation.
	In       types.OID `json:"in,omitempty"`
	Database *Database `json:"database,omitempty"`
	Schema   *Schema   `json:"schema,omitempty"`
	Relation *Relation `json:"relation,omitempty"`
	// LastOID is the last OID that had been given out, so that a restart goes on above all in use.
	LastOID types.OID `json:"lastOID"`
}

func entryName(database, object types.OID) string { return fmt.Sprintf("%d/%d", database, object) }

// snapshot indexes one version of the metadata. Records are decoded once, whatever the version.
type snapshot struct {
	databases []*Database
	contents  map[types.OID]*contents
	lastOID   types.OID
}

// contents is what one database holds. Lists are in order of OID.
type contents struct {
	schemas   []*Schema
	relations []*Relation
	// The name and the OID of an index lead to its table.
	byOID  map[types.OID]*Relation
	byName map[qualifiedName]*Relation
	// referrers leads from a table to those with a foreign key to it.
	referrers map[types.OID][]*Relation
}

type qualifiedName struct {
	schema types.OID
	name   string
}

var systemSchemas = []*Schema{
	{OID: CatalogSchema, Name: "pg_catalog", Comment: "system catalog schema"},
	{OID: InformationSchema, Name: "information_schema"},
}

func snapshotOf(meta *kv.Metadata) (*snapshot, error) {
	return kv.Remember(&meta.Memo, func() (*snapshot, error) {
		s := &snapshot{contents: map[types.OID]*contents{}}
		for name, entry := range meta.Entries {
			r, err := kv.Remember(&entry.Memo, func() (*record, error) { return decode(entry) })
			if err != nil {
				return nil, pgerr.New(pgerr.DataCorrupted, "catalog entry %s is damaged: %v", name, err)
			}
			s.add(r)
		}
		slices.SortFunc(s.databases, func(a, b *Database) int { return cmp.Compare(a.OID, b.OID) })
		for _, c := range s.contents {
			c.index()
		}
		return s, nil
	})
}

func decode(entry *kv.Entry) (*record, error) {
	r := new(record)
	err := json.Unmarshal(entry.Value, r)
	if r.Schema != nil {
		r.Schema.Temporary = entry.Temporary
	}
	return r, err
}

func (s *snapshot) of(database types.OID) *contents {
	if s.contents[database] == nil {
		s.contents[database] = &contents{schemas: slices.Clone(systemSchemas)}
	}
	return s.contents[database]
}

func (s *snapshot) add(r *record) {
	s.lastOID = max(s.lastOID, r.LastOID)
	switch {
	case r.Database != nil:
		s.databases = append(s.databases, r.Database)
		s.of(r.Database.OID)
	case r.Schema != nil:
		s.of(r.In).schemas = append(s.of(r.In).schemas, r.Schema)
	case r.Relation != nil:
		s.of(r.In).relations = append(s.of(r.In).relations, r.Relation)
	}
}

func (c *contents) index() {
	slices.SortFunc(c.schemas, func(a, b *Schema) int { return cmp.Compare(a.OID, b.OID) })
	slices.SortFunc(c.relations, func(a, b *Relation) int { return cmp.Compare(a.OID, b.OID) })
	c.byOID, c.byName = make(map[types.OID]*Relation, len(c.relations)), make(map[qualifiedName]*Relation, len(c.relations))
	c.referrers = map[types.OID][]*Relation{}
	for _, r := range c.relations {
		c.byOID[r.OID], c.byName[qualifiedName{r.Schema, r.Name}] = r, r
		for _, index := range r.Indexes {
			c.byOID[index.OID], c.byName[qualifiedName{r.Schema, index.Name}] = r, r
		}
		for _, constraint := range r.Constraints {
			if to := constraint.References; to != nil && !slices.Contains(c.referrers[to.Table], r) {
				c.referrers[to.Table] = append(c.referrers[to.Table], r)
			}
		}
	}
}
