package worker

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"regexp/syntax"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/google/jsonschema-go/jsonschema"
)

// dropForeignPatterns leaves out the patterns that Go cannot read, and returns them.
// The schema then accepts all that it did before, and more.
func dropForeignPatterns(root *jsonschema.Schema) (dropped []string) {
	all := appendSchemas(nil, root)
	for _, s := range all {
		s.Pattern = respell(s.Pattern)
	}
	if !slices.ContainsFunc(all, hasForeignPattern) {
		return nil
	}
	// Parents come first, so they see their children as they were written.
	for _, s := range all {
		dropExclusions(s)
		if isForeign(s.Pattern) {
			dropped, s.Pattern = append(dropped, s.Pattern), ""
		}
		for pattern := range s.PatternProperties {
			if isForeign(pattern) {
				dropped = append(dropped, pattern)
				delete(s.PatternProperties, pattern)
				s.AdditionalProperties = nil // or those properties would be forbidden
			}
		}
	}
	slices.Sort(dropped)
	return slices.Compact(dropped)
}

// respell writes JavaScript's \u3042 as Go does. Half of a surrogate pair has no such form, and stays.
func respell(pattern string) string {
	return regexp.MustCompile(`\\(?:u[[:xdigit:]]{4}|.)`).ReplaceAllStringFunc(pattern, func(escape string) string {
		if code, err := strconv.ParseInt(escape[2:], 16, 32); err != nil || utf16.IsSurrogate(rune(code)) {
			return escape
		}
		return `\x{` + escape[2:] + `}`
	})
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
	case syntax.ErrInvalidCharRange:
		return strings.Contains(problem.Expr, `\`) // a class that Go lacks, unlike z-a
	case syntax.ErrInvalidRepeatSize:
		var least, most int
		_, err := fmt.Sscanf(problem.Expr, "{%d,%d}", &least, &most)
		return err != nil || least <= most // more than Go's 1,000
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
