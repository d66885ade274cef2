package parquet

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/sql/types"
)

type shape uint8

const (
	primitive shape = iota
	structure
	list
	// mapping is a list whose elements have a key and a value.
	mapping
	// variant is a structure in an encoding that is not supported.
	variant
)

// node is a field, without the groups that Parquet wraps around the elements of lists and maps.
type node struct {
	name  string
	shape shape
	// present is the definition level from which the field is not NULL. A list has elements from the next
	// level on, and each of them but the first starts with the level repetition.
	present, repetition uint32
	// children are the fields of a structure, or the one element of a list or a mapping.
	children []*node
	leaf     *leaf
	// The leaves below the node are those from first up to end.
	first, end int
}

// The keys of Oriel's own metadata. Each value is a JSON object that gives the names of types by column.
const (
	// typesKey is for columns, or elements of lists, whose values are written as text.
	typesKey = "oriel.types"
	// foldersKey is for the columns of PARTITION_BY.
	foldersKey = "oriel.folders"
)

const maxSchemaDepth = 100

// schemaReader walks the schema, which is a tree in preorder.
type schemaReader struct {
	file     *File
	elements []format.SchemaElement
	// durations has the units of Arrow's durations, by leaf.
	durations map[int]timeUnit
	// spelled is the type that the text of the current column spells, if any.
	spelled *types.Type
}

// levels are those of a place in the schema.
type levels struct{ definition, repetition, depth uint32 }

func (f *File) readSchema() {
	require(len(f.meta.Schema) > 0, "it has no schema")
	r := schemaReader{file: f, elements: f.meta.Schema[1:]}
	leaves := 0
	for i := range r.elements {
		if r.elements[i].NumChildren.V == 0 {
			leaves++
		}
	}
	r.durations = arrowDurations(f.property(arrowKey), leaves)
	f.FolderTypes = namedTypes(f.property(foldersKey))
	spelled := namedTypes(f.property(typesKey))
	taken := map[string]bool{}
	for i := range int(f.meta.Schema[0].NumChildren.V) {
		r.spelled = spelled[r.elements[0].Name]
		c := describe(r.field(levels{}), f.leaves)
		c.Name = uniqueName(c.Name, i, taken)
		f.Columns = append(f.Columns, c)
	}
	require(len(r.elements) == 0, "its schema is not a tree")
}

func namedTypes(property string) map[string]*types.Type {
	var names map[string]string
	_ = json.Unmarshal([]byte(property), &names) // Without it, the values are still right as text.
	found := map[string]*types.Type{}
	for column, name := range names {
		if t := types.ByName(name); t != nil && standsAlone(t) {
			found[column] = t
		}
	}
	return found
}

// standsAlone reports whether the text of a type means the same on every server.
func standsAlone(t *types.Type) bool {
	return t.IsBuiltin() && t.Elem == nil && t.Category != types.CategoryPseudo && t != types.Unknown &&
		t.Category != types.CategoryInternal && t != types.ACLItem && !strings.HasPrefix(t.Name, "reg")
}

func validText(text string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD")
}

// uniqueName makes a name fit for a column of SQL.
func uniqueName(name string, position int, taken map[string]bool) string {
	const roomForSuffix = 55
	if name == "" {
		name = fmt.Sprint("column_", position+1)
	}
	unique := string(types.ClipName([]byte(name)))
	for n := 2; taken[unique]; n++ {
		unique = fmt.Sprint(strings.ToValidUTF8(name[:min(len(name), roomForSuffix)], ""), "_", n)
	}
	taken[unique] = true
	return unique
}

// describe gives a list of primitives the type of an array, and all else that is nested jsonb.
func describe(n *node, leaves []*leaf) Column {
	c := Column{Name: n.name, Type: types.JSONB, Mod: types.NoMod, root: n}
	switch l := leaves[n.first]; {
	case n.shape == primitive:
		c.Type, c.Mod = l.sqlType, l.mod
		c.Untyped = l.untyped
	case n.isArray():
		c.Type, c.Mod = l.sqlType.Array, l.mod
		c.Untyped = l.untyped
	}
	for _, l := range leaves[n.first:n.end] {
		c.Nanoseconds = c.Nanoseconds || l.nanoseconds
	}
	return c
}

func (n *node) isArray() bool { return n.shape == list && n.children[0].shape == primitive }

func (r *schemaReader) next() *format.SchemaElement {
	e := &r.elements[0]
	r.elements = r.elements[1:]
	return e
}

// field reads the next element and all below it.
func (r *schemaReader) field(at levels) *node {
	e := r.next()
	switch e.RepetitionType.V {
	case format.Optional:
		at.definition++
	case format.Repeated: // With no annotation around it, it is a list that cannot be NULL.
		return r.repeated(e.Name, list, at, func(inside levels) *node { return r.value(e, inside) })
	}
	return r.value(e, at)
}

func (r *schemaReader) repeated(name string, s shape, at levels, element func(levels) *node) *node {
	at.repetition++
	n := &node{name: validText(name), shape: s, present: at.definition, repetition: at.repetition}
	at.definition++
	child := element(at)
	n.children = []*node{child}
	n.first, n.end = child.first, child.end
	return n
}

// value reads what is below e, whose own repetition is already counted.
func (r *schemaReader) value(e *format.SchemaElement, at levels) *node {
	at.depth++
	require(at.depth < maxSchemaDepth, "its schema nests too deeply")
	n := &node{name: validText(e.Name), present: at.definition, first: len(r.file.leaves)}
	if s := wrapperOf(e); s != structure && e.NumChildren.V == 1 && r.elements[0].RepetitionType.V == format.Repeated {
		return r.wrapped(e, s, at)
	}
	if e.NumChildren.V == 0 {
		n.leaf = r.newLeaf(e, at)
		r.file.leaves = append(r.file.leaves, n.leaf)
	} else {
		n.shape = structure
		for range e.NumChildren.V {
			n.children = append(n.children, r.field(at))
		}
	}
	if _, is := e.LogicalType.Value.(*format.VariantType); is && n.leaf == nil {
		n.shape = variant
	}
	n.end = len(r.file.leaves)
	require(n.end > n.first, "a group of its schema has no fields")
	return n
}

func wrapperOf(e *format.SchemaElement) shape {
	switch e.LogicalType.Value.(type) {
	case *format.ListType:
		return list
	case *format.MapType:
		return mapping
	}
	switch converted, ok := e.ConvertedType.Get(); {
	case ok && converted == deprecated.List:
		return list
	case ok && (converted == deprecated.Map || converted == deprecated.MapKeyValue):
		return mapping
	}
	return structure
}

// wrapped reads a list or a map. Between a list and its element there is usually a repeated group, but
// older writers repeat the element itself. The format's rules for compatibility tell which is meant.
func (r *schemaReader) wrapped(outer *format.SchemaElement, s shape, at levels) *node {
	middle := r.next()
	fields := middle.NumChildren.V
	repeats := fields > 0 && r.elements[0].RepetitionType.V == format.Repeated
	if s == mapping && (fields != 2 || repeats || r.elements[0].NumChildren.V > 0) {
		s = list // Its keys cannot be those of a JSON object.
	}
	isElement := fields != 1 || repeats || middle.Name == "array" || middle.Name == outer.Name+"_tuple"
	return r.repeated(outer.Name, s, at, func(inside levels) *node {
		if isElement {
			return r.value(middle, inside)
		}
		return r.field(inside)
	})
}
