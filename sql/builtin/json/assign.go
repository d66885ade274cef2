package json

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// registerAssignment adds the function that SET target[a][b] = value stands for. Unlike jsonb_set,
// it creates all of a path that is missing, and pads arrays with nulls.
func registerAssignment(r *function.Registry) {
	r.Scalar("jsonb_assign", args(jsonb, texts, jsonb), jsonb, editing(func(c *function.Call, row int, target jsondoc.Binary, b *jsondoc.Builder) error {
		a := assignment{call: c, out: b, path: &textArray(c, 1, row).Elems, value: c.Args[2].Bytes(row)}
		if a.path.Len() > jsondoc.MaxDepth {
			return errSubscripts
		}
		for step := range a.path.Len() {
			if a.path.IsNull(step) {
				return pgerr.New(pgerr.NullValueNotAllowed, "jsonb subscript in assignment must not be null")
			}
		}
		return a.descend(target, 0)
	})).Private = true
}

type assignment struct {
	call  *function.Call
	out   *jsondoc.Builder
	path  *vector.Vector
	value jsondoc.Binary
}

// descend copies a value, which is nil if it is missing, in which the path goes on with the given step.
func (a *assignment) descend(from jsondoc.Binary, step int) error {
	if step == a.path.Len() {
		a.out.Value(a.value)
		return nil
	}
	name := a.path.Bytes(step)
	index, isIndex := parseIndex(name)
	switch {
	case from == nil && isIndex:
		return a.intoArray(nil, max(index, 0), step)
	case from == nil || from.Kind() == jsondoc.Object:
		return a.intoObject(from, name, step)
	case from.Kind().IsScalar():
		return errInvalid("cannot replace existing key").WithDetail("The path assumes key is a composite object, but it is a scalar value.")
	case !isIndex:
		return pgerr.New(pgerr.InvalidTextRepresentation, `path element at position %d is not an integer: "%s"`, step+1, name)
	case index < -from.Len():
		return errInvalid("path element at position %d is out of range: %d", step+1, index)
	case index < 0:
		index += from.Len()
	}
	return a.intoArray(from, index, step)
}

func (a *assignment) intoObject(from jsondoc.Binary, name []byte, step int) error {
	var old jsondoc.Binary
	if a.out.Begin(jsondoc.Object); from != nil {
		old = from.Field(name)
		for key, item := range from.Items() {
			a.out.Item(key, item)
		}
	}
	a.out.Key(name) // The last of equal keys wins.
	if err := a.descend(old, step+1); err != nil {
		return err
	}
	a.out.End()
	return nil
}

func (a *assignment) intoArray(from jsondoc.Binary, index, step int) error {
	const bytesPerNull = 13 // its tag, and its offsets in the builder and in the directory
	if err := a.call.Afford(min(index*bytesPerNull, types.MaxValueBytes+1)); err != nil {
		return err
	}
	length := 0
	if from != nil {
		length = from.Len()
	}
	a.out.Begin(jsondoc.Array)
	for i := range max(length, index+1) {
		var old jsondoc.Binary
		if i < length {
			old = from.Index(i)
		}
		switch {
		case i == index:
			if err := a.descend(old, step+1); err != nil {
				return err
			}
		case old == nil:
			a.out.Null()
		default:
			a.out.Value(old)
		}
	}
	a.out.End()
	return nil
}
