package types

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"strconv"

	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// The types that identify catalog objects and transactions.
var (
	Oid = define(&Type{OID: 26, Name: "oid", Category: CategoryNumeric, Preferred: true, Size: 4, Kind: vector.Int, Codec: oidCodec{"oid"}}, 1028)
	Xid = define(&Type{OID: 28, Name: "xid", Category: CategoryUser, Size: 4, Kind: vector.Int,
		Codec: oidCodec{"xid"}, OnlyEquality: true}, 1011)
	Regclass     = defineReg("regclass", 2205, 2210)
	Regtype      = defineReg("regtype", 2206, 2211)
	Regproc      = defineReg("regproc", 24, 1008)
	Regprocedure = defineReg("regprocedure", 2202, 2207)
	Regoper      = defineReg("regoper", 2203, 2208)
	Regoperator  = defineReg("regoperator", 2204, 2209)
	Regnamespace = defineReg("regnamespace", 4089, 4090)
	Regrole      = defineReg("regrole", 4096, 4097)
	Regcollation = defineReg("regcollation", 4191, 4192)
)

// The types of catalog columns that hold a definition in the server's own words.
var (
	NodeTree = define(&Type{OID: 194, Name: "pg_node_tree", Category: CategoryInternal, Size: -1, Kind: vector.Bytes, Codec: opaqueCodec{"pg_node_tree"}}, 0)
	ACLItem  = define(&Type{OID: 1033, Name: "aclitem", Category: CategoryUser, Size: 16, Kind: vector.Bytes, Codec: opaqueCodec{"aclitem"}}, 1034)
)

// The catalog's arrays, which count from 0 and are written with spaces.
var (
	Int2Vector = defineVector("int2vector", 22, 1006, Int2)
	OidVector  = defineVector("oidvector", 30, 1013, Oid)
)

type oidCodec struct{ name string }

func (c oidCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	value, err := strconv.ParseInt(string(bytes.TrimSpace(text)), 10, 64)
	switch {
	case errors.Is(err, strconv.ErrSyntax):
		return pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type %s: "%s"`, c.name, text)
	case err != nil || value < math.MinInt32 || value > math.MaxUint32:
		return pgerr.New(pgerr.NumericValueOutOfRange, `value "%s" is out of range for type %s`, text, c.name)
	}
	out.AppendInt(int64(uint32(value)))
	return nil
}

func (oidCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return strconv.AppendInt(dst, v.Ints[row], 10)
}

func (oidCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	if len(data) != 4 {
		return pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format")
	}
	out.AppendInt(int64(binary.BigEndian.Uint32(data)))
	return nil
}

func (oidCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return binary.BigEndian.AppendUint32(dst, uint32(v.Ints[row]))
}

// regCodec spells an OID as the name of its object.
type regCodec struct {
	oidCodec
	class *Type
}

func defineReg(name string, oid, arrayOID OID) *Type {
	t := &Type{OID: oid, Name: name, Category: CategoryNumeric, Size: 4, Kind: vector.Int}
	t.Codec = regCodec{oidCodec{"oid"}, t}
	return define(t, arrayOID)
}

func (c regCodec) Parse(env *Env, text []byte, mod Mod, out *vector.Vector) error {
	if string(text) == "-" {
		out.AppendInt(0)
		return nil
	}
	if len(text) > 0 && len(bytes.TrimLeft(text, "0123456789")) == 0 {
		return c.oidCodec.Parse(env, text, mod, out)
	}
	oid, err := env.Objects.ObjectOID(c.class, string(text))
	if err == nil {
		out.AppendInt(int64(oid))
	}
	return err
}

func (c regCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	if v.Ints[row] == 0 {
		return append(dst, '-')
	}
	if name, found := env.Objects.ObjectName(c.class, OID(v.Ints[row])); found {
		return append(dst, name...)
	}
	return c.oidCodec.Format(env, dst, v, row)
}

// opaqueCodec shows values that only the server makes.
type opaqueCodec struct{ name string }

func (c opaqueCodec) Parse(*Env, []byte, Mod, *vector.Vector) error {
	return pgerr.New(pgerr.FeatureNotSupported, "cannot accept a value of type %s", c.name)
}

func (c opaqueCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	return c.Parse(env, data, mod, out)
}

func (opaqueCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return append(dst, v.Bytes(row)...)
}

func (c opaqueCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	return c.Format(env, dst, v, row)
}

// vectorCodec has the binary form of the element's array, and a text form of its own.
type vectorCodec struct{ elem *Type }

func defineVector(name string, oid, arrayOID OID, elem *Type) *Type {
	t := arrayOf(elem, oid)
	t.Name, t.SQLName, t.Codec = name, name, vectorCodec{elem}
	return define(t, arrayOID)
}

// PackVector returns an int2vector or an oidvector.
func PackVector(elems *vector.Vector) []byte {
	return PackArray(nil, elems, Dim{Length: int32(elems.Len())})
}

func (c vectorCodec) Parse(env *Env, text []byte, _ Mod, out *vector.Vector) error {
	elems := vector.New(c.elem.Kind)
	for word := range bytes.FieldsSeq(text) {
		if err := c.elem.Codec.Parse(env, word, NoMod, elems); err != nil {
			return err
		}
	}
	out.AppendBytes(PackVector(elems))
	return nil
}

func (c vectorCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	var array Array
	array.Unpack(c.elem, v.Bytes(row))
	for i := range array.Elems.Len() {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = c.elem.Codec.Format(env, dst, &array.Elems, i)
	}
	return dst
}

func (c vectorCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	return c.elem.Array.Codec.Decode(env, data, mod, out)
}

func (c vectorCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	return c.elem.Array.Codec.Encode(env, dst, v, row)
}
