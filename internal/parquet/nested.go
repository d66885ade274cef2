package parquet

import (
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// entries steps through the entries of a leaf one by one.
type entries struct {
	cursor
	values *vector.Vector
	// The current entry is row at of values, unless that has reached count.
	at, count int
}

// more makes the next entry current, and reports whether there is one.
func (e *entries) more() bool {
	if e.at == e.count {
		e.at, e.count = 0, min(e.available(), vector.BatchRows)
		if e.count > 0 {
			e.values = e.read(e.count)
		}
	}
	return e.at < e.count
}

func (e *entries) definition() uint32 {
	require(e.more(), "a column has fewer rows than its row group")
	if len(e.defined) == 0 {
		return e.maxDefinition
	}
	return e.defined[e.at]
}

// continues reports whether the next entry adds an element to the list with this level.
func (e *entries) continues(repetition uint32) bool {
	return e.more() && e.repeated[e.at] == repetition
}

// assembler puts the values of a nested column together from the levels of its leaves. Every leaf below
// a node has an entry for each time that the node is NULL or empty, so the first leaf speaks for all.
type assembler struct {
	root   *node
	leaves []entries
	reader *Reader

	elements vector.Vector
	json     jsondoc.Builder
	text     []byte
	// size is about the bytes of the row so far. A few bytes of a file can stand for a huge list.
	size int
}

func (a *assembler) first(n *node) *entries { return &a.leaves[n.first-a.root.first] }

// lacks reports whether a node is not defined up to a level, and if so passes over its entries.
func (a *assembler) lacks(n *node, level uint32) bool {
	if a.first(n).definition() >= level {
		return false
	}
	for i := n.first; i < n.end; i++ {
		e := &a.leaves[i-a.root.first]
		require(e.definition() < level, "the fields of a structure disagree")
		e.at++
	}
	return true
}

// eachElement calls element for each of the elements of a list that is not NULL.
func (a *assembler) eachElement(n *node, element func(*node)) {
	for more := !a.lacks(n, n.present+1); more; more = a.first(n).continues(n.repetition) {
		element(n.children[0])
		a.size += 16
		check(a.reader.Memory.Afford(a.size))
	}
}

// take passes over the current entry of a primitive, and returns its place.
func (a *assembler) take(n *node) (*vector.Vector, int) {
	e := a.first(n)
	e.definition()
	e.at++
	a.size += e.values.VariableBytes(e.at-1, e.at)
	return e.values, e.at - 1
}

// appendRow adds the next row to out.
func (a *assembler) appendRow(out *vector.Vector) {
	a.size = 0
	for i := range a.leaves {
		e := &a.leaves[i]
		require(e.maxRepetition == 0 || e.continues(0), "a row starts in the middle of a list")
	}
	switch {
	case a.lacks(a.root, a.root.present):
		out.AppendNull()
	case a.root.isArray():
		a.elements.Kind = a.leaves[0].sqlType.Kind
		a.elements.Reset()
		a.eachElement(a.root, func(n *node) { a.elements.AppendRow(a.take(n)) })
		_, err := types.CheckDims(types.Dim{Length: int32(min(a.elements.Len(), types.MaxElements+1))})
		check(err)
		out.EndBytes(types.PackArray(out.BeginBytes(), &a.elements))
	default:
		a.json.Reset(out.BeginBytes())
		a.addJSON(a.root)
		data, err := a.json.Finish()
		check(err)
		out.EndBytes(data)
	}
}

func (a *assembler) addJSON(n *node) {
	if a.lacks(n, n.present) {
		a.json.Null()
		return
	}
	switch n.shape {
	case primitive:
		a.addScalar(n)
		return
	case list:
		a.json.Begin(jsondoc.Array)
		a.eachElement(n, a.addJSON)
	case mapping:
		a.json.Begin(jsondoc.Object)
		a.eachElement(n, func(pair *node) {
			key := pair.children[0]
			values, row := a.take(key)
			require(!values.IsNull(row), "a map has a key that is NULL")
			a.json.Key(a.format(key.leaf.sqlType, values, row))
			a.addJSON(pair.children[1])
		})
	case structure:
		a.json.Begin(jsondoc.Object)
		for _, field := range n.children {
			a.json.Key([]byte(field.name))
			a.addJSON(field)
		}
	case variant:
		a.reader.file.refuse("the Parquet type VARIANT")
	}
	a.json.End()
}

// addScalar converts a value as to_jsonb does in UTC.
func (a *assembler) addScalar(n *node) {
	values, row := a.take(n)
	switch t := n.leaf.sqlType; {
	case values.IsNull(row):
		a.json.Null()
	case t == types.Bool:
		a.json.Bool(values.Bools[row])
	case t == types.JSON:
		check(a.json.Text(values.Bytes(row)))
	case t.Category == types.CategoryNumeric:
		text := a.format(t, values, row)
		if number, err := numeric.Parse(text); err == nil && number.IsFinite() {
			a.json.Number(number)
		} else {
			a.json.String(text)
		}
	default:
		a.json.String(a.format(t, values, row))
	}
}

func (a *assembler) format(t *types.Type, values *vector.Vector, row int) []byte {
	switch t {
	case types.Timestamp:
		a.text = datetime.AppendXSD(a.text[:0], values.Ints[row], nil)
	case types.TimestampTZ:
		a.text = datetime.AppendXSD(a.text[:0], values.Ints[row], datetime.UTC)
	default:
		a.text = t.Codec.Format(&Canonical, a.text[:0], values, row)
	}
	return a.text
}
