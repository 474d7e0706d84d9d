package main

import (
	"cmp"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A notation is how one language writes types. List, dict and values are formats with one operand.
type notation struct {
	// scalars is keyed by JSON Schema's type or format, and by "any" for any value.
	scalars            map[string]string
	list, dict, values string
	or, comma          string
	// link, if set, decorates the name of a type.
	link func(name string) string
}

func (n notation) write(s *schema) string {
	switch {
	case s.Ref != "" && n.link != nil:
		return n.link(refName(s))
	case s.Ref != "":
		return refName(s)
	case s.AnyOf != nil:
		var choices []string
		for _, choice := range s.AnyOf {
			choices = append(choices, n.write(choice))
		}
		return strings.Join(choices, n.or)
	case s.Enum != nil:
		var values []string
		for _, value := range s.Enum {
			values = append(values, fmt.Sprintf("%q", value))
		}
		return fmt.Sprintf(n.values, strings.Join(values, n.comma))
	case s.Type == "array":
		return fmt.Sprintf(n.list, n.write(s.Items))
	case s.AdditionalProperties != nil:
		return fmt.Sprintf(n.dict, n.write(s.AdditionalProperties))
	default:
		return cmp.Or(n.scalars[s.Format], n.scalars[cmp.Or(s.Type, "any")])
	}
}

func refName(s *schema) string { return strings.TrimPrefix(s.Ref, defsPrefix) }

// members yields an object's members in the order of their declaration.
func members(s *schema) iter.Seq2[string, *schema] { return inOrder(s.PropertyOrder, s.Properties) }

// definitions yields the named schemas in alphabetical order.
func definitions(root *schema) iter.Seq2[string, *schema] {
	return inOrder(slices.Sorted(maps.Keys(root.Defs)), root.Defs)
}

func inOrder(names []string, schemas map[string]*schema) iter.Seq2[string, *schema] {
	return func(yield func(string, *schema) bool) {
		for _, name := range names {
			if !yield(name, schemas[name]) {
				return
			}
		}
	}
}

const featuresDoc = "What initialize lists in a server of this version."

// quotedFeatures lets a client tell what an older server lacks from what is misspelt.
func quotedFeatures(root *schema) (features []string) {
	for name, method := range members(root.Properties["methods"]) {
		features = append(features, strconv.Quote(name))
		for param := range members(root.Defs[refName(method.Properties["params"])]) {
			features = append(features, strconv.Quote(name+"."+param))
		}
	}
	return features
}

// optionalMark returns the "?" that follows the name of an optional member.
func optionalMark(object *schema, name string) string {
	if isRequired(object, name) {
		return ""
	}
	return "?"
}

type page struct{ strings.Builder }

func (p *page) line(format string, args ...any) { fmt.Fprintf(p, format+"\n", args...) }

// doc writes a schema's description, if it has one.
func (p *page) doc(format string, s *schema) {
	if s.Description != "" {
		p.line(format, s.Description)
	}
}
