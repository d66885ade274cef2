package types

import (
	"context"

	"github.com/orieldb/oriel/sql/jsondoc"
	"github.com/orieldb/oriel/sql/jsonpath"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// The JSON types: json is held as a jsondoc.Text, and jsonb as a jsondoc.Binary.
var (
	JSON  = define(&Type{OID: 114, Name: "json", Category: CategoryUser, Size: -1, Kind: vector.Bytes, Codec: jsonCodec{}, Unordered: true}, 199)
	JSONB = define(&Type{OID: 3802, Name: "jsonb", Category: CategoryUser, Size: -1, Kind: vector.Bytes, Codec: jsonbCodec{}, SortKey: appendJSONBKey}, 3807)
)

// JSONPath is held as its canonical text.
var JSONPath = define(&Type{OID: 4072, Name: "jsonpath", Category: CategoryUser, Size: -1, Kind: vector.Bytes, Codec: jsonPathCodec{}, Unordered: true}, 4073)

type jsonCodec struct{ textCodec }

func (jsonCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	if err := jsondoc.Validate(text); err != nil {
		return err
	}
	out.AppendBytes(text)
	return nil
}

func (c jsonCodec) Decode(env *Env, data []byte, mod Mod, out *vector.Vector) error {
	return c.Parse(env, data, mod, out)
}

// jsonbWireVersion stands before the text in the binary form.
const jsonbWireVersion = 1

type jsonbCodec struct{}

func (jsonbCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	data, err := jsondoc.Parse(out.BeginBytes(), text)
	if err == nil {
		out.EndBytes(data)
	}
	return err
}

func (jsonbCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return jsondoc.Binary(v.Bytes(row)).AppendText(dst)
}

func (c jsonbCodec) Decode(env *Env, data []byte, _ Mod, out *vector.Vector) error {
	return decodeVersioned(c, "jsonb", env, data, out)
}

func decodeVersioned(c Codec, name string, env *Env, data []byte, out *vector.Vector) error {
	if len(data) == 0 {
		return errBinaryShort
	}
	if data[0] != jsonbWireVersion {
		return pgerr.New(pgerr.InvalidBinaryRepresentation, "unsupported %s version number %d", name, data[0])
	}
	return c.Parse(env, data[1:], NoMod, out)
}

func (c jsonbCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	return c.Format(env, append(dst, jsonbWireVersion), v, row)
}

func appendJSONBKey(dst, value []byte) []byte { return jsondoc.Binary(value).AppendKey(dst) }

type jsonPathCodec struct{ textCodec }

func (jsonPathCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	if err := ValidateText(text); err != nil {
		return err
	}
	path, err := jsonpath.Parse(context.Background(), string(text))
	if err == nil {
		out.EndBytes(path.Append(out.BeginBytes()))
	}
	return err
}

func (c jsonPathCodec) Decode(env *Env, data []byte, _ Mod, out *vector.Vector) error {
	return decodeVersioned(c, "jsonpath", env, data, out)
}

func (c jsonPathCodec) Encode(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	return c.Format(env, append(dst, jsonbWireVersion), v, row)
}
