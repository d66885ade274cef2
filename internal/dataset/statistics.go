package dataset

import (
	"math"

	"github.com/orieldb/oriel/internal/tablescan"
	"github.com/orieldb/oriel/sql/vector"
)

// Statistics implements tablescan.Source, from the footers and the folders alone. So it has no sample.
func (t *Table) Statistics(ordinals []int) ([]*tablescan.Statistics, error) {
	var list []*tablescan.Statistics
	for _, ordinal := range ordinals {
		s := t.statistics(ordinal)
		if s == nil {
			return nil, nil
		}
		list = append(list, s)
	}
	return list, nil
}

func (t *Table) statistics(ordinal int) *tablescan.Statistics {
	kind := t.columns[ordinal].Type.Kind
	s := &tablescan.Statistics{Sample: vector.New(kind), Low: math.MaxInt64, High: math.MinInt64, Width: 8}
	rows := float64(t.Rows())
	folders := map[string]bool{}
	bounded, repeats := kind == vector.Int, true
	var mostInGroup int64
	for i, f := range t.files {
		if o := t.origins[i][ordinal]; o.folder != nil {
			folders[o.folder.Value], bounded = true, false
		}
		if t.origins[i][ordinal].position < 0 {
			continue
		}
		for group, n := range f.footer.Groups {
			summary, _ := t.summary(i, group, ordinal)
			s.NullShare += float64(summary.Nulls) / max(rows, 1)
			// Values that repeat often within every group are taken to be the same ones in all.
			repeats = repeats && summary.Distinct > 0 && summary.Distinct < int64(n)/2
			mostInGroup = max(mostInGroup, summary.Distinct)
			switch {
			case summary.Nulls == int64(n):
			case summary.Low == nil || summary.High == nil:
				bounded = false
			case bounded:
				s.Low, s.High = min(s.Low, summary.Low.Ints[0]), max(s.High, summary.High.Ints[0])
			}
		}
	}
	s.NullShare = min(max(s.NullShare, 0), 1)
	switch {
	case bounded && s.Low <= s.High:
		s.Distinct, s.HasRange = min(float64(s.High)-float64(s.Low)+1, rows), true
	case repeats:
		s.Distinct = float64(max(mostInGroup, int64(len(folders)), 1))
	default:
		return nil
	}
	return s
}
