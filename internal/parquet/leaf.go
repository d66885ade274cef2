package parquet

import (
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// sortOrder says which of a column's statistics can be used.
type sortOrder uint8

const (
	noOrder sortOrder = iota
	// typeOrder is the order of the SQL type, which the newer fields follow.
	typeOrder
	// signedOrder is also that of signed integers, which the older fields follow.
	signedOrder
)

// leaf is a column as it is stored: a primitive field at any depth.
type leaf struct {
	index    int
	physical format.Type
	// width is the bytes of a value, or 0 for booleans and byte arrays.
	width                        int
	maxDefinition, maxRepetition uint32

	sqlType              *types.Type
	mod                  types.Mod
	untyped, nanoseconds bool
	order                sortOrder
	decode               plainDecoder
}

func (r *schemaReader) newLeaf(e *format.SchemaElement, at levels) *leaf {
	physical, ok := e.Type.Get()
	require(ok && physical >= format.Boolean && physical <= format.FixedLenByteArray, "a column has no known type")
	l := &leaf{
		index: len(r.file.leaves), physical: physical, maxDefinition: at.definition, maxRepetition: at.repetition,
		mod: types.NoMod, order: typeOrder,
	}
	l.width = [...]int{0, 4, 8, 12, 4, 8, 0, int(e.TypeLength.V)}[physical]
	require(physical != format.FixedLenByteArray || l.width > 0, "a column of fixed length has none")
	l.setPhysical()
	unit, isDuration := r.durations[l.index]
	switch converted, ok := e.ConvertedType.Get(); {
	case isDuration && physical == format.Int64:
		l.set(types.Interval, durations(unit))
		l.nanoseconds = unit == nanoseconds
	case ok && converted == deprecated.Interval:
		require(l.width == intervalBytes, errAnnotation)
		l.set(types.Interval, decodeIntervals)
		l.order = noOrder
	case r.spelled != nil && physical == format.ByteArray:
		l.set(r.spelled, parsed(r.spelled))
		l.order = noOrder
	default:
		l.annotate(logicalType(e))
	}
	return l
}

func (l *leaf) set(t *types.Type, decode plainDecoder) { l.sqlType, l.decode = t, decode }

// setPhysical gives the leaf the type that it has with no annotation.
func (l *leaf) setPhysical() {
	switch l.physical {
	case format.Boolean:
		l.set(types.Bool, decodeBools)
	case format.Int32:
		l.set(types.Int4, decodeInt32s)
		l.order = signedOrder
	case format.Int64:
		l.set(types.Int8, decodeInt64s)
		l.order = signedOrder
	case format.Int96:
		l.set(types.Timestamp, decodeInt96s)
		l.nanoseconds, l.order = true, noOrder
	case format.Float:
		l.set(types.Float4, decodeFloat32s)
	case format.Double:
		l.set(types.Float8, decodeFloat64s)
	default:
		l.set(types.Bytea, byteArrays(l.width))
	}
}

// logicalType returns the annotation of an element, which older writers give as a converted type.
func logicalType(e *format.SchemaElement) format.LogicalTypeValue {
	converted, ok := e.ConvertedType.Get()
	if e.LogicalType.Value != nil || !ok {
		return e.LogicalType.Value
	}
	millis := format.TimeUnit{Value: new(format.MilliSeconds)}
	micros := format.TimeUnit{Value: new(format.MicroSeconds)}
	switch converted {
	case deprecated.UTF8, deprecated.Enum:
		return new(format.StringType)
	case deprecated.Json:
		return new(format.JsonType)
	case deprecated.Decimal:
		return &format.DecimalType{Scale: e.Scale.V, Precision: e.Precision.V}
	case deprecated.Date:
		return new(format.DateType)
	case deprecated.TimeMillis:
		return &format.TimeType{Unit: millis}
	case deprecated.TimeMicros:
		return &format.TimeType{Unit: micros}
	case deprecated.TimestampMillis:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: millis}
	case deprecated.TimestampMicros:
		return &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
	case deprecated.Uint8, deprecated.Uint16, deprecated.Uint32, deprecated.Uint64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Uint8)}
	case deprecated.Int8, deprecated.Int16, deprecated.Int32, deprecated.Int64:
		return &format.IntType{BitWidth: 8 << (converted - deprecated.Int8), IsSigned: true}
	}
	return nil
}

const errAnnotation damage = "a column's annotation does not suit its type"

func (l *leaf) annotate(logical format.LogicalTypeValue) {
	isInteger := l.physical == format.Int32 || l.physical == format.Int64
	isBytes := l.physical >= format.ByteArray
	suits := true
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType:
		suits = isBytes
		l.set(types.Text, validated(l.decode))
	case *format.JsonType:
		suits, l.order = l.physical == format.ByteArray, noOrder
		l.set(types.JSON, parsed(types.JSON))
	case *format.NullType:
		l.untyped, l.order = true, noOrder
		l.set(types.Text, func(_ []byte, n int, out *vector.Vector) ([]byte, error) {
			require(n == 0, "a column of NULLs has a value")
			out.Reset()
			return nil, nil
		})
	case *format.UUIDType:
		suits, l.sqlType = l.width == 16, types.UUID
	case *format.Float16Type:
		suits = l.width == 2
		l.set(types.Float4, decodeFloat16s)
	case *format.IntType:
		suits = isInteger
		l.annotateInteger(logical)
	case *format.DecimalType:
		suits = (isInteger || isBytes) && logical.Scale >= 0 && logical.Scale <= numeric.MaxPrecision
		l.annotateDecimal(logical, isInteger)
	case *format.DateType:
		suits = l.physical == format.Int32
		l.set(types.Date, decodeDates)
	case *format.TimeType:
		suits, l.nanoseconds = isInteger, unitOf(logical.Unit) == nanoseconds
		l.set(types.Time, times(l.decode, unitOf(logical.Unit)))
	case *format.TimestampType:
		suits, l.nanoseconds = l.physical == format.Int64, unitOf(logical.Unit) == nanoseconds
		l.set(types.Timestamp, timestamps(unitOf(logical.Unit)))
		if logical.IsAdjustedToUTC {
			l.sqlType = types.TimestampTZ
		}
	case *format.GeometryType, *format.GeographyType:
		l.order = noOrder
	}
	require(suits, errAnnotation)
}

// annotateInteger chooses the narrowest type that holds every value.
func (l *leaf) annotateInteger(t *format.IntType) {
	if !t.IsSigned {
		l.order = typeOrder
	}
	switch {
	case t.BitWidth == 8 || t.BitWidth == 16 && t.IsSigned:
		l.set(types.Int2, within(l.decode, math.MinInt16, math.MaxInt16))
	case t.IsSigned || t.BitWidth == 16:
	case l.physical == format.Int32:
		l.set(types.Int8, decodeUint32s)
	default:
		l.set(types.Numeric, decodeUint64s)
		l.mod = numericMod(20, 0)
	}
}

func (l *leaf) annotateDecimal(t *format.DecimalType, isInteger bool) {
	l.mod = numericMod(t.Precision, t.Scale)
	if isInteger {
		l.set(types.Numeric, scaled(l.decode, t.Scale))
	} else {
		l.set(types.Numeric, decimals(l.width, t.Scale))
	}
}

// numericMod is NoMod for a precision that no numeric can have.
func numericMod(precision, scale int32) types.Mod {
	mod, _ := types.Numeric.Modifier.Pack([]int32{precision, scale})
	return mod
}

// bound decodes a minimum or a maximum. It returns nil for one that says nothing, such as a text that
// was cut in the middle of a character.
func (l *leaf) bound(data []byte) *vector.Vector {
	if len(data) == 0 || l.width > 0 && len(data) != l.width {
		return nil
	}
	if l.physical == format.ByteArray {
		data = append(binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data...)
	}
	v := vector.New(l.sqlType.Kind)
	if _, err := l.decode(data, 1, v); err != nil || v.Kind == vector.Float && math.IsNaN(v.Floats[0]) {
		return nil
	}
	return v
}
