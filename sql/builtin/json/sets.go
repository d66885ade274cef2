package json

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/types"
)

// refusals are a function's messages for a scalar, and for the wrong kind of container.
type refusals struct{ scalar, container string }

func (m refusals) check(got, wanted jsondoc.Kind) error {
	switch {
	case got == wanted:
		return nil
	case got.IsScalar():
		return errInvalid("%s", m.scalar)
	default:
		return errInvalid("%s", m.container)
	}
}

// cannotCall returns the commonest refusals.
func cannotCall(name, scalar, container string) refusals {
	return refusals{"cannot call " + name + " on " + scalar, "cannot call " + name + " on " + container}
}

func (r reader[D]) registerSets() {
	for suffix, t := range map[string]*types.Type{"": r.t, "_text": text} {
		name := r.t.Name + "_each" + suffix
		refuse := refusals{"cannot deconstruct a scalar", "cannot deconstruct an array as an object"}
		if r.t == jsonb {
			refuse = cannotCall(name, "a non-object", "a non-object")
		}
		r.addSet(name, types.Record, jsondoc.Object, refuse, func(_ *function.Call, w *function.SetWriter, key []byte, value D) error {
			w.Columns[0].AppendBytes(key)
			r.appendValue(w.Columns[1], t, value)
			return nil
		}).Columns = []types.Field{{Name: "key", Type: text, Mod: types.NoMod}, {Name: "value", Type: t, Mod: types.NoMod}}

		name = r.t.Name + "_array_elements" + suffix
		if refuse = cannotCall(name, "a scalar", "a non-array"); r.t == jsonb {
			refuse = refusals{"cannot extract elements from a scalar", "cannot extract elements from an object"}
		}
		r.addSet(name, t, jsondoc.Array, refuse, func(_ *function.Call, w *function.SetWriter, _ []byte, value D) error {
			r.appendValue(w.Columns[0], t, value)
			return nil
		}).Columns = []types.Field{{Name: "value", Type: t, Mod: types.NoMod}}
	}
	name := r.t.Name + "_object_keys"
	r.addSet(name, text, jsondoc.Object, cannotCall(name, "a scalar", "an array"), func(_ *function.Call, w *function.SetWriter, key []byte, _ D) error {
		w.Columns[0].AppendBytes(key)
		return nil
	})
}

// addSet registers a function that gives a row for each item of a container.
func (r reader[D]) addSet(name string, result *types.Type, kind jsondoc.Kind, refuse refusals,
	write func(c *function.Call, w *function.SetWriter, key []byte, value D) error,
) *function.Function {
	f := &function.Function{Name: name, Args: args(r.t), Result: result}
	f.Set = function.Yielding(func(c *function.Call, row int, w *function.SetWriter) error {
		container, err := r.open(c.Args[0].Bytes(row))
		if err != nil {
			return err
		}
		if err := refuse.check(container.Kind(), kind); err != nil {
			return err
		}
		for key, value := range container.Items() {
			if err := write(c, w, key, value); err != nil {
				return err
			}
			if err := w.EndRow(); err != nil {
				return err
			}
		}
		return nil
	})
	r.Add(f)
	return f
}
