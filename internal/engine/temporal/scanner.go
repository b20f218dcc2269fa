package temporal

import "strings"

// scanner is the text that is still to be read.
type scanner string

// skip reads one byte, if it is among these.
func (s *scanner) skip(among string) bool {
	if *s == "" || strings.IndexByte(among, (*s)[0]) < 0 {
		return false
	}
	*s = (*s)[1:]
	return true
}

// word reads the text, in any case.
func (s *scanner) word(text string) bool {
	if len(*s) < len(text) || !strings.EqualFold(string((*s)[:len(text)]), text) {
		return false
	}
	*s = (*s)[len(text):]
	return true
}

// digits counts the digits that come next.
func (s *scanner) digits() int {
	n := 0
	for n < len(*s) && '0' <= (*s)[n] && (*s)[n] <= '9' {
		n++
	}
	return n
}

// take reads n digits, which must be there.
func (s *scanner) take(n int) (value int64) {
	for _, digit := range []byte((*s)[:n]) {
		value = value*10 + int64(digit-'0')
	}
	*s = (*s)[n:]
	return value
}

// number reads all the digits that come next, if their count is within bounds.
func (s *scanner) number(into *int64, fewest, most int) bool {
	n := s.digits()
	if n < fewest || n > most {
		return false
	}
	*into = s.take(n)
	return true
}

// fraction reads n digits after a point, and returns the first few, padded to that many places.
func (s *scanner) fraction(n, places int) int64 {
	value := s.take(min(n, places))
	*s = (*s)[max(0, n-places):]
	return value * powerOfTen(places-n)
}

func powerOfTen(exponent int) int64 {
	power := int64(1)
	for range exponent {
		power *= 10
	}
	return power
}

// trim drops the blanks and control characters that casts ignore.
func trim(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' || r == 0x7f })
}

// trimAsJava is like trim, but leaves DEL.
func trimAsJava(text string) string {
	return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
}
