package temporal

import (
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

// conversion is AT TIME ZONE for one type.
type conversion struct {
	from, to *types.Type
	// offset says what a zone means for a finite value, and apply converts the value by that.
	offset func(zone datetime.NamedZone, value, now int64) int64
	apply  func(value, offset int64) (int64, error)
}

func moved(ts, seconds int64) (int64, error) {
	return datetime.UTC.AddInterval(ts, interval{Micros: seconds * datetime.MicrosPerSecond})
}

var conversions = []conversion{
	{
		types.TimestampTZ, types.Timestamp,
		func(zone datetime.NamedZone, instant, _ int64) int64 { return zone.OffsetAt(instant) },
		moved,
	},
	{
		types.Timestamp, types.TimestampTZ,
		func(zone datetime.NamedZone, ts, _ int64) int64 { return zone.OffsetOfLocal(ts) },
		func(ts, offset int64) (int64, error) { return moved(ts, -offset) },
	},
	{
		types.TimeTZ, types.TimeTZ,
		func(zone datetime.NamedZone, _, now int64) int64 { return zone.OffsetAt(now) },
		func(packed, offset int64) (int64, error) {
			if max(offset, -offset) > datetime.MaxOffset {
				return 0, datetime.ErrOffsetRange
			}
			micros, old := datetime.UnpackTimeTZ(packed)
			return datetime.PackTimeTZ(datetime.WrapTime(micros+(offset-old)*datetime.MicrosPerSecond), offset), nil
		},
	},
}

func registerZones(r *function.Registry) {
	for _, conv := range conversions {
		// An abbreviation takes its meaning from the session's zone first. PostgreSQL calls the conversion of a
		// timestamp immutable all the same, and schemas rely on that for their indexes.
		byName := r.Scalar("timezone", args(types.Text, conv.from), conv.to, byZone(0, conv.named))
		if conv.from == types.TimeTZ {
			byName.Volatility = function.Stable
		}
		r.Scalar("timezone", args(types.Interval, conv.from), conv.to, conv.byInterval)
		r.Scalar("timezone", args(conv.from), conv.to, func(c *function.Call) error {
			return conv.named(c, zoned.zone(c).Named())
		}).Volatility = function.Stable
	}
}

func (conv conversion) named(c *function.Call, zone datetime.NamedZone) error {
	now := c.Env.Time.Now
	return mapLast(c, func(value int64) (int64, error) {
		if !datetime.IsFinite(value) {
			return value, nil
		}
		return conv.apply(value, conv.offset(zone, value, now))
	})
}

func (conv conversion) byInterval(c *function.Call) error {
	return mapPairs(c, func(iv interval, value int64) (int64, error) {
		fault := "not include months or days"
		switch {
		case !datetime.IsFinite(value):
			return value, nil
		case !iv.IsFinite():
			fault = "be finite"
		case iv.Months == 0 && iv.Days == 0:
			return conv.apply(value, iv.Micros/datetime.MicrosPerSecond)
		}
		return 0, pgerr.New(pgerr.InvalidParameterValue, `interval time zone "%s" must %s`, c.Env.Time.AppendInterval(nil, iv), fault)
	})
}
