package catalog

import (
	"encoding/json"
	"fmt"

	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// Object is a description that has an entry of its own. To add a kind, implement this interface on
// a pointer, give the kind a field in record, and a Namespace if it needs its own. Put, Remove, Get,
// Named, All and Dependents then serve it, as do transactions and the invalidation of plans.
type Object interface {
	// ID returns the object's OID.
	ID() types.OID
	// Names returns the names that lead to the object.
	Names() []Name
	// Uses returns the OIDs of all that the object needs, its schema included. It may hold
	// duplicates, zeros, and the OIDs of things that are built in.
	Uses() []types.OID
	// storeIn sets the record's field for this kind.
	storeIn(r *record)
}

// Standalone is an Object in a schema that is no relation, such as a type or a routine. DROP follows
// the dependencies of all such kinds alike, through Uses.
type Standalone interface {
	Object
	// Describe names the object as messages do, as in "type mood".
	Describe(c *Catalog) string
}

// OIDsOf returns the OIDs that lead to an object: its own, and those that a method Parts lists.
func OIDsOf(o Object) []types.OID {
	whole, hasParts := o.(interface{ Parts() []types.OID })
	if hasParts {
		return append(whole.Parts(), o.ID())
	}
	return []types.OID{o.ID()}
}

// Namespace tells apart the kinds of name that do not clash with one another.
type Namespace byte

// The namespaces. They are not stored.
const (
	DatabaseNames Namespace = iota
	SchemaNames
	// RelationNames has the names of indexes too, which lead to their tables.
	RelationNames
	// ConstraintNames lead to tables. Several tables of a schema may hold the same one.
	ConstraintNames
	// RoutineNames are held by all overloads.
	RoutineNames
	// TypeNames has the names of users' types. Those of row types are among the RelationNames.
	TypeNames
	RoleNames
	// RightsNames have no text, and in place of a schema the object that the rights are on.
	RightsNames
	StatisticsNames
	SubscriptionNames
)

// Name is a name in a schema, or in none if Schema is 0.
type Name struct {
	Space  Namespace
	Schema types.OID
	Text   string
}

// record is an entry of the metadata. It holds one object.
type record struct {
	// In is the object's database, or 0 if it belongs to the whole cluster.
	In       types.OID `json:"in,omitempty"`
	Database *Database `json:"database,omitempty"`
	Schema   *Schema   `json:"schema,omitempty"`
	Relation *Relation `json:"relation,omitempty"`
	Type     *Type     `json:"type,omitempty"`
	Routine  *Routine  `json:"routine,omitempty"`
	Role     *Role     `json:"role,omitempty"`
	Rights   *Rights   `json:"rights,omitempty"`

	Statistics   *Statistics   `json:"statistics,omitempty"`
	Subscription *Subscription `json:"subscription,omitempty"`
	Progress     *Progress     `json:"progress,omitempty"`

	// LastOID is the last OID that had been given out, so that a restart goes on above all in use.
	LastOID types.OID `json:"lastOID"`
}

// object returns the field that is set, or nil.
func (r *record) object() Object {
	switch {
	case r.Database != nil:
		return r.Database
	case r.Schema != nil:
		return r.Schema
	case r.Type != nil:
		return r.Type
	case r.Routine != nil:
		return r.Routine
	case r.Relation != nil:
		return r.Relation
	case r.Role != nil:
		return r.Role
	case r.Rights != nil:
		return r.Rights
	case r.Statistics != nil:
		return r.Statistics
	case r.Subscription != nil:
		return r.Subscription
	case r.Progress != nil:
		return r.Progress
	}
	return nil
}

func entryName(database types.OID, o Object) string {
	if rights, ok := o.(*Rights); ok {
		return fmt.Sprintf("%d/%d/rights", database, rights.Object)
	}
	return fmt.Sprintf("%d/%d", database, o.ID())
}

// recordOf decodes an entry once, however many versions of the metadata hold it.
func recordOf(name string, entry *kv.Entry) (*record, error) {
	return kv.Remember(&entry.Memo, func() (*record, error) {
		r := new(record)
		err := json.Unmarshal(entry.Value, r)
		if err != nil {
			return nil, pgerr.New(pgerr.DataCorrupted, "catalog entry %s is damaged: %v", name, err)
		}
		if r.object() == nil {
			return nil, pgerr.New(pgerr.DataCorrupted, "catalog entry %s holds no known kind of object", name)
		}
		if r.Schema != nil {
			r.Schema.Temporary = entry.Temporary
		}
		return r, nil
	})
}

// ID implements Object.
func (d *Database) ID() types.OID { return d.OID }

// Names implements Object.
func (d *Database) Names() []Name { return []Name{{Space: DatabaseNames, Text: d.Name}} }

// Uses implements Object.
func (d *Database) Uses() []types.OID { return nil }

func (d *Database) storeIn(r *record) { r.In, r.Database = 0, d }

// ID implements Object.
func (s *Schema) ID() types.OID { return s.OID }

// Names implements Object.
func (s *Schema) Names() []Name { return []Name{{Space: SchemaNames, Text: s.Name}} }

// Uses implements Object.
func (s *Schema) Uses() []types.OID { return nil }

func (s *Schema) storeIn(r *record) { r.Schema = s }

// ID implements Object.
func (r *Relation) ID() types.OID { return r.OID }

// Names implements Object.
func (r *Relation) Names() []Name {
	names := []Name{{RelationNames, r.Schema, r.Name}}
	for _, index := range r.Indexes {
		names = append(names, Name{RelationNames, r.Schema, index.Name})
	}
	for _, constraint := range r.Constraints {
		names = append(names, Name{ConstraintNames, r.Schema, constraint.Name})
	}
	return names
}

// Uses implements Object.
func (r *Relation) Uses() []types.OID {
	used := AppendUses([]types.OID{r.Schema}, r.Definition)
	for _, column := range r.Columns {
		used = AppendUses(append(used, column.TypeOID), column.Default, column.Generated)
	}
	for _, constraint := range r.Constraints {
		used = AppendUses(used, constraint.Condition)
		if constraint.References != nil {
			used = append(used, constraint.References.Table)
		}
	}
	for _, index := range r.Indexes {
		used = AppendUses(used, index.Predicate)
		for _, key := range index.Keys {
			used = AppendUses(used, key.Expr)
		}
	}
	if r.Bound != nil {
		used = append(used, r.Bound.Parent)
	}
	if r.PartitionKey != nil {
		for _, key := range r.PartitionKey.Keys {
			used = AppendUses(used, key.Expr)
		}
	}
	if r.Sequence != nil {
		used = append(used, r.Sequence.OwnerTable)
	}
	return used
}

func (r *Relation) storeIn(entry *record) { entry.Relation = r }

// Parts returns the OIDs of the relation's indexes and types, which lead to it as its own does.
func (r *Relation) Parts() []types.OID {
	parts := make([]types.OID, len(r.Indexes))
	for i, index := range r.Indexes {
		parts[i] = index.OID
	}
	if r.HasRowType() {
		parts = append(parts, companions(r.OID)...)
	}
	return parts
}

// AppendUses appends what pieces of stored SQL name. Any of them may be nil.
func AppendUses(used []types.OID, pieces ...*plan.StoredSQL) []types.OID {
	for _, sql := range pieces {
		if sql == nil {
			continue
		}
		for _, bound := range sql.Relations {
			used = append(used, bound.OID)
		}
		for _, bound := range sql.Types {
			used = append(used, bound.OID)
		}
		for _, bound := range sql.Functions {
			used = append(used, bound.OID)
		}
	}
	return used
}
