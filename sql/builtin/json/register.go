// Package json holds the operators, casts, functions and aggregates of json and jsonb.
// It is a part of the server, not an API.
package json

import (
	"bytes"
	"iter"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/jsonpath"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// The types of most signatures here.
var (
	jsonb = types.JSONB
	text  = types.Text
	texts = types.Text.Array
	args  = function.Args
)

// Register adds the family to r, which must already have the casts of numeric.
func Register(r *function.Registry) {
	reader[jsondoc.Text]{r, types.JSON, jsondoc.AsText}.register()
	reader[jsondoc.Binary]{r, jsonb, func(data []byte) (jsondoc.Binary, error) { return data, nil }}.register()
	for _, t := range args(types.JSON, jsonb) {
		registerBuilders(r, t)
		registerAggregates(r, t)
	}
	registerTests(r)
	registerPredicate(r)
	registerEdits(r)
	registerAssignment(r)
	registerJSONPath(r)
	registerStandardQueries(r)
	registerCasts(r)
}

// document is a value in either form, so that what only reads one is written once.
type document[D any] interface {
	~[]byte
	Kind() jsondoc.Kind
	Len() int
	Index(i int) D
	Field(key []byte) D
	Items() iter.Seq2[[]byte, D]
	AppendPlain(dst []byte) []byte
}

// reader has the functions that take json, or jsonb, apart.
type reader[D document[D]] struct {
	*function.Registry
	t    *types.Type
	open func(data []byte) (D, error)
}

func (r reader[D]) register() {
	r.registerAccess()
	r.registerSets()
	r.registerRecords()
}

// scratch is what a call site keeps between rows.
type scratch struct {
	arrays   [2]types.Array
	packed   [2][]byte
	variadic function.Variadic
	writer   writer
	builder  jsondoc.Builder
	text     []byte
	value    vector.Vector
	record   types.Row
	path     *jsonpath.Path
	pathText string
}

// textArray returns an argument of type text[].
func textArray(c *function.Call, arg, row int) *types.Array {
	s, packed := function.Scratch[scratch](c), c.Args[arg].Bytes(row)
	if !bytes.Equal(packed, s.packed[arg]) { // A path is usually the same on every row.
		s.packed[arg] = append(s.packed[arg][:0], packed...)
		s.arrays[arg].Unpack(text, packed)
	}
	return &s.arrays[arg]
}

func errInvalid(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.InvalidParameterValue, format, args...)
}

var errSubscripts = pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts")
