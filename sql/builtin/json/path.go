package json

import (
	"bytes"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// action is what happens at the end of a path.
type action uint8

const (
	deleting action = iota
	replacing
	// The actions from here on also add what is missing.
	setting
	insertingBefore
	insertingAfter
)

func registerPathEdits(r *function.Registry) {
	r.Scalar("#-", args(jsonb, texts), jsonb, editing(atPath(deleting, deleting, nil)))
	add := func(name string, kernel function.Kernel, flag string, defaults ...string) *function.Function {
		count := 3 + len(defaults)
		f := r.Scalar(name, args(jsonb, texts, jsonb, types.Bool, text)[:count], jsonb, kernel)
		f.ArgNames, f.Defaults = []string{"jsonb_in", "path", "replacement", flag, "null_value_treatment"}[:count], defaults
		return f
	}
	add("jsonb_set", editing(atPath(replacing, setting, nil)), "create_if_missing", "true")
	add("jsonb_insert", editing(atPath(insertingBefore, insertingAfter, nil)), "insert_after", "false")
	add("jsonb_set_lax", function.PerRow(setLax), "create_if_missing", "true", "use_json_null").CalledOnNull = true
}

func setLax(c *function.Call, row int) error {
	if c.NullIfAnyNull(row, 0, 1, 3) {
		return nil
	}
	switch treatment := function.BorrowString(c.Args[4], row); {
	case c.Args[4].IsNull(row):
	case !c.Args[2].IsNull(row):
		return atPath(replacing, setting, nil).apply(c, row)
	case treatment == "use_json_null":
		return atPath(replacing, setting, jsondoc.Binary{byte(jsondoc.Null)}).apply(c, row)
	case treatment == "delete_key":
		return atPath(deleting, deleting, nil).apply(c, row)
	case treatment == "return_target":
		c.Out.AppendRow(c.Args[0], row)
		return nil
	case treatment == "raise_exception":
		return pgerr.New(pgerr.NullValueNotAllowed, "JSON value must not be null").
			WithDetail(`Exception was raised because null_value_treatment is "raise_exception".`).
			WithHint("To avoid, either change the null_value_treatment argument or ensure that an SQL NULL is not passed.")
	}
	return errInvalid(`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)
}

// atPath picks its action by the fourth argument. The value, unless it is given, is the third.
func atPath(ifFalse, ifTrue action, value jsondoc.Binary) edit {
	return func(c *function.Call, row int, target jsondoc.Binary, b *jsondoc.Builder) error {
		path := textArray(c, 1, row)
		e := pathEdit{out: b, path: &path.Elems, action: ifFalse, value: value}
		if e.action != deleting && c.Args[3].Bools[row] {
			e.action = ifTrue
		}
		if e.action != deleting && value == nil {
			e.value = c.Args[2].Bytes(row)
		}
		switch {
		case len(path.Dims) > 1:
			return errSubscripts
		case target.Kind().IsScalar() && e.action == deleting:
			return errInvalid("cannot delete path in scalar")
		case target.Kind().IsScalar():
			return errInvalid("cannot set path in scalar")
		case len(path.Dims) == 0 || target.Len() == 0 && e.action < setting:
			b.Value(target)
			return nil
		default:
			return e.descend(target, 0)
		}
	}
}

type pathEdit struct {
	out    *jsondoc.Builder
	path   *vector.Vector
	action action
	value  jsondoc.Binary
}

// descend copies a value in which the path goes on with the given step.
func (e *pathEdit) descend(from jsondoc.Binary, step int) error {
	if e.path.IsNull(step) {
		return pgerr.New(pgerr.NullValueNotAllowed, "path element at position %d is null", step+1)
	}
	if from.Kind().IsScalar() {
		e.out.Value(from)
		return nil
	}
	name, isLast := e.path.Bytes(step), step == e.path.Len()-1
	index, err := e.locate(from, step)
	if err != nil {
		return err
	}
	adds := isLast && e.action >= setting
	if e.out.Begin(from.Kind()); adds && index < 0 {
		e.out.Item(name, e.value)
	}
	i := 0
	for key, item := range from.Items() {
		switch {
		case i != index:
			e.out.Item(key, item)
		case isLast:
			err = e.arrive(from.Kind(), key, item)
		default:
			e.out.Key(key)
			err = e.descend(item, step+1)
		}
		if i++; err != nil {
			return err
		}
	}
	if adds && index >= i {
		e.out.Item(name, e.value)
	}
	e.out.End()
	return nil
}

// locate returns the item that a step names, which may lie before the first or after the last.
func (e *pathEdit) locate(in jsondoc.Binary, step int) (index int, err error) {
	name := e.path.Bytes(step)
	if in.Kind() == jsondoc.Object {
		for key := range in.Items() {
			if bytes.Equal(key, name) {
				break
			}
			index++
		}
		return index, nil
	}
	index, ok := parseIndex(name)
	if !ok {
		return 0, pgerr.New(pgerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, step+1, name)
	}
	if index < 0 {
		index += in.Len()
	}
	return index, nil
}

func (e *pathEdit) arrive(container jsondoc.Kind, key []byte, item jsondoc.Binary) error {
	switch {
	case e.action == deleting:
	case e.action < insertingBefore:
		e.out.Item(key, e.value)
	case container == jsondoc.Object:
		return errInvalid("cannot replace existing key").WithHint("Try using the function jsonb_set to replace key value.")
	case e.action == insertingBefore:
		e.out.Value(e.value)
		e.out.Value(item)
	default:
		e.out.Value(item)
		e.out.Value(e.value)
	}
	return nil
}
