package javamath

import "math"

// Pow returns x to the power of y.
func Pow(x, y float64) float64 {
	switch size := math.Abs(x); {
	case y == 0:
		return 1
	case math.IsNaN(x) || math.IsNaN(y) || size == 1 && math.IsInf(y, 0):
		return math.NaN()
	case y == 2:
		return x * x
	case y == -1:
		return 1 / x
	case y == 1 || y == 0.5 || size == 0 || size == 1 || !isFinite(x) || !isFinite(y):
		return math.Pow(x, y)
	case x < 0 && y != math.Trunc(y):
		return math.NaN()
	case x < 0 && math.Mod(y, 2) != 0:
		return -positivePow(size, y)
	default:
		return positivePow(size, y)
	}
}

func positivePow(x, y float64) float64 {
	var high, low float64
	switch {
	case topWord(y) <= 0x41e00000:
		high, low = log2Parts(x)
	case topWord(x) >= 0x3fefffff && topWord(x) <= 0x3ff00000: // under so large a power, only what is near 1 stays in range
		t := x - 1
		w := mul(t*t, 0.5-mul(t, 1.0/3-mul(t, 0.25)))
		high, low = resplit(mul(0x1.715476p0, t), mul(t, 0x1.4ae0bf85ddf44p-26)-mul(w, math.Log2E))
	case (x > 1) == (y > 0):
		return math.Inf(1)
	default:
		return 0
	}
	return exp2Parts(mul(chop(y), high), mul(y-chop(y), high)+mul(y, low))
}

// resplit rewrites a + b as a chopped part and the rest.
func resplit(a, b float64) (high, low float64) {
	high = chop(a + b)
	return high, b - (high - a)
}

// log2Parts returns the binary logarithm as a sum of two numbers.
func log2Parts(x float64) (high, low float64) {
	m, k, fraction := split(x)
	centre, centreHigh, centreLow := 1.0, 0.0, 0.0
	offset := 0x80000
	switch {
	case fraction >= 0xbb67a:
		m, k = mul(m, 0.5), k+1
	case fraction > 0x3988e:
		centre, centreHigh, centreLow = 1.5, 0x1.2b8034p-1, 0x1.cfdeb43cfd006p-27
		offset += 1 << 18
	}
	// s = (m - centre) / (m + centre), with extra precision.
	above, inverse := m-centre, 1/(m+centre)
	s := mul(above, inverse)
	sHigh, sumHigh := chop(s), fromTopWord((topWord(m)>>1|0x20000000)+offset)
	sLow := mul(inverse, above-mul(sHigh, sumHigh)-mul(sHigh, m-(sumHigh-centre)))

	// The logarithm of m / centre is 2/3 · s · (3 + s² + tail).
	z, square := s*s, mul(sHigh, sHigh)
	tail := mul(z*z, 0x1.3333333333303p-1+series(z, 0x1.b6db6db6fabffp-2, 0x1.55555518f264dp-2, 0x1.17460a91d4101p-2,
		0x1.d864a93c9db65p-3, 0x1.a7e284a454eefp-3)) + mul(sLow, sHigh+s)
	factorHigh := chop(3 + square + tail)
	factorLow := tail - (factorHigh - 3 - square)
	productHigh, productLow := resplit(mul(sHigh, factorHigh), mul(sLow, factorHigh)+mul(factorLow, s))

	scaledHigh := mul(0x1.ec709ep-1, productHigh)
	scaledLow := mul(-0x1.e2fe0145b01f5p-28, productHigh) + mul(productLow, 0x1.ec709dc3a03fdp-1) + centreLow
	high = chop(scaledHigh + scaledLow + centreHigh + float64(k))
	return high, scaledLow - (high - float64(k) - centreHigh - scaledHigh)
}

// exp2Parts returns 2 to the power of high + low.
func exp2Parts(high, low float64) float64 {
	sum, k := low+high, 0.0
	switch {
	case sum > 1024 || sum == 1024 && low+8.0085662595372944372e-17 > sum-high:
		return math.Inf(1)
	case sum < -1075 || sum == -1075 && low <= sum-high:
		return 0
	case topWord(sum) > 0x3fe00000:
		k = math.Round(sum)
	}
	high, low = resplit(high-k, low)
	u, v := mul(high, 0x1.62e43p-1), mul(low, math.Ln2)+mul(high, -0x1.05c610ca86c39p-29)
	r := u + v
	lost, c := v-(r-u), expKernel(r)
	return math.Ldexp(1-(r*c/(c-2)-(lost+mul(r, lost))-r), int(k))
}

// Cbrt returns the cube root.
func Cbrt(x float64) float64 {
	if x == 0 || !isFinite(x) {
		return x
	}
	size := math.Abs(x)
	root := fromTopWord(topWord(size)/3 + 715094163)
	if size < 0x1p-1022 {
		scaled := size * 0x1p54
		root = fromTopWord(topWord(scaled)/3 + 696219795)
		root = math.Float64frombits(math.Float64bits(root) | math.Float64bits(scaled)&math.MaxUint32)
	}
	s := 19.0/35 + mul(root*root/size, root)
	root *= 5.0/14 + (45.0/28)/(s+99.0/70+(-864.0/1225)/s)
	root = fromTopWord(topWord(root) + 1)
	r := size / (root * root)
	return math.Copysign(root+mul(root, (r-root)/(root+root+r)), x)
}

// Hypot returns the square root of x² + y².
func Hypot(x, y float64) float64 {
	a, b := max(math.Abs(x), math.Abs(y)), min(math.Abs(x), math.Abs(y))
	switch {
	case !isFinite(x) || !isFinite(y):
		return math.Hypot(x, y)
	case b == 0 || topWord(a)-topWord(b) > 60<<20:
		return a + b
	}
	aTop, bTop, k := topWord(a), topWord(b), 0
	switch {
	case aTop > 0x5f300000:
		k = 600
	case b < 0x1p-1022:
		k = -1022
	case b < 0x1p-500:
		k = -600
	}
	a, b = math.Ldexp(a, -k), math.Ldexp(b, -k)
	if k != -1022 { // fdlibm leaves the top words as they were when it scales a subnormal
		aTop, bTop = topWord(a), topWord(b)
	}
	gap := a - b
	if gap > b {
		high := fromTopWord(aTop)
		return math.Ldexp(math.Sqrt(mul(high, high)+(mul(b, b)+mul(a-high, a+high))), k)
	}
	twiceHigh, bHigh := fromTopWord(aTop+1<<20), fromTopWord(bTop)
	cross := mul(twiceHigh, b-bHigh) + mul(a+a-twiceHigh, b)
	return math.Ldexp(math.Sqrt(mul(twiceHigh, bHigh)+(mul(gap, gap)+cross)), k)
}
