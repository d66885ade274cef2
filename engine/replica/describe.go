package replica

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
)

// Table is a table of the source.
type Table struct {
	catalog.SourceShape
	Schema, Name string
	// Kind is pg_class.relkind.
	Kind string
	// Leaves hold its rows: its partitions, or else the table itself.
	Leaves []Leaf
	// Generated has the table's generated columns, also those that are not among its Columns.
	Generated []Generated
}

// Leaf is a table that has rows of its own.
type Leaf struct {
	OID          uint32
	Schema, Name string
	// file is its relfilenode, which is 0 for a foreign table or a view.
	file uint32
	// readable says that the role may read it by its own name.
	readable bool
}

// Generated is a generated column.
type Generated struct {
	catalog.SourceColumn
	Virtual bool
}

// String spells the table's name for SQL.
func (t *Table) String() string { return Qualify(t.Schema, t.Name) }

func (t *Table) partitioned() bool { return t.Kind == "p" }

func (t *Table) columnNames() (names []string) {
	for _, c := range t.Columns {
		names = append(names, c.Name)
	}
	return names
}

// KeepColumns leaves out the columns that are not wanted, and the keys that have one of those.
func (t *Table) KeepColumns(wanted func(catalog.SourceColumn) bool) {
	t.Columns = slices.DeleteFunc(t.Columns, func(c catalog.SourceColumn) bool { return !wanted(c) })
	t.Keys = slices.DeleteFunc(t.Keys, func(key catalog.SourceKey) bool { return keyNames(&t.SourceShape, key) == nil })
}

// keyNames returns the names of a key's columns, or nil if the shape lacks one of them.
func keyNames(shape *catalog.SourceShape, key catalog.SourceKey) (names []string) {
	for _, number := range key.Columns {
		at := slices.IndexFunc(shape.Columns, func(c catalog.SourceColumn) bool { return c.Number == number })
		if at < 0 {
			return nil
		}
		names = append(names, shape.Columns[at].Name)
	}
	return names
}

// Version returns the source's major version.
func (s *Source) Version() int {
	text := s.conn.PgConn().ParameterStatus("server_version")
	digits := len(text) - len(strings.TrimLeft(text, "0123456789"))
	major, _ := strconv.Atoi(text[:digits])
	return major
}

// Describe reads the definitions of some tables, and returns them in order of name.
func (s *Source) Describe(ctx context.Context, oids []uint32) ([]*Table, error) {
	tables := map[uint32]*Table{}
	var t Table
	err := s.Each(ctx, `SELECT c.oid, nspname, relname, relkind::text
		FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace WHERE c.oid = ANY ($1)`,
		[]any{oids}, []any{&t.OID, &t.Schema, &t.Name, &t.Kind}, func() { tables[t.OID] = new(t) })
	for _, read := range []func(context.Context, []uint32, map[uint32]*Table) error{
		s.readColumns, s.readKeys, s.readLeaves, s.readLabels,
	} {
		if err == nil {
			err = read(ctx, slices.Collect(maps.Keys(tables)), tables)
		}
	}
	return slices.SortedFunc(maps.Values(tables), func(a, b *Table) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	}), err
}

func (s *Source) readColumns(ctx context.Context, oids []uint32, tables map[uint32]*Table) error {
	var table uint32
	var c catalog.SourceColumn
	var generated string
	var stamp int64
	return s.Each(ctx, `SELECT attrelid, attnum, attname, atttypid, atttypmod, attnotnull, coalesce(collname, ''),
			attgenerated::text, a.xmin::text::int8
		FROM pg_attribute a LEFT JOIN pg_collation c ON c.oid = attcollation
		WHERE attrelid = ANY ($1) AND attnum > 0 AND NOT attisdropped ORDER BY attrelid, attnum`,
		[]any{oids}, []any{&table, &c.Number, &c.Name, &c.Type, &c.Mod, &c.NotNull, &c.Collation, &generated, &stamp},
		func() {
			t := tables[table]
			t.Columns = append(t.Columns, c)
			t.Stamp += stamp
			if generated != "" {
				t.Generated = append(t.Generated, Generated{c, generated == "v"})
			}
		})
}

// readKeys leaves out deferrable keys, which the stream may violate for a while.
func (s *Source) readKeys(ctx context.Context, oids []uint32, tables map[uint32]*Table) error {
	var table uint32
	var key catalog.SourceKey
	var count int
	return s.Each(ctx, `SELECT indrelid, relname, indisprimary, string_to_array(indkey::text, ' ')::int2[], indnkeyatts
		FROM pg_index JOIN pg_class c ON c.oid = indexrelid
		WHERE indrelid = ANY ($1) AND indisunique AND indimmediate AND indisvalid AND NOT indisexclusion
			AND indpred IS NULL AND indexprs IS NULL
		ORDER BY indrelid, indisprimary DESC, relname`,
		[]any{oids}, []any{&table, &key.Name, &key.Primary, &key.Columns, &count},
		func() {
			key.Columns = slices.Clone(key.Columns[:count])
			tables[table].Keys = append(tables[table].Keys, key)
		})
}

func (s *Source) readLeaves(ctx context.Context, oids []uint32, tables map[uint32]*Table) error {
	var table uint32
	var leaf Leaf
	return s.Each(ctx, `WITH RECURSIVE tree (root, member) AS (
			SELECT oid, oid FROM pg_class WHERE oid = ANY ($1)
			UNION ALL
			SELECT root, inhrelid FROM tree JOIN pg_inherits ON inhparent = member
			JOIN pg_class c ON c.oid = inhrelid WHERE relispartition)
		SELECT root, c.oid, nspname, relname, relfilenode,
			coalesce(has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE'), false)
		FROM tree JOIN pg_class c ON c.oid = member JOIN pg_namespace n ON n.oid = relnamespace
		WHERE relkind <> 'p' ORDER BY 1, 2`,
		[]any{oids}, []any{&table, &leaf.OID, &leaf.Schema, &leaf.Name, &leaf.file, &leaf.readable},
		func() {
			t := tables[table]
			t.Leaves, t.Files = append(t.Leaves, leaf), append(t.Files, leaf.file)
		})
}

func (s *Source) readLabels(ctx context.Context, oids []uint32, tables map[uint32]*Table) error {
	var table uint32
	var label catalog.SourceLabel
	return s.Each(ctx, `WITH RECURSIVE used (root, type) AS (
			SELECT attrelid, atttypid FROM pg_attribute WHERE attrelid = ANY ($1) AND atttypid >= 16384
			UNION
			SELECT root, coalesce(atttypid, nullif(typbasetype, 0), typelem)
			FROM used JOIN pg_type t ON t.oid = type LEFT JOIN pg_attribute ON attrelid = typrelid)
		SELECT root, enumtypid, e.oid, enumlabel FROM used JOIN pg_enum e ON enumtypid = type ORDER BY 1, 2, 3`,
		[]any{oids}, []any{&table, &label.Type, &label.OID, &label.Text},
		func() { tables[table].Labels = append(tables[table].Labels, label) })
}

// Published describes the tables of some publications, with only the columns and the rows that those send.
func (s *Source) Published(ctx context.Context, publications []string) (_ []*Table, err error) {
	if s.snapshot == "" {
		if err := s.beginAt(ctx, ""); err != nil {
			return nil, err
		}
		defer func() { err = cmp.Or(err, s.thaw(ctx)) }()
	}
	columns, filters := map[uint32][]string{}, map[uint32][]string{}
	var table uint32
	var names []string
	var filter string
	err = s.Each(ctx, `SELECT c.oid, attnames::text[], coalesce(rowfilter, 'true') FROM pg_publication_tables
		JOIN pg_namespace n ON nspname = schemaname JOIN pg_class c ON relnamespace = n.oid AND relname = tablename
		WHERE pubname = ANY ($1) ORDER BY pubname`,
		[]any{publications}, []any{&table, &names, &filter},
		func() {
			columns[table] = append(columns[table], names...)
			filters[table] = append(filters[table], filter)
		})
	if err != nil {
		return nil, err
	}
	tables, err := s.Describe(ctx, slices.Collect(maps.Keys(filters)))
	if err != nil {
		return nil, err
	}
	viaRoot := map[uint32]bool{}
	for _, t := range tables {
		t.KeepColumns(func(c catalog.SourceColumn) bool { return slices.Contains(columns[t.OID], c.Name) })
		if !slices.Contains(filters[t.OID], "true") {
			t.Filter = "(" + strings.Join(filters[t.OID], ") OR (") + ")"
		}
		for _, leaf := range t.Leaves {
			viaRoot[leaf.OID] = viaRoot[leaf.OID] || t.partitioned()
		}
	}
	// Where one publication has a partition and another its root, the changes come under the root's name.
	return slices.DeleteFunc(tables, func(t *Table) bool { return viaRoot[t.OID] }), nil
}

// MissingPublications returns those of some publications that the source does not have.
func (s *Source) MissingPublications(ctx context.Context, names []string) (missing []string, err error) {
	err = s.Each(ctx,
		`SELECT array(SELECT unnest($1::text[]) EXCEPT SELECT pubname::text FROM pg_publication ORDER BY 1)`,
		[]any{names}, []any{&missing}, nil)
	return missing, err
}
