package javamath

import "math"

// maxExpArgument is the greatest number whose exponential is finite.
const maxExpArgument = 0x1.62e42fefa39efp9

// reduceByLn2 writes x as k·ln 2 + high - low.
func reduceByLn2(x float64) (k int, high, low float64) {
	switch top := topWord(x); {
	case top >= 0x3ff0a2b2:
		k = int(mul(math.Log2E, x) + math.Copysign(0.5, x))
	case top > 0x3fd62e42:
		k = int(math.Copysign(1, x))
	}
	return k, x - mul(float64(k), ln2High), mul(float64(k), ln2Low)
}

// expKernel returns c such that e^r is about 1 + r + r·c/(2 - c), for a small r.
func expKernel(r float64) float64 {
	return r - series(r*r, 0x1.555555555553ep-3, -0x1.6c16c16bebd93p-9, 0x1.1566aaf25de2cp-14, -0x1.bbd41c5d26bf1p-20, 0x1.6376972bea4d0p-25)
}

// Exp returns e to the power of x.
func Exp(x float64) float64 {
	switch {
	case x > maxExpArgument:
		return math.Inf(1)
	case x < -0x1.74910d52d3051p9:
		return 0
	case math.IsNaN(x) || topWord(x) < 0x3e300000:
		return 1 + x
	}
	k, high, low := reduceByLn2(x)
	r := high - low
	c := expKernel(r)
	return math.Ldexp(1-(low-r*c/(2-c)-high), k)
}

// Expm1 returns e to the power of x, less 1.
func Expm1(x float64) float64 {
	switch top := topWord(x); {
	case x > maxExpArgument:
		return math.Inf(1)
	case math.IsNaN(x) || top < 0x3c900000:
		return x
	case x < 0 && top >= 0x4043687a:
		return -1
	}
	k, high, low := reduceByLn2(x)
	r := high - low
	lost, halfSquare := high-r-low, mul(r, 0.5*r)
	q := 1 + series(halfSquare, -0x1.11111111110f4p-5, 0x1.a01a019fe5585p-10, -0x1.4ce199eaadbb7p-14, 0x1.0cfca86e65239p-18, -0x1.afdb76e09c32dp-23)
	t := 3 - mul(q, 0.5*r)
	e := mul(halfSquare, (q-t)/(6-mul(r, t)))
	if k == 0 {
		return r - (mul(r, e) - halfSquare)
	}
	e = mul(r, e-lost) - lost - halfSquare
	switch {
	case k == -1:
		return mul(0.5, r-e) - 0.5
	case k == 1 && r < -0.25:
		return -2 * (e - (r + 0.5))
	case k == 1:
		return 1 + mul(2, r-e)
	case k < 0 || k > 56:
		return math.Ldexp(1-(e-r), k) - 1
	case k < 20:
		return math.Ldexp(1-math.Ldexp(1, -k)-(e-r), k)
	}
	return math.Ldexp(r-(e+math.Ldexp(1, -k))+1, k)
}

// halfExp returns half of e^x for a large x, without overflowing early.
func halfExp(x float64) float64 {
	if topWord(x) < 0x40862e42 {
		return 0.5 * Exp(x)
	}
	root := Exp(0.5 * x)
	return 0.5 * root * root
}

// Sinh returns the hyperbolic sine.
func Sinh(x float64) float64 {
	size := math.Abs(x)
	switch t := Expm1(size); {
	case size < 0x1p-28:
		return x
	case size < 1:
		return math.Copysign(0.5*(mul(2, t)-t*t/(t+1)), x)
	case size < 22:
		return math.Copysign(0.5*(t+t/(t+1)), x)
	}
	return math.Copysign(halfExp(size), x)
}

// Cosh returns the hyperbolic cosine.
func Cosh(x float64) float64 {
	x = math.Abs(x)
	switch {
	case topWord(x) < 0x3fd62e43:
		t := Expm1(x)
		return 1 + t*t/(2*(1+t))
	case x < 22:
		t := Exp(x)
		return mul(0.5, t) + 0.5/t
	}
	return halfExp(x)
}

// Tanh returns the hyperbolic tangent.
func Tanh(x float64) float64 {
	switch size := math.Abs(x); {
	case size >= 22:
		return math.Copysign(1, x)
	case size >= 1:
		return math.Copysign(1-2/(Expm1(2*size)+2), x)
	case size >= 0x1p-55:
		t := Expm1(-2 * size)
		return math.Copysign(t/(t+2), x)
	}
	return x
}
