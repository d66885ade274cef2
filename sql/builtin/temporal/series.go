package temporal

import (
	"cmp"

	"github.com/orieldb/oriel/sql/datetime"
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

func registerSeries(r *function.Registry) {
	for _, t := range stampTypes {
		r.Add(&function.Function{
			Name: "generate_series", Args: args(t.Type, t.Type, types.Interval), Result: t.Type, Volatility: t.volatility(),
			Set: func(c *function.Call, row int, emit func(*vector.Batch) error) error {
				return series(c, row, t.zone(c), emit)
			},
		})
	}
	r.Add(&function.Function{
		Name: "generate_series", Args: args(zoned.Type, zoned.Type, types.Interval, types.Text), Result: zoned.Type,
		Set: func(c *function.Call, row int, emit func(*vector.Batch) error) error {
			zone, err := c.Env.Time.ZoneNamed(c.Args[3].Text(row))
			if err != nil {
				return err
			}
			return series(c, row, zone.Zone(), emit)
		},
	})
}

func series(c *function.Call, row int, zone *datetime.Zone, emit func(*vector.Batch) error) (err error) {
	next, end, step := c.Args[0].Ints[row], c.Args[1].Ints[row], c.Args[2].Intervals[row]
	direction := step.Sign()
	if direction == 0 {
		return pgerr.New(pgerr.InvalidParameterValue, "step size cannot equal zero")
	} else if !step.IsFinite() {
		return pgerr.New(pgerr.InvalidParameterValue, "step size cannot be infinite")
	}
	batch := function.Scratch[vector.Batch](c)
	if batch.Columns == nil {
		*batch = *vector.NewBatch(vector.Int)
	}
	for cmp.Compare(next, end) != direction {
		for batch.Reset(); batch.Rows < vector.BatchRows && cmp.Compare(next, end) != direction; batch.Rows++ {
			batch.Columns[0].AppendInt(next)
			if next, err = zone.AddInterval(next, step); err != nil {
				return err
			}
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}
