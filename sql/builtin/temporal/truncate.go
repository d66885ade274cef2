package temporal

import (
	"strings"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func registerTruncation(r *function.Registry) {
	for _, t := range stampTypes {
		r.Scalar("date_trunc", args(types.Text, t.Type), t.Type, byText(0, func(c *function.Call, unit string) error {
			return t.truncate(c, unit, t.zone(c))
		})).Volatility = t.volatility()
		r.Scalar("date_bin", args(types.Interval, t.Type, t.Type), t.Type, binTimestamps)
	}
	r.Scalar("date_trunc", args(types.Text, types.TimestampTZ, types.Text), types.TimestampTZ,
		byZone(2, func(c *function.Call, zone datetime.NamedZone) error {
			return byText(0, func(c *function.Call, unit string) error { return zoned.truncate(c, unit, zone.Zone()) })(c)
		}))
	r.Scalar("date_trunc", args(types.Text, types.Interval), types.Interval, byText(0, truncateIntervals))
}

func floorTo(n, multiple int64) int64 {
	_, excess := datetime.FloorDiv(n, multiple)
	return n - excess
}

func truncationUnit(name string, t *types.Type) (datetime.Unit, error) {
	name = strings.ToLower(name)
	switch unit := datetime.LookupUnit(name); {
	case unit == datetime.NoUnit:
		return unit, unknownUnit(name, t)
	case unit > datetime.Millennium:
		return unit, unsupportedUnit(name, t)
	case unit == datetime.Week && t == types.Interval:
		return unit, unsupportedUnit(name, t).WithDetail("Months usually have fractional weeks.")
	default:
		return unit, nil
	}
}

func (t stampType) truncate(c *function.Call, name string, zone *datetime.Zone) error {
	unit, err := truncationUnit(name, t.Type)
	if err != nil {
		return err
	}
	out := output[int64](c)
	stamps := c.Args[0].Ints[:len(out)]
	if _, fixed := zone.Fixed(); unit < datetime.Day || unit == datetime.Day && fixed {
		for row, ts := range stamps {
			if out[row] = ts; !datetime.IsFinite(ts) {
				continue
			}
			if out[row] -= excessOver(unit, zone.Local(ts)); !datetime.ValidTimestamp(out[row]) && !c.IsNull(row) {
				return datetime.ErrTimestampRange
			}
		}
		return nil
	}
	// Neighbouring rows often share a day, and so the result.
	lastDate, start := int64(datetime.DateInfinity), int64(0)
	for row, ts := range stamps {
		if out[row] = ts; !datetime.IsFinite(ts) || c.IsNull(row) {
			continue
		}
		if date, _ := datetime.Split(zone.Local(ts)); date != lastDate {
			if start, err = zone.Instant(firstDay(unit, date), 0); err != nil {
				return err
			}
			lastDate = date
		}
		out[row] = start
	}
	return nil
}

// excessOver names each divisor, so that the compiler can multiply in place of dividing.
func excessOver(unit datetime.Unit, ts int64) int64 {
	switch micros := datetime.WrapTime(ts); unit {
	case datetime.Day:
		return micros
	case datetime.Hour:
		return micros % datetime.MicrosPerHour
	case datetime.Minute:
		return micros % datetime.MicrosPerMinute
	default:
		return micros % unit.Micros()
	}
}

// firstDay returns the start of the day, or of the longer unit, that holds a date.
func firstDay(unit datetime.Unit, date int64) int64 {
	year, month, day := datetime.Civil(date)
	switch unit {
	case datetime.Day:
		return date
	case datetime.Week:
		return datetime.Monday(date)
	case datetime.Month:
		return date - day + 1
	case datetime.Quarter:
		return datetime.DateOf(year, month-(month-1)%3, 1)
	case datetime.Decade:
		return datetime.DateOf(floorTo(year, 10), 1, 1)
	default: // Centuries and millennia start in the year 1.
		return datetime.DateOf(floorTo(year-1, unit.Months()/12)+1, 1, 1)
	}
}

func truncateIntervals(c *function.Call, name string) error {
	unit, err := truncationUnit(name, types.Interval)
	if err != nil {
		return err
	}
	return mapLast(c, func(iv interval) (interval, error) {
		switch {
		case !iv.IsFinite():
		case unit >= datetime.Month:
			iv = interval{Months: iv.Months - iv.Months%int32(unit.Months())}
		case unit == datetime.Day:
			iv.Micros = 0
		default:
			iv.Micros -= iv.Micros % unit.Micros()
		}
		return iv, nil
	})
}

func binTimestamps(c *function.Call) (err error) {
	out := output[int64](c)
	strides, origins := c.Args[0].Intervals[:len(out)], c.Args[2].Ints[:len(out)]
	var stride interval
	var width int64 // 0 until a stride has been checked.
	for row, ts := range c.Args[1].Ints[:len(out)] {
		if out[row] = ts; !datetime.IsFinite(ts) || c.IsNull(row) {
			continue
		}
		origin := origins[row]
		if !datetime.IsFinite(origin) {
			return overflow("origin out of range")
		}
		if width == 0 || strides[row] != stride {
			stride = strides[row]
			if width, err = binWidth(stride); err != nil {
				return err
			}
		}
		distance := ts - origin
		if (distance < 0) != (ts < origin) {
			return datetime.ErrIntervalRange
		}
		_, excess := datetime.FloorDiv(distance, width)
		if out[row] -= excess; out[row] > ts || !datetime.ValidTimestamp(out[row]) {
			return datetime.ErrTimestampRange
		}
	}
	return nil
}

func binWidth(stride interval) (int64, error) {
	if !stride.IsFinite() {
		return 0, overflow("timestamps cannot be binned into infinite intervals")
	} else if stride.Months != 0 {
		return 0, pgerr.New(pgerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	}
	days := interval{Micros: int64(stride.Days) * datetime.MicrosPerDay}
	sum, err := days.Add(interval{Micros: stride.Micros})
	if err != nil || days.Micros/datetime.MicrosPerDay != int64(stride.Days) {
		return 0, datetime.ErrIntervalRange
	} else if sum.Micros <= 0 {
		return 0, overflow("stride must be greater than zero")
	}
	return sum.Micros, nil
}
