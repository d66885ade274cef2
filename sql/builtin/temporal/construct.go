package temporal

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/orieldb/oriel/internal/moments"
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerConstructors(r *function.Registry) {
	// The seconds are a float, the zone is text, and all other arguments are integers.
	add := func(name, argNames string, result *types.Type, kernel function.Kernel) *function.Function {
		names := strings.Fields(argNames)
		argTypes := slices.Repeat(args(types.Int4), len(names))
		for i, name := range names {
			if strings.HasPrefix(name, "sec") {
				argTypes[i] = types.Float8
			} else if name == "timezone" {
				argTypes[i] = types.Text
			}
		}
		f := r.Scalar(name, argTypes, result, kernel)
		f.ArgNames = names
		return f
	}
	add("make_date", "year month day", types.Date, function.Lift(makeDate))
	add("make_time", "hour min sec", types.Time, function.Lift(func(c *function.Call, row int) (int64, error) {
		return timeFrom(c.Args, row)
	}))
	const fields = "year month mday hour min sec"
	add("make_timestamp", fields, types.Timestamp, function.Lift(makeTimestamp))
	add("make_timestamptz", fields, types.TimestampTZ, func(c *function.Call) error {
		return makeInstants(c, zoned.zone(c).Named())
	}).Volatility = function.Stable
	add("make_timestamptz", fields+" timezone", types.TimestampTZ, byText(6, func(c *function.Call, name string) error {
		zone, err := zoneOrOffset(&c.Env.Time, name)
		if err != nil {
			return err
		}
		return makeInstants(c, zone)
	})).Volatility = function.Stable
	add("make_interval", "years months weeks days hours mins secs", types.Interval, function.Lift(makeInterval)).
		Defaults = slices.Repeat([]string{"0"}, 7)
	r.Scalar("to_timestamp", args(types.Float8), types.TimestampTZ, unary(fromUnixSeconds))
}

// civil is the date arguments of a constructor. A negative year is BC.
type civil struct{ year, month, day int64 }

func civilAt(c *function.Call, row int) civil {
	return civil{c.Args[0].Ints[row], c.Args[1].Ints[row], c.Args[2].Ints[row]}
}

func (d civil) String() string { return fmt.Sprintf("%d-%02d-%02d", d.year, d.month, d.day) }

func (d civil) astronomical() civil {
	if d.year < 0 && d.year != math.MinInt32 {
		d.year++
	}
	return d
}

// date checks the fields. Its error quotes shown, which the functions choose differently.
func (d civil) date(shown civil) (int64, error) {
	year := d.astronomical().year
	if d.year == 0 || year == math.MinInt32 || d.month < 1 || d.month > 12 || d.day < 1 || d.day > datetime.DaysInMonth(year, d.month) {
		return 0, overflow("date field value out of range: %s", shown)
	}
	return datetime.DateOf(year, d.month, d.day), nil
}

// spellFloat writes as C's %0*g does.
func spellFloat(f float64, width int) string {
	return strings.NewReplacer("+Inf", "Infinity", "Inf", "Infinity").Replace(fmt.Sprintf("%0*.6g", width, f))
}

func makeDate(c *function.Call, row int) (int64, error) {
	given := civilAt(c, row)
	date, err := given.date(given.astronomical())
	if err == nil && !datetime.ValidDate(date) {
		return 0, overflow("date out of range: %s", given.astronomical())
	}
	return date, err
}

func timeFrom(fields []*vector.Vector, row int) (int64, error) {
	hour, minute, second := fields[0].Ints[row], fields[1].Ints[row], fields[2].Floats[row]
	fraction := math.RoundToEven(second * datetime.MicrosPerSecond)
	micros := hour*datetime.MicrosPerHour + minute*datetime.MicrosPerMinute + int64(fraction)
	if uint64(hour) > 24 || uint64(minute) > 59 || !(fraction >= 0 && fraction <= datetime.MicrosPerMinute) || micros > datetime.MicrosPerDay {
		return 0, overflow("time field value out of range: %d:%02d:%s", hour, minute, spellFloat(second, 2))
	}
	return micros, nil
}

func makeTimestamp(c *function.Call, row int) (int64, error) {
	const firstJulianMonth, endJulianMonth = -datetime.JulianEpoch - 23, 2_145_032_100 // -4713-11-01, 5874898-06-01
	given := civilAt(c, row)
	date, err := given.date(given)
	if err != nil {
		return 0, err
	} else if date < firstJulianMonth || date >= endJulianMonth {
		return 0, overflow("date out of range: %s", given)
	}
	micros, err := timeFrom(c.Args[3:], row)
	if err != nil {
		return 0, err
	}
	ts, err := datetime.UTC.Instant(date, micros)
	if err != nil {
		return 0, overflow("timestamp out of range: %s %d:%02d:%s",
			given, c.Args[3].Ints[row], c.Args[4].Ints[row], spellFloat(c.Args[5].Floats[row], 2))
	}
	return ts, nil
}

func makeInstants(c *function.Call, zone datetime.NamedZone) error {
	return function.Lift(func(c *function.Call, row int) (int64, error) {
		ts, err := makeTimestamp(c, row)
		if err != nil {
			return 0, err
		}
		return moved(ts, -zone.OffsetOfLocal(ts))
	})(c)
}

// zoneOrOffset reads +05 as east of Greenwich, unlike AT TIME ZONE.
func zoneOrOffset(settings *datetime.Settings, name string) (datetime.NamedZone, error) {
	switch offset, wellFormed, inRange := datetime.ParseOffset(name); {
	case name != "" && name[0] >= '0' && name[0] <= '9':
		return datetime.NamedZone{}, pgerr.New(pgerr.InvalidParameterValue, `invalid input syntax for type numeric time zone: "%s"`, name).
			WithHint(`Numeric time zones must have "-" or "+" as first character.`)
	case inRange:
		return datetime.FixedZone(offset).Named(), nil
	case wellFormed:
		return datetime.NamedZone{}, pgerr.New(pgerr.InvalidParameterValue, `numeric time zone "%s" out of range`, name)
	default:
		return settings.ZoneNamed(name)
	}
}

func makeInterval(c *function.Call, row int) (interval, error) {
	arg := func(i int) int64 { return c.Args[i].Ints[row] }
	seconds := c.Args[6].Floats[row]
	micros := math.RoundToEven(seconds * datetime.MicrosPerSecond)
	if moments.Overflowed(micros, seconds, 0) {
		return interval{}, moments.ErrOverflow
	}
	large, err := datetime.MakeInterval(arg(0)*12, arg(2)*7, arg(4)*datetime.MicrosPerHour+arg(5)*datetime.MicrosPerMinute)
	if err != nil || !(micros >= math.MinInt64 && micros < math.MaxInt64) {
		return interval{}, datetime.ErrIntervalRange
	}
	small, err := datetime.MakeInterval(arg(1), arg(3), int64(micros))
	if err != nil {
		return interval{}, err
	}
	return large.Add(small)
}

func fromUnixSeconds(seconds float64) (int64, error) {
	micros := math.RoundToEven((seconds + datetime.UnixEpoch*datetime.SecondsPerDay) * datetime.MicrosPerSecond)
	switch {
	case math.IsNaN(seconds):
		return 0, overflow("timestamp cannot be NaN")
	case math.IsInf(seconds, 1):
		return datetime.Infinity, nil
	case math.IsInf(seconds, -1):
		return datetime.MinusInfinity, nil
	case math.Abs(micros) >= math.MaxInt64 || !datetime.ValidTimestamp(int64(micros)):
		return 0, overflow(`timestamp out of range: "%s"`, spellFloat(seconds, 0))
	default:
		return int64(micros), nil
	}
}
