// Package pgcatalog presents the server to SQL as PostgreSQL presents itself: the relations of
// pg_catalog and information_schema, and the functions that describe objects and sessions.
// It is a part of the server, not an API.
//
// relations.txt declares the relations, and Snapshot.filler says which have rows. The others
// describe things that Oriel does not have, such as triggers, and so are truly empty.
package pgcatalog

import (
	_ "embed" // for the declarations
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

//go:embed relations.txt
var declarations string

// The system schemas.
const (
	catalogSchema     = "pg_catalog"
	informationSchema = "information_schema"
)

// systemRelation is a relation whose rows are computed when it is read.
type systemRelation struct {
	plan.Table
	// shownAs is what PostgreSQL makes it: a table or a view.
	shownAs  plan.RelationKind
	ordinals map[string]int
}

type relationSet struct {
	all    []*systemRelation
	byName map[[2]string]*systemRelation
	byOID  map[types.OID]*systemRelation
	byType map[types.OID]*systemRelation
}

var system = sync.OnceValue(func() relationSet {
	set := relationSet{
		byName: map[[2]string]*systemRelation{}, byOID: map[types.OID]*systemRelation{}, byType: map[types.OID]*systemRelation{},
	}
	for _, entry := range strings.Split(declarations, "\n\n")[1:] {
		r := declare(strings.Fields(entry))
		set.all = append(set.all, r)
		set.byName[[2]string{r.Schema, r.Name}], set.byOID[r.OID] = r, r
		set.byType[r.RowType], set.byType[r.RowArrayType] = r, r
	}
	return set
})

func declare(words []string) *systemRelation {
	schema, name, _ := strings.Cut(words[0], ".")
	oid := func(word string) types.OID {
		n, _ := strconv.Atoi(word)
		return types.OID(n)
	}
	r := &systemRelation{
		Table: plan.Table{
			OID: oid(words[1]), Schema: schema, Name: name, Kind: plan.OrdinaryTable, System: true, Rows: 100,
			RowType: oid(words[3]), RowArrayType: oid(words[4]),
		},
		shownAs: plan.RelationKind(words[2][0]), ordinals: map[string]int{},
	}
	for i, word := range words[5:] {
		word, notNull := strings.CutSuffix(word, "!")
		name, typeName, _ := strings.Cut(word, ":")
		r.Columns = append(r.Columns, plan.TableColumn{ID: i + 1, Name: name, Type: types.ByName(typeName), Mod: types.NoMod, NotNull: notNull})
		r.ordinals[name] = i
	}
	return r
}

// Relations implements catalog.SystemRelations.
type Relations struct{}

// Relation returns the system relation of this name, or nil.
func (Relations) Relation(schema, name string) *plan.Table {
	return system().byName[[2]string{schema, name}].table()
}

// RelationByOID returns the system relation with this OID, or nil.
func (Relations) RelationByOID(oid types.OID) *plan.Table { return system().byOID[oid].table() }

// RelationOfType returns the system relation whose row type, or the array type of that, has this OID, or nil.
func (Relations) RelationOfType(oid types.OID) *plan.Table { return system().byType[oid].table() }

func (r *systemRelation) table() *plan.Table {
	if r == nil {
		return nil
	}
	return &r.Table
}

// classOID returns the OID of a relation of pg_catalog.
func classOID(name string) types.OID { return Relations{}.Relation(catalogSchema, name).OID }

// row gives values by column name. A column that it leaves out, or sets to nil, is NULL, or zero
// if it cannot be NULL.
type row map[string]any

// rowWriter builds the contents of a system relation.
type rowWriter struct {
	relation *systemRelation
	batch    *vector.Batch
	err      error
}

func newRowWriter(r *systemRelation) *rowWriter {
	w := &rowWriter{relation: r, batch: new(vector.Batch)}
	for _, column := range r.Columns {
		w.batch.Columns = append(w.batch.Columns, vector.New(column.Type.Kind))
	}
	return w
}

// add appends one row, made of the values of all its parts.
func (w *rowWriter) add(parts ...row) {
	for _, part := range parts {
		for name, value := range part {
			i, known := w.relation.ordinals[name]
			if !known {
				panic(fmt.Sprintf("%s has no column %s", w.relation.Name, name))
			}
			if value != nil {
				appendValue(w.batch.Columns[i], w.relation.Columns[i].Type, value)
			}
		}
	}
	w.batch.Rows++
	for i, v := range w.batch.Columns {
		switch column := &w.relation.Columns[i]; {
		case v.Len() == w.batch.Rows:
		case column.NotNull:
			appendZero(v, column.Type)
		default:
			v.AppendNull()
		}
	}
}

// text takes the result of printing a definition, and keeps any error for the end.
func (w *rowWriter) text(definition string, err error) string {
	if w.err == nil {
		w.err = err
	}
	return definition
}

func appendZero(v *vector.Vector, t *types.Type) {
	switch {
	case t.Elem != nil:
		v.AppendBytes(types.PackDims(nil))
	case t.Kind == vector.Bool:
		v.AppendBool(false)
	case t.Kind == vector.Int:
		v.AppendInt(0)
	case t.Kind == vector.Float:
		v.AppendFloat(0)
	default:
		v.AppendString("")
	}
}

func appendValue(v *vector.Vector, t *types.Type, value any) {
	switch value := value.(type) {
	case bool:
		v.AppendBool(value)
	case string:
		v.AppendString(value)
	case int:
		v.AppendInt(int64(value))
	case int64:
		v.AppendInt(value)
	case types.OID:
		v.AppendInt(int64(value))
	case *types.Type:
		v.AppendInt(int64(oidOf(value)))
	case float64:
		v.AppendFloat(value)
	case datetime.Interval:
		v.AppendInterval(value)
	case time.Time:
		v.AppendInt(datetime.FromTime(value))
	case []string:
		appendArray(v, t, value)
	case []float64:
		appendArray(v, t, value)
	case []int:
		appendArray(v, t, value)
	case []types.OID:
		appendArray(v, t, value)
	case []*types.Type:
		appendArray(v, t, value)
	default:
		panic(fmt.Sprintf("a %T is no value for a column of type %s", value, t))
	}
}

func appendArray[T any](v *vector.Vector, t *types.Type, values []T) {
	elems := vector.New(t.Elem.Kind)
	for _, value := range values {
		appendValue(elems, t.Elem, value)
	}
	if slices.Contains([]*types.Type{types.Int2Vector, types.OidVector}, t) {
		v.AppendBytes(types.PackVector(elems))
	} else {
		v.AppendBytes(types.PackArray(nil, elems))
	}
}

func oidOf(t *types.Type) types.OID {
	if t == nil {
		return 0
	}
	return t.OID
}

// when returns value if the condition holds, and otherwise nil.
func when(condition bool, value any) any {
	if condition {
		return value
	}
	return nil
}

// either returns the first value if the condition holds, and otherwise the second.
func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

// letter spells a value of the type "char".
func letter[B ~byte](b B) string { return strings.Trim(string(rune(b)), "\x00") }
