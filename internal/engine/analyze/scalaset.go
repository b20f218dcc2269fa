package analyze

import (
	"unicode/utf16"

	"github.com/sparkproof/sparkproof/internal/engine/plan"
)

// scalaSetOrder returns distinct names in the order of Scala's immutable Set,
// through which classic dropDuplicates passes its keys. Their order feeds the
// hash that places each row.
func scalaSetOrder(names []string) []string {
	seen := map[string]bool{}
	distinct, _ := plan.Split(names, func(name string) bool {
		defer func() { seen[name] = true }()
		return !seen[name]
	})
	const largestListSet = 4
	if len(distinct) <= largestListSet {
		return distinct
	}
	return trieOrder(distinct, 0)
}

// trieOrder walks a hash trie of 32 ways: a node's own elements, then its subtrees.
func trieOrder(names []string, shift int) []string {
	if shift >= 32 {
		return names
	}
	var slots [32][]string
	for _, name := range names {
		slot := scalaHash(name) >> shift % 32
		slots[slot] = append(slots[slot], name)
	}
	var own, deeper []string
	for _, slot := range slots {
		if len(slot) == 1 {
			own = append(own, slot...)
		} else if len(slot) > 1 {
			deeper = append(deeper, trieOrder(slot, shift+5)...)
		}
	}
	return append(own, deeper...)
}

func scalaHash(name string) uint32 {
	var h uint32
	for _, unit := range utf16.Encode([]rune(name)) {
		h = 31*h + uint32(unit)
	}
	h += ^(h << 9)
	h ^= h >> 14
	h += h << 4
	return h ^ h>>10
}
