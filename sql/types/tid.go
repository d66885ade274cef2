package types

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/orieldb/oriel/sql/vector"
)

// Tid is the type of ctid. It holds a row's id, and shows its last 16 bits as an offset in a block.
var Tid = define(&Type{OID: 27, Name: "tid", Category: CategoryUser, Size: 6, Kind: vector.Int, Codec: tidCodec{}}, 1010)

type tidCodec struct{}

func (tidCodec) Parse(_ *Env, text []byte, _ Mod, out *vector.Vector) error {
	pair, opened := bytes.CutPrefix(trimBlanks(text), []byte("("))
	pair, closed := bytes.CutSuffix(pair, []byte(")"))
	first, second, _ := bytes.Cut(pair, []byte(","))
	block, blockErr := strconv.ParseUint(string(trimBlanks(first)), 10, 47)
	offset, offsetErr := strconv.ParseUint(string(trimBlanks(second)), 10, 16)
	if !opened || !closed || blockErr != nil || offsetErr != nil {
		return errInputSyntax("tid", text)
	}
	out.AppendInt(int64(block<<16 | offset))
	return nil
}

func (tidCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return fmt.Appendf(dst, "(%d,%d)", v.Ints[row]>>16, uint16(v.Ints[row]))
}

func (tidCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	if err := checkBinaryLength(data, 6); err != nil {
		return err
	}
	out.AppendInt(int64(binary.BigEndian.Uint32(data))<<16 | int64(binary.BigEndian.Uint16(data[4:])))
	return nil
}

func (tidCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint32(dst, uint32(v.Ints[row]>>16)), uint16(v.Ints[row]))
}
