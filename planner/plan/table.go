package plan

import (
	"cmp"
	"slices"

	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Catalog is what the planner needs to know of a database, as one statement sees it.
type Catalog interface {
	// Relation finds a relation, through the search path if schema is empty.
	// It returns nil, and no error, if there is none.
	Relation(schema, name string) (*Table, error)
	// RelationByOID is Relation for the references in StoredSQL.
	RelationByOID(oid types.OID) (*Table, error)
	// Database returns the name of the current database.
	Database() string

	// Type finds a type, built in or not, through the search path if schema is empty. It returns nil
	// if there is none. TypeByOID is Type for the references in StoredSQL.
	Type(schema, name string) *types.Type
	TypeByOID(oid types.OID) *types.Type
	// TypeSchema returns the schema that a type is in, and whether its name finds it without that.
	TypeSchema(t *types.Type) (schema string, visible bool)
	// Domain describes a domain as a table whose one column is VALUE.
	Domain(t *types.Type) *Table
	// Collation returns the database's default collation.
	Collation() *collation.Collation

	// Functions returns the users' functions of a name: those in a schema or, if that is empty, those
	// on the search path, in its order. FunctionByOID returns one of them, or nil.
	Functions(schema, name string) []*function.Function
	FunctionByOID(oid types.OID) *function.Function
	// Routine describes such a function further.
	Routine(oid types.OID) *Routine
	// PrecedesBuiltins reports whether the search path has a schema before pg_catalog.
	PrecedesBuiltins(schema string) bool

	// Check refuses what the current role has no privilege for. CheckSchema asks for USAGE, if there
	// is such a schema, and CheckRoutine for EXECUTE.
	Check(need *Need) error
	CheckSchema(name string) error
	CheckRoutine(oid types.OID) error
}

// RelationKind is pg_class.relkind.
type RelationKind byte

// The kinds. Relations of pg_catalog are ordinary tables that are System.
const (
	OrdinaryTable    RelationKind = 'r'
	View             RelationKind = 'v'
	MaterializedView RelationKind = 'm'
	Sequence         RelationKind = 'S'
	Index            RelationKind = 'i'
	// CompositeType has columns, and no rows.
	CompositeType RelationKind = 'c'
	// Domain is no relation in pg_class: it is the kind of the result of Catalog.Domain.
	Domain RelationKind = 'd'
)

// Table describes a relation to the planner.
type Table struct {
	OID          types.OID
	Schema, Name string
	Kind         RelationKind
	// SecurityBarrier keeps the conditions on a view from the rows that it leaves out. SecurityInvoker
	// makes it read with the privileges of its reader, and not of its owner.
	SecurityBarrier, SecurityInvoker bool
	Temporary                        bool
	// System relations are computed by the engine, and cannot be written.
	System bool
	// Columns leaves out dropped columns.
	Columns  []TableColumn
	Checks   []Check
	Uniques  []Unique
	Indexes  []TableIndex
	Computed []ComputedKey
	// Definition is the query of a view, or of a materialized view.
	Definition *StoredSQL
	// Order is the order in which a Scan that is Ordered yields the rows: that of CLUSTER,
	// or one that the rows happen to be stored in.
	Order []OrderColumn
	// A table that is Partitioned yields the rows of its partitions, or none if the query says Only.
	// PartitionColumns are the ordinals of the columns that decide which partition a row is in.
	Partitioned, Only bool
	PartitionColumns  []int
	// Files are the patterns of an External table. They are nil in a plan that only describes its statement.
	Files []string
	// Rows estimates the size.
	Rows int64
	// RowType and RowArrayType are set for a system relation, whose types have numbers of their own:
	// clients take a type for a user's if its OID is high.
	RowType, RowArrayType types.OID
}

// RowTypeOID returns the OID of the relation's row type.
func (t *Table) RowTypeOID() types.OID { return cmp.Or(t.RowType, t.OID|CompanionBit) }

// A type that comes with another object takes no OID of its own, but that object's with a bit set.
// So relations from before there were row types have them too. Both bits lie above all OIDs that are given out.
const (
	// CompanionBit marks the row type of a relation, and the multirange type of a range type.
	CompanionBit types.OID = 1 << 29
	// ArrayBit marks the array type of any type that is not built in.
	ArrayBit types.OID = 1 << 30
)

// Ordinal returns the index in Columns of the column with this ID, or -1.
func (t *Table) Ordinal(id int) int {
	return slices.IndexFunc(t.Columns, func(c TableColumn) bool { return c.ID == id })
}

// OrdinalOf returns the index in Columns of the column with this name, or -1.
func (t *Table) OrdinalOf(name string) int {
	return slices.IndexFunc(t.Columns, func(c TableColumn) bool { return c.Name == name })
}

// Identity is pg_attribute.attidentity, or 0.
type Identity byte

// The kinds of identity column.
const (
	IdentityAlways    Identity = 'a'
	IdentityByDefault Identity = 'd'
)

// TableColumn describes a column of a relation.
type TableColumn struct {
	// ID is attnum. It counts from 1, and survives renames and the dropping of other columns.
	ID      int
	Name    string
	Type    *types.Type
	Mod     types.Mod
	NotNull bool
	// Collation is set if it is not that of the type.
	Collation *collation.Collation
	// Default and Generated may be nil.
	Default, Generated *StoredSQL
	Identity           Identity
	// Sequence feeds an identity column.
	Sequence types.OID
}

// OrderColumn is one key of a table's sort order.
type OrderColumn struct {
	ID int
	vector.Direction
}

// Check is a CHECK constraint.
type Check struct {
	Name      string
	Condition *StoredSQL
}

// Unique is a unique index.
type Unique struct {
	Name string
	// Constraint is set if the index backs a PRIMARY KEY or UNIQUE constraint, of the same name.
	Constraint, Primary bool
	Keys                []UniqueKey
	// Predicate is set for a partial index.
	Predicate *StoredSQL
}

// UniqueKey is a column's ID, or else an expression.
type UniqueKey struct {
	ID   int
	Expr *StoredSQL
}

// StoredSQL is a view's query or an expression as the catalog keeps it: its text, and what each
// name in it meant when it was written. So it keeps its meaning when relations and columns are
// renamed or added, or the search path changes. The catalog stores it as JSON.
type StoredSQL struct {
	// Text is a whole CREATE [MATERIALIZED] VIEW statement, or an expression.
	Text string `json:"text"`
	// Grammar is the version of the syntax in which Text was written.
	Grammar parser.Grammar `json:"grammar,omitempty"`
	// Relations are those that Text names, also as regclass literals: what it depends on.
	Relations []BoundRelation `json:"relations,omitempty"`
	// Types and Functions are those that Text names, other than those of pg_catalog.
	Types     []BoundType     `json:"types,omitempty"`
	Functions []BoundFunction `json:"functions,omitempty"`
	// Files has an entry for each call of read_parquet.
	Files []BoundFiles `json:"files,omitempty"`
	// Own are the columns that an expression reads of the table that it belongs to.
	Own []BoundColumn `json:"own,omitempty"`
	// Literals holds the packed values of the literals whose meaning depended on the session,
	// such as a timestamptz with no zone, by type name and text.
	Literals map[string][]byte `json:"literals,omitempty"`
}

// BoundRelation is what a relation's name meant.
type BoundRelation struct {
	// Schema and Name are as written.
	Schema  string        `json:"schema,omitempty"`
	Name    string        `json:"name"`
	OID     types.OID     `json:"oid"`
	Columns []BoundColumn `json:"columns,omitempty"`
	// ByKey says that a GROUP BY relies on the relation's primary key.
	ByKey bool `json:"byKey,omitempty"`
}

// BoundType is what a type's name meant. Schema and Name are as written.
type BoundType struct {
	Schema string    `json:"schema,omitempty"`
	Name   string    `json:"name"`
	OID    types.OID `json:"oid"`
}

// BoundFunction is the function that a call meant.
type BoundFunction struct {
	// Call is the name as written, with the OIDs of the arguments' types and any names that they were given.
	Call string    `json:"call"`
	OID  types.OID `json:"oid"`
}

// BoundColumn is what a column's name meant.
type BoundColumn struct {
	ID   int    `json:"id"`
	Name string `json:"name"`
	// Used columns cannot be dropped, or change their type, while the SQL exists.
	Used bool `json:"used,omitempty"`
}

// RowOf returns a new column for each of a table's.
func RowOf(table *Table) []*Column {
	row := make([]*Column, len(table.Columns))
	for i, c := range table.Columns {
		row[i] = &Column{Name: c.Name, Of: c.Type, Mod: c.Mod, Relation: table.Name, Table: table.OID, Attribute: c.ID}
		if c.Collation != nil {
			row[i].Collation = Derivation{c.Collation, Implicit, nil}
		}
	}
	return row
}
