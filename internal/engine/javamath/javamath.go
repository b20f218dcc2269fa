// Package javamath computes elementary functions to the same last bit as
// Java 17. Go's own often differ from Java's in that bit, and from one CPU to
// the next.
//
// Java specifies most of them by the algorithms and coefficients of Sun's
// fdlibm, so the order of every operation here matters. Each product that
// meets a sum goes through mul, which keeps the compiler from fusing the two.
package javamath

import (
	"math"
	"slices"
)

// The natural logarithm of 2, in two parts.
const (
	ln2High = 0x1.62e42feep-1
	ln2Low  = 0x1.a39ef35793c76p-33
)

func mul(a, b float64) float64 { return float64(a * b) }

// series returns c[0]·x + c[1]·x² + …, by Horner's rule.
func series(x float64, c ...float64) float64 {
	sum := 0.0
	for _, coefficient := range slices.Backward(c) {
		sum = mul(x, coefficient+sum)
	}
	return sum
}

// topWord returns the upper 32 bits of |x|, by which the algorithms choose their ranges.
func topWord(x float64) int { return int(math.Float64bits(x) >> 32 & math.MaxInt32) }

// fromTopWord returns the number with these upper 32 bits and no others.
func fromTopWord(word int) float64 { return math.Float64frombits(uint64(word) << 32) }

// chop clears the lower 32 bits of x, so that a product with it is exact.
func chop(x float64) float64 { return math.Float64frombits(math.Float64bits(x) &^ math.MaxUint32) }

// split writes a positive x as m·2^k with m in [1, 2), and also returns the top 20 bits of m's fraction.
func split(x float64) (m float64, k, fraction int) {
	m, k = math.Frexp(x)
	return 2 * m, k - 1, topWord(m) & 0xfffff
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
