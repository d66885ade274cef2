package builtin

import (
	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/types"
)

// registerWindowFunctions declares the signatures of the functions that windowexec evaluates.
func registerWindowFunctions(r *function.Registry) {
	add := func(name string, kind function.WindowKind, result *types.Type, args ...*types.Type) {
		reordered := &function.Function{
			Schema: function.CatalogSchema, Name: name, Args: args, Result: result, Window: function.Reordered,
		}
		r.Add(&function.Function{Name: name, Args: args, Result: result, Window: kind, Reordered: reordered})
	}
	add("row_number", function.RowNumber, types.Int8)
	add("rank", function.Rank, types.Int8)
	add("dense_rank", function.DenseRank, types.Int8)
	add("percent_rank", function.PercentRank, types.Float8)
	add("cume_dist", function.CumeDist, types.Float8)
	add("ntile", function.Ntile, types.Int4, types.Int4)
	for name, kind := range map[string]function.WindowKind{"lag": function.Lag, "lead": function.Lead} {
		add(name, kind, types.AnyElement, types.AnyElement)
		add(name, kind, types.AnyElement, types.AnyElement, types.Int4)
		add(name, kind, types.AnyCompatible, types.AnyCompatible, types.Int4, types.AnyCompatible)
	}
	add("first_value", function.FirstValue, types.AnyElement, types.AnyElement)
	add("last_value", function.LastValue, types.AnyElement, types.AnyElement)
	add("nth_value", function.NthValue, types.AnyElement, types.AnyElement, types.Int4)
	for _, t := range []*types.Type{
		types.Int2, types.Int4, types.Int8, types.Float4, types.Float8, types.Numeric,
		types.Date, types.Time, types.Timestamp, types.TimestampTZ,
	} {
		r.Add(&function.Function{Name: "fill", Args: function.Args(t), Result: t, Window: function.Fill, Supplemental: true})
	}
}
