package temporal

import (
	"strings"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// Parser reads dates and timestamps by a pattern, strictly. It is immutable.
type Parser struct{ pattern }

// NewParser compiles a pattern of java.time letters. It declines one that Spark rejects.
func NewParser(text string, policy Policy) *Parser {
	return &Parser{compilePattern(text, policy, true)}
}

// Timestamp reads a timestamp. The zone is for text that names none.
func (p *Parser) Timestamp(text string, zone *time.Location) (int64, bool) {
	w, ok := p.Read(text, zone)
	if !ok {
		return 0, false
	}
	if w.Zone != nil {
		zone = w.Zone
	}
	return Instant(w.Wall, zone), true
}

// TimestampNTZ reads a timestamp without a zone, ignoring any that the text names.
func (p *Parser) TimestampNTZ(text string) (int64, bool) {
	w, ok := p.Read(text, time.UTC)
	if !ok {
		return 0, false
	}
	return atOffset(w.Wall, 0), true
}

// Date reads a date, ignoring any time and zone.
func (p *Parser) Date(text string) (int64, bool) {
	w, ok := p.Read(text, time.UTC)
	if !ok {
		return 0, false
	}
	return DateOf(w.Wall), true
}

// Read gives what the text says. Fields that the pattern lacks are those of
// midnight on 1 January 1970. The zone matters to the legacy policy only.
func (p *Parser) Read(text string, zone *time.Location) (w Written, ok bool) {
	r := reading{scanner: scanner(text)}
	if r.read(p.elements) && r.scanner == "" {
		w, ok = r.resolve(p.hasEra)
	}
	p.checkPolicy(text, w, ok, zone)
	return w, ok
}

// slots names each field that can be read, by its letter.
const slots = "GyMdDaHkKhmsSX"

// reading is a parse under way.
type reading struct {
	scanner
	values [len(slots)]int64
	known  [len(slots)]bool
	zone   *time.Location
}

func (r *reading) has(letter byte) bool { return r.known[strings.IndexByte(slots, letter)] }

func (r *reading) get(letter byte, fallback int64) int64 {
	if slot := strings.IndexByte(slots, letter); r.known[slot] {
		return r.values[slot]
	}
	return fallback
}

// set reports false if the field already has another value.
func (r *reading) set(letter byte, value int64) bool {
	if letter == 'L' {
		letter = 'M'
	}
	agrees, slot := r.get(letter, value) == value, strings.IndexByte(slots, letter)
	r.values[slot], r.known[slot] = value, true
	return agrees
}

func (r *reading) read(elements []element) bool {
	for i := range elements {
		ok := true
		switch e := &elements[i]; {
		case e.letter == literal:
			ok = r.word(e.text)
		case e.letter == optional:
			if before := *r; !r.read(e.section) {
				*r = before
			}
		case e.letter == 'S':
			n := min(r.digits(), e.most)
			ok = n > 0 && r.set('S', r.fraction(n, 9))
		case e.most > 0:
			ok = r.readNumber(e)
		case e.localizedOffset():
			panic(fault.Declined("reading an offset that follows GMT"))
		case e.among("XxZ"):
			offset, found := r.offset(e.offsetStyle())
			ok = found && r.set('X', offset)
		case e.among("Vz"):
			ok = r.readZone()
		default:
			ok = r.readName(e)
		}
		if !ok {
			return false
		}
	}
	return true
}

func (r *reading) readNumber(e *element) bool {
	negative := e.most == anyWidth && r.skip("-")
	positive := !negative && e.signedPastWidth() && r.skip("+")
	n := min(r.digits(), e.most+e.reserved)
	if n < e.fewest {
		return false
	}
	if n = max(e.fewest, n-e.reserved); n == anyWidth {
		panic(outOfRange())
	}
	switch value := r.take(n); {
	case negative:
		return value != 0 && r.set(e.letter, -value)
	case e.signedPastWidth() && positive != (n > e.count):
		return false
	case e.letter == 'y' && e.count == 2:
		return r.set('y', 2000+value)
	default:
		return r.set(e.letter, value)
	}
}

func (r *reading) readName(e *element) bool {
	first, last := int64(0), int64(1)
	if e.among("ML") {
		first, last = 1, 12
	}
	for value := first; value <= last; value++ {
		if r.word(e.name(value)) {
			return r.set(e.letter, value)
		}
	}
	return false
}

func (s *scanner) offset(style offsetStyle) (seconds int64, ok bool) {
	if s.word(style.zero) {
		return 0, true
	}
	// part reads two digits below 60, or nothing.
	part := func(separator string, unit int64) bool {
		if rest := *s; rest.word(separator) && rest.digits() >= 2 && rest[0] < '6' {
			seconds += rest.take(2) * unit
			*s = rest
			return true
		}
		return false
	}
	negative := strings.HasPrefix(string(*s), "-")
	if !s.skip("+-") || !part("", 3600) || !part(style.separator, 60) && !style.minutesIfAny {
		return 0, false
	}
	if style.secondsAllowed {
		part(style.separator, 1)
	}
	if seconds > maxOffset { // an error at some stage, which depends on the other fields
		panic(fault.Declined("an offset of more than 18 hours"))
	}
	if negative {
		seconds = -seconds
	}
	return seconds, true
}

// readZone takes an offset, alone or after UTC or GMT, and a region or Z that
// ends the text. The JDK's locale data decide what any other name means.
func (r *reading) readZone() (ok bool) {
	text := string(r.scanner)
	if _, region := jdkZones()[text]; text == "Z" || region && strings.Contains(text, "/") && !strings.HasPrefix(text, "Etc/") {
		r.scanner = ""
		r.zone, ok = Zone(text)
		return ok
	}
	prefixed := r.word("UTC") || r.word("GMT")
	var offset int64
	switch next := r.scanner; {
	case next.skip("+-"):
		if offset, ok = r.offset(offsetStyle{zero: "Z", separator: ":", secondsAllowed: true}); ok || !prefixed {
			break
		}
		fallthrough
	case next != "" && (!prefixed || next[0] != ' '):
		panic(fault.Declined("reading the name of a time zone"))
	default:
		ok = prefixed
	}
	r.zone = time.FixedZone("", int(offset))
	return ok
}

// resolve checks the fields, each against its range and against the others.
func (r *reading) resolve(hasEra bool) (Written, bool) {
	year := r.get('y', 1970)
	if hasEra && (!r.has('G') || !r.has('y')) {
		panic(fault.Declined("reading an era without its year"))
	}
	if hasEra && year < 1 {
		return Written{}, false
	}
	if r.get('G', 1) == 0 {
		year = 1 - year
	}
	if r.has('D') {
		date := fieldsOf(time.Date(int(year), 1, int(min(r.get('D', 1), 367)), 0, 0, 0, 0, time.UTC))
		if date.Year != year || r.get('D', 1) < 1 || !r.set('M', date.Month) || !r.set('d', date.Day) {
			return Written{}, false
		}
	}
	hour, agree := r.hour()
	wall, valid := Fields{year, r.get('M', 1), r.get('d', 1), hour, r.get('m', 0), r.get('s', 0), r.get('S', 0) / 1000}.Wall()
	if r.zone == nil && r.has('X') {
		r.zone = time.FixedZone("", int(r.get('X', 0)))
	}
	return Written{Wall: wall, Zone: r.zone}, agree && valid
}

func (r *reading) hour() (int64, bool) {
	// fromClock turns an hour that counts from one into one that counts from zero.
	fromClock := func(clock, plain byte, hours int64) bool {
		value := r.get(clock, 1)
		return !r.has(clock) || 1 <= value && value <= hours && r.set(plain, value%hours)
	}
	if !fromClock('k', 'H', 24) || !fromClock('h', 'K', 12) {
		return 0, false
	}
	half, inHalf := r.get('a', 0), r.get('K', 0)
	if !r.has('H') || r.has('a') && r.has('K') {
		return half*12 + inHalf, 0 <= inHalf && inHalf < 12 && r.set('H', half*12+inHalf)
	}
	// Java checks the rest against the hour only if no field is missing from the middle of the time.
	hour := r.get('H', 0)
	broken := !r.has('m') && r.has('s') || !r.has('s') && r.has('S')
	return hour, broken || r.set('a', hour/12) && r.set('K', hour%12)
}
