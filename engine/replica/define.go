package replica

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// Local is a session on the Oriel server.
type Local interface {
	// Exec runs statements.
	Exec(sql string) error
	// Value returns the text of the one value of a query, which is empty for NULL or no row.
	Value(sql string) (string, error)
	// CopyFrom runs a COPY FROM STDIN.
	CopyFrom(sql string, rows io.Reader) error
}

// Definer creates the local counterparts of the source's objects, inside a local transaction.
type Definer struct {
	ctx    context.Context
	source *Source
	local  Local
	// note tells the user of something that could not be kept.
	note func(string)

	types map[typeKey]localType
	// usual is the collation to name where the source has its database's, or empty if the local one is the same.
	usual string
}

type typeKey struct {
	oid uint32
	mod int32
}

// localType is how a type of the source is spelled here.
type localType struct {
	sql        string
	collatable bool
	// lacking names the type for which text stands in, if any.
	lacking string
}

// databaseLocale is the query for the provider and the locale of a database's collation. The column for the
// locale of providers other than libc has had two names.
const databaseLocale = `SELECT datlocprovider::text ||
		coalesce(to_jsonb(d) ->> 'datlocale', to_jsonb(d) ->> 'daticulocale', datcollate)
	FROM pg_database d WHERE datname = current_database()`

// NewDefiner returns a definer, which reads the source as it goes.
func NewDefiner(ctx context.Context, source *Source, local Local, note func(string)) (*Definer, error) {
	d := &Definer{ctx: ctx, source: source, local: local, note: note, types: map[typeKey]localType{}}
	var theirs string
	if err := source.Each(ctx, databaseLocale, nil, []any{&theirs}, nil); err != nil {
		return nil, err
	}
	ours, err := local.Value(databaseLocale)
	if err != nil {
		return nil, err
	}
	switch wanted := collationOf(theirs); {
	case wanted == nil:
		note(fmt.Sprintf("Oriel lacks the source's locale %s, so text orders as in the local database", theirs[1:]))
	case wanted != collationOf(ours):
		d.usual = wanted.Name
	}
	return d, nil
}

// collationOf takes the result of databaseLocale. It returns nil if there is no such collation.
func collationOf(described string) *collation.Collation {
	switch locale := described[min(1, len(described)):]; locale {
	case "", "C", "POSIX":
		return collation.C
	default:
		return collation.OfLocale(collation.Provider(described[0]), locale)
	}
}

// attempt runs a statement that the copy can do without. If that fails, it notes what is left out.
func (d *Definer) attempt(what, sql string) error {
	if err := d.local.Exec("SAVEPOINT attempt"); err != nil {
		return err
	}
	if err := d.local.Exec(sql); err != nil {
		d.note(fmt.Sprintf("%s is left out: %v", what, err))
		return d.local.Exec("ROLLBACK TO attempt; RELEASE attempt")
	}
	return d.local.Exec("RELEASE attempt")
}

func (d *Definer) needSchema(name string) error {
	found, err := d.local.Value("SELECT to_regnamespace(" + parser.QuoteLiteral(Quote(name)) + ")")
	if err != nil || found != "" {
		return err
	}
	return d.local.Exec("CREATE SCHEMA " + Quote(name))
}

// CreateTable creates a table with no keys, and the schemas and types that it needs. A partitioned table
// becomes a plain one. A generated column that is not among the table's Columns is computed here.
func (d *Definer) CreateTable(t *Table) error {
	if err := d.needSchema(t.Schema); err != nil {
		return err
	}
	var columns []string
	for _, c := range t.Columns {
		sql, err := d.columnType(t, c)
		if err != nil {
			return err
		}
		if c.NotNull {
			sql += " NOT NULL"
		}
		columns = append(columns, Quote(c.Name)+" "+sql)
	}
	err := d.local.Exec(fmt.Sprintf("CREATE TABLE %s (%s)", t, strings.Join(columns, ", ")))
	for _, g := range t.Generated {
		if err == nil && columnNamed(t.Columns, g.Name) == nil {
			err = d.addGenerated(t, g)
		}
	}
	return err
}

// AddKeys gives a table that CreateTable has made its keys. That is quicker once it has its rows.
func (d *Definer) AddKeys(t *Table) error {
	for _, key := range t.Keys {
		if err := d.addKey(t.String(), t, key); err != nil {
			return err
		}
	}
	return nil
}

func columnNamed(columns []catalog.SourceColumn, name string) *catalog.SourceColumn {
	for i := range columns {
		if columns[i].Name == name {
			return &columns[i]
		}
	}
	return nil
}

func (d *Definer) addKey(local string, t *Table, key catalog.SourceKey) error {
	kind := "UNIQUE"
	if key.Primary {
		kind = "PRIMARY KEY"
	}
	return d.attempt("the key "+key.Name, fmt.Sprintf("ALTER TABLE %s ADD CONSTRAINT %s %s (%s)",
		local, Quote(key.Name), kind, quoteAll(keyNames(&t.SourceShape, key))))
}

func (d *Definer) addGenerated(t *Table, g Generated) error {
	sql, err := d.columnType(t, g.SourceColumn)
	if err != nil {
		return err
	}
	var expression string
	err = d.source.Each(d.ctx, "SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = $1 AND adnum = $2",
		[]any{t.OID, g.Number}, []any{&expression}, nil)
	if err != nil {
		return err
	}
	return d.attempt(fmt.Sprintf("the generated column %s.%s", t.Name, g.Name),
		fmt.Sprintf("ALTER TABLE %s ADD %s %s GENERATED ALWAYS AS (%s) STORED", t, Quote(g.Name), sql, expression))
}

// columnType spells the type of a column, with its collation.
func (d *Definer) columnType(t *Table, c catalog.SourceColumn) (string, error) {
	return d.collatedType(t.Name+"."+c.Name, typeKey{c.Type, c.Mod}, c.Collation)
}

// collatedType spells a type with a collation, for a subject that notes can name.
func (d *Definer) collatedType(subject string, key typeKey, named string) (string, error) {
	local, err := d.typeOf(key)
	if err != nil {
		return "", err
	}
	if local.lacking != "" {
		d.note(fmt.Sprintf("%s is %s, as Oriel lacks the type %s", subject, local.sql, local.lacking))
	}
	if named == "default" {
		named = d.usual
	}
	switch {
	case named == "" || !local.collatable:
		return local.sql, nil
	case collation.Named(named) == nil:
		d.note(fmt.Sprintf("%s orders as other text does, as Oriel lacks the collation %s", subject, named))
		named = cmp.Or(d.usual, "default")
	}
	return local.sql + " COLLATE " + Quote(named), nil
}

// sourceType is a row of the source's pg_type.
type sourceType struct {
	oid                uint32
	schema, name, kind string
	// sql is what format_type gives.
	sql, collation string
	// inner is the type of an array's elements or of a range's bounds, or a domain's base.
	inner    typeKey
	relation uint32
	isArray  bool
}

func (t *sourceType) String() string { return Qualify(t.schema, t.name) }

func (d *Definer) readType(key typeKey) (*sourceType, error) {
	t := &sourceType{oid: key.oid}
	return t, d.source.Each(d.ctx,
		`SELECT nspname, typname, typtype::text, format_type(t.oid, $2), coalesce(collname, ''),
			coalesce(rngsubtype, nullif(typbasetype, 0), typelem), typtypmod, typrelid,
			EXISTS (SELECT FROM pg_type e WHERE e.typarray = t.oid AND e.typdelim = ',')
		FROM pg_type t JOIN pg_namespace n ON n.oid = typnamespace
		LEFT JOIN pg_collation c ON c.oid = typcollation LEFT JOIN pg_range ON rngtypid = t.oid WHERE t.oid = $1`,
		[]any{key.oid, key.mod},
		[]any{&t.schema, &t.name, &t.kind, &t.sql, &t.collation, &t.inner.oid, &t.inner.mod, &t.relation,
			&t.isArray}, nil)
}

// typeOf returns the local type for one of the source's, which it creates if there is none of that name.
func (d *Definer) typeOf(key typeKey) (localType, error) {
	if known, ok := d.types[key]; ok {
		return known, nil
	}
	t, err := d.readType(key)
	if err != nil {
		return localType{}, err
	}
	local := localType{sql: t.sql, collatable: t.collation != ""}
	switch {
	case t.isArray:
		local, err = d.typeOf(typeKey{t.inner.oid, key.mod})
		local.sql += "[]"
	case t.schema == "pg_catalog" && isPortable(t):
	case t.kind == "e":
		err = d.create(t, func() error { return d.local.Exec(fmt.Sprintf("CREATE TYPE %s AS ENUM ()", t)) })
		if err == nil {
			err = d.addLabels(t)
		}
	case t.kind == "d":
		err = d.create(t, func() error { return d.createDomain(t) })
	case t.kind == "c" && t.schema != "pg_catalog":
		err = d.create(t, func() error { return d.createComposite(t) })
	case t.kind == "r":
		err = d.create(t, func() error { return d.createRange(t) })
	case t.name == "citext":
		err = d.create(t, func() error {
			return d.attempt("citext", "CREATE EXTENSION citext SCHEMA "+Quote(t.schema))
		})
	default:
		local = localType{sql: "text", collatable: true, lacking: t.sql}
	}
	if err == nil && !t.isArray && local.lacking == "" {
		local, err = d.orText(local)
	}
	d.types[key] = local
	return local, err
}

// isPortable reports whether Oriel has a built-in type, and reads its values to mean the same. Those of
// regclass and its like name objects of the source.
func isPortable(t *sourceType) bool {
	own := types.ByOID(types.OID(t.oid))
	return own != nil && own.Name == t.name && own.Category != types.CategoryPseudo &&
		!strings.HasPrefix(t.name, "reg") && own != types.ACLItem && own != types.NodeTree
}

func (d *Definer) exists(typeName string) (bool, error) {
	found, err := d.local.Value("SELECT to_regtype(" + parser.QuoteLiteral(typeName) + ")")
	return found != "", err
}

// orText returns text in place of a type that could not be made.
func (d *Definer) orText(t localType) (localType, error) {
	exists, err := d.exists(t.sql)
	if !exists {
		return localType{sql: "text", collatable: true, lacking: t.sql}, err
	}
	return t, nil
}

func (d *Definer) create(t *sourceType, define func() error) error {
	exists, err := d.exists(t.String())
	if err != nil || exists {
		return err
	}
	if err := d.needSchema(t.schema); err != nil {
		return err
	}
	return define()
}

// AddLabels brings the enums that a table uses up to date. Those that an old shape has whole are left alone.
func (d *Definer) AddLabels(t *Table, old *catalog.SourceShape) error {
	done := map[uint32]bool{}
	for _, label := range t.Labels {
		if done[label.Type] || old != nil && slices.Contains(old.Labels, label) {
			continue
		}
		done[label.Type] = true
		enum, err := d.readType(typeKey{label.Type, -1})
		if err == nil {
			err = d.addLabels(enum)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addLabels gives the local enum of the same name, if there is one, the labels that it lacks.
func (d *Definer) addLabels(t *sourceType) error {
	name := parser.QuoteLiteral(t.String())
	kind, err := d.local.Value("SELECT typtype FROM pg_type WHERE oid = to_regtype(" + name + ")")
	if err != nil || kind != "e" {
		return err
	}
	var labels []string
	err = d.source.Each(d.ctx,
		"SELECT array(SELECT enumlabel::text FROM pg_enum WHERE enumtypid = $1 ORDER BY enumsortorder)",
		[]any{t.oid}, []any{&labels}, nil)
	// Going backward, each label has its successor in place already.
	place := ""
	for i := len(labels) - 1; i >= 0 && err == nil; i-- {
		label := parser.QuoteLiteral(labels[i])
		err = d.local.Exec(fmt.Sprintf("ALTER TYPE %s ADD VALUE IF NOT EXISTS %s%s", t, label, place))
		place = " BEFORE " + label
	}
	return err
}

func (d *Definer) createDomain(t *sourceType) error {
	base, err := d.collatedType("the domain "+t.name, t.inner, t.collation)
	if err != nil {
		return err
	}
	if err := d.local.Exec(fmt.Sprintf("CREATE DOMAIN %s AS %s", t, base)); err != nil {
		return err
	}
	var name, definition string
	var constraints [][2]string
	err = d.source.Each(d.ctx, `SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint
		WHERE contypid = $1 AND convalidated ORDER BY conname`,
		[]any{t.oid}, []any{&name, &definition},
		func() { constraints = append(constraints, [2]string{name, definition}) })
	for _, c := range constraints {
		if err == nil {
			sql := fmt.Sprintf("ALTER DOMAIN %s ADD CONSTRAINT %s %s", t, Quote(c[0]), c[1])
			err = d.attempt("the constraint "+c[0], sql)
		}
	}
	return err
}

func (d *Definer) createComposite(t *sourceType) error {
	described, err := d.source.Describe(d.ctx, []uint32{t.relation})
	if err != nil || described[0].Kind != "c" { // The type of a table's rows must leave its name to the table.
		return err
	}
	var fields []string
	for _, c := range described[0].Columns {
		sql, err := d.columnType(described[0], c)
		if err != nil {
			return err
		}
		fields = append(fields, Quote(c.Name)+" "+sql)
	}
	return d.local.Exec(fmt.Sprintf("CREATE TYPE %s AS (%s)", t, strings.Join(fields, ", ")))
}

// createRange makes no range of text, whose bounds might be in another order here.
func (d *Definer) createRange(t *sourceType) error {
	subtype, err := d.typeOf(t.inner)
	if err != nil || subtype.collatable {
		return err
	}
	return d.attempt("the type "+t.name, fmt.Sprintf("CREATE TYPE %s AS RANGE (subtype = %s)", t, subtype.sql))
}
