package temporal

import (
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

func overflow(format string, args ...any) *pgerr.Error {
	return pgerr.New(pgerr.DatetimeFieldOverflow, format, args...)
}

// shift is a direction in which an interval can be applied.
type shift struct {
	operator, function string
	sign               int64
	apply              func(*datetime.Zone, int64, interval) (int64, error)
	verb               string
}

var shifts = []shift{
	{"+", "date_add", 1, (*datetime.Zone).AddInterval, "add infinite interval to"},
	{"-", "date_subtract", -1, (*datetime.Zone).SubInterval, "subtract infinite interval from"},
}

func registerOperators(r *function.Registry) {
	// add registers an operator, and, if it commutes, its mirror image.
	add := func(name string, left, right, result *types.Type, volatility function.Volatility, kernel function.Kernel) {
		r.Scalar(name, args(left, right), result, kernel).Volatility = volatility
		if (name == "+" || name == "*") && left != right {
			r.Scalar(name, args(right, left), result, swapped(kernel)).Volatility = volatility
		}
	}
	const immutable = function.Immutable
	for _, s := range shifts {
		for _, t := range stampTypes {
			kernel := func(c *function.Call) error { return s.timestamps(c, t.zone(c)) }
			add(s.operator, t.Type, types.Interval, t.Type, t.volatility(), kernel)
			if t == zoned {
				add(s.function, t.Type, types.Interval, t.Type, t.volatility(), kernel)
			}
		}
		r.Scalar(s.function, args(types.TimestampTZ, types.Interval, types.Text), types.TimestampTZ,
			byZone(2, func(c *function.Call, zone datetime.NamedZone) error { return s.timestamps(c, zone.Zone()) }))
		add(s.operator, types.Date, types.Int4, types.Date, immutable, binary(s.dateByDays))
		add(s.operator, types.Date, types.Interval, types.Timestamp, immutable, binary(s.date))
		add(s.operator, types.Time, types.Interval, types.Time, immutable, binary(s.time))
		add(s.operator, types.TimeTZ, types.Interval, types.TimeTZ, immutable, binary(s.timeTZ))
	}
	for _, t := range stampTypes {
		add("-", t.Type, t.Type, types.Interval, immutable, timestampsBetween)
		registerAge(r, t)
	}
	add("-", types.Date, types.Date, types.Int4, immutable, binary(daysBetween))
	add("-", types.Time, types.Time, types.Interval, immutable,
		binary(func(a, b int64) (interval, error) { return interval{Micros: a - b}, nil }))
	add("+", types.Date, types.Time, types.Timestamp, immutable, binary(dateAtTime))
	add("+", types.Date, types.TimeTZ, types.TimestampTZ, immutable, binary(dateAtTimeTZ))

	add("+", types.Interval, types.Interval, types.Interval, immutable, binary(interval.Add))
	add("-", types.Interval, types.Interval, types.Interval, immutable, binary(interval.Sub))
	add("*", types.Interval, types.Float8, types.Interval, immutable, binary(interval.Mul))
	add("/", types.Interval, types.Float8, types.Interval, immutable, binary(interval.Div))
	for name, f := range map[string]func(interval) (interval, error){
		"-": interval.Negate, "justify_hours": interval.JustifyHours,
		"justify_days": interval.JustifyDays, "justify_interval": interval.Justify,
	} {
		r.Scalar(name, args(types.Interval), types.Interval, unary(f))
	}
	r.Scalar("isfinite", args(types.Date), types.Bool, total(datetime.IsFiniteDate)).Total = true
	r.Scalar("isfinite", args(types.Interval), types.Bool, total(interval.IsFinite)).Total = true
	for _, t := range stampTypes {
		r.Scalar("isfinite", args(t.Type), types.Bool, total(datetime.IsFinite)).Total = true
	}
}

func (s shift) timestamps(c *function.Call, zone *datetime.Zone) (err error) {
	// Within these limits, over a thousand years each, no step can leave the range of timestamps by itself.
	const dayLimit, microLimit = 1 << 19, 1 << 55
	_, plainDays := zone.Fixed()
	out := output[int64](c)
	stamps, spans := c.Args[0].Ints[:len(out)], c.Args[1].Intervals[:len(out)]
	for row, ts := range stamps {
		iv := spans[row]
		if iv.Months == 0 && (iv.Days == 0 || plainDays && uint32(iv.Days+dayLimit) < 2*dayLimit) &&
			uint64(iv.Micros+microLimit)|uint64(ts+microLimit) < 2*microLimit {
			out[row] = ts + s.sign*(iv.Micros+int64(iv.Days)*datetime.MicrosPerDay)
		} else if out[row], err = s.apply(zone, ts, iv); err != nil && !c.IsNull(row) {
			return err
		}
	}
	return nil
}

func (s shift) dateByDays(date, days int64) (int64, error) {
	if !datetime.IsFiniteDate(date) {
		return date, nil
	} else if date += s.sign * days; !datetime.ValidDate(date) {
		return 0, datetime.ErrDateRange
	}
	return date, nil
}

func (s shift) date(date int64, iv interval) (int64, error) {
	ts, err := datetime.UTC.Midnight(date)
	if err != nil {
		return 0, err
	}
	return s.apply(datetime.UTC, ts, iv)
}

func (s shift) time(micros int64, iv interval) (int64, error) {
	if !iv.IsFinite() {
		return 0, overflow("cannot %s time", s.verb)
	}
	return datetime.WrapTime(micros + s.sign*iv.Micros), nil
}

func (s shift) timeTZ(packed int64, iv interval) (int64, error) {
	micros, offset := datetime.UnpackTimeTZ(packed)
	micros, err := s.time(micros, iv)
	return datetime.PackTimeTZ(micros, offset), err
}

func daysBetween(a, b int64) (int64, error) {
	if !datetime.IsFiniteDate(a) || !datetime.IsFiniteDate(b) {
		return 0, overflow("cannot subtract infinite dates")
	}
	return a - b, nil
}

func dateAtTime(date, micros int64) (int64, error) {
	return shifts[0].date(date, interval{Micros: micros})
}

func dateAtTimeTZ(date, packed int64) (int64, error) {
	micros, offset := datetime.UnpackTimeTZ(packed)
	ts, err := dateAtTime(date, micros-offset*datetime.MicrosPerSecond)
	if err != nil {
		return 0, datetime.ErrDateAsTimestamp
	}
	return ts, nil
}

func registerAge(r *function.Registry, t stampType) {
	// PostgreSQL calls this immutable, but it reads the session's clocks.
	r.Scalar("age", args(t.Type, t.Type), types.Interval, func(c *function.Call) error {
		return mapPairs(c, t.zone(c).Age)
	}).Volatility = t.volatility()
	r.Scalar("age", args(t.Type), types.Interval, func(c *function.Call) error {
		zone := t.zone(c)
		today, err := zone.Midnight(c.Env.Time.TimeZone().Date(c.Env.Time.Now))
		if err != nil {
			return err
		}
		return mapLast(c, func(ts int64) (interval, error) { return zone.Age(today, ts) })
	}).Volatility = function.Stable
}

// timestampsBetween is datetime.Between, which it calls only for values that are infinite or could overflow.
func timestampsBetween(c *function.Call) (err error) {
	const near = 1 << 62
	out := output[interval](c)
	left, right := c.Args[0].Ints[:len(out)], c.Args[1].Ints[:len(out)]
	for row := range out {
		a, b := left[row], right[row]
		if (a+near)|(b+near) >= 0 {
			days := (a - b) / datetime.MicrosPerDay
			out[row] = interval{Micros: a - b - days*datetime.MicrosPerDay, Days: int32(days)}
			continue
		}
		out[row], err = datetime.Between(a, b)
		if err != nil && !c.IsNull(row) {
			return err
		}
	}
	return nil
}
