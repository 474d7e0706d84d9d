// Package schema rewrites JSON Schemas into the forms that providers accept. What a form cannot say as a
// keyword, it says in the description.
package schema

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/schemes/internal/wire"
)

// A node is a JSON object whose members keep their order, because models write properties in that order.
type node []member

type member struct {
	name  string
	value jsontext.Value
}

func (n *node) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() != '{' {
		return dec.SkipValue()
	}
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != '}' {
		var m member
		if err := json.UnmarshalDecode(dec, &m.name); err != nil {
			return err
		}
		if err := json.UnmarshalDecode(dec, &m.value); err != nil {
			return err
		}
		*n = append(*n, m)
	}
	_, err := dec.ReadToken()
	return err
}

func (n node) json() jsontext.Value {
	out := []byte{'{'}
	for i, m := range n {
		if i > 0 {
			out = append(out, ',')
		}
		out, _ = jsontext.AppendQuote(out, m.name) // names were made valid when they were read
		out = append(append(out, ':'), m.value...)
	}
	return append(out, '}')
}

// as reads a value. One of another type, such as a boolean schema read as a node, is the zero value.
func as[T any](value jsontext.Value) (v T) {
	if wire.Unmarshal(value, &v) != nil {
		return *new(T)
	}
	return v
}

func parse(text string) node { return as[node](jsontext.Value(text)) }

func (n node) index(name string) int {
	return slices.IndexFunc(n, func(m member) bool { return m.name == name })
}

func (n node) has(name string) bool { return n.index(name) >= 0 }

func (n node) get(name string) jsontext.Value {
	if i := n.index(name); i >= 0 {
		return n[i].value
	}
	return nil
}

func (n *node) set(name string, value jsontext.Value) {
	if i := n.index(name); i >= 0 {
		(*n)[i].value = value
	} else {
		*n = append(*n, member{name, value})
	}
}

// take removes a member and returns its value, or nil.
func (n *node) take(name string) jsontext.Value {
	value := n.get(name)
	*n = slices.DeleteFunc(*n, func(m member) bool { return m.name == name })
	return value
}

// is reports whether the schema names the type, alone or among others.
func (n node) is(typ string) bool { return strings.Contains(string(n.get("type")), `"`+typ+`"`) }

func (n node) properties() node   { return as[node](n.get("properties")) }
func (n node) required() []string { return as[[]string](n.get("required")) }

// describe adds a line to the description.
func (n *node) describe(line string) {
	n.set("description", wire.Marshal(strings.TrimSpace(as[string](n.get("description"))+"\n"+line)))
}

// describeKeyword says a keyword in the description.
func (n *node) describeKeyword(m member) { n.describe(m.name + ": " + string(wire.Marshal(m.value))) }

// eachChild replaces every schema directly inside n.
func (n node) eachChild(change func(node) node) {
	one := func(value jsontext.Value) jsontext.Value {
		if value.Kind() == 'f' {
			return change(parse(`{"not":{}}`)).json()
		}
		return change(as[node](value)).json()
	}
	for i, m := range n {
		switch m.name {
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			children := as[node](m.value)
			for j := range children {
				children[j].value = one(children[j].value)
			}
			n[i].value = children.json()
		case "anyOf", "oneOf", "allOf", "prefixItems", "items", "additionalProperties",
			"not", "if", "then", "else", "contains", "propertyNames":
			if m.value.Kind() == '{' {
				n[i].value = one(m.value)
			} else if children := as[[]jsontext.Value](m.value); children != nil {
				for j := range children {
					children[j] = one(children[j])
				}
				n[i].value = wire.Marshal(children)
			}
		}
	}
}

// every reports whether n and all the schemas inside it pass a test.
func (n node) every(test func(node) bool) bool {
	ok := test(n)
	slices.Clone(n).eachChild(func(child node) node {
		ok = ok && child.every(test)
		return nil
	})
	return ok
}
