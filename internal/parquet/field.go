package parquet

import (
	"cmp"
	"encoding/binary"
	"math"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// Field is a column to write.
//
// Parquet's decimals have a fixed scale and no NaN, and its intervals no sign and no microseconds. So for
// some fields the form is chosen by a look at all of their values: if NeedsSurvey, pass them to Survey first.
type Field struct {
	name string
	// array is set if the column is an array. value is its element's type, or else its own.
	array bool
	value *types.Type
	mod   types.Mod

	// wholeDigits and scale are the most that a numeric has before and after its point.
	wholeDigits, scale int32
	// asText is set once a value was seen that Parquet's own type cannot hold.
	asText bool
}

// The most digits of a decimal that 64 bits hold, and that every reader takes.
const (
	smallDigits = 18
	mostDigits  = 38
)

// NewField describes a column.
func NewField(name string, t *types.Type, mod types.Mod) *Field {
	f := &Field{name: name, value: t, mod: mod}
	f.removeDomain()
	if f.value.IsArray() {
		f.array, f.value = true, f.value.Elem
		f.removeDomain()
	}
	if f.value == types.Numeric && f.mod != types.NoMod {
		precision, scale := types.NumericMod(f.mod)
		f.wholeDigits, f.scale = precision-scale, scale
		if precision > mostDigits || scale < 0 || scale > precision {
			f.mod = types.NoMod
			f.wholeDigits, f.scale = 0, 0
		}
	}
	return f
}

func (f *Field) removeDomain() {
	if f.value.Base != nil {
		f.value, f.mod = f.value.Underlying(), f.value.BaseMod
	}
	f.value = f.value.Uncollated()
}

// NeedsSurvey reports whether the field's form depends on its values.
func (f *Field) NeedsSurvey() bool {
	return f.value == types.Interval || f.value == types.Numeric && f.mod == types.NoMod
}

// FellBack reports whether the survey found that the values must be written as text.
func (f *Field) FellBack() bool { return f.asText }

// Survey looks at some of the column's rows.
func (f *Field) Survey(v *vector.Vector) {
	if !f.NeedsSurvey() {
		return
	}
	if !f.array {
		f.surveyValues(v)
		return
	}
	var array types.Array
	for row := range v.Len() {
		if !v.IsNull(row) {
			array.Unpack(f.value, v.Bytes(row))
			f.surveyValues(&array.Elems)
		}
	}
}

func (f *Field) surveyValues(v *vector.Vector) {
	for row := 0; row < v.Len() && !f.asText; row++ {
		switch {
		case v.IsNull(row):
		case v.Kind == vector.Interval:
			f.asText = !fitsInterval(v.Intervals[row])
		default:
			value := v.Numeric(row)
			f.asText = !value.IsFinite()
			if !f.asText {
				f.scale, f.wholeDigits = max(f.scale, value.Scale()), max(f.wholeDigits, digitsOf(value)-value.Scale())
				f.asText = f.scale+f.wholeDigits > mostDigits
			}
		}
	}
}

func digitsOf(value numeric.Value) (digits int32) {
	coefficient, _, small := value.Scaled()
	if !small {
		return int32(len(value.Abs().Coefficient().String()))
	}
	for ; coefficient != 0; coefficient /= 10 {
		digits++
	}
	return digits
}

func fitsInterval(v datetime.Interval) bool {
	return v.Months >= 0 && v.Days >= 0 && v.Micros >= 0 && v.Micros%1000 == 0 && v.Micros/1000 <= math.MaxUint32
}

// form is how the values of a field are stored.
type form struct {
	element format.SchemaElement
	// encode appends a value in the encoding PLAIN, but a boolean as a byte and a byte array with no length.
	encode func(dst []byte, v *vector.Vector, row int) []byte
	// ordered says that values compare in Parquet as their vectors do.
	ordered bool
	// spelled is the type to note under typesKey, if any.
	spelled *types.Type
}

func stored(physical format.Type, encode func([]byte, *vector.Vector, int) []byte) form {
	return form{element: format.SchemaElement{Type: thrift.New(physical)}, encode: encode, ordered: true}
}

const noConvertedType deprecated.ConvertedType = -1

func (m form) annotated(logical format.LogicalTypeValue, converted deprecated.ConvertedType) form {
	m.element.LogicalType.Value = logical
	if converted != noConvertedType {
		m.element.ConvertedType.Set(converted)
	}
	return m
}

func (m form) ofLength(bytes int32) form {
	m.element.TypeLength.Set(bytes)
	return m
}

func (f *Field) form(env *types.Env) form {
	micros := format.TimeUnit{Value: new(format.MicroSeconds)}
	switch t := f.value; {
	case f.asText:
	case t == types.Bool:
		return stored(format.Boolean, encodeBool)
	case t == types.Int2:
		return stored(format.Int32, encodeInt32).
			annotated(&format.IntType{BitWidth: 16, IsSigned: true}, deprecated.Int16)
	case t == types.Int4:
		return stored(format.Int32, encodeInt32)
	case t == types.Int8 || t == types.Oid:
		return stored(format.Int64, encodeInt64)
	case t == types.Float4:
		return stored(format.Float, encodeFloat32)
	case t == types.Float8:
		return stored(format.Double, encodeFloat64)
	case t == types.Numeric:
		return f.decimalForm()
	case t == types.Date:
		return stored(format.Int32, encodeDate).annotated(new(format.DateType), deprecated.Date)
	case t == types.Time:
		return stored(format.Int64, encodeInt64).annotated(&format.TimeType{Unit: micros}, noConvertedType)
	case t == types.Timestamp:
		return stored(format.Int64, encodeTimestamp).annotated(&format.TimestampType{Unit: micros}, noConvertedType)
	case t == types.TimestampTZ:
		logical := &format.TimestampType{IsAdjustedToUTC: true, Unit: micros}
		return stored(format.Int64, encodeTimestamp).annotated(logical, deprecated.TimestampMicros)
	case t == types.Interval:
		m := stored(format.FixedLenByteArray, encodeInterval).ofLength(intervalBytes)
		m.ordered = false
		return m.annotated(nil, deprecated.Interval)
	case t == types.UUID:
		return stored(format.FixedLenByteArray, encodeBytes).ofLength(16).
			annotated(new(format.UUIDType), noConvertedType)
	case t == types.Bytea:
		return stored(format.ByteArray, encodeBytes)
	case t == types.Text || t == types.Varchar || t == types.Name:
		return stored(format.ByteArray, encodeBytes).annotated(new(format.StringType), deprecated.UTF8)
	}
	return f.textForm(env)
}

func (f *Field) textForm(env *types.Env) form {
	t := f.value
	m := stored(format.ByteArray, func(dst []byte, v *vector.Vector, row int) []byte {
		return t.Codec.Format(env, dst, v, row)
	})
	m.ordered = false
	if standsAlone(t) {
		m.spelled = t
	}
	if t == types.JSON || t == types.JSONB {
		return m.annotated(new(format.JsonType), deprecated.Json)
	}
	return m.annotated(new(format.StringType), deprecated.UTF8)
}

func (f *Field) decimalForm() form {
	precision := f.wholeDigits + f.scale
	if f.mod == types.NoMod { // So that the files of one query have one type, as far as can be.
		precision = mostDigits
	}
	coefficient := func(v *vector.Vector, row int) (hi int64, lo uint64) {
		if v.Scale == f.scale {
			return v.Ints[row] >> 63, uint64(v.Ints[row])
		}
		value := v.Numeric(row)
		if !value.IsFinite() {
			check(pgerr.New(pgerr.NumericValueOutOfRange, "a decimal of Parquet cannot hold %s", value.String()).
				WithHint("Cast the column to numeric with no precision."))
		}
		hi, lo, _, _ = value.Rescale(f.scale).Int128()
		return hi, lo
	}
	m := stored(format.Int64, func(dst []byte, v *vector.Vector, row int) []byte {
		_, lo := coefficient(v, row)
		return binary.LittleEndian.AppendUint64(dst, lo)
	})
	if precision > smallDigits {
		m = stored(format.FixedLenByteArray, func(dst []byte, v *vector.Vector, row int) []byte {
			hi, lo := coefficient(v, row)
			return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(hi)), lo)
		}).ofLength(16)
	}
	m.element.Precision.Set(precision)
	m.element.Scale.Set(f.scale)
	return m.annotated(&format.DecimalType{Scale: f.scale, Precision: precision}, deprecated.Decimal)
}

func encodeBool(dst []byte, v *vector.Vector, row int) []byte {
	return append(dst, byte(one(v.Bools[row])))
}

func encodeInt32(dst []byte, v *vector.Vector, row int) []byte {
	return binary.LittleEndian.AppendUint32(dst, uint32(v.Ints[row]))
}

func encodeInt64(dst []byte, v *vector.Vector, row int) []byte {
	return binary.LittleEndian.AppendUint64(dst, uint64(v.Ints[row]))
}

func encodeFloat32(dst []byte, v *vector.Vector, row int) []byte {
	return binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(v.Floats[row])))
}

func encodeFloat64(dst []byte, v *vector.Vector, row int) []byte {
	return binary.LittleEndian.AppendUint64(dst, math.Float64bits(v.Floats[row]))
}

func encodeBytes(dst []byte, v *vector.Vector, row int) []byte { return append(dst, v.Bytes(row)...) }

func encodeDate(dst []byte, v *vector.Vector, row int) []byte {
	days := max(v.Ints[row], -datetime.DateInfinity)
	if datetime.IsFiniteDate(v.Ints[row]) {
		days -= datetime.UnixEpoch
	}
	return binary.LittleEndian.AppendUint32(dst, uint32(days))
}

func encodeTimestamp(dst []byte, v *vector.Vector, row int) []byte {
	micros := max(v.Ints[row], -datetime.Infinity)
	if datetime.IsFinite(v.Ints[row]) {
		if micros >= datetime.Infinity+unixMicros {
			check(datetime.ErrTimestampRange)
		}
		micros -= unixMicros
	}
	return binary.LittleEndian.AppendUint64(dst, uint64(micros))
}

func encodeInterval(dst []byte, v *vector.Vector, row int) []byte {
	value := v.Intervals[row]
	for _, part := range []int64{int64(value.Months), int64(value.Days), value.Micros / 1000} {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(part))
	}
	return dst
}

// schema returns the elements that describe the field, and the path to its leaf.
func (f *Field) schema(m form) (elements []format.SchemaElement, path []string) {
	leaf := m.element
	leaf.RepetitionType.Set(format.Optional)
	if f.array {
		outer := form{element: group(f.name, format.Optional)}.annotated(new(format.ListType), deprecated.List)
		elements = append(elements, outer.element, group("list", format.Repeated))
		leaf.Name = "element"
	}
	leaf.Name = cmp.Or(leaf.Name, f.name)
	elements = append(elements, leaf)
	for _, e := range elements {
		path = append(path, e.Name)
	}
	return elements, path
}

func group(name string, repetition format.FieldRepetitionType) format.SchemaElement {
	return format.SchemaElement{Name: name, RepetitionType: thrift.New(repetition), NumChildren: thrift.New[int32](1)}
}
