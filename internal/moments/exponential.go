package moments

import (
	"math"

	"github.com/orieldb/oriel/sql/pgerr"
)

// leastWeight is what a weight that is not zero shrinks to at most. It keeps the weights clear of
// subnormal numbers, which are slow, and of zero, which would turn an infinite value into NaN.
const leastWeight = 0x1p-900

// Smoothed is the exponential average of a run of values. The run also acts as the function
// s → Keeps·s + Adds on the average s of any values before it, and such functions compose. So runs merge
// in constant time. The zero Smoothed is that of no values.
type Smoothed struct {
	Value, Keeps, Adds float64
	Seen               bool
}

var errAlpha = pgerr.New(pgerr.InvalidParameterValue, "the alpha of ema must be greater than 0 and at most 1")

// CheckAlpha refuses a smoothing factor outside (0, 1].
func CheckAlpha(alpha float64) error {
	if alpha > 0 && alpha <= 1 {
		return nil
	}
	return errAlpha
}

// Smooth returns the run of one value.
func Smooth(x, alpha float64) Smoothed {
	return Smoothed{Value: x, Keeps: 1 - alpha, Adds: float64(alpha * x), Seen: true}
}

// Then returns the run of s followed by next.
func (s Smoothed) Then(next Smoothed) Smoothed {
	if !s.Seen {
		return next
	}
	if next.Seen {
		s.Value = next.Adds + float64(next.Keeps*s.Value)
		s.Adds = next.Adds + float64(next.Keeps*s.Adds)
		s.Keeps *= next.Keeps
		if s.Keeps < leastWeight && s.Keeps > 0 {
			s.Keeps = leastWeight
		}
	}
	return s
}

// Decayed is a mean whose weights halve with each half-life before the latest value.
// The zero Decayed is that of no values.
type Decayed struct {
	Sum, Weight float64
	// The latest time is High+Low, which holds any 64-bit integer exactly.
	High, Low float64
	HalfLife  float64
}

// Decay returns the mean of one value.
func Decay(x, time, halfLife float64) Decayed {
	return Decayed{Sum: x, Weight: 1, High: time, HalfLife: halfLife}
}

// DecayAtInt is Decay for a time that is an integer.
func DecayAtInt(x float64, time int64, halfLife float64) Decayed {
	const lowBits = 1<<32 - 1
	return Decayed{Sum: x, Weight: 1, High: float64(time &^ lowBits), Low: float64(time & lowBits), HalfLife: halfLife}
}

// Merge returns the mean of the values of both, which have one half-life.
func (d Decayed) Merge(other Decayed) Decayed {
	switch {
	case d.Weight == 0:
		return other
	case other.Weight == 0:
		return d
	}
	age := (other.High - d.High) + (other.Low - d.Low)
	if age < 0 {
		d, other = other, d
	}
	factor := max(math.Exp(-math.Ln2*math.Abs(age)/d.HalfLife), leastWeight)
	other.Sum += float64(factor * d.Sum)
	other.Weight += float64(factor * d.Weight)
	return other
}
