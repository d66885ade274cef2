package types

import (
	"encoding/binary"
	"unsafe"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

// temporalText lends text to a parser, which keeps none of it.
func temporalText(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func checkTemporalSize(data []byte, size int) error {
	switch {
	case len(data) < size:
		return pgerr.New(pgerr.ProtocolViolation, "insufficient data left in message")
	case len(data) > size:
		return pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format")
	default:
		return nil
	}
}

type dateCodec struct{}

func (dateCodec) Parse(env *Env, text []byte, _ Mod, out *vector.Vector) error {
	date, err := env.Time.ParseDate(temporalText(text))
	if err == nil {
		out.AppendInt(date)
	}
	return err
}

func (dateCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	return env.Time.AppendDate(dst, v.Ints[row])
}

func (dateCodec) Decode(_ *Env, data []byte, _ Mod, out *vector.Vector) error {
	if err := checkTemporalSize(data, 4); err != nil {
		return err
	}
	date := int64(int32(binary.BigEndian.Uint32(data)))
	if datetime.IsFiniteDate(date) && !datetime.ValidDate(date) {
		return datetime.ErrDateRange
	}
	out.AppendInt(date)
	return nil
}

func (dateCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return binary.BigEndian.AppendUint32(dst, uint32(v.Ints[row]))
}

// microsEncoder writes the binary form of the types that are a count of microseconds.
type microsEncoder struct{}

func (microsEncoder) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(v.Ints[row]))
}

type timeCodec struct{ microsEncoder }

func (timeCodec) Parse(env *Env, text []byte, mod Mod, out *vector.Vector) error {
	micros, err := env.Time.ParseTime(temporalText(text))
	if err == nil {
		out.AppendInt(fitTime(micros, mod))
	}
	return err
}

func (timeCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return datetime.AppendTime(dst, v.Ints[row])
}

func (timeCodec) Decode(_ *Env, data []byte, mod Mod, out *vector.Vector) error {
	micros, err := decodeTime(data, 8)
	if err == nil {
		out.AppendInt(fitTime(micros, mod))
	}
	return err
}

func decodeTime(data []byte, size int) (int64, error) {
	if err := checkTemporalSize(data, size); err != nil {
		return 0, err
	}
	micros := binary.BigEndian.Uint64(data)
	if micros > datetime.MicrosPerDay {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "time out of range")
	}
	return int64(micros), nil
}

type timeTZCodec struct{}

func (timeTZCodec) Parse(env *Env, text []byte, mod Mod, out *vector.Vector) error {
	micros, offset, err := env.Time.ParseTimeTZ(temporalText(text))
	if err == nil {
		out.AppendInt(datetime.PackTimeTZ(fitTime(micros, mod), offset))
	}
	return err
}

func (timeTZCodec) Format(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	return datetime.AppendTimeTZ(dst, v.Ints[row])
}

func (timeTZCodec) Decode(_ *Env, data []byte, mod Mod, out *vector.Vector) error {
	micros, err := decodeTime(data, 12)
	if err != nil {
		return err
	}
	west := int64(int32(binary.BigEndian.Uint32(data[8:])))
	if max(west, -west) >= datetime.OffsetLimit {
		return datetime.ErrOffsetRange
	}
	out.AppendInt(datetime.PackTimeTZ(fitTime(micros, mod), -west))
	return nil
}

func (timeTZCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	micros, offset := datetime.UnpackTimeTZ(v.Ints[row])
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(micros)), uint32(-offset))
}

type timestampCodec struct{ microsEncoder }

func (timestampCodec) Parse(env *Env, text []byte, mod Mod, out *vector.Vector) error {
	ts, err := env.Time.ParseTimestamp(temporalText(text))
	if err == nil {
		out.AppendInt(fitTimestamp(ts, mod))
	}
	return err
}

func (timestampCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	return env.Time.AppendTimestamp(dst, v.Ints[row])
}

func (timestampCodec) Decode(_ *Env, data []byte, mod Mod, out *vector.Vector) error {
	if err := checkTemporalSize(data, 8); err != nil {
		return err
	}
	ts := int64(binary.BigEndian.Uint64(data))
	if datetime.IsFinite(ts) && !datetime.ValidTimestamp(ts) {
		return datetime.ErrTimestampRange
	}
	out.AppendInt(fitTimestamp(ts, mod))
	return nil
}

type timestampTZCodec struct{ timestampCodec }

func (timestampTZCodec) Parse(env *Env, text []byte, mod Mod, out *vector.Vector) error {
	ts, err := env.Time.ParseTimestampTZ(temporalText(text))
	if err == nil {
		out.AppendInt(fitTimestamp(ts, mod))
	}
	return err
}

func (timestampTZCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	return env.Time.AppendTimestampTZ(dst, v.Ints[row])
}

type intervalCodec struct{}

func (intervalCodec) Parse(env *Env, text []byte, mod Mod, out *vector.Vector) error {
	fields, _ := unpackIntervalMod(mod)
	iv, err := env.Time.ParseInterval(temporalText(text), fields)
	if err != nil {
		return err
	}
	return appendFittedInterval(out, iv, mod)
}

func (intervalCodec) Format(env *Env, dst []byte, v *vector.Vector, row int) []byte {
	return env.Time.AppendInterval(dst, v.Intervals[row])
}

func (intervalCodec) Decode(_ *Env, data []byte, mod Mod, out *vector.Vector) error {
	if err := checkTemporalSize(data, 16); err != nil {
		return err
	}
	return appendFittedInterval(out, datetime.Interval{
		Micros: int64(binary.BigEndian.Uint64(data)),
		Days:   int32(binary.BigEndian.Uint32(data[8:])),
		Months: int32(binary.BigEndian.Uint32(data[12:])),
	}, mod)
}

func (intervalCodec) Encode(_ *Env, dst []byte, v *vector.Vector, row int) []byte {
	iv := v.Intervals[row]
	dst = binary.BigEndian.AppendUint64(dst, uint64(iv.Micros))
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, uint32(iv.Days)), uint32(iv.Months))
}
