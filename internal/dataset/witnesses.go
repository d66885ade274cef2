package dataset

import (
	"slices"

	"github.com/orieldb/oriel/internal/flow"
	"github.com/orieldb/oriel/internal/parquet"
	"github.com/orieldb/oriel/sql/vector"
)

// Processes that write one folder must give a column the same type in all files. Each finds the witnesses among
// its rows: those that change what a survey has concluded so far. Then each surveys the witnesses of all.

// NeedsSurvey reports whether the type of some column in the files depends on its values.
func (e *Export) NeedsSurvey() bool {
	return slices.ContainsFunc(e.layout().Fields, (*parquet.Field).NeedsSurvey)
}

// Witnesses takes over some rows, and returns the few from which a survey concludes what it would from all.
func (e *Export) Witnesses(rows *flow.Source) (*vector.Batch, error) {
	defer rows.Close()
	fields, witnesses := e.layout().Fields, new(vector.Batch)
	return witnesses, rows.Each(func(b *vector.Batch) error {
		for i, field := range fields {
			values, trial := b.Columns[e.stored[i]], *field
			trial.Survey(values)
			for row := 0; row < b.Rows && *field != trial; row++ {
				before := *field
				field.Survey(values.Slice(row, row+1))
				if *field != before {
					witnesses.Append(b, row, row+1)
				}
			}
		}
		return e.Query.Err()
	})
}

// Settle has Write take the columns' types from some witnesses, and not from a survey of its own rows.
func (e *Export) Settle(witnesses *vector.Batch) {
	fields := e.layout().Fields
	for i, field := range fields {
		field.Survey(witnesses.Columns[e.stored[i]])
	}
	e.noteFallbacks(fields)
	e.settled = fields
}
