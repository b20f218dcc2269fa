package javamath

import (
	"math"
	"math/big"
)

// Java leaves the last bit of sin, cos and tan to the JVM, whose routines are
// not fdlibm's. They stray little from the true value, though, so unless that
// lies near the middle of two doubles they give the nearest one.
const (
	// How near the middle is too near, as a share of the gap between the two.
	// In 100,000 trials the JVM chose the other double up to 0.009 and 0.049 away.
	sineDoubt    = 0.025
	tangentDoubt = 0.1

	maxAngle  = 1e15
	precision = 160
)

var halfPi, _ = new(big.Float).SetPrec(2 * precision).SetString(
	"1.570796326794896619231321691639751442098584699687552910487472296153908203143104499314017412671")

// Sin returns the sine, and whether it is sure to be the JVM's.
func Sin(x float64) (y float64, sure bool) {
	return circular(x, sineDoubt, math.Sin, func(sin, _ *big.Float) *big.Float { return sin })
}

// Cos returns the cosine, and whether it is sure to be the JVM's.
func Cos(x float64) (y float64, sure bool) {
	return circular(x, sineDoubt, math.Cos, func(_, cos *big.Float) *big.Float { return cos })
}

// Tan returns the tangent, and whether it is sure to be the JVM's.
func Tan(x float64) (y float64, sure bool) {
	return circular(x, tangentDoubt, math.Tan, func(sin, cos *big.Float) *big.Float { return sin.Quo(sin, cos) })
}

func circular(x, doubt float64, special func(float64) float64, pick func(sin, cos *big.Float) *big.Float) (y float64, sure bool) {
	switch size := math.Abs(x); {
	case size == 0 || !isFinite(x):
		return special(x), true
	case size > maxAngle || size < 0x1p-250:
		return 0, false
	}
	exact := pick(sinCos(x))
	y, _ = exact.Float64()
	miss, _ := exact.Sub(exact, big.NewFloat(y)).Float64()
	gap := math.Nextafter(y, math.Copysign(math.Inf(1), miss)) - y
	return y, miss/gap < 0.5-doubt
}

// sinCos sums the Taylor series of what is left of x after its quarter turns.
func sinCos(x float64) (sin, cos *big.Float) {
	number := func(x float64) *big.Float { return new(big.Float).SetPrec(precision).SetFloat64(x) }
	turns := math.Round(x / (math.Pi / 2))
	rest := new(big.Float).Mul(halfPi, number(-turns))
	rest.Add(rest, number(x)).SetPrec(precision)

	sums, term := [4]*big.Float{number(0), number(0), number(0), number(0)}, number(1)
	for n := range 26 {
		sum := sums[(n+int(turns))&3] // each quarter turn moves a term on from cos to sin, -cos and -sin
		sum.Add(sum, term)
		term.Mul(term, rest).Quo(term, big.NewFloat(float64(n+1)))
	}
	return sums[1].Sub(sums[1], sums[3]), sums[0].Sub(sums[0], sums[2])
}
