package number

/*
#cgo LDFLAGS: -lm
#include <math.h>
#include <stddef.h>

typedef double (*unary)(double);
typedef double (*binary)(double, double);

static double cotangent(double x) { return 1.0 / tan(x); }
static double log_gamma(double x) { int sign; return lgamma_r(x, &sign); }

// Go cannot take the address of a function that the C compiler has built in.
#define UNARY(f) static unary get_##f(void) { return f; }
UNARY(exp) UNARY(log) UNARY(log10) UNARY(cbrt) UNARY(erf) UNARY(erfc) UNARY(tgamma) UNARY(log_gamma)
UNARY(sin) UNARY(cos) UNARY(tan) UNARY(cotangent) UNARY(asin) UNARY(acos) UNARY(atan)
UNARY(sinh) UNARY(cosh) UNARY(tanh) UNARY(asinh) UNARY(acosh) UNARY(atanh)
static binary get_pow(void) { return pow; }
static binary get_atan2(void) { return atan2; }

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
	libmExp, libmLog, libmLog10     = libmUnary{C.get_exp()}, libmUnary{C.get_log()}, libmUnary{C.get_log10()}
	libmSin, libmCos, libmTan       = libmUnary{C.get_sin()}, libmUnary{C.get_cos()}, libmUnary{C.get_tan()}
	libmAsin, libmAcos, libmAtan    = libmUnary{C.get_asin()}, libmUnary{C.get_acos()}, libmUnary{C.get_atan()}
	libmSinh, libmCosh, libmTanh    = libmUnary{C.get_sinh()}, libmUnary{C.get_cosh()}, libmUnary{C.get_tanh()}
	libmAsinh, libmAcosh, libmAtanh = libmUnary{C.get_asinh()}, libmUnary{C.get_acosh()}, libmUnary{C.get_atanh()}
	libmCbrt, libmErf, libmErfc     = libmUnary{C.get_cbrt()}, libmUnary{C.get_erf()}, libmUnary{C.get_erfc()}
	libmCot, libmGamma, libmLgamma  = libmUnary{C.get_cotangent()}, libmUnary{C.get_tgamma()}, libmUnary{C.get_log_gamma()}
	libmPow, libmAtan2              = libmBinary{C.get_pow()}, libmBinary{C.get_atan2()}
)

func doubles(s []float64) *C.double { return (*C.double)(unsafe.SliceData(s)) }

func (u libmUnary) of(x float64) float64 { return float64(C.call_unary(u.f, C.double(x))) }

func (u libmUnary) apply(out, x []float64) {
	C.map_unary(u.f, doubles(out), doubles(x[:len(out)]), C.size_t(len(out)))
}

func (b libmBinary) apply(out, x, y []float64) {
	C.map_binary(b.f, doubles(out), doubles(x[:len(out)]), doubles(y[:len(out)]), C.size_t(len(out)))
}
