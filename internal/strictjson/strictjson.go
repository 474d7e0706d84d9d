// Package strictjson decodes what people wrote, and names the member that is wrong in their terms.
package strictjson

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A Mistake is a wrong member.
type Mistake struct {
	// Path leads to the member, through names and indexes.
	Path []string
	// Problem continues a sentence that starts with the member's name.
	Problem string
}

// Mistakef returns a Mistake at a path written with slashes.
func Mistakef(path, format string, args ...any) *Mistake {
	return &Mistake{Path: strings.Split(path, "/"), Problem: fmt.Sprintf(format, args...)}
}

// OneOf returns a Mistake unless the value is among those allowed.
func OneOf[T ~string](path string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	names := make([]string, len(allowed))
	for i, name := range allowed {
		names[i] = string(name)
	}
	return Mistakef(path, "must be one of %s, not %.60q", strings.Join(names, ", "), value)
}

// Under moves an error below a path. An error that is no Mistake becomes one about that path itself.
func Under(err error, path ...any) error {
	if err == nil {
		return nil
	}
	inner, ok := errors.AsType[*Mistake](err)
	if !ok {
		inner = &Mistake{Problem: "is wrong: " + err.Error()}
	}
	outer := &Mistake{Problem: inner.Problem}
	for _, step := range path {
		outer.Path = append(outer.Path, fmt.Sprint(step))
	}
	outer.Path = append(outer.Path, inner.Path...)
	return outer
}

func (m *Mistake) Error() string {
	var name strings.Builder
	for _, step := range m.Path {
		if _, err := strconv.Atoi(step); err == nil {
			name.WriteString("[" + step + "]")
		} else {
			name.WriteString("." + step)
		}
	}
	return strings.TrimSpace(fmt.Sprintf("%.200s %s", strings.TrimPrefix(name.String(), "."), m.Problem))
}

// Unmarshal is json.Unmarshal, except that unknown members are refused and the error is a *Mistake.
func Unmarshal(data []byte, v any, options ...json.Options) error {
	return Explain(json.Unmarshal(data, v, append([]json.Options{json.RejectUnknownMembers(true)}, options...)...))
}

// Explain turns an error of package json into a *Mistake.
func Explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && errors.Is(err, jsontext.ErrDuplicateName) {
		return &Mistake{Path: slices.Collect(syntax.JSONPointer.Tokens()), Problem: "is given twice"}
	}
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	m := &Mistake{Path: slices.Collect(semantic.JSONPointer.Tokens())}
	if inner, ok := errors.AsType[*Mistake](err); ok {
		m.Problem = inner.Problem
	} else if errors.Is(err, json.ErrUnknownName) {
		m.Problem = "is unknown; the valid names are " + strings.Join(Names(semantic.GoType), ", ")
	} else {
		m.Problem = "must be " + describe(semantic.GoType)
	}
	return m
}

// Names lists the JSON members of a struct type.
func Names(t reflect.Type) []string {
	var names []string
	for _, field := range reflect.VisibleFields(t) {
		if name := Name(field); name != "" {
			names = append(names, name)
		}
	}
	return names
}

// Name returns a field's JSON name, or "" if it has none of its own.
func Name(field reflect.StructField) string {
	name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
	return strings.TrimPrefix(name, "-")
}

func describe(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describe(t.Elem())
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	default:
		return "an object"
	}
}

// Equal compares two values, however they are spelt. Large integers are compared exactly.
func Equal(a, b jsontext.Value) bool {
	a, b = a.Clone(), b.Clone()
	exact := jsontext.CanonicalizeRawInts(false)
	return a.Canonicalize(exact) == nil && b.Canonicalize(exact) == nil && bytes.Equal(a, b)
}
