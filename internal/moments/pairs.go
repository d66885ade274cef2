package moments

import "math"

// Pairs is Floats for two variables, with the sum of the products of their distances.
type Pairs struct {
	X, Y     Floats
	Products float64
}

// Add adds a pair.
func (m *Pairs) Add(y, x float64) error {
	before := *m
	count := before.X.Count + 1
	m.X.Count, m.Y.Count = count, count
	m.X.Sum += x
	m.Y.Sum += y
	if count == 1 {
		m.X.Squares, m.Y.Squares = x-x, y-y
		m.Products = m.X.Squares + m.Y.Squares
		return nil
	}
	dx, dy := m.X.distance(x), m.Y.distance(y)
	scale := 1 / (count * before.X.Count)
	m.X.Squares += float64(dx * dx * scale)
	m.Y.Squares += float64(dy * dy * scale)
	m.Products += float64(dx * dy * scale)
	if m.X.check(before.X.Sum, x) != nil || m.Y.check(before.Y.Sum, y) != nil {
		return ErrOverflow
	}
	if isInf(m.Products) {
		if Overflowed(m.Products, before.X.Sum, x) && Overflowed(m.Products, before.Y.Sum, y) {
			return ErrOverflow
		}
		m.Products = math.NaN()
	}
	return nil
}

// Merge adds the pairs behind another state.
func (m *Pairs) Merge(other Pairs) error {
	before := *m
	m.Products += other.Products
	if a, b := m.X.Count, other.X.Count; a > 0 && b > 0 {
		m.Products += a * b * (m.X.Mean() - other.X.Mean()) * (m.Y.Mean() - other.Y.Mean()) / (a + b)
	}
	if m.X.Merge(other.X) != nil || m.Y.Merge(other.Y) != nil ||
		Overflowed(m.Products, before.Products, other.Products) {
		return ErrOverflow
	}
	return nil
}

// Regression gives a statistic of at least one pair, and whether it is defined.
type Regression func(m *Pairs) (float64, bool)

// Regressions are the aggregates of two variables, by name.
var Regressions = map[string]Regression{
	"regr_sxx":   func(m *Pairs) (float64, bool) { return m.X.Squares, true },
	"regr_syy":   func(m *Pairs) (float64, bool) { return m.Y.Squares, true },
	"regr_sxy":   func(m *Pairs) (float64, bool) { return m.Products, true },
	"regr_avgx":  func(m *Pairs) (float64, bool) { return m.X.Mean(), true },
	"regr_avgy":  func(m *Pairs) (float64, bool) { return m.Y.Mean(), true },
	"covar_pop":  func(m *Pairs) (float64, bool) { return m.Products / m.X.Count, true },
	"covar_samp": func(m *Pairs) (float64, bool) { return m.Products / (m.X.Count - 1), m.X.Count > 1 },
	"regr_slope": func(m *Pairs) (float64, bool) { return m.Products / m.X.Squares, m.X.Squares != 0 },
	"regr_intercept": func(m *Pairs) (float64, bool) {
		return (m.Y.Sum - m.X.Sum*m.Products/m.X.Squares) / m.X.Count, m.X.Squares != 0
	},
	"corr": func(m *Pairs) (float64, bool) {
		return m.Products / math.Sqrt(m.X.Squares*m.Y.Squares), m.X.Squares != 0 && m.Y.Squares != 0
	},
	"regr_r2": func(m *Pairs) (float64, bool) {
		if m.Y.Squares == 0 {
			return 1, m.X.Squares != 0
		}
		return m.Products * m.Products / (m.X.Squares * m.Y.Squares), m.X.Squares != 0
	},
}
