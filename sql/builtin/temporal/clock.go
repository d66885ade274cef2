package temporal

import (
	"context"
	"time"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

func registerClock(r *function.Registry) {
	clock := func(name string, volatility function.Volatility, read func(*datetime.Settings) int64) {
		f := r.Scalar(name, nil, types.TimestampTZ, function.Lift(func(c *function.Call, _ int) (int64, error) {
			return read(&c.Env.Time), nil
		}))
		f.Volatility, f.Total = volatility, true
	}
	clock("now", function.Stable, func(s *datetime.Settings) int64 { return s.Now })
	clock("transaction_timestamp", function.Stable, func(s *datetime.Settings) int64 { return s.Now })
	clock("statement_timestamp", function.Stable, func(s *datetime.Settings) int64 { return s.StatementStart })
	clock("clock_timestamp", function.Volatile, func(*datetime.Settings) int64 { return datetime.FromTime(time.Now()) })
	r.Scalar("timeofday", nil, types.Text, function.Lift(func(c *function.Call, _ int) (string, error) {
		now := time.Now()
		period := zoned.zone(c).At(datetime.FromTime(now))
		return now.In(time.FixedZone("", int(period.Offset))).Format("Mon Jan 02 15:04:05.000000 2006 ") + period.Abbreviation, nil
	})).Volatility = function.Volatile

	sleep := func(name string, t *types.Type, seconds func(c *function.Call, row int) float64) {
		r.Scalar(name, args(t), types.Void, function.Lift(func(c *function.Call, row int) (string, error) {
			return "", wait(c.Context, seconds(c, row))
		})).Volatility = function.Volatile
	}
	sleep("pg_sleep", types.Float8, func(c *function.Call, row int) float64 { return c.Args[0].Floats[row] })
	sleep("pg_sleep_for", types.Interval, func(c *function.Call, row int) float64 {
		return intervalEpoch.approximate(c.Args[0].Intervals[row])
	})
	sleep("pg_sleep_until", types.TimestampTZ, func(c *function.Call, row int) float64 {
		return (float64(c.Args[0].Ints[row]) - float64(datetime.FromTime(time.Now()))) / datetime.MicrosPerSecond
	})
}

func wait(ctx context.Context, seconds float64) error {
	const longest = 100 * secondsPerYear // A Duration holds no more than 292 years.
	if !(seconds > 0) {
		return nil
	}
	select {
	case <-time.After(time.Duration(min(seconds, longest) * float64(time.Second))):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
