package javamath

import "math"

var logTerms = [...]float64{
	0x1.5555555555593p-1, 0x1.999999997fa04p-2, 0x1.2492494229359p-2, 0x1.c71c51d8e78afp-3,
	0x1.7466496cb03dep-3, 0x1.39a09d078c69fp-3, 0x1.2f112df3e5244p-3,
}

// Log returns the natural logarithm.
func Log(x float64) float64 {
	if x <= 0 || !isFinite(x) {
		return math.Log(x)
	}
	m, k, fraction := split(x)
	if fraction >= 0x6a09c { // above √2
		m, k = mul(m, 0.5), k+1
	}
	f, high, low := m-1, mul(float64(k), ln2High), mul(float64(k), ln2Low)
	if (fraction+2)&0xfffff < 3 {
		return high - (mul(f*f, 0.5-mul(1.0/3, f)) - low - f)
	}
	s := f / (2 + f)
	z := s * s
	w := z * z
	r := mul(z, logTerms[0]+series(w, logTerms[2], logTerms[4], logTerms[6])) + series(w, logTerms[1], logTerms[3], logTerms[5])
	if fraction >= 0x6147a && fraction <= 0x6b851 {
		half := mul(0.5*f, f)
		return high - (half - (mul(s, half+r) + low) - f)
	}
	return high - (mul(s, f-r) - low - f)
}

// Log10 returns the decimal logarithm.
func Log10(x float64) float64 {
	if x <= 0 || !isFinite(x) {
		return math.Log(x)
	}
	m, k, _ := split(x)
	if k < 0 {
		m, k = m/2, k+1
	}
	return mul(float64(k), 0x1.9fef311f12b36p-42) + mul(0x1.bcb7b1526e50ep-2, Log(m)) + mul(float64(k), 0x1.34413509f6p-2)
}

// Log1p returns the natural logarithm of 1 + x.
func Log1p(x float64) float64 {
	top := topWord(x)
	switch {
	case x <= -1 || !isFinite(x):
		return math.Log(1 + x)
	case top < 0x3c900000:
		return x
	case top < 0x3e200000:
		return x - mul(x*x, 0.5)
	}
	f, k, lost, nearOne := x, 0, 0.0, false
	if x > 0 && top >= 0x3fda827a || x < 0 && top > 0x3fd2bec3 {
		u := 1 + x
		switch {
		case top >= 0x43400000:
			u = x
		case u >= 2:
			lost = (1 - (u - x)) / u
		default:
			lost = (x - (u - 1)) / u
		}
		m, exponent, fraction := split(u)
		f, k, nearOne = m-1, exponent, fraction == 0 || fraction > 0xffffc
		if fraction >= 0x6a09e {
			f, k = mul(m, 0.5)-1, k+1
		}
	}
	half, high, low := mul(0.5*f, f), mul(float64(k), ln2High), mul(float64(k), ln2Low)+lost
	if k == 0 {
		low = 0
	}
	if nearOne {
		return high - (mul(half, 1-mul(2.0/3, f)) - low - f)
	}
	s := f / (2 + f)
	return high - (half - (mul(s, half+series(s*s, logTerms[:]...)) + low) - f)
}

// Asinh returns the inverse hyperbolic sine, which Spark builds from logarithms.
func Asinh(x float64) float64 {
	switch size, square := math.Abs(x), mul(x, x); {
	case !isFinite(x) || size < 0x1p-28:
		return x
	case size > 0x1p28:
		return math.Copysign(Log(size)+math.Ln2, x)
	case size > 2:
		return math.Copysign(Log(mul(2, size)+1/(math.Sqrt(square+1)+size)), x)
	default:
		return math.Copysign(Log1p(size+square/(1+math.Sqrt(1+square))), x)
	}
}

// Acosh returns the inverse hyperbolic cosine, which Spark builds from logarithms.
func Acosh(x float64) float64 {
	switch {
	case x < 1:
		return math.NaN()
	case x >= 0x1p28:
		return Log(x) + math.Ln2
	case x > 2:
		return Log(mul(2, x) - 1/(x+math.Sqrt(mul(x, x)-1)))
	}
	t := x - 1
	return Log1p(t + math.Sqrt(mul(2, t)+mul(t, t)))
}

// Atanh returns the inverse hyperbolic tangent, which Spark builds from logarithms.
func Atanh(x float64) float64 { return 0.5 * (Log1p(x) - Log1p(-x)) }
