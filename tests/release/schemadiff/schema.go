package main

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
)

// A schema has the keywords of JSON Schema that the protocol uses.
type schema struct {
	Dialect     string `json:"$schema"`
	Title       string `json:"title"`
	Description string `json:"description"`

	Defs       map[string]*schema `json:"$defs"`
	Ref        string             `json:"$ref"`
	AnyOf      []*schema          `json:"anyOf"`
	Type       string             `json:"type"`
	Format     string             `json:"format"`
	Enum       []string           `json:"enum"`
	Properties map[string]*schema `json:"properties"`
	Required   []string           `json:"required"`
	Items      *schema            `json:"items"`
	Values     *schema            `json:"additionalProperties"`
}

// parse refuses any other keyword, since a break could hide in it.
func parse(data []byte) (*schema, error) {
	var root schema
	if err := json.Unmarshal(data, &root, json.RejectUnknownMembers(true)); err != nil {
		return nil, fmt.Errorf("%w; if the schema is right, teach tests/release/schemadiff to compare this", err)
	}
	if len(root.member("methods").Properties) == 0 {
		return nil, errors.New("the schema has no methods")
	}
	return &root, nil
}

// member returns an empty schema if there is no such member.
func (s *schema) member(name string) *schema { return cmp.Or(s.Properties[name], &schema{}) }

// A form is one shape that a value may have, with no $ref or anyOf left at its top.
type form struct {
	*schema
	def string // its name in $defs, if it has one
}

func (s *schema) forms(root *schema, def string) []form {
	switch {
	case s == nil: // a $ref to nothing
		return nil
	case s.Ref != "":
		name := strings.TrimPrefix(s.Ref, "#/$defs/")
		return root.Defs[name].forms(root, name)
	case s.AnyOf == nil:
		return []form{{s, def}}
	}
	var all []form
	for _, choice := range s.AnyOf {
		all = append(all, choice.forms(root, "")...)
	}
	return all
}

// tag returns the one value of the member "type", by which the objects of a union are told apart.
func (f form) tag() string {
	if values := f.member("type").Enum; len(values) == 1 {
		return values[0]
	}
	return ""
}

func (f form) String() string {
	if f.tag() != "" {
		return fmt.Sprintf("object of type %q", f.tag())
	}
	return cmp.Or(f.Type, "any value")
}
