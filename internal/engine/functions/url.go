package functions

import (
	"net/url"
	"regexp"
	"strings"

	"github.com/sparkproof/sparkproof/internal/engine/fault"
	"github.com/sparkproof/sparkproof/internal/engine/javaregex"
	"github.com/sparkproof/sparkproof/internal/engine/types"
)

var (
	undecodableURL = fault.Condition{Class: fault.IllegalArgument, Name: "CANNOT_DECODE_URL", SQLState: "22546"}
	malformedURL   = fault.Condition{Class: fault.IllegalArgument, Name: "INVALID_URL", SQLState: "22P02"}
)

func init() {
	str := types.String
	asJavaEscapes := strings.NewReplacer("~", "%7E", "%2A", "*")
	declare([]function{
		{Name: "url_encode", Args: args(str), Result: is(str), Null: always,
			Eval: onText(unary(func(s string) string { return asJavaEscapes.Replace(url.QueryEscape(s)) }))},
		{Name: "url_decode", Args: args(str), Result: is(str), Null: always, Eval: onText(decodeURL)},
		{Name: "try_url_decode", Args: args(str), Result: is(str), Null: always, Eval: onText(decodeURL)},
		{Name: "parse_url", Args: exact(str, str, optional(str)), Result: is(str), Null: always, Eval: onText(parseURL)},
		{Name: "try_parse_url", Args: exact(str, str, optional(str)), Result: is(str), Null: always, Eval: onText(parseURL)},
	})
}

// oddEscape finds what Java's parseInt takes for hexadecimal and Go does not: a sign, or another script's digit.
var oddEscape = regexp.MustCompile(`%[+-]|%.?[^[:ascii:]]`)

func decodeURL(c *call, v []any) any {
	decoded, err := url.QueryUnescape(v[0].(string))
	switch {
	case err == nil:
		return wellFormed(decoded)
	case oddEscape.MatchString(v[0].(string)):
		panic(fault.Declined("this malformed escape in a URL"))
	case c.Name == "url_decode":
		panic(undecodableURL.New("%q has a %% without two hexadecimal digits; try_url_decode gives NULL instead.", v[0]))
	}
	return nil
}

// Java's URI follows RFC 2396, which Go's net/url does not. These cover its common ground.
var (
	urlParts = func() *regexp.Regexp {
		const plain, label = `[\w.!~*'();:&=+$,-]|%[[:xdigit:]]{2}`, `(?:[[:alnum:]-]*[[:alnum:]])?`
		const octet, letter = `(?:25[0-5]|2[0-4]\d|1?\d?\d)`, `[^[:ascii:]\pC\pZ]`
		const host = `(?:` + octet + `\.){3}` + octet + `|(?:[[:alnum:]]` + label + `\.)*[[:alpha:]]` + label
		const tail = `(?:` + plain + `|` + letter + `|[@/?\[\]])*`
		return regexp.MustCompile(`^(?:(?P<PROTOCOL>[[:alpha:]][[:alnum:]+.-]*)://` +
			`(?P<AUTHORITY>(?:(?P<USERINFO>(?:` + plain + `)+)@)?(?P<HOST>` + host + `)(?::\d{1,9})?))?` +
			`(?P<FILE>(?P<PATH>(?:` + plain + `|` + letter + `|[@/])*)(?:\?(?P<QUERY>` + tail + `))?)(?:#(?P<REF>` + tail + `))?$`)
	}()
	neverInURL = regexp.MustCompile("[\\x00- \"<>\\\\^`{|}\\x7f]")
)

func parseURL(c *call, v []any) any {
	address, part := v[0].(string), v[1].(string)
	malformed := neverInURL.MatchString(address)
	switch {
	case len(v) > 2 && part != "QUERY":
		return nil
	case malformed && c.Name == "parse_url":
		return failOrNull(c, malformedURL.New("%q is not a URL; try_parse_url gives NULL instead.", address))
	case malformed:
		return nil
	}
	match := urlParts.FindStringSubmatchIndex(address)
	find := func(part string) (string, bool) {
		i := 2 * urlParts.SubexpIndex(part)
		if i < 0 || match[i] < 0 {
			return "", false
		}
		return address[match[i]:match[i+1]], true
	}
	if match == nil {
		panic(fault.Declined("a URL of this form"))
	}
	path, _ := find("PATH")
	first, _, _ := strings.Cut(path, "/")
	if _, absolute := find("HOST"); absolute && first != "" || !absolute && (strings.Contains(first, ":") || strings.HasPrefix(path, "//")) {
		panic(fault.Declined("a URL of this form"))
	}
	text, found := find(part)
	if !found || len(v) == 2 {
		return orNull(text, found)
	}
	re, err := javaregex.Compile("(&|^)" + v[2].(string) + "=([^&]*)") // Spark does not quote the key
	if err != nil || re.Groups() != 2 || strings.Contains(v[2].(string), "|") {
		panic(fault.Declined("parse_url with this pattern as a key"))
	}
	if matches := re.Find(text, 1); len(matches) > 0 {
		return re.Group(text, matches[0], 2)
	}
	return nil
}
