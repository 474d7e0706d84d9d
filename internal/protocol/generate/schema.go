package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/worker"
)

type schema = jsonschema.Schema

const defsPrefix = "#/$defs/"

// A writer is the side that writes a value. A client may be briefer than the server ever is.
type writer int

const (
	server writer = iota
	client
)

type builder struct {
	*source
	defs map[string]*schema
}

// build describes the protocol as one object, so that any tool for JSON Schema can follow it. No object is
// closed, since later releases add members.
func build(source *source) *schema {
	b := &builder{source, map[string]*schema{}}
	notifications := object("What the server tells a client: the params of each notification.")
	for _, n := range protocol.Notifications() {
		add(notifications, n.Method(), b.of(reflect.TypeOf(n), server), false)
	}
	announcements := object("The notifications that belong to no session: the params of each.")
	for _, a := range protocol.Announcements() {
		add(announcements, a.Announces(), b.of(reflect.TypeOf(a), server), false)
	}
	root := object("The params and results of yoi-server's JSON-RPC messages, by method.")
	root.Schema = "https://json-schema.org/draft/2020-12/schema"
	root.Title = fmt.Sprintf("The yoi protocol, version %d", protocol.Version)
	add(root, "methods", b.methods("What a client may ask of the server.", protocol.Methods(), client, server), false)
	add(root, "clientMethods", b.methods("What the server may ask of a client.", protocol.ClientMethods(), server, client), false)
	add(root, "notifications", notifications, false)
	add(root, "announcements", announcements, false)
	add(root, "error", b.of(reflect.TypeFor[protocol.Error](), server), false)
	// These are only ever embedded, but the reference and the clients speak of them.
	b.of(reflect.TypeFor[protocol.Envelope](), server)
	b.of(reflect.TypeFor[protocol.Outcome](), server)
	root.Defs = b.defs
	return root
}

func (b *builder) methods(doc string, methods []protocol.Method, asker, answerer writer) *schema {
	all := object(doc)
	for _, m := range methods {
		one := object(m.Doc)
		add(one, "params", b.of(reflect.TypeOf(m.Params), asker), false)
		add(one, "result", b.of(reflect.TypeOf(m.Result), answerer), false)
		add(all, m.Name, one, false)
	}
	return all
}

func (b *builder) of(t reflect.Type, by writer) *schema {
	switch t {
	case reflect.TypeFor[time.Time]():
		return &schema{Type: "string", Format: "date-time"}
	case reflect.TypeFor[jsontext.Value]():
		return &schema{}
	case reflect.TypeFor[protocol.Object](), reflect.TypeFor[protocol.Schema]():
		return &schema{Type: "object"}
	case reflect.TypeFor[protocol.Content]():
		return b.content(by)
	case reflect.TypeFor[protocol.Message]():
		return b.message(by)
	}
	switch t.Kind() {
	case reflect.Pointer:
		return b.of(t.Elem(), by)
	case reflect.Struct:
		return b.define(nameOf(t), func() *schema { return b.structure(t, by) })
	case reflect.Slice:
		return list(b.of(t.Elem(), by))
	case reflect.Map:
		return &schema{Type: "object", AdditionalProperties: b.of(t.Elem(), by)}
	case reflect.String:
		if values := b.constants[t.String()]; values != nil {
			return b.define(nameOf(t), func() *schema { return described(enum(values...), b.docs[t.String()]) })
		}
		return &schema{Type: "string"}
	case reflect.Bool:
		return &schema{Type: "boolean"}
	case reflect.Int, reflect.Int64:
		return &schema{Type: "integer"}
	case reflect.Float64:
		return &schema{Type: "number"}
	default:
		panic("no schema for the type " + t.String())
	}
}

// nameOf returns a type's name in the schema and in the clients.
func nameOf(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[protocol.Error](): // both clients' languages have an Error of their own
		return "ErrorObject"
	case reflect.TypeFor[worker.Stop](): // both names are released
		return "StopReason"
	}
	return t.Name()
}

// define returns a reference to a named schema, which it makes on first use.
func (b *builder) define(name string, create func() *schema) *schema {
	if _, begun := b.defs[name]; !begun {
		b.defs[name] = nil // a type may contain itself
		b.defs[name] = create()
	}
	return &schema{Ref: defsPrefix + name}
}

func (b *builder) structure(t reflect.Type, by writer) *schema {
	s := object(b.docs[t.String()])
	for _, field := range reflect.VisibleFields(t) {
		name := strictjson.Name(field)
		if name == "" {
			continue
		}
		owner := t
		if depth := len(field.Index); depth > 1 {
			owner = t.FieldByIndex(field.Index[:depth-1]).Type
		}
		required := !strings.Contains(field.Tag.Get("json"), "omitzero")
		resets := t == reflect.TypeFor[protocol.ConfigureParams]() && owner == reflect.TypeFor[protocol.Settings]()
		member := b.member(field, by)
		if resets || required && field.Type.Kind() == reflect.Pointer {
			member = union(member, &schema{Type: "null"})
		}
		add(s, name, described(member, b.docs[owner.String()+"."+field.Name]), required)
	}
	return s
}

// member follows the tags `enum` and `types`, which allow less than a field's Go type does.
func (b *builder) member(field reflect.StructField, by writer) *schema {
	if values, ok := field.Tag.Lookup("enum"); ok {
		return enum(strings.Fields(values)...)
	}
	if types, ok := field.Tag.Lookup("types"); ok {
		s := union()
		for name := range strings.FieldsSeq(types) {
			s.AnyOf = append(s.AnyOf, &schema{Type: name})
		}
		return s
	}
	return b.of(field.Type, by)
}

func object(doc string) *schema {
	return &schema{Type: "object", Description: doc, Properties: map[string]*schema{}}
}

func add(object *schema, name string, member *schema, required bool) {
	object.Properties[name] = member
	object.PropertyOrder = append(object.PropertyOrder, name)
	if required {
		object.Required = append(object.Required, name)
	}
}

func isRequired(object *schema, name string) bool { return slices.Contains(object.Required, name) }

func list(item *schema) *schema { return &schema{Type: "array", Items: item} }

func union(choices ...*schema) *schema { return &schema{AnyOf: choices} }

func enum(values ...string) *schema {
	s := &schema{Type: "string"}
	for _, value := range values {
		s.Enum = append(s.Enum, value)
	}
	return s
}

func described(s *schema, doc string) *schema {
	s.Description = doc
	return s
}
