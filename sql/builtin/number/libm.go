package number

/*
#cgo LDFLAGS: -lm
#include <math.h>
#include <stddef.h>

typedef double (*unary)(double);
typedef double (*binary)(double, double);

static double cotangent(double x) { return 1.0 / tan(x); }
static double log_gamma(double x) { int sign; return lgamma_r(x, &sign); }
static unary get_cotangent(void) { return cotangent; }
static unary get_log_gamma(void) { return log_gamma; }

static double call_unary(unary f, double x) { return f(x); }

static void map_unary(unary f, double *out, const double *x, size_t n) {
	for (size_t i = 0; i < n; i++) out[i] = f(x[i]);
}

static void map_binary(binary f, double *out, const double *x, const double *y, size_t n) {
	for (size_t i = 0; i < n; i++) out[i] = f(x[i], y[i]);
}
*/
import "C"

import "unsafe"

// Go's mathematical functions differ from the C library's in the last digit, and PostgreSQL's
// answers are the C library's. One call into C serves a whole batch.

type (
	libmUnary  struct{ f C.unary }
	libmBinary struct{ f C.binary }
)

var (
	libmExp, libmLog, libmLog10     = libmUnary{C.unary(C.exp)}, libmUnary{C.unary(C.log)}, libmUnary{C.unary(C.log10)}
	libmSin, libmCos, libmTan       = libmUnary{C.unary(C.sin)}, libmUnary{C.unary(C.cos)}, libmUnary{C.unary(C.tan)}
	libmAsin, libmAcos, libmAtan    = libmUnary{C.unary(C.asin)}, libmUnary{C.unary(C.acos)}, libmUnary{C.unary(C.atan)}
	libmSinh, libmCosh, libmTanh    = libmUnary{C.unary(C.sinh)}, libmUnary{C.unary(C.cosh)}, libmUnary{C.unary(C.tanh)}
	libmAsinh, libmAcosh, libmAtanh = libmUnary{C.unary(C.asinh)}, libmUnary{C.unary(C.acosh)}, libmUnary{C.unary(C.atanh)}
	libmCbrt, libmErf, libmErfc     = libmUnary{C.unary(C.cbrt)}, libmUnary{C.unary(C.erf)}, libmUnary{C.unary(C.erfc)}
	libmCot, libmGamma, libmLgamma  = libmUnary{C.get_cotangent()}, libmUnary{C.unary(C.tgamma)}, libmUnary{C.get_log_gamma()}
	libmPow, libmAtan2              = libmBinary{C.binary(C.pow)}, libmBinary{C.binary(C.atan2)}
)

func doubles(s []float64) *C.double { return (*C.double)(unsafe.SliceData(s)) }

func (u libmUnary) of(x float64) float64 { return float64(C.call_unary(u.f, C.double(x))) }

func (u libmUnary) apply(out, x []float64) {
	C.map_unary(u.f, doubles(out), doubles(x[:len(out)]), C.size_t(len(out)))
}

func (b libmBinary) apply(out, x, y []float64) {
	C.map_binary(b.f, doubles(out), doubles(x[:len(out)]), doubles(y[:len(out)]), C.size_t(len(out)))
}
