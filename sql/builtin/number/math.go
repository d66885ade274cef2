package number

import (
	"math"

	"github.com/orieldb/oriel/sql/function"
	"github.com/orieldb/oriel/sql/numeric"
	"github.com/orieldb/oriel/sql/pgerr"
	"github.com/orieldb/oriel/sql/types"
)

var errDomain = pgerr.New(pgerr.NumericValueOutOfRange, "input is out of range")

func registerFloatMath(r *function.Registry) {
	add := func(f func(out, x []float64), check func(x, result float64) error, names ...string) {
		closed(r, types.Float8, 1, mathKernel(f, check), names...)
	}
	add(squareRoots, refuseNaN(numeric.ErrNegativeRoot), "sqrt", "|/")
	add(libmCbrt.apply, nil, "cbrt", "||/")
	add(libmExp.apply, checkFloatRange, "exp")
	add(libmLog.apply, checkLogarithm, "ln")
	add(libmLog10.apply, checkLogarithm, "log", "log10")
	add(libmGamma.apply, checkGamma, "gamma")
	add(libmLgamma.apply, checkLogGamma, "lgamma")
	add(each(func(x float64) float64 { return x / radiansPerDegree }), checkFloatRange, "degrees")
	add(each(func(x float64) float64 { return x * radiansPerDegree }), checkFloatRange, "radians")
	for name, f := range map[string]func(out, x []float64){
		"sin": libmSin.apply, "cos": libmCos.apply, "tan": libmTan.apply, "cot": libmCot.apply,
		"asin": libmAsin.apply, "acos": libmAcos.apply, "atan": libmAtan.apply,
		"sinh": libmSinh.apply, "cosh": libmCosh.apply, "tanh": libmTanh.apply,
		"asinh": libmAsinh.apply, "acosh": libmAcosh.apply, "atanh": libmAtanh.apply,
		"erf": libmErf.apply, "erfc": libmErfc.apply,
		"sind": each(sind), "cosd": each(cosd), "tand": each(tand), "cotd": each(cotd),
		"asind": each(asind), "acosd": each(acosd), "atand": each(atand),
	} {
		add(f, refuseNaN(errDomain), name)
	}
	closed(r, types.Float8, 2, power, "^", "power", "pow")
	closed(r, types.Float8, 2, atan2, "atan2")
	closed(r, types.Float8, 2, atan2d, "atan2d")
	closed(r, types.Float8, 0, function.Lift(func(*function.Call, int) (float64, error) { return math.Pi, nil }), "pi")
}

// mathKernel applies f, and then asks check, if there is one, about results that are not ordinary.
func mathKernel(f func(out, x []float64), check func(x, result float64) error) function.Kernel {
	return func(c *function.Call) error {
		out, in := c.InPlace().Floats, c.Args[0].Floats
		f(out, in)
		for i, result := range out {
			if !isOrdinary(result) && check != nil && !c.IsNull(i) && !math.IsNaN(in[i]) {
				if err := check(in[i], result); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func each(f func(float64) float64) func(out, x []float64) {
	return func(out, x []float64) {
		for i := range out {
			out[i] = f(x[i])
		}
	}
}

func squareRoots(out, x []float64) {
	for i := range out {
		out[i] = math.Sqrt(x[i])
	}
}

func refuseNaN(err error) func(x, result float64) error {
	return func(_, result float64) error {
		if math.IsNaN(result) {
			return err
		}
		return nil
	}
}

func checkLogarithm(x, _ float64) error {
	switch {
	case x == 0:
		return numeric.ErrLogOfZero
	case x < 0:
		return numeric.ErrNegativeLog
	default:
		return nil
	}
}

func checkGamma(x, result float64) error {
	if x == 0 || math.IsNaN(result) {
		return errOverflow
	}
	return checkFloatRange(x, result)
}

func checkLogGamma(x, result float64) error {
	if isInf(result) && !isInf(x) {
		return errOverflow
	}
	return nil
}

func power(c *function.Call) error {
	out, bases, exponents := c.InPlace().Floats, c.Args[0].Floats, c.Args[1].Floats
	libmPow.apply(out, bases, exponents)
	for i, result := range out {
		switch base, exponent := bases[i], exponents[i]; {
		case isOrdinary(result) || c.IsNull(i) || math.IsNaN(exponent):
		case base == 0 && exponent < 0:
			return numeric.ErrZeroPower
		case base < 0 && math.Floor(exponent) != exponent:
			return numeric.ErrComplexPower
		default:
			if err := floatOperator('*').check(base, exponent, result); err != nil {
				return err
			}
		}
	}
	return nil
}

func atan2(c *function.Call) error {
	libmAtan2.apply(c.InPlace().Floats, c.Args[0].Floats, c.Args[1].Floats)
	return nil
}

func atan2d(c *function.Call) error {
	err := atan2(c)
	for i, angle := range c.Out.Floats {
		c.Out.Floats[i] = angle / atanOfOne * 45
	}
	return err
}

// The functions in degrees are scaled to be exact at the familiar angles, such as sind(30).
// Explicit conversions keep the compiler from fusing operations, which would change the rounding.

const radiansPerDegree float64 = math.Pi / 180

var (
	sinOf30         = libmSin.of(30 * radiansPerDegree)
	oneMinusCosOf60 = 1 - libmCos.of(60*radiansPerDegree)
	asinOfHalf      = libmAsin.of(0.5)
	acosOfHalf      = libmAcos.of(0.5)
	atanOfOne       = libmAtan.of(1)
)

func sinUpTo30(x float64) float64 { return libmSin.of(x*radiansPerDegree) / sinOf30 / 2 }

func cosUpTo60(x float64) float64 {
	return 1 - float64((1-libmCos.of(x*radiansPerDegree))/oneMinusCosOf60/2)
}

// sincosd reflects an angle into the first quadrant.
func sincosd(x float64) (sin, cos float64) {
	sinSign, cosSign := 1.0, 1.0
	if x = math.Mod(x, 360); x < 0 {
		x, sinSign = -x, -1
	}
	if x > 180 {
		x, sinSign = 360-x, -sinSign
	}
	if x > 90 {
		x, cosSign = 180-x, -1
	}
	switch {
	case x <= 30:
		sin, cos = sinUpTo30(x), cosUpTo60(x)
	case x <= 60:
		sin, cos = cosUpTo60(90-x), cosUpTo60(x)
	default:
		sin, cos = cosUpTo60(90-x), sinUpTo30(90-x)
	}
	return sinSign * sin, cosSign * cos
}

func sind(x float64) float64 {
	sin, _ := sincosd(x)
	return sin
}

func cosd(x float64) float64 {
	_, cos := sincosd(x)
	return cos
}

// Adding 0 turns -0 into 0.
func tand(x float64) float64 {
	sin, cos := sincosd(x)
	return sin/cos + 0
}

func cotd(x float64) float64 {
	sin, cos := sincosd(x)
	return cos/sin + 0
}

func asind(x float64) float64 {
	switch {
	case x < 0:
		return -asind(-x)
	case x <= 0.5:
		return libmAsin.of(x) / asinOfHalf * 30
	default:
		return 90 - float64(acosd(x))
	}
}

func acosd(x float64) float64 {
	switch {
	case x < 0:
		return 90 + float64(asind(-x))
	case x <= 0.5:
		return 90 - float64(asind(x))
	default:
		return libmAcos.of(x) / acosOfHalf * 60
	}
}

func atand(x float64) float64 { return libmAtan.of(x) / atanOfOne * 45 }
