package catalog

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Catalog is one database as one view sees it. It is immutable, and implements plan.Catalog.
type Catalog struct {
	Session *Session

	view     *kv.View
	snapshot *snapshot
	// contents is the session's database, and cluster what belongs to no database.
	contents, cluster *contents
	searchPath        []string
	// role is the one whose privileges are checked.
	role      types.OID
	recording atomic.Pointer[Reads]
}

// Catalog returns the session's database as a view sees it. In searchPath, $user is already replaced.
func (s *Session) Catalog(view *kv.View, searchPath []string) *Catalog {
	current := s.snapshotOf(view)
	return &Catalog{
		Session: s, view: view, snapshot: current, searchPath: searchPath, role: Bootstrap,
		contents: current.of(s.database), cluster: current.of(0),
	}
}

// At returns the catalog as another view sees it.
func (c *Catalog) At(view *kv.View) *Catalog {
	next := c.Session.Catalog(view, c.searchPath)
	next.role = c.role
	return next
}

// Copy returns the same catalog, on which reads can be recorded apart.
func (c *Catalog) Copy() *Catalog { return c.At(c.view) }

// Searching returns the catalog with a schema put first in the search path.
func (c *Catalog) Searching(schema string) *Catalog {
	return c.As(c.role, append([]string{schema}, c.searchPath...))
}

// Version changes with any change to the catalog.
func (c *Catalog) Version() uint64 { return c.view.Metadata().Version }

// Databases returns all databases.
func (c *Catalog) Databases() []*Database { return AllIn[*Database](c, 0) }

// DatabaseNamed returns a database, or nil.
func (c *Catalog) DatabaseNamed(name string) *Database {
	return FirstNamed[*Database](c, Name{Space: DatabaseNames, Text: name})
}

// CurrentDatabase returns the session's database.
func (c *Catalog) CurrentDatabase() *Database {
	if c.Session.database == Template.OID {
		return Template
	}
	return Get[*Database](c, c.Session.database)
}

// Database implements plan.Catalog.
func (c *Catalog) Database() string { return c.CurrentDatabase().Name }

// Schemas returns all schemas: the system's, the users', and the temporary ones of all sessions.
func (c *Catalog) Schemas() []*Schema {
	schemas := slices.Concat(systemSchemas, All[*Schema](c))
	slices.SortFunc(schemas, func(a, b *Schema) int { return cmp.Compare(a.OID, b.OID) })
	return schemas
}

// Schema returns a schema, or nil.
func (c *Catalog) Schema(oid types.OID) *Schema {
	for _, schema := range systemSchemas {
		if schema.OID == oid {
			return schema
		}
	}
	return Get[*Schema](c, oid)
}

// SchemaNamed returns a schema, or nil. pg_temp is the session's own temporary schema.
func (c *Catalog) SchemaNamed(name string) *Schema {
	for _, schema := range systemSchemas {
		if schema.Name == name {
			return schema
		}
	}
	if name == TempAlias {
		name = c.Session.TempSchemaName()
	}
	return FirstNamed[*Schema](c, Name{Space: SchemaNames, Text: name})
}

// TempAlias names a session's own temporary schema.
const TempAlias = "pg_temp"

// SearchPath returns the schemas of the search path that exist, as current_schemas does. The implicit
// ones are the temporary schema and pg_catalog, which come first unless the path places them.
func (c *Catalog) SearchPath(implicit bool) (path []*Schema) {
	names := c.searchPath
	for _, name := range []string{"pg_catalog", TempAlias} {
		if implicit && !slices.Contains(names, name) {
			names = append([]string{name}, names...)
		}
	}
	for _, name := range names {
		if schema := c.SchemaNamed(name); schema != nil && !slices.Contains(path, schema) {
			path = append(path, schema)
		}
	}
	return path
}

// CreationSchema returns the name of the schema for objects that name none, or "" if there is none.
func (c *Catalog) CreationSchema() string {
	for _, name := range c.searchPath {
		if name == TempAlias || c.SchemaNamed(name) != nil {
			return name
		}
	}
	return ""
}

// Relations returns all relations but indexes, which are in their tables, and the system's.
func (c *Catalog) Relations() []*Relation { return All[*Relation](c) }

// RelationsIn is Relations for any database.
func (c *Catalog) RelationsIn(database types.OID) []*Relation { return AllIn[*Relation](c, database) }

// ByOID returns a relation, or the table of an index, or nil.
func (c *Catalog) ByOID(oid types.OID) *Relation {
	if oid != OwnerOfType(oid) {
		return nil
	}
	return Get[*Relation](c, oid)
}

// InSchema returns the relation with a name, or the table of the index with it, or nil.
func (c *Catalog) InSchema(schema types.OID, name string) *Relation {
	return FirstNamed[*Relation](c, Name{RelationNames, schema, name})
}

// Referrers returns the tables that have a foreign key to a table.
func (c *Catalog) Referrers(table types.OID) []*Relation {
	return slices.DeleteFunc(Dependents[*Relation](c, table), func(r *Relation) bool {
		return !slices.ContainsFunc(r.Constraints, func(key Constraint) bool {
			return key.References != nil && key.References.Table == table
		})
	})
}

// schemasToSearch returns where a name is looked up: in its schema if that exists, or with none on the search path.
func (c *Catalog) schemasToSearch(schema string) []*Schema {
	if schema == "" {
		return c.SearchPath(true)
	}
	if s := c.SchemaNamed(schema); s != nil {
		return []*Schema{s}
	}
	return nil
}

// Find resolves a name, through the search path if schema is empty. It returns a relation as InSchema
// does, or else one of the system's, or neither.
func (c *Catalog) Find(schema, name string) (*Relation, *plan.Table) {
	for _, s := range c.schemasToSearch(schema) {
		if r := c.InSchema(s.OID, name); r != nil {
			return r, nil
		}
		if system := c.Session.cluster.System; s.System() && system != nil {
			if t := system.Relation(s.Name, name); t != nil {
				return nil, t
			}
		}
	}
	return nil, nil
}

// Visible reports whether a name of r, or of one of its indexes, finds it with no schema.
func (c *Catalog) Visible(r *Relation, name string) bool {
	found, _ := c.Find("", name)
	return found != nil && found.OID == r.OID
}

// Relation implements plan.Catalog.
func (c *Catalog) Relation(schema, name string) (*plan.Table, error) {
	r, system := c.Find(schema, name)
	switch {
	case r == nil:
		return system, nil
	case r.Name != name:
		return c.describeIndex(r, r.IndexNamed(name)), nil
	default:
		return c.Describe(r), nil
	}
}

// RelationByOID implements plan.Catalog.
func (c *Catalog) RelationByOID(oid types.OID) (*plan.Table, error) {
	switch r, system := c.ByOID(oid), c.Session.cluster.System; {
	case r != nil && r.OID != oid:
		return c.describeIndex(r, r.Index(oid)), nil
	case r != nil:
		return c.Describe(r), nil
	case system != nil:
		return system.RelationByOID(oid), nil
	default:
		return nil, nil
	}
}

// CheckAccess refuses the temporary relations of other sessions.
func (c *Catalog) CheckAccess(r *Relation) error {
	if r.Temporary && c.Schema(r.Schema).Name != c.Session.TempSchemaName() {
		return pgerr.New(pgerr.FeatureNotSupported, "cannot access temporary tables of other sessions")
	}
	return nil
}
