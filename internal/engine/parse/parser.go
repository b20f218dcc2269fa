package parse

import (
	"slices"
	"strings"

	"github.com/sparkproof/sparkproof/internal/connect/pb"
	"github.com/sparkproof/sparkproof/internal/engine/conf"
	"github.com/sparkproof/sparkproof/internal/engine/fault"
)

// parser is a cursor over tokens, with the state that the rules share.
type parser struct {
	settings *conf.Settings
	text     string
	tokens   []token
	at       int

	depth, nodes int
	variables    []string // of the enclosing lambdas, innermost last

	tree    *Tree          // nil where there is nowhere to keep a query
	windows []namedWindow  // those that await a WINDOW clause
	sources []*pb.Relation // the tables of the enclosing select lists, which a hint may name

	// complete says that the rules know all of Spark's syntax for this text, so
	// that whatever they cannot follow is wrong.
	complete bool
	// objection is an error in text that is well formed. Spark looks for those
	// only once it has found no syntax error.
	objection *fault.Error
}

func newParser(settings *conf.Settings, text string) *parser {
	return &parser{settings: settings, text: text, tokens: lex(text)}
}

// whole reads all of the text by a rule.
func whole[T any](p *parser, rule func(*parser) T) T {
	result := rule(p)
	if p.peek(0).kind != endToken {
		panic(p.unexpected())
	}
	if len(p.windows) > 0 {
		panic(fault.Declined("a named window that is not defined"))
	}
	if p.objection != nil {
		panic(p.objection)
	}
	return result
}

func (p *parser) peek(ahead int) token { return p.tokens[min(p.at+ahead, len(p.tokens)-1)] }

func (p *parser) take() token {
	t := p.peek(0)
	if t.kind != endToken {
		p.at++
	}
	return t
}

// sees reports whether these words and symbols come next.
func (p *parser) sees(keys ...string) bool {
	for i, key := range keys {
		if p.peek(i).key != key {
			return false
		}
	}
	return true
}

// accept takes these words and symbols, if they come next.
func (p *parser) accept(keys ...string) bool {
	if !p.sees(keys...) {
		return false
	}
	p.at += len(keys)
	return true
}

// acceptOne takes and returns whichever of these comes next, if any does.
func (p *parser) acceptOne(keys ...string) string {
	if !slices.Contains(keys, p.peek(0).key) {
		return ""
	}
	return p.take().key
}

func (p *parser) expect(keys ...string) {
	for _, key := range keys {
		if !p.accept(key) {
			panic(p.unexpected())
		}
	}
}

// deeper counts one more level of the tree. A rule that calls it defers restore.
func (p *parser) deeper() {
	if p.depth++; p.depth > maxDepth {
		panic(tooDeep())
	}
}

func (p *parser) restore(depth int) { p.depth = depth }

// list reads one or more items with commas between.
func list[T any](p *parser, item func() T) []T {
	items := []T{item()}
	for p.accept(",") {
		items = append(items, item())
	}
	return items
}

// enclosed reads a list in parentheses.
func enclosed[T any](p *parser, item func() T) []T {
	p.expect("(")
	items := list(p, item)
	p.expect(")")
	return items
}

func (t token) isName() bool { return t.kind == wordToken || t.kind == quotedToken }

// identifier reads a name. Any keyword may be one.
func (p *parser) identifier() string {
	if p.sees("IDENTIFIER", "(") {
		panic(fault.Declined("the IDENTIFIER clause"))
	}
	if !p.peek(0).isName() {
		panic(p.unexpected())
	}
	t := p.take()
	if t.kind == quotedToken {
		return strings.ReplaceAll(t.text[1:len(t.text)-1], "``", "`")
	}
	return t.text
}

// declaredName reads a name in a place where Spark has an error of its own for one with a hyphen.
func (p *parser) declaredName() string {
	name := p.identifier()
	if p.sees("-") {
		panic(fault.Declined("a name with a hyphen outside backticks"))
	}
	return name
}

func (p *parser) qualifiedName() []string {
	parts := []string{p.declaredName()}
	for p.accept(".") {
		parts = append(parts, p.declaredName())
	}
	return parts
}

// nameInString reads IDENTIFIER('a.b') if it comes next, and otherwise returns nil.
func (p *parser) nameInString() (parts []string) {
	if !p.sees("IDENTIFIER", "(") || p.peek(2).kind != stringToken || p.peek(3).key != ")" {
		return nil
	}
	text := unquote(p.peek(2).text)
	if p.at += 4; p.sees("(") || p.sees(".") || fault.Try(func() { parts = Identifier(text) }) != nil {
		panic(fault.Declined("the IDENTIFIER clause"))
	}
	return parts
}

// set holds words, in upper case, or symbols.
type set map[string]bool

func setOf(members string) set {
	s := set{}
	for member := range strings.FieldsSeq(members) {
		s[member] = true
	}
	return s
}
