package substrait

import (
	"math"
	"math/big"
	"slices"
	"strings"

	pb "github.com/substrait-io/substrait-protobuf/go/substraitpb"

	"github.com/orieldb/oriel/planner/plan"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/types"
)

// dataType is a Substrait type. name is its short name in signatures.
type dataType struct {
	name             string
	precision, scale int32
}

var (
	boolType, stringType        = dataType{name: "bool"}, dataType{name: "str"}
	i16, i32, i64               = dataType{name: "i16"}, dataType{name: "i32"}, dataType{name: "i64"}
	fp32, fp64                  = dataType{name: "fp32"}, dataType{name: "fp64"}
	dateType, timeType          = dataType{name: "date"}, dataType{name: "pt"}
	timestamp, timestampTZ      = dataType{name: "pts"}, dataType{name: "ptstz"}
	yearInterval, dayInterval   = dataType{name: "iyear"}, dataType{name: "iday"}
	anyInterval, unboundedExact = dataType{name: "icompound"}, dataType{name: "u!numeric"}
	binaryType, uuidType        = dataType{name: "vbin"}, dataType{name: "uuid"}
)

const (
	maxPrecision = 38
	microDigits  = 6
	// epochDays is from Substrait's epoch, 1970, to PostgreSQL's, 2000.
	epochDays = 10957
)

var plainTypes = map[*types.Type]dataType{
	types.Bool: boolType, types.Int2: i16, types.Int4: i32, types.Int8: i64, types.Float4: fp32, types.Float8: fp64,
	types.Text: stringType, types.Varchar: stringType, types.Name: stringType, types.Bytea: binaryType, types.UUID: uuidType,
	types.Date: dateType, types.Time: timeType, types.Timestamp: timestamp, types.TimestampTZ: timestampTZ, types.Interval: anyInterval,
}

func decimal(precision, scale int32) dataType {
	if precision > maxPrecision || scale < 0 || scale > precision {
		return unboundedExact
	}
	return dataType{"dec", precision, scale}
}

// typeOf returns the Substrait type that holds all values of a SQL type; ok is false if none does.
func typeOf(t *types.Type, mod types.Mod) (_ dataType, ok bool) {
	if t != types.Numeric {
		found, ok := plainTypes[t]
		return found, ok
	}
	if mod == types.NoMod {
		return unboundedExact, true
	}
	// The modifier is 4 more than the precision in the high half, and an 11-bit signed scale.
	return decimal(int32(mod-4)>>16, (int32(mod-4)&0x7FF^1024)-1024), true
}

func mustTypeOf(t *types.Type, mod types.Mod) dataType {
	found, ok := typeOf(t, mod)
	if !ok {
		panic(refusal("type %s", t))
	}
	return found
}

func (t dataType) isInteger() bool { return t == i16 || t == i32 || t == i64 }
func (t dataType) isFloat() bool   { return t == fp32 || t == fp64 }
func (t dataType) isDecimal() bool { return t.name == "dec" }

// asDecimal returns the decimal that holds an integer type, and any other type as it is.
func (t dataType) asDecimal() dataType {
	if digits := map[dataType]int32{i16: 5, i32: 10, i64: 19}[t]; digits > 0 {
		return decimal(digits, 0)
	}
	return t
}

// widest returns the type that holds the values of both exactly.
func widest(a, b dataType) dataType {
	ladder := []dataType{i16, i32, i64, fp32, fp64}
	switch {
	case a == b:
		return a
	case a.isInteger() && b.isInteger(), a.isFloat() && b.isFloat():
		return ladder[max(slices.Index(ladder, a), slices.Index(ladder, b))]
	case a.isDecimal() && b.isDecimal():
		scale := max(a.scale, b.scale)
		if both := decimal(max(a.precision-a.scale, b.precision-b.scale)+scale, scale); both.isDecimal() {
			return both
		}
	}
	panic(refusal("a mix of the types %s and %s", a.name, b.name))
}

func (x *exporter) protoType(t dataType) *pb.Type {
	const null = pb.Type_NULLABILITY_NULLABLE
	micros := int32(microDigits)
	out := new(pb.Type)
	switch t {
	case boolType:
		out.Kind = &pb.Type_Bool{Bool: &pb.Type_Boolean{Nullability: null}}
	case i16:
		out.Kind = &pb.Type_I16_{I16: &pb.Type_I16{Nullability: null}}
	case i32:
		out.Kind = &pb.Type_I32_{I32: &pb.Type_I32{Nullability: null}}
	case i64:
		out.Kind = &pb.Type_I64_{I64: &pb.Type_I64{Nullability: null}}
	case fp32:
		out.Kind = &pb.Type_Fp32{Fp32: &pb.Type_FP32{Nullability: null}}
	case fp64:
		out.Kind = &pb.Type_Fp64{Fp64: &pb.Type_FP64{Nullability: null}}
	case stringType:
		out.Kind = &pb.Type_String_{String_: &pb.Type_String{Nullability: null}}
	case binaryType:
		out.Kind = &pb.Type_Binary_{Binary: &pb.Type_Binary{Nullability: null}}
	case uuidType:
		out.Kind = &pb.Type_Uuid{Uuid: &pb.Type_UUID{Nullability: null}}
	case dateType:
		out.Kind = &pb.Type_Date_{Date: &pb.Type_Date{Nullability: null}}
	case timeType:
		out.Kind = &pb.Type_PrecisionTime_{PrecisionTime: &pb.Type_PrecisionTime{Precision: micros, Nullability: null}}
	case timestamp:
		out.Kind = &pb.Type_PrecisionTimestamp_{PrecisionTimestamp: &pb.Type_PrecisionTimestamp{Precision: micros, Nullability: null}}
	case timestampTZ:
		out.Kind = &pb.Type_PrecisionTimestampTz{PrecisionTimestampTz: &pb.Type_PrecisionTimestampTZ{Precision: micros, Nullability: null}}
	case yearInterval:
		out.Kind = &pb.Type_IntervalYear_{IntervalYear: &pb.Type_IntervalYear{Nullability: null}}
	case dayInterval:
		out.Kind = &pb.Type_IntervalDay_{IntervalDay: &pb.Type_IntervalDay{Precision: &micros, Nullability: null}}
	case anyInterval:
		out.Kind = &pb.Type_IntervalCompound_{IntervalCompound: &pb.Type_IntervalCompound{Precision: micros, Nullability: null}}
	case unboundedExact:
		out.Kind = &pb.Type_UserDefined_{UserDefined: &pb.Type_UserDefined{TypeReference: x.numericType(), Nullability: null}}
	default:
		out.Kind = &pb.Type_Decimal_{Decimal: &pb.Type_Decimal{Precision: t.precision, Scale: t.scale, Nullability: null}}
	}
	return out
}

func literal(t dataType, value *pb.Expression_Literal) typed {
	return typed{&pb.Expression{RexType: &pb.Expression_Literal_{Literal: value}}, t}
}

func (x *exporter) null(t dataType) typed {
	return literal(t, &pb.Expression_Literal{LiteralType: &pb.Expression_Literal_Null{Null: x.protoType(t)}, Nullable: true})
}

func bigint(value int64) typed {
	return literal(i64, &pb.Expression_Literal{LiteralType: &pb.Expression_Literal_I64{I64: value}})
}

func (x *exporter) constant(c *plan.Const) typed {
	t, v, out := mustTypeOf(c.Result, types.NoMod), c.Value, new(pb.Expression_Literal)
	if v.IsNull(0) {
		if t == unboundedExact {
			t = decimal(1, 0)
		}
		return x.null(t)
	}
	switch t {
	case boolType:
		out.LiteralType = &pb.Expression_Literal_Boolean{Boolean: v.Bools[0]}
	case i16:
		out.LiteralType = &pb.Expression_Literal_I16{I16: int32(v.Ints[0])}
	case i32:
		out.LiteralType = &pb.Expression_Literal_I32{I32: int32(v.Ints[0])}
	case i64:
		return bigint(v.Ints[0])
	case fp32:
		out.LiteralType = &pb.Expression_Literal_Fp32{Fp32: float32(v.Floats[0])}
	case fp64:
		out.LiteralType = &pb.Expression_Literal_Fp64{Fp64: v.Floats[0]}
	case stringType:
		out.LiteralType = &pb.Expression_Literal_String_{String_: v.Text(0)}
	case binaryType:
		out.LiteralType = &pb.Expression_Literal_Binary{Binary: v.Bytes(0)}
	case uuidType:
		out.LiteralType = &pb.Expression_Literal_Uuid{Uuid: v.Bytes(0)}
	case timeType:
		out.LiteralType = &pb.Expression_Literal_PrecisionTime_{PrecisionTime: &pb.Expression_Literal_PrecisionTime{Precision: microDigits, Value: v.Ints[0]}}
	case dateType:
		out.LiteralType = &pb.Expression_Literal_Date{Date: int32(sinceUnixEpoch(v.Ints[0], 1))}
	case timestamp, timestampTZ:
		instant := &pb.Expression_Literal_PrecisionTimestamp{Precision: microDigits, Value: sinceUnixEpoch(v.Ints[0], datetime.MicrosPerDay)}
		if out.LiteralType = (&pb.Expression_Literal_PrecisionTimestamp_{PrecisionTimestamp: instant}); t == timestampTZ {
			out.LiteralType = &pb.Expression_Literal_PrecisionTimestampTz{PrecisionTimestampTz: instant}
		}
	case anyInterval:
		return intervalLiteral(v.Intervals[0])
	default:
		return decimalLiteral(string(c.Result.Codec.Format(x.env, nil, v, 0)))
	}
	return literal(t, out)
}

// sinceUnixEpoch moves a date or timestamp, which has perDay units in a day, to Substrait's epoch.
func sinceUnixEpoch(value, perDay int64) int64 {
	const daysBefore, daysAfter = 365_242, 2_921_939 // the years 1000 to 9999
	if value < -daysBefore*perDay || value > daysAfter*perDay {
		panic(refusal("a date outside the years 1000 to 9999"))
	}
	return value + epochDays*perDay
}

func intervalLiteral(iv datetime.Interval) typed {
	seconds := iv.Micros / 1e6
	if !iv.IsFinite() || iv.Micros%1e6 < 0 || seconds > math.MaxInt32 || seconds < math.MinInt32 {
		panic(refusal("an interval that is infinite, very long or a negative fraction"))
	}
	months := &pb.Expression_Literal_IntervalYearToMonth{Years: iv.Months / 12, Months: iv.Months % 12}
	days := &pb.Expression_Literal_IntervalDayToSecond{Days: iv.Days, Seconds: int32(seconds), Subseconds: iv.Micros % 1e6, Precision: microDigits}
	switch {
	case iv.Months == 0:
		return literal(dayInterval, &pb.Expression_Literal{LiteralType: &pb.Expression_Literal_IntervalDayToSecond_{IntervalDayToSecond: days}})
	case iv.Days == 0 && iv.Micros == 0:
		return literal(yearInterval, &pb.Expression_Literal{LiteralType: &pb.Expression_Literal_IntervalYearToMonth_{IntervalYearToMonth: months}})
	}
	both := &pb.Expression_Literal_IntervalCompound{IntervalYearToMonth: months, IntervalDayToSecond: days}
	return literal(anyInterval, &pb.Expression_Literal{LiteralType: &pb.Expression_Literal_IntervalCompound_{IntervalCompound: both}})
}

func decimalLiteral(written string) typed {
	whole, fraction, _ := strings.Cut(written, ".")
	coefficient, ok := new(big.Int).SetString(whole+fraction, 10)
	t := decimal(int32(max(len(strings.TrimLeft(whole, "-0"))+len(fraction), 1)), int32(len(fraction)))
	if !ok || !t.isDecimal() {
		panic(refusal("the numeric value %s", written))
	}
	// The value is 16 bytes of two's complement, little-endian.
	value := coefficient.Mod(coefficient, new(big.Int).Lsh(big.NewInt(1), 128)).FillBytes(make([]byte, 16))
	slices.Reverse(value)
	return literal(t, &pb.Expression_Literal{LiteralType: &pb.Expression_Literal_Decimal_{
		Decimal: &pb.Expression_Literal_Decimal{Value: value, Precision: t.precision, Scale: t.scale},
	}})
}
