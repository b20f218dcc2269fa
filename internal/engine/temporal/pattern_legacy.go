package temporal

import (
	"strings"
	"time"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// legacyAlike reports whether java.text gives the pattern the meaning that java.time does.
func (p *pattern) legacyAlike(parsing bool) bool {
	seen := map[byte]bool{}
	for i, e := range p.elements {
		switch {
		case e.letter == literal:
			continue
		case !e.among("yMdEaHhmsS"), e.letter == 'S' && e.count != 3, e.letter == 'y' && e.count != 4 && (parsing || e.count != 2):
			return false
		case !parsing:
		case seen[e.letter], e.most > 0 && e.count == 1 && i+1 < len(p.elements) && p.elements[i+1].most > 0:
			return false
		}
		seen[e.letter] = true
	}
	return !parsing || seen['a'] == seen['h'] && (!seen['h'] || !seen['H'])
}

// checkLegacyYear declines the years in which java.util has a calendar or zone rules of its own.
func checkLegacyYear(wall time.Time, zone *time.Location) {
	first, last := 1920, 2036
	if zone == time.UTC {
		first, last = 1583, 9999
	}
	if year := wall.Year(); year < first || year > last {
		panic(fault.Declined("a distant year under the legacy time parser"))
	}
}

// checkPolicy declines unless the policy's outcome for a text is surely that of java.time.
func (p *Parser) checkPolicy(text string, w Written, ok bool, zone *time.Location) {
	switch {
	case p.policy == Corrected, ok && p.policy == Exception:
		return
	case !ok:
		// Text without a number is all that java.text is sure to reject too.
		if len(p.elements) > 0 && p.elements[0].most > 0 && !strings.Contains(text, "NaN") &&
			!strings.ContainsFunc(text, func(r rune) bool { return '0' <= r && r <= '9' || r > '~' }) {
			return
		}
	default:
		checkLegacyYear(w.Wall, zone)
		first, last, gap := offsetsFor(zone, w.Wall)
		if again, _ := p.format(nil, p.elements, moment{wall: w.Wall, hasTime: true}); first == last && !gap && string(again) == text {
			return
		}
	}
	panic(fault.Declined("text that the legacy time parser may read differently"))
}
