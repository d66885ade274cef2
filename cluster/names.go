package cluster

import (
	"reflect"
	"slices"

	"github.com/orieldb/oriel/sql/builtin"
	"github.com/orieldb/oriel/sql/collation"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// This file decides which types and functions can be sent: those that need no catalog and no session.

// namedTypes are not sent field by field.
var namedTypes = []reflect.Type{
	reflect.TypeFor[*types.Type](), reflect.TypeFor[*function.Function](), reflect.TypeFor[*function.Cast](),
	reflect.TypeFor[*collation.Collation](), reflect.TypeFor[*vector.Vector](),
}

// form says how a type or a function is described.
type form uint8

const (
	builtIn form = iota
	collated
	array
	enum
	reordered
	split
	usersFunction
)

// named writes a pointer of namedTypes, and reports whether it is one.
func (e *encoder) named(pointer any) bool {
	switch p := pointer.(type) {
	case *types.Type:
		e.sqlType(p)
	case *function.Function:
		e.function(p)
	case *function.Cast:
		if builtin.Registry().Cast(p.From, p.To) != p {
			refuse("a cast")
		}
		e.all(p.From, p.To)
	case *collation.Collation:
		if p.Order == nil && collation.Named(p.Name) != p {
			refuse(p)
		}
		e.all(p.Name, p.Order, p.Letters)
	case *vector.Vector:
		var packed []byte
		for row := range p.Len() {
			packed = p.Pack(packed, row)
		}
		e.all(p.Kind, packed)
	default:
		return false
	}
	return true
}

// named reads a pointer of the type of like.
func (d *decoder) named(like any) any {
	switch like.(type) {
	case *types.Type:
		return found(d.sqlType())
	case *function.Function:
		return found(d.function())
	case *function.Cast:
		var from, to *types.Type
		d.all(&from, &to)
		return found(builtin.Registry().Cast(from, to))
	case *collation.Collation:
		var name string
		var order, letters *collation.Collation
		d.all(&name, &order, &letters)
		if order != nil {
			return collation.Default(order, letters)
		}
		return found(collation.Named(name))
	}
	v := new(vector.Vector)
	var packed []byte
	d.all(&v.Kind, &packed)
	for len(packed) > 0 {
		packed = v.Unpack(packed)
	}
	return v
}

func found[T any](object *T) *T {
	if object == nil {
		pgerr.Abort(pgerr.Internal("the job names a %T that this program lacks", object))
	}
	return object
}

// localTypes have values that mean something only in the server: the reg types are names in its catalog,
// and a record has the numbers that its process gave to types.
var localTypes = []*types.Type{
	types.Record, types.Regclass, types.Regtype, types.Regproc, types.Regprocedure, types.Regoper, types.Regoperator,
	types.Regnamespace, types.Regrole, types.Regcollation,
}

func (e *encoder) sqlType(t *types.Type) {
	switch {
	case t.Contains(func(part *types.Type) bool { return slices.Contains(localTypes, part) }):
		refuse(t)
	case t.IsBuiltin():
		e.all(builtIn, t.OID)
	case t.Uncollated() != t:
		e.all(collated, t.Uncollated(), t.Collation)
	case t.IsArray():
		e.all(array, t.Elem)
	case t.IsEnum():
		id := types.Identity{OID: t.OID, ArrayOID: t.Array.OID, Schema: t.Schema, Name: t.Name, SQLName: t.SQLName}
		e.all(enum, id, t.Labels)
	default:
		refuse(t)
	}
}

func (d *decoder) sqlType() *types.Type {
	var inner *types.Type
	switch form(d.Count()) {
	case collated:
		var c *collation.Collation
		d.all(&inner, &c)
		return inner.Collated(c)
	case array:
		d.all(&inner)
		return inner.Array
	case enum:
		var identity types.Identity
		var labels []types.Label
		d.all(&identity, &labels)
		return types.NewEnum(identity, labels)
	default:
		return types.ByOID(types.OID(d.Uvarint()))
	}
}

// signature identifies a built-in function.
type signature struct {
	Name         string
	Args         []types.OID
	Supplemental bool
}

func signatureOf(f *function.Function) signature {
	s := signature{Name: f.Name, Supplemental: f.Supplemental}
	for _, t := range f.Args {
		s.Args = append(s.Args, t.OID)
	}
	return s
}

func (s signature) find() *function.Function {
	overloads := builtin.Registry().Overloads(s.Name)
	if s.Supplemental {
		overloads = builtin.Registry().Supplements(s.Name)
	}
	for _, f := range overloads {
		if slices.Equal(signatureOf(f).Args, s.Args) {
			return f
		}
	}
	return nil
}

// routine is what the executor reads of a user's function. Its body, or its steps, are in the call.
type routine struct {
	OID                     types.OID
	Schema, Name            string
	Volatility              function.Volatility
	CalledOnNull            bool
	Aggregates, Unmergeable bool
}

func (e *encoder) function(f *function.Function) {
	name := signatureOf(f)
	switch registered := name.find(); {
	case f.Volatility == function.Volatile && (f.IsBuiltin() || f.Aggregate == nil):
		refuse(f.Name)
	case f == registered:
		e.all(builtIn, name)
	case registered != nil && f == registered.Reordered:
		e.all(reordered, name)
	case f.Split != nil:
		e.all(split, *f.Split)
	case f.OID != 0 && f.Set == nil && !f.IsWindow():
		e.all(usersFunction, routine{
			OID: f.OID, Schema: f.Schema, Name: f.Name, Volatility: f.Volatility, CalledOnNull: f.CalledOnNull,
			Aggregates: f.Aggregate != nil, Unmergeable: f.Aggregate != nil && f.Aggregate.Unmergeable,
		})
	default:
		refuse(f.Name)
	}
}

func (d *decoder) function() *function.Function {
	var name signature
	switch form(d.Count()) {
	case reordered:
		d.all(&name)
		return found(name.find()).Reordered
	case split:
		var s function.Split
		d.all(&s)
		return s.Function()
	case usersFunction:
		var r routine
		d.all(&r)
		f := &function.Function{
			OID: r.OID, Schema: r.Schema, Name: r.Name, Volatility: r.Volatility, CalledOnNull: r.CalledOnNull,
		}
		if r.Aggregates {
			f.Aggregate = &function.Aggregate{Stepwise: true, Unmergeable: r.Unmergeable}
		}
		return f
	default:
		d.all(&name)
		return name.find()
	}
}
