package schema

import (
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/schemes/internal/wire"
)

// maxInlined bounds the bytes that inlining copies, which could otherwise double with each definition.
const maxInlined = 256 << 10

// An inliner replaces references with what they point to, and merges allOf.
type inliner struct {
	root   jsontext.Value
	inside []string
	copied int
	// cut says that a reference was only described: it was recursive, remote, or one too many.
	cut bool
}

func inline(text string) (n node, whole bool) {
	in := inliner{root: jsontext.Value(text), inside: []string{"#"}}
	n = in.expand(parse(text))
	return n, !in.cut
}

func (in *inliner) expand(n node) node {
	n.take("$defs")
	n.take("definitions")
	n.eachChild(in.expand)
	if ref := as[string](n.get("$ref")); ref != "" {
		n.take("$ref")
		n.merge(in.follow(ref))
	}
	for _, part := range as[[]node](n.take("allOf")) {
		n.merge(part)
	}
	return n
}

func (in *inliner) follow(ref string) node {
	value := lookUp(in.root, ref)
	target := as[node](value)
	if value == nil || slices.Contains(in.inside, ref) || in.copied > maxInlined {
		in.cut = true
		stub := slices.DeleteFunc(target, func(m member) bool { return m.name != "type" })
		stub.describe("Has the same shape as " + ref + ".")
		return stub
	}
	in.copied += len(value)
	in.inside = append(in.inside, ref)
	before := in.cut
	in.cut = false
	if target = in.expand(target); in.cut {
		target.describe("This shape is " + ref + ".")
	}
	in.cut = in.cut || before
	in.inside = in.inside[:len(in.inside)-1]
	return target
}

// lookUp follows a JSON pointer within the schema. It returns nil for any other reference.
func lookUp(value jsontext.Value, ref string) jsontext.Value {
	pointer, err := url.PathUnescape(ref)
	if err != nil || pointer != "#" && !strings.HasPrefix(pointer, "#/") {
		return nil
	}
	for token := range jsontext.Pointer(pointer[1:]).Tokens() {
		elements := as[[]jsontext.Value](value)
		if i, err := strconv.Atoi(token); err == nil && i >= 0 && i < len(elements) {
			value = elements[i]
		} else {
			value = as[node](value).get(token)
		}
	}
	return value
}

// merge adds the demands of another schema.
func (n *node) merge(other node) {
	for _, m := range other {
		switch {
		case !n.has(m.name):
			n.set(m.name, m.value)
		case string(n.get(m.name)) == string(m.value), m.name == "title":
		case m.name == "description":
			n.describe(as[string](m.value))
		case m.name == "required":
			names := append(n.required(), other.required()...)
			slices.Sort(names)
			n.set(m.name, wire.Marshal(slices.Compact(names)))
		case m.name == "properties":
			n.addProperties(other, func(mine, theirs node) node { mine.merge(theirs); return mine })
		default:
			n.describeKeyword(m)
		}
	}
}

// addProperties adds another schema's properties, and combines those that differ.
func (n *node) addProperties(other node, combine func(mine, theirs node) node) {
	properties := n.properties()
	for _, p := range other.properties() {
		if mine := properties.get(p.name); mine != nil && string(mine) != string(p.value) {
			p.value = combine(as[node](mine), as[node](p.value)).json()
		}
		properties.set(p.name, p.value)
	}
	n.set("properties", properties.json())
}

// flatten makes an inlined schema a plain object. It offers the properties of every alternative,
// and describes which go together.
func (n *node) flatten() {
	for _, keyword := range []string{"oneOf", "anyOf", "enum", "not"} {
		value := n.take(keyword)
		if value == nil {
			continue
		}
		var offered node
		for _, alternative := range as[[]node](value) {
			alternative.flatten()
			offered.addProperties(alternative, either)
		}
		n.addProperties(offered, func(mine, _ node) node { return mine })
		n.describeKeyword(member{keyword, value})
	}
	n.set("type", jsontext.Value(`"object"`))
}

func either(a, b node) node {
	options := []jsontext.Value{a.json()}
	if len(a) == 1 && a.has("anyOf") {
		options = as[[]jsontext.Value](a.get("anyOf"))
	}
	return node{{"anyOf", wire.Marshal(append(options, b.json()))}}
}

// restrict keeps only some keywords, throughout an inlined schema.
func (n node) restrict(keywords []string) node {
	if n.has("const") {
		n.set("enum", wire.Marshal([]jsontext.Value{n.take("const")}))
	}
	if n.has("oneOf") && !n.has("anyOf") {
		n.set("anyOf", n.take("oneOf"))
	}
	var kept, described node
	for _, m := range n {
		switch {
		case strings.HasPrefix(m.name, "$"):
		case slices.Contains(keywords, m.name) && isCommonForm(m):
			kept = append(kept, m)
		case m.name != "title":
			described = append(described, m)
		}
	}
	for _, m := range described {
		kept.describeKeyword(m)
	}
	kept.eachChild(func(child node) node { return child.restrict(keywords) })
	return kept
}

// isCommonForm is false for the rare forms of a keyword, which providers that know the keyword refuse.
func isCommonForm(m member) bool {
	switch m.name {
	case "items":
		return m.value.Kind() == '{'
	case "required":
		return m.value.Kind() == '['
	case "enum":
		return !slices.ContainsFunc(as[[]jsontext.Value](m.value), func(v jsontext.Value) bool {
			return v.Kind() == '{' || v.Kind() == '['
		})
	}
	return true
}
