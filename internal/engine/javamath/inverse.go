package javamath

import "math"

// What π/2 has beyond the nearest double.
const halfPiLow = 0x1.1a62633145c07p-54

// asinKernel returns r such that asin(√z) is about √z·(1 + r).
func asinKernel(z float64) float64 {
	return series(z, 0x1.5555555555555p-3, -0x1.4d61203eb6f7dp-2, 0x1.9c1550e884455p-3, -0x1.48228b5688f3bp-5, 0x1.9efe07501b288p-11, 0x1.23de10dfdf709p-15) /
		(1 + series(z, -0x1.33a271c8a2d4bp1, 0x1.02ae59c598ac8p1, -0x1.6066c1b8d0159p-1, 0x1.3b8c5b12e9282p-4))
}

// rootRest returns what the square root of z has beyond chop(root).
func rootRest(z, root float64) float64 {
	return (z - mul(chop(root), chop(root))) / (root + chop(root))
}

// Asin returns the inverse sine.
func Asin(x float64) float64 {
	size := math.Abs(x)
	z := mul(1-size, 0.5)
	switch root := math.Sqrt(z); {
	case size < 0x1p-27:
		return x
	case size < 0.5:
		return x + mul(x, asinKernel(x*x))
	case topWord(x) >= 0x3fef3333:
		return math.Copysign(math.Pi/2-(mul(2, root+mul(root, asinKernel(z)))-halfPiLow), x)
	default:
		p := mul(2*root, asinKernel(z)) - (halfPiLow - mul(2, rootRest(z, root)))
		return math.Copysign(math.Pi/4-(p-(math.Pi/4-mul(2, chop(root)))), x)
	}
}

// Acos returns the inverse cosine.
func Acos(x float64) float64 {
	z := mul(1-math.Abs(x), 0.5)
	switch root := math.Sqrt(z); {
	case x == 1:
		return 0
	case math.Abs(x) < 0.5:
		return math.Pi/2 - (x - (halfPiLow - mul(x, asinKernel(x*x))))
	case x < 0:
		return math.Pi - mul(2, root+(mul(asinKernel(z), root)-halfPiLow))
	default:
		return 2 * (chop(root) + (mul(asinKernel(z), root) + rootRest(z, root)))
	}
}

// Atan returns the inverse tangent.
func Atan(x float64) float64 {
	// The answer is a known angle, high + low, plus the inverse tangent of a small t.
	var t, high, low float64
	switch size := math.Abs(x); {
	case size < 0x1p-29:
		return x
	case size < 7.0/16:
		t = size
	case size < 11.0/16:
		t, high, low = (mul(2, size)-1)/(2+size), 0x1.dac670561bb4fp-2, 0x1.a2b7f222f65e2p-56
	case size < 19.0/16:
		t, high, low = (size-1)/(size+1), math.Pi/4, halfPiLow/2
	case size < 39.0/16:
		t, high, low = (size-1.5)/(1+mul(1.5, size)), 0x1.f730bd281f69bp-1, 0x1.007887af0cbbdp-56
	default:
		t, high, low = -1/size, math.Pi/2, halfPiLow
	}
	z := t * t
	w := z * z
	odd := mul(z, 0x1.555555555550dp-2+series(w, 0x1.24924920083ffp-3, 0x1.745cdc54c206ep-4, 0x1.10d66a0d03d51p-4, 0x1.97b4b24760debp-5, 0x1.0ad3ae322da11p-6))
	even := series(w, -0x1.999999998ebc4p-3, -0x1.c71c6fe231671p-4, -0x1.3b0f2af749a6dp-4, -0x1.dde2d52defd9ap-5, -0x1.2b4442c6a6c2fp-5)
	return math.Copysign(high-(mul(t, odd+even)-low-t), x)
}

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x float64) float64 {
	if x == 0 || y == 0 || !isFinite(x) || !isFinite(y) {
		return math.Atan2(y, x)
	}
	angle := Atan(math.Abs(y / x))
	if x < 0 {
		angle = math.Pi - (angle - 2*halfPiLow)
	}
	return math.Copysign(angle, y)
}
