package temporal

import (
	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

func registerCasts(r *function.Registry) {
	const implicit, assignment = function.Implicit, function.Assignment
	const immutable, stable = function.Immutable, function.Stable
	// Each cast is also a function, named after its result.
	add := func(from, to *types.Type, context function.CastContext, volatility function.Volatility, kernel function.Kernel) {
		total := to == types.Date || from == types.Time || from == types.TimeTZ
		r.AddCast(&function.Cast{From: from, To: to, Context: context, Volatility: volatility, Total: total, Kernel: kernel})
		r.Scalar(to.Name, args(from), to, kernel).Volatility = volatility
	}
	for _, t := range stampTypes {
		add(types.Date, t.Type, implicit, t.volatility(), inZone(t, (*datetime.Zone).Midnight))
		add(t.Type, types.Date, assignment, t.volatility(), t.toDate)
		add(t.Type, types.Time, assignment, t.volatility(), t.toTime(func(micros, _ int64) int64 { return micros }))
	}
	add(types.TimestampTZ, types.TimeTZ, assignment, stable, zoned.toTime(datetime.PackTimeTZ))
	add(types.Timestamp, types.TimestampTZ, implicit, stable, inZone(zoned, (*datetime.Zone).FromLocal))
	add(types.TimestampTZ, types.Timestamp, assignment, stable, inZone(zoned, (*datetime.Zone).ToLocal))
	add(types.Time, types.Interval, implicit, immutable, total(func(micros int64) interval { return interval{Micros: micros} }))
	add(types.Time, types.TimeTZ, implicit, stable, timeInSessionZone)
	add(types.TimeTZ, types.Time, assignment, immutable, total(func(packed int64) int64 {
		micros, _ := datetime.UnpackTimeTZ(packed)
		return micros
	}))
	add(types.Interval, types.Time, assignment, immutable, unary(func(iv interval) (int64, error) {
		if !iv.IsFinite() {
			return 0, overflow("cannot convert infinite interval to time")
		}
		return datetime.WrapTime(iv.Micros), nil
	}))

	r.Scalar("timestamp", args(types.Date, types.Time), types.Timestamp, binary(dateAtTime))
	r.Scalar("timestamptz", args(types.Date, types.TimeTZ), types.TimestampTZ, binary(dateAtTimeTZ))
	r.Scalar("timestamptz", args(types.Date, types.Time), types.TimestampTZ, func(c *function.Call) error {
		return mapPairs(c, func(date, micros int64) (int64, error) {
			ts, err := dateAtTime(date, micros)
			if err != nil {
				return 0, err
			}
			return zoned.zone(c).FromLocal(ts)
		})
	}).Volatility = stable
}

func (t stampType) toDate(c *function.Call) error {
	zone, out := t.zone(c), output[int64](c)
	offset, fixed := zone.Fixed()
	for row, ts := range c.Args[0].Ints[:len(out)] {
		if fixed && datetime.IsFinite(ts) {
			out[row], _ = datetime.Split(ts + offset*datetime.MicrosPerSecond)
		} else {
			out[row] = zone.Date(ts)
		}
	}
	return nil
}

// toTime gives NULL for the infinities.
func (t stampType) toTime(pack func(micros, offset int64) int64) function.Kernel {
	return func(c *function.Call) error {
		zone, out := t.zone(c), output[int64](c)
		for row, ts := range c.Args[0].Ints[:len(out)] {
			if !datetime.IsFinite(ts) {
				c.Out.SetNull(row)
				continue
			}
			offset := zone.At(ts).Offset
			out[row] = pack(datetime.WrapTime(ts+offset*datetime.MicrosPerSecond), offset)
		}
		return nil
	}
}

// timeInSessionZone gives a time the offset that it has today.
func timeInSessionZone(c *function.Call) error {
	zone := zoned.zone(c)
	midnight := zone.Date(c.Env.Time.Now) * datetime.MicrosPerDay
	return mapLast(c, func(micros int64) (int64, error) {
		return datetime.PackTimeTZ(micros, zone.OffsetOfLocal(midnight+micros)), nil
	})
}
