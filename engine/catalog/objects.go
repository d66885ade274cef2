// Package catalog describes databases and what is in them. It is a part of the server, not an API.
//
// Each Object, such as a database, a schema or a relation, is one JSON entry in the store's metadata,
// named "database/object" by OIDs, so the catalog commits, rolls back and is seen together with the data.
// Descriptions are immutable: a change puts a changed copy.
package catalog

import (
	"encoding/json"
	"slices"

	"github.com/orieldb/oriel/kv"
	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/types"
)

// The OIDs that PostgreSQL fixes, and the first of those that it gives out.
const (
	PostgresDatabase  types.OID = 5
	CatalogSchema     types.OID = 11
	PublicSchema      types.OID = 2200
	InformationSchema types.OID = 13000
	FirstUserOID      types.OID = 16384
)

// Database is a database.
type Database struct {
	// Collation and Ctype name the collations that give text its default order and its letters. Empty is C.
	Collation string `json:"collation,omitempty"`
	Ctype     string `json:"ctype,omitempty"`

	OID     types.OID `json:"oid"`
	Name    string    `json:"name"`
	Comment string    `json:"comment,omitempty"`
	// Settings has name=value for the start of a session.
	Settings []string `json:"settings,omitempty"`
}

// Template is a database that is neither stored nor listed, and stays empty. It is there for the scripts of
// pg_dumpall and for other tools, which connect to it.
var Template = &Database{OID: 1, Name: "template1"}

// Schema is a schema.
type Schema struct {
	OID     types.OID `json:"oid"`
	Name    string    `json:"name"`
	Comment string    `json:"comment,omitempty"`
	// Temporary schemas belong to one session each.
	Temporary bool `json:"-"`
}

// System reports whether the schema is pg_catalog or information_schema.
func (s *Schema) System() bool { return s.OID == CatalogSchema || s.OID == InformationSchema }

// Relation is a table, a view, a materialized view or a sequence.
type Relation struct {
	OID       types.OID         `json:"oid"`
	Schema    types.OID         `json:"schema"`
	Name      string            `json:"name"`
	Kind      plan.RelationKind `json:"kind"`
	Temporary bool              `json:"temporary,omitempty"`
	// Unlogged is only remembered: all tables are logged.
	Unlogged bool     `json:"unlogged,omitempty"`
	OnCommit OnCommit `json:"onCommit,omitempty"`
	// ReplicaIdentity is pg_class.relreplident, or empty for the default, and ReplicaIndex the index that it
	// may name. They are only remembered.
	ReplicaIdentity string    `json:"replicaIdentity,omitempty"`
	ReplicaIndex    types.OID `json:"replicaIndex,omitempty"`
	// Options are the storage parameters, as name=value. All but those of views are only remembered.
	Options []string `json:"options,omitempty"`
	Comment string   `json:"comment,omitempty"`

	// Columns leaves out dropped columns. LastColumn is the highest ID ever given, and LastHidden
	// counts the columns that were ever stored for the keys of indexes.
	Columns     []Column     `json:"columns"`
	LastColumn  int          `json:"lastColumn"`
	LastHidden  int          `json:"lastHidden,omitempty"`
	Constraints []Constraint `json:"constraints,omitempty"`
	Indexes     []Index      `json:"indexes,omitempty"`

	// PartitionKey is set for a partitioned table, and Bound for a partition.
	PartitionKey *PartitionKey   `json:"partitionKey,omitempty"`
	Bound        *PartitionBound `json:"bound,omitempty"`

	// Definition is the query of a view, or of a materialized view, and RuleOID its row in pg_rewrite.
	Definition  *plan.StoredSQL `json:"definition,omitempty"`
	RuleOID     types.OID       `json:"ruleOID,omitempty"`
	Unpopulated bool            `json:"unpopulated,omitempty"`
	Sequence    *Sequence       `json:"sequence,omitempty"`
}

// OnCommit is what becomes of a temporary table when a transaction commits.
type OnCommit string

// The actions; the rows are kept if there is none.
const (
	DeleteRows OnCommit = "delete rows"
	DropTable  OnCommit = "drop"
)

// Column is a column of a relation.
type Column struct {
	// ID is attnum.
	ID      int       `json:"id"`
	Name    string    `json:"name"`
	TypeOID types.OID `json:"type"`
	Mod     types.Mod `json:"mod"`
	// StoredAs is the built-in type under which the store keeps the values of a user's type.
	StoredAs types.OID `json:"storedAs,omitempty"`
	// Collation is the name of the column's collation, if that is not its type's.
	Collation string `json:"collation,omitempty"`
	// At most one of Default, Generated and Identity is set. DefaultOID is the row of either of the
	// first two in pg_attrdef.
	Default    *plan.StoredSQL `json:"default,omitempty"`
	Generated  *plan.StoredSQL `json:"generated,omitempty"`
	DefaultOID types.OID       `json:"defaultOID,omitempty"`
	Identity   plan.Identity   `json:"identity,omitempty"`
	// Sequence feeds an identity column.
	Sequence types.OID `json:"sequence,omitempty"`
	// These are only remembered, as pg_attribute has them. Each is zero for the default.
	StatisticsTarget *int   `json:"statisticsTarget,omitempty"`
	Storage          string `json:"storage,omitempty"`
	Compression      string `json:"compression,omitempty"`
	// Missing is the packed value of the rows that are older than the column.
	Missing []byte `json:"missing,omitempty"`
	Comment string `json:"comment,omitempty"`
}

// ConstraintKind is pg_constraint.contype.
type ConstraintKind string

// The kinds.
const (
	NotNull    ConstraintKind = "n"
	Check      ConstraintKind = "c"
	PrimaryKey ConstraintKind = "p"
	Unique     ConstraintKind = "u"
	ForeignKey ConstraintKind = "f"
)

// Constraint is a constraint of a table.
type Constraint struct {
	OID  types.OID      `json:"oid"`
	Name string         `json:"name"`
	Kind ConstraintKind `json:"kind"`
	// Columns are the IDs of the key, or of the columns that a check reads.
	Columns   []int           `json:"columns,omitempty"`
	Condition *plan.StoredSQL `json:"condition,omitempty"`
	// Index enforces a primary key or a unique constraint; for a foreign key it is the referenced one.
	Index      types.OID  `json:"index,omitempty"`
	References *Reference `json:"references,omitempty"`
	// Parent is the constraint of the partitioned table that this one stands for, if any.
	Parent types.OID `json:"parent,omitempty"`
	// NotValid says that the rows from before the constraint were not checked.
	NotValid  bool   `json:"notValid,omitempty"`
	NoInherit bool   `json:"noInherit,omitempty"`
	Comment   string `json:"comment,omitempty"`
}

// Action is pg_constraint.confdeltype.
type Action string

// The actions.
const (
	NoAction   Action = "a"
	Restrict   Action = "r"
	Cascade    Action = "c"
	SetNull    Action = "n"
	SetDefault Action = "d"
)

// Reference is what a foreign key refers to.
type Reference struct {
	Table     types.OID `json:"table"`
	Columns   []int     `json:"columns"`
	MatchFull bool      `json:"matchFull,omitempty"`
	OnUpdate  Action    `json:"onUpdate"`
	OnDelete  Action    `json:"onDelete"`
	// DeleteSets limits ON DELETE SET NULL or SET DEFAULT to some of the key's columns.
	DeleteSets []int `json:"deleteSets,omitempty"`
	// A key that is Deferrable can be checked at commit; one that is Deferred is, unless asked otherwise.
	Deferrable bool `json:"deferrable,omitempty"`
	Deferred   bool `json:"deferred,omitempty"`
}

// Index is an index of a table. See storage.go for what is stored of it.
type Index struct {
	OID        types.OID       `json:"oid"`
	Name       string          `json:"name"`
	Method     string          `json:"method"`
	Keys       []IndexKey      `json:"keys"`
	Include    []int           `json:"include,omitempty"`
	Predicate  *plan.StoredSQL `json:"predicate,omitempty"`
	Unique     bool            `json:"unique,omitempty"`
	NullsEqual bool            `json:"nullsEqual,omitempty"`
	// Parent is the index of the partitioned table that this one stands for, if any.
	Parent types.OID `json:"parent,omitempty"`
	// Incomplete marks an index of a partitioned table for which some partition has none yet.
	Incomplete bool `json:"incomplete,omitempty"`
	// Clustered marks the index in whose order the table is kept.
	Clustered bool `json:"clustered,omitempty"`
	// Hidden is the first of the columns that are stored for an index that NeedsHidden, one for each key.
	Hidden  int      `json:"hidden,omitempty"`
	Options []string `json:"options,omitempty"`
	Comment string   `json:"comment,omitempty"`
}

// IndexKey is a column's ID, or else an expression.
type IndexKey struct {
	Column int             `json:"column,omitempty"`
	Expr   *plan.StoredSQL `json:"expr,omitempty"`
	// Name is the key's name in pg_attribute.
	Name    string    `json:"name"`
	TypeOID types.OID `json:"type"`
	// StoredAs is as for a Column.
	StoredAs types.OID `json:"storedAs,omitempty"`
	// Collation is the name given with COLLATE, if any. It does not change the stored order.
	Collation  string `json:"collation,omitempty"`
	Descending bool   `json:"descending,omitempty"`
	NullsFirst bool   `json:"nullsFirst,omitempty"`
	// Class is the operator class, if one was named.
	Class string `json:"class,omitempty"`
}

// Sequence is what a relation of that kind adds.
type Sequence struct {
	kv.Sequence
	TypeOID types.OID `json:"type"`
	Start   int64     `json:"start"`
	// Cache is only remembered.
	Cache int64 `json:"cache"`
	// OwnerTable and OwnerColumn are set for a sequence that is dropped with a column.
	OwnerTable  types.OID `json:"ownerTable,omitempty"`
	OwnerColumn int       `json:"ownerColumn,omitempty"`
	Identity    bool      `json:"identity,omitempty"`
}

// Clone returns a copy that can be changed, and then put.
func (r *Relation) Clone() *Relation {
	clone := new(Relation)
	if err := json.Unmarshal(encode(r), clone); err != nil {
		panic(err)
	}
	return clone
}

func encode(value any) []byte {
	data, err := json.Marshal(value)
	if err != nil {
		panic(err) // Descriptions are plain data.
	}
	return data
}

func find[T any](list []T, match func(*T) bool) *T {
	for i := range list {
		if match(&list[i]) {
			return &list[i]
		}
	}
	return nil
}

// Column returns the column with an ID, or nil.
func (r *Relation) Column(id int) *Column {
	return find(r.Columns, func(c *Column) bool { return c.ID == id })
}

// ColumnNamed returns the column with a name, or nil.
func (r *Relation) ColumnNamed(name string) *Column {
	return find(r.Columns, func(c *Column) bool { return c.Name == name })
}

// Ordinal returns the place in Columns of the column with an ID, or -1.
func (r *Relation) Ordinal(id int) int {
	return slices.IndexFunc(r.Columns, func(c Column) bool { return c.ID == id })
}

// Index returns the index with an OID, or nil.
func (r *Relation) Index(oid types.OID) *Index {
	return find(r.Indexes, func(i *Index) bool { return i.OID == oid })
}

// IndexNamed returns the index with a name, or nil.
func (r *Relation) IndexNamed(name string) *Index {
	return find(r.Indexes, func(i *Index) bool { return i.Name == name })
}

// ClusteredIndex returns the index in whose order the table is kept, or nil.
func (r *Relation) ClusteredIndex() *Index {
	return find(r.Indexes, func(i *Index) bool { return i.Clustered })
}

// ConstraintNamed returns the constraint with a name, or nil.
func (r *Relation) ConstraintNamed(name string) *Constraint {
	return find(r.Constraints, func(c *Constraint) bool { return c.Name == name })
}

// ConstraintOf returns the primary key or unique constraint that an index enforces, or nil.
func (r *Relation) ConstraintOf(index types.OID) *Constraint {
	return find(r.Constraints, func(c *Constraint) bool { return c.Index == index && c.Kind != ForeignKey })
}

// PrimaryKey returns the primary key, or nil.
func (r *Relation) PrimaryKey() *Constraint {
	return find(r.Constraints, func(c *Constraint) bool { return c.Kind == PrimaryKey })
}

// NotNull returns the NOT NULL constraint of a column, or nil.
func (r *Relation) NotNull(id int) *Constraint {
	return find(r.Constraints, func(c *Constraint) bool { return c.Kind == NotNull && c.Columns[0] == id })
}

// Stored reports whether the relation has rows in the store.
func (r *Relation) Stored() bool {
	return r.Kind == plan.OrdinaryTable && r.PartitionKey == nil || r.Kind == plan.MaterializedView
}

// KindName is how messages call a kind of relation.
func KindName(kind plan.RelationKind) string {
	switch kind {
	case plan.View:
		return "view"
	case plan.MaterializedView:
		return "materialized view"
	case plan.CompositeType:
		return "composite type"
	case plan.Sequence:
		return "sequence"
	case plan.Index:
		return "index"
	default:
		return "table"
	}
}

// KindPlural is the plural of KindName.
func KindPlural(kind plan.RelationKind) string {
	if kind == plan.Index {
		return "indexes"
	}
	return KindName(kind) + "s"
}
