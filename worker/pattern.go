package worker

import (
	"errors"
	"reflect"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// dropForeignPatterns leaves out the patterns that Go cannot read, and reports whether there were any.
// The schema then accepts all that it did before, and more.
func dropForeignPatterns(root *jsonschema.Schema) bool {
	all := appendSchemas(nil, root)
	if !slices.ContainsFunc(all, hasForeignPattern) {
		return false
	}
	// Parents come first, so they see their children as they were written.
	for _, s := range all {
		dropExclusions(s)
		if isForeign(s.Pattern) {
			s.Pattern = ""
		}
		for pattern := range s.PatternProperties {
			if isForeign(pattern) {
				delete(s.PatternProperties, pattern)
				s.AdditionalProperties = nil // or those properties would be forbidden
			}
		}
	}
	return true
}

// dropExclusions removes the keywords that could refuse a right value once another part of the schema is looser.
func dropExclusions(s *jsonschema.Schema) {
	if s.Not != nil && !reflect.ValueOf(*s.Not).IsZero() { // An empty one is how the schema false is held.
		s.Not = nil
	}
	if s.OneOf != nil {
		s.AllOf, s.OneOf = append(s.AllOf, &jsonschema.Schema{AnyOf: s.OneOf}), nil
	}
	s.If, s.Then, s.Else = nil, nil, nil
	s.MaxContains, s.UnevaluatedItems, s.UnevaluatedProperties = nil, nil, nil
}

func hasForeignPattern(s *jsonschema.Schema) bool {
	for pattern := range s.PatternProperties {
		if isForeign(pattern) {
			return true
		}
	}
	return isForeign(s.Pattern)
}

// isForeign is true of what only other dialects have, such as a lookahead, and false of what is a mistake in all.
func isForeign(pattern string) bool {
	_, err := syntax.Parse(pattern, syntax.Perl)
	problem, failed := errors.AsType[*syntax.Error](err)
	if !failed {
		return false
	}
	switch problem.Code {
	case syntax.ErrMissingBracket:
		return strings.Contains(pattern, "[^]") // any character, in JavaScript
	case syntax.ErrMissingParen, syntax.ErrUnexpectedParen, syntax.ErrTrailingBackslash, syntax.ErrMissingRepeatArgument:
		return false
	default:
		return true
	}
}

// appendSchemas adds a schema and all that are inside it, under whichever keyword.
func appendSchemas(all []*jsonschema.Schema, s *jsonschema.Schema) []*jsonschema.Schema {
	if s == nil {
		return all
	}
	all = append(all, s)
	for _, field := range reflect.ValueOf(s).Elem().Fields() {
		switch inner := field.Interface().(type) {
		case *jsonschema.Schema:
			all = appendSchemas(all, inner)
		case []*jsonschema.Schema:
			for _, child := range inner {
				all = appendSchemas(all, child)
			}
		case map[string]*jsonschema.Schema:
			for _, child := range inner {
				all = appendSchemas(all, child)
			}
		}
	}
	return all
}
