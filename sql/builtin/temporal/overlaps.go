package temporal

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// registerOverlaps adds the forms of OVERLAPS: each period has an end or a length.
func registerOverlaps(r *function.Registry) {
	for _, t := range args(types.Timestamp, types.TimestampTZ, types.Time, types.TimeTZ) {
		ends := args(t, types.Interval)
		if t == types.TimeTZ {
			ends = args(t)
		}
		for _, first := range ends {
			for _, second := range ends {
				f := r.Scalar("overlaps", args(t, first, t, second), types.Bool, function.PerRow(overlaps))
				if f.CalledOnNull = true; first != t || second != t {
					f.Volatility = stampType{t}.volatility()
				}
			}
		}
	}
}

// period is what is known of one: nothing, one of its bounds, or both in order.
type period struct {
	start, end int64
	known      int
}

func periodAt(c *function.Call, first, row int) (p period, err error) {
	start, end := c.Args[first], c.Args[first+1]
	hasLength := c.ArgTypes[first+1] == types.Interval
	switch {
	case start.IsNull(row) && (end.IsNull(row) || hasLength):
		return period{}, nil
	case start.IsNull(row):
		return period{start: end.Ints[row], known: 1}, nil
	case end.IsNull(row):
		return period{start: start.Ints[row], known: 1}, nil
	case !hasLength:
		p.end = end.Ints[row]
	case c.ArgTypes[first] == types.Time:
		p.end, err = shifts[0].time(start.Ints[row], end.Intervals[row])
	default:
		p.end, err = stampType{c.ArgTypes[first]}.zone(c).AddInterval(start.Ints[row], end.Intervals[row])
	}
	return period{min(start.Ints[row], p.end), max(start.Ints[row], p.end), 2}, err
}

func overlaps(c *function.Call, row int) error {
	earlier, err := periodAt(c, 0, row)
	if err != nil {
		return err
	}
	later, err := periodAt(c, 2, row)
	if err != nil {
		return err
	}
	if later.start < earlier.start {
		earlier, later = later, earlier
	}
	switch inside := earlier.start < later.start && later.start < earlier.end; {
	case earlier.known == 2 && later.known == 2:
		c.Out.AppendBool(inside || earlier.start == later.start)
	case earlier.known == 2 && later.known == 1 && inside:
		c.Out.AppendBool(true)
	default:
		c.Out.AppendNull()
	}
	return nil
}
