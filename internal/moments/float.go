package moments

import (
	"math"

	"github.com/orieldb/oriel/sql/pgerr"
)

// ErrOverflow reports finite floats whose result is not.
var ErrOverflow = pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")

func isInf(f float64) bool { return math.Abs(f) > math.MaxFloat64 }

// Overflowed reports whether a result is infinite though neither operand was.
func Overflowed(result, a, b float64) bool { return isInf(result) && !isInf(a) && !isInf(b) }

// Floats holds a count, a sum, and the sum of squared distances from the mean, by the updates of
// Youngs and Cramer. The conversions around products keep the compiler from fusing them with
// sums, so values added in order give PostgreSQL's bits.
type Floats struct{ Count, Sum, Squares float64 }

// Add adds a value.
func (m *Floats) Add(x float64) error {
	before := *m
	m.Count, m.Sum = m.Count+1, m.Sum+x
	if before.Count == 0 {
		m.Squares = x - x // NaN unless x is finite.
		return nil
	}
	distance := m.distance(x)
	m.Squares += distance * distance / (m.Count * before.Count)
	return m.check(before.Sum, x)
}

// distance is Count times the distance of x from the mean.
func (m *Floats) distance(x float64) float64 { return float64(x*m.Count) - m.Sum }

func (m *Floats) check(sumBefore, x float64) error {
	if isInf(m.Sum) || isInf(m.Squares) {
		if !isInf(sumBefore) && !isInf(x) {
			return ErrOverflow
		}
		m.Squares = math.NaN()
	}
	return nil
}

// AddToMean is Add for a state that will only be asked for its Mean. Squares then matters only
// when it overflows, to which values of an ordinary size add nothing.
func (m *Floats) AddToMean(x float64) error {
	if math.Abs(x)+math.Abs(m.Sum) < ordinary {
		m.Count, m.Sum = m.Count+1, m.Sum+x
		return nil
	}
	return m.Add(x)
}

const ordinary = 1e120

// AddAllToMean is AddToMean for each of the values.
func (m *Floats) AddAllToMean(values []float64) (err error) {
	sum, size := m.Sum, math.Abs(m.Sum)
	for _, x := range values {
		sum, size = sum+x, size+math.Abs(x)
	}
	if size < ordinary {
		m.Count, m.Sum = m.Count+float64(len(values)), sum
		return nil
	}
	for i := 0; i < len(values) && err == nil; i++ {
		err = m.AddToMean(values[i])
	}
	return err
}

// Merge adds the values behind another state.
func (m *Floats) Merge(other Floats) error {
	if other.Count == 0 {
		return nil
	} else if m.Count == 0 {
		*m = other
		return nil
	}
	before, gap := *m, m.Mean()-other.Mean()
	m.Count, m.Sum = m.Count+other.Count, m.Sum+other.Sum
	m.Squares = m.Squares + other.Squares + before.Count*other.Count*gap*gap/m.Count
	if Overflowed(m.Sum, before.Sum, other.Sum) || Overflowed(m.Squares, before.Squares, other.Squares) {
		return ErrOverflow
	}
	return nil
}

// Mean returns the avg of at least one value.
func (m *Floats) Mean() float64 { return m.Sum / m.Count }

// Float returns the spread of floats, unless it is NULL.
func (s Spread) Float(m *Floats) (spread float64, ok bool) {
	divisor := s.Divisor(int64(m.Count))
	spread = m.Squares / float64(divisor)
	if s.Root {
		spread = math.Sqrt(spread)
	}
	return spread, divisor > 0
}
