package pgcatalog

import (
	"slices"

	"github.com/orieldb/oriel/engine/catalog"
	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/sql/privilege"
	"github.com/orieldb/oriel/sql/types"
	"github.com/orieldb/oriel/sql/vector"
)

// statisticsTarget is the most common values, and the most buckets, that pg_stats shows.
const statisticsTarget = 100

// listStatistics fills pg_stats. The planner tries conditions on the sample itself, so the common
// values and the histogram are made here only, to show what the sample holds.
func (s *Snapshot) listStatistics(w *rowWriter) {
	for _, r := range s.catalog.Relations() {
		rows := s.view.Rows(r.Storage())
		if !r.Stored() || rows == 0 || s.catalog.CheckAccess(r) != nil {
			continue
		}
		list, err := s.view.Statistics(r.Storage(), r.StoredColumns())
		if err != nil {
			w.err = err
			return
		}
		for i, column := range r.Columns {
			if s.catalog.HoldsOnColumns(s.catalog.CurrentRole(), r, privilege.Select, []int{column.ID}) {
				w.add(s.columnStatistics(r, column.Name, list[i], rows), s.distribution(s.catalog.TypeByOID(column.TypeOID), list[i]))
			}
		}
	}
}

func (s *Snapshot) columnStatistics(r *catalog.Relation, column string, statistics *tablescan.Statistics, rows int) row {
	// As in PostgreSQL, a count that seems to grow with the table is given as minus its share.
	distinct := statistics.Distinct
	if distinct > float64(rows)/10 {
		distinct /= -float64(rows)
	}
	return row{
		"schemaname": s.schemaOf(r), "tablename": r.Name, "attname": column, "inherited": false,
		"null_frac": asReal(statistics.NullShare), "avg_width": int(statistics.Width), "n_distinct": asReal(distinct),
	}
}

func asReal(x float64) float64 { return float64(float32(x)) }

// distribution describes a sample by its common values, a histogram of the others, and its order.
func (s *Snapshot) distribution(t *types.Type, statistics *tablescan.Statistics) row {
	if t.Unordered {
		return nil
	}
	sample := statistics.Sample
	groups := equalRows(t, sample)
	text := func(row int) string { return string(t.Codec.Format(s.session.Planner().Env, nil, sample, row)) }
	result := row{}
	if sorted := slices.Concat(groups...); len(sorted) > 1 {
		result["correlation"] = asReal(correlation(sorted))
	}

	byCount := slices.Clone(groups)
	slices.SortStableFunc(byCount, func(a, b []int) int { return len(b) - len(a) })
	var common []string
	var shares []float64
	isCommon := map[int]bool{}
	for _, group := range byCount[:min(len(byCount), statisticsTarget)] {
		// Among many values, one that was drawn only as often as any other says nothing.
		if len(group) < 2 || len(groups) > statisticsTarget && len(group)*len(groups) < 2*sample.Len() {
			break
		}
		common = append(common, text(group[0]))
		shares = append(shares, asReal(float64(len(group))/float64(sample.Len())))
		isCommon[group[0]] = true
	}
	if common != nil {
		result["most_common_vals"], result["most_common_freqs"] = common, shares
	}

	groups = slices.DeleteFunc(groups, func(group []int) bool { return isCommon[group[0]] })
	if len(groups) > 1 {
		others := slices.Concat(groups...)
		bounds := make([]string, min(len(groups), statisticsTarget+1))
		for i := range bounds {
			bounds[i] = text(others[i*(len(others)-1)/(len(bounds)-1)])
		}
		result["histogram_bounds"] = bounds
	}
	return result
}

// equalRows returns the rows of each value but NULL, in the order of the values.
func equalRows(t *types.Type, values *vector.Vector) (groups [][]int) {
	keys := t.Comparable(values, new(vector.Vector))
	var rows []int
	for row := range keys.Len() {
		if !keys.IsNull(row) {
			rows = append(rows, row)
		}
	}
	slices.SortStableFunc(rows, func(a, b int) int { return vector.Compare(keys, a, keys, b) })
	for i, row := range rows {
		if i == 0 || vector.Compare(keys, rows[i-1], keys, row) != 0 {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], row)
	}
	return groups
}

// correlation is Spearman's coefficient between the order of storage and that of the values.
func correlation(sorted []int) float64 {
	stored := slices.Sorted(slices.Values(sorted))
	squares := 0.0
	for rank, row := range sorted {
		position, _ := slices.BinarySearch(stored, row)
		squares += float64(rank-position) * float64(rank-position)
	}
	n := float64(len(sorted))
	return 1 - 6*squares/(n*(n*n-1))
}
