package json

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/jsonpath"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func registerJSONPath(r *function.Registry) {
	add := func(name string, f *function.Function) {
		f.Name, f.Args = "jsonb_path_"+name, args(jsonb, types.JSONPath, jsonb, types.Bool)
		f.ArgNames, f.Defaults = []string{"target", "path", "vars", "silent"}, []string{"{}", "false"}
		r.Add(f)
	}
	add("exists", &function.Function{Result: types.Bool, Scalar: searching(pathExists)})
	add("match", &function.Function{Result: types.Bool, Scalar: searching(pathMatches)})
	add("query_first", &function.Function{Result: jsonb, Scalar: searching(firstMatch)})
	add("query_array", &function.Function{Result: jsonb, Scalar: searching(allMatches)})
	add("query", &function.Function{Result: jsonb, Set: function.Yielding(eachMatch)})
	r.Scalar("@?", args(jsonb, types.JSONPath), types.Bool, searching(pathExists))
	r.Scalar("@@", args(jsonb, types.JSONPath), types.Bool, searching(pathMatches))
}

// search is a path with the document and variables of one row.
type search struct {
	call                *function.Call
	path                *jsonpath.Path
	document, variables jsondoc.Binary
	// silent turns errors about the document into a lack of results. The operators always are.
	silent bool
}

// newSearch reads the first two arguments, and the third, if any, as the variables.
func newSearch(c *function.Call, row int) (s search, err error) {
	cache, written := function.Scratch[scratch](c), c.Args[1].Bytes(row)
	if cache.path == nil || cache.pathText != string(written) {
		cache.pathText = string(written)
		if cache.path, err = jsonpath.Parse(c.Context, cache.pathText); err != nil {
			return s, err
		}
	}
	s = search{call: c, path: cache.path, document: c.Args[0].Bytes(row)}
	if len(c.Args) == 2 {
		return s, nil
	}
	if s.variables = c.Args[2].Bytes(row); c.Args[2].IsNull(row) || s.variables.Kind() != jsondoc.Object {
		err = errInvalid(`"vars" argument is not an object`).WithDetail(`Jsonpath parameters should be encoded as key-value pairs of "vars" object.`)
	}
	return s, err
}

func searching(f func(search) error) function.Kernel {
	return function.PerRow(func(c *function.Call, row int) error {
		s, err := newSearch(c, row)
		if err != nil {
			return err
		}
		s.silent = len(c.Args) == 2 || c.Args[3].Bools[row]
		return f(s)
	})
}

func (s search) silenced(err error) error {
	if s.silent && jsonpath.IsDataError(err) {
		return nil
	}
	return err
}

// items returns what the path finds, up to any error that is silenced.
func (s search) items() ([]jsondoc.Binary, error) {
	items, err := s.itemsWithMoments()
	for i, item := range items {
		items[i] = jsonpath.AsJSON(item)
	}
	return items, err
}

// itemsWithMoments is items for a caller that can take a date or a time, which is no JSON.
func (s search) itemsWithMoments() (items []jsondoc.Binary, err error) {
	size := 0
	err = s.path.Query(s.document, s.variables, func(item jsondoc.Binary) error {
		const sliceBytes = 24
		items, size = append(items, item), size+sliceBytes
		return s.call.Afford(size)
	})
	return items, s.silenced(err)
}

// wrapped appends an array of items to dst.
func (s search) wrapped(dst []byte, items []jsondoc.Binary) ([]byte, error) {
	size := 0
	for _, item := range items {
		size += len(item)
	}
	if err := s.call.Afford(size); err != nil {
		return nil, err
	}
	var b jsondoc.Builder
	b.Reset(dst)
	b.Begin(jsondoc.Array)
	for _, item := range items {
		b.Value(item)
	}
	b.End()
	return b.Finish()
}

func pathExists(s search) error {
	found, err := s.path.Exists(s.document, s.variables)
	if err != nil {
		s.call.Out.AppendNull()
	} else {
		s.call.Out.AppendBool(found)
	}
	return s.silenced(err)
}

func pathMatches(s search) error {
	items, err := s.items()
	if err != nil {
		return err
	}
	kind := jsondoc.Array
	if len(items) == 1 {
		kind = items[0].Kind()
	}
	switch {
	case kind == jsondoc.True || kind == jsondoc.False:
		s.call.Out.AppendBool(kind == jsondoc.True)
	case kind == jsondoc.Null || s.silent:
		s.call.Out.AppendNull()
	default:
		return pgerr.New(pgerr.SingletonSQLJSONItemRequired, "single boolean result is expected")
	}
	return nil
}

func firstMatch(s search) error {
	items, err := s.items()
	if len(items) == 0 {
		s.call.Out.AppendNull()
	} else {
		s.call.Out.AppendBytes(items[0])
	}
	return err
}

func allMatches(s search) error {
	items, err := s.items()
	if err != nil {
		return err
	}
	array, err := s.wrapped(s.call.Out.BeginBytes(), items)
	if err != nil {
		return err
	}
	return s.call.EndValue(array)
}

func eachMatch(c *function.Call, row int, w *function.SetWriter) error {
	s, err := newSearch(c, row)
	if err != nil {
		return err
	}
	s.silent = c.Args[3].Bools[row]
	// Rows are written afterwards, so that no error of their reader is taken for the path's.
	items, err := s.items()
	for i := 0; err == nil && i < len(items); i++ {
		w.Columns[0].AppendBytes(items[i])
		err = w.EndRow()
	}
	return err
}
