package main

import (
	"reflect"
	"slices"
	"strings"

	"yoi/internal/protocol"
	"yoi/llm"
)

// A variant picks the members of protocol.Part that one type of part has.
type variant struct {
	partType protocol.PartType
	name     string
	// The server always writes those that are filled, and a client need not.
	required, filled, optional string
}

// commandPart is sent, and never stored.
var commandPart = variant{protocol.PartCommand, "CommandPart", "name", "", "arguments"}

// variants are those of a history, and start with the three that a user sends.
var variants = []variant{
	{protocol.PartText, "TextPart", "text", "", "synthetic"},
	{protocol.PartImage, "ImagePart", "data", "mediaType", ""},
	{protocol.PartFile, "FilePart", "path", "text", "startLine endLine"},
	{protocol.PartThinking, "ThinkingPart", "text", "", ""},
	{protocol.PartToolUse, "ToolUsePart", "toolCallId name", "input", "title"},
	{protocol.PartToolResult, "ToolResultPart", "toolCallId", "content isError", "status diff"},
}

func (b *builder) content(by writer) *schema {
	if by == server {
		return list(b.define("Part", func() *schema { return described(b.parts(variants, by), b.docs["protocol.Part"]) }))
	}
	return b.define("ContentInput", func() *schema {
		sent := append(slices.Clone(variants[:3]), commandPart)
		part := b.define("PartInput", func() *schema { return described(b.parts(sent, by), "A part that a user sends.") })
		return described(union(&schema{Type: "string"}, list(part)), "What a client sends. A string stands for one text part.")
	})
}

func (b *builder) parts(variants []variant, by writer) *schema {
	s := union()
	for _, v := range variants {
		name := v.name
		if by == client && v.filled != "" {
			name += "Input"
		}
		s.AnyOf = append(s.AnyOf, b.define(name, func() *schema { return b.part(v, by) }))
	}
	return s
}

func (b *builder) part(v variant, by writer) *schema {
	t := reflect.TypeFor[protocol.Part]()
	required := strings.Fields(v.required)
	if by == server {
		required = append(required, strings.Fields(v.filled)...)
	}
	s := object("")
	add(s, "type", enum(string(v.partType)), true)
	for name := range strings.FieldsSeq(v.required + " " + v.filled + " " + v.optional) {
		field, _ := t.FieldByNameFunc(func(goName string) bool { return strings.EqualFold(goName, name) })
		add(s, name, described(b.of(field.Type, by), b.docs[t.String()+"."+field.Name]), slices.Contains(required, name))
	}
	return s
}

func (b *builder) message(by writer) *schema {
	t := reflect.TypeFor[protocol.Message]()
	if by == server {
		return b.define("Message", func() *schema {
			s := b.structure(t, by)
			s.Properties["role"] = enum(string(llm.RoleUser), string(llm.RoleAssistant), string(llm.RoleTool))
			s.Required = append(s.Required, "turnId")
			return s
		})
	}
	return b.define("MessageInput", func() *schema {
		s := b.structure(t, by)
		part := b.define("HistoryPartInput", func() *schema { return described(b.parts(variants, by), "A part of a history that a client supplies.") })
		s.Properties["content"] = union(&schema{Type: "string"}, list(part))
		return described(s, "One entry of a history that a client supplies.")
	})
}
