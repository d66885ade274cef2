package catalog

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"weak"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/parser"
	"github.com/orieldb/oriel/sql/types"
)

// Type implements plan.Catalog.
func (c *Catalog) Type(schema, name string) *types.Type {
	if schema == "pg_catalog" { // The grammar spells most built-in types so.
		return c.typeIn(systemSchemas[0], name)
	}
	for _, s := range c.schemasToSearch(schema) {
		if t := c.typeIn(s, name); t != nil {
			return t
		}
	}
	return nil
}

func (c *Catalog) typeIn(schema *Schema, name string) *types.Type {
	if t := types.ByName(name); t != nil && schema.OID == CatalogSchema {
		return t
	}
	for _, t := range StandardDomains {
		if t.Schema == schema.OID && t.Name == name {
			return c.instantiate(t)
		}
	}
	if t := FirstNamed[*Type](c, Name{TypeNames, schema.OID, name}); t != nil {
		if t.Name == name && t.Schema == schema.OID {
			return c.TypeByOID(t.OID)
		}
		return c.TypeByOID(t.OID | plan.CompanionBit)
	}
	if r := c.InSchema(schema.OID, name); r != nil && r.Name == name && r.HasRowType() {
		return c.TypeByOID(r.OID | plan.CompanionBit)
	}
	if system := c.Session.cluster.System; schema.System() && system != nil {
		if table := system.Relation(schema.Name, name); table != nil {
			return c.TypeByOID(table.RowTypeOID())
		}
	}
	if element, isArray := strings.CutPrefix(name, "_"); isArray {
		if t := c.typeIn(schema, element); t != nil {
			return t.Array
		}
	}
	return nil
}

// TypeByOID implements plan.Catalog.
func (c *Catalog) TypeByOID(oid types.OID) *types.Type {
	if t := types.ByOID(oid); t != nil {
		return t
	}
	var t *types.Type
	switch owner := Get[Object](c, OwnerOfType(oid)).(type) {
	case *Type:
		t = c.instantiate(owner)
		if t.IsRange() && oid&plan.CompanionBit != 0 {
			t = t.Ranges.Multirange
		}
	case *Relation:
		if owner.HasRowType() {
			t = c.rowType(owner)
		}
	case nil:
		isWanted := func(domain *Type) bool { return domain.OID == oid || arrayOID(domain.OID) == oid }
		if i := slices.IndexFunc(StandardDomains, isWanted); i >= 0 {
			t = c.instantiate(StandardDomains[i])
		} else {
			t = c.systemRowType(oid)
		}
	}
	switch {
	case t == nil || t.OID == oid:
		return t
	case t.Array.OID == oid:
		return t.Array
	}
	return nil
}

// ColumnType returns the type of a column.
func (c *Catalog) ColumnType(column *Column) *types.Type { return c.TypeByOID(column.TypeOID) }

// TypeSchema implements plan.Catalog.
func (c *Catalog) TypeSchema(t *types.Type) (schema string, visible bool) {
	schema = cmp.Or(t.Schema, "pg_catalog")
	if installed := Get[*Type](c, t.OID); installed != nil && installed.Kind == Installed {
		schema = c.Schema(installed.Schema).Name
	}
	found := c.Type("", t.Name)
	return schema, found != nil && found.OID == t.OID
}

// Domain implements plan.Catalog.
func (c *Catalog) Domain(t *types.Type) *plan.Table { return c.DescribeDomain(c.DescribedType(t.OID)) }

// DescribedType returns the description of a user's type or of one of the StandardDomains, or nil.
func (c *Catalog) DescribedType(oid types.OID) *Type {
	for _, t := range StandardDomains {
		if t.OID == oid {
			return t
		}
	}
	return Get[*Type](c, oid)
}

// DescribeDomain returns a domain as the planner sees it: as a table whose one column is VALUE.
func (c *Catalog) DescribeDomain(domain *Type) *plan.Table {
	value := plan.TableColumn{
		ID: 1, Name: "value", Type: c.TypeByOID(domain.Base), Mod: domain.Mod, NotNull: domain.NotNull() != nil,
		Collation: collation.Named(domain.Collation), Default: domain.Default,
	}
	table := &plan.Table{OID: domain.OID, Name: domain.Name, Kind: plan.Domain, Columns: []plan.TableColumn{value}}
	for _, constraint := range domain.Constraints {
		if constraint.Kind == Check {
			table.Checks = append(table.Checks, plan.Check{Name: constraint.Name, Condition: constraint.Condition})
		}
	}
	slices.SortFunc(table.Checks, func(a, b plan.Check) int { return strings.Compare(a.Name, b.Name) })
	return table
}

// Collation implements plan.Catalog.
func (c *Catalog) Collation() *collation.Collation {
	database := c.CurrentDatabase()
	return collation.Default(collation.Named(database.Collation), collation.Named(database.Ctype))
}

// PrecedesBuiltins implements plan.Catalog.
func (c *Catalog) PrecedesBuiltins(schema string) bool {
	position := slices.Index(c.searchPath, schema)
	return position >= 0 && position < slices.Index(c.searchPath, "pg_catalog")
}

// arrayOID numbers the array type of a user's type, or of one of the StandardDomains, which it precedes.
func arrayOID(element types.OID) types.OID {
	if slices.ContainsFunc(StandardDomains, func(domain *Type) bool { return domain.OID == element }) {
		return element - 1
	}
	return element | plan.ArrayBit
}

// identity names a type. Messages leave out the schemas that are on the usual search path.
func identity(oid types.OID, schema, name string) types.Identity {
	id := types.Identity{OID: oid, ArrayOID: arrayOID(oid), Schema: schema, Name: name,
		SQLName: parser.QuoteIdent(name)}
	if schema != "public" && !strings.HasPrefix(schema, "pg_") {
		id.SQLName = parser.QuoteIdent(schema) + "." + id.SQLName
	}
	return id
}

func (c *Catalog) instantiate(t *Type) *types.Type {
	schema := c.Schema(t.Schema).Name
	switch t.Kind {
	case Enum:
		return instanceOf(t, schema, nil, func() *types.Type {
			labels := make([]types.Label, len(t.Labels))
			for i, label := range t.Labels {
				labels[i] = types.Label{Name: label.Name, Code: label.Code}
			}
			return types.NewEnum(identity(t.OID, schema, t.Name), labels)
		})
	case Domain:
		base := c.TypeByOID(t.Base)
		return instanceOf(t, schema, []*types.Type{base}, func() *types.Type {
			return types.NewDomain(identity(t.OID, schema, t.Name), base, t.Mod, collation.Named(t.Collation))
		})
	case Range:
		subtype, other := c.TypeByOID(t.Base), c.Schema(t.MultirangeSchema).Name
		return instanceOf(t, schema+"\x00"+other, []*types.Type{subtype}, func() *types.Type {
			multirange := identity(t.OID|plan.CompanionBit, other, t.MultirangeName)
			return types.NewRange(identity(t.OID, schema, t.Name), multirange, subtype)
		})
	}
	return types.ByOID(t.OID)
}

func (c *Catalog) rowType(r *Relation) *types.Type {
	schema := c.Schema(r.Schema).Name
	parts := make([]*types.Type, len(r.Columns))
	for i := range r.Columns {
		parts[i] = c.ColumnType(&r.Columns[i])
	}
	return instanceOf(r, schema, parts, func() *types.Type {
		fields := make([]types.Field, len(r.Columns))
		for i, column := range r.Columns {
			fields[i] = types.Field{ID: column.ID, Name: column.Name, Type: parts[i], Mod: column.Mod}
			if parts[i].Collatable() {
				fields[i].Collation = cmp.Or(collation.Named(column.Collation), parts[i].Collation, c.Collation())
			}
		}
		return types.NewComposite(identity(r.OID|plan.CompanionBit, schema, r.Name), r.OID, fields)
	})
}

func (c *Catalog) systemRowType(oid types.OID) *types.Type {
	system := c.Session.cluster.System
	if system == nil || system.RelationOfType(oid) == nil {
		return nil
	}
	table := system.RelationOfType(oid)
	return instanceOf(table, table.Schema, nil, func() *types.Type {
		fields := make([]types.Field, len(table.Columns))
		for i, column := range table.Columns {
			fields[i] = types.Field{ID: column.ID, Name: column.Name, Type: column.Type, Mod: column.Mod}
		}
		id := identity(table.RowType, table.Schema, table.Name)
		id.ArrayOID = table.RowArrayType
		return types.NewComposite(id, table.OID, fields)
	})
}

// instances holds the types that are in use, as weak pointers, by their versions. Types compare by
// pointer, so all who look at one version must get one instance, in whatever snapshot they find it.
var instances sync.Map

// version is all that a type is made from.
type version struct {
	// description is immutable, and so is known by its address.
	description any
	// context has the name of the schema, and the addresses of the types inside. An instance keeps
	// those types alive, so their addresses are not used again while it can be found.
	context string
}

func instanceOf(description any, schema string, parts []*types.Type, build func() *types.Type) *types.Type {
	context := []byte(schema)
	for i, part := range parts {
		if !part.IsBuiltin() {
			context = fmt.Appendf(context, "\x00%d %p", i, part)
		}
	}
	key := version{description, string(context)}
	for {
		if known, found := instances.Load(key); found {
			if t := known.(weak.Pointer[types.Type]).Value(); t != nil {
				return t
			}
			instances.CompareAndDelete(key, known)
		}
		t := build()
		pointer := weak.Make(t)
		if _, raced := instances.LoadOrStore(key, pointer); !raced {
			runtime.AddCleanup(t, func(key version) { instances.CompareAndDelete(key, pointer) }, key)
			return t
		}
	}
}
