package types

import (
	"fmt"
	"strings"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/vector"
)

const maxSecondDecimals = 6

// secondsModifier is the number of decimals that the seconds of a time or timestamp keep.
type secondsModifier struct {
	name  string
	zoned bool
	fit   func(value int64, mod Mod) int64
}

func (m secondsModifier) Pack(args []int32) (Mod, error) {
	if len(args) != 1 {
		return NoMod, pgerr.New(pgerr.InvalidParameterValue, "invalid type modifier")
	}
	if args[0] < 0 {
		name := strings.TrimSuffix(strings.ToUpper(m.Name(Mod(args[0]))), " WITHOUT TIME ZONE")
		return NoMod, pgerr.New(pgerr.InvalidParameterValue, "%s precision must not be negative", name)
	}
	return Mod(min(args[0], maxSecondDecimals)), nil
}

func (m secondsModifier) Name(mod Mod) string {
	if m.zoned {
		return fmt.Sprintf("%s(%d) with time zone", m.name, mod)
	}
	return fmt.Sprintf("%s(%d) without time zone", m.name, mod)
}

func (m secondsModifier) Apply(in *vector.Vector, mod Mod, _ bool, out *vector.Vector) error {
	out.Resize(in.Len())
	out.SetNulls(in.Nulls)
	for row, value := range in.Ints {
		out.Ints[row] = m.fit(value, mod)
	}
	return nil
}

func fitTime(micros int64, mod Mod) int64 {
	if mod < 0 {
		return micros
	}
	return datetime.RoundMicros(micros, int(mod))
}

func fitTimeTZ(packed int64, mod Mod) int64 {
	micros, offset := datetime.UnpackTimeTZ(packed)
	return datetime.PackTimeTZ(fitTime(micros, mod), offset)
}

func fitTimestamp(ts int64, mod Mod) int64 {
	if !datetime.IsFinite(ts) {
		return ts
	}
	return fitTime(ts, mod)
}

// intervalModifier packs the fields of an interval above the 16 bits of its decimals.
type intervalModifier struct{}

const anyDecimals = 0xFFFF

var intervalQualifiers = func() map[datetime.IntervalFields]string {
	const (
		day, hour      = datetime.DayField, datetime.HourField
		minute, second = datetime.MinuteField, datetime.SecondField
	)
	return map[datetime.IntervalFields]string{
		datetime.AllFields: "", datetime.YearField: " year", datetime.MonthField: " month",
		datetime.YearField | datetime.MonthField: " year to month",

		day: " day", hour: " hour", minute: " minute", second: " second",
		day | hour: " day to hour", day | hour | minute: " day to minute", day | hour | minute | second: " day to second",
		hour | minute: " hour to minute", hour | minute | second: " hour to second", minute | second: " minute to second",
	}
}()

func unpackIntervalMod(mod Mod) (fields datetime.IntervalFields, decimals int) {
	return datetime.IntervalFields(mod>>16) & datetime.AllFields, int(mod & anyDecimals)
}

func (intervalModifier) Pack(args []int32) (Mod, error) {
	invalid := pgerr.New(pgerr.InvalidParameterValue, "invalid INTERVAL type modifier")
	if len(args) == 0 || len(args) > 2 {
		return NoMod, invalid
	}
	fields := datetime.IntervalFields(args[0])
	switch _, known := intervalQualifiers[fields]; {
	case !known:
		return NoMod, invalid
	case len(args) == 1 && fields == datetime.AllFields:
		return NoMod, nil
	case len(args) == 1:
		return Mod(fields<<16 | anyDecimals), nil
	case args[1] < 0:
		return NoMod, pgerr.New(pgerr.InvalidParameterValue, "INTERVAL(%d) precision must not be negative", args[1])
	default:
		return Mod(fields<<16) | Mod(min(args[1], maxSecondDecimals)), nil
	}
}

func (intervalModifier) Name(mod Mod) string {
	fields, decimals := unpackIntervalMod(mod)
	if decimals == anyDecimals {
		return "interval" + intervalQualifiers[fields]
	}
	return fmt.Sprintf("interval%s(%d)", intervalQualifiers[fields], decimals)
}

func (intervalModifier) Apply(in *vector.Vector, mod Mod, _ bool, out *vector.Vector) error {
	for row, iv := range in.Intervals {
		if in.IsNull(row) {
			out.AppendNull()
		} else if err := appendFittedInterval(out, iv, mod); err != nil {
			return err
		}
	}
	return nil
}

func appendFittedInterval(out *vector.Vector, iv datetime.Interval, mod Mod) error {
	iv, err := iv.Fit(unpackIntervalMod(mod))
	if err == nil {
		out.AppendInterval(iv)
	}
	return err
}
