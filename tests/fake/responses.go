package fake

import (
	"fmt"
	"maps"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

type responsesBody struct {
	Model        string          `json:"model"`
	Stream       bool            `json:"stream"`
	Store        *bool           `json:"store"`
	Instructions string          `json:"instructions"`
	Input        []responsesItem `json:"input"`
	Tools        []responsesTool `json:"tools"`
	MaxOutput    *int            `json:"max_output_tokens"`
	CacheKey     string          `json:"prompt_cache_key"`
	Reasoning    struct {
		Effort string `json:"effort"`
	} `json:"reasoning"`
	Text struct {
		Format outputSchema `json:"format"`
	} `json:"text"`
	Rest map[string]jsontext.Value `json:",embed"`
}

type responsesTool struct {
	function `json:",embed"`
	Type     string          `json:"type"`
	Tools    []responsesTool `json:"tools"`
	Format   *struct {
		Type       string `json:"type"`
		Syntax     string `json:"syntax"`
		Definition string `json:"definition"`
	} `json:"format"`
}

func (tool responsesTool) read(c *checker) {
	if tool.Type == "namespace" {
		c.require(madeOf(tool.Name, idAlphabet, 64) && tool.Description != "" && len(tool.Tools) > 0, "A namespace needs a name, a description and tools.")
		c.namespace = tool.Name
		for _, inner := range tool.Tools {
			inner.read(c)
		}
		return
	}
	c.addTool(tool.Name, tool.Description, tool.Parameters)
	if tool.Type != "custom" {
		c.require(tool.Format == nil, "Unknown parameter: 'format' in the tool %s.", tool.Name)
		if tool.Strict == nil || *tool.Strict {
			c.checkClosed(tool.Parameters, true)
		}
		return
	}
	c.customTools = append(c.customTools, tool.Name)
	c.require(tool.Parameters == nil && tool.Strict == nil, "Unknown parameter: the custom tool %s takes neither 'parameters' nor 'strict'.", tool.Name)
	if f := tool.Format; f != nil && f.Type != typeText {
		c.require(f.Type == "grammar" && oneOf(f.Syntax, "lark", "regex") && f.Definition != "", "Invalid format of the custom tool %s.", tool.Name)
		c.toolText += f.Definition
	}
}

type responsesItem struct {
	Type      string               `json:"type"`
	ID        string               `json:"id"`
	Role      string               `json:"role"`
	Content   parts[responsesPart] `json:"content"`
	Summary   []responsesPart      `json:"summary"`
	Encrypted string               `json:"encrypted_content"`
	CallID    string               `json:"call_id"`
	Name      string               `json:"name"`
	Namespace string               `json:"namespace"`
	Arguments string               `json:"arguments"`
	Input     *string              `json:"input"`
	Output    parts[responsesPart] `json:"output"`
}

type responsesPart struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Image string `json:"image_url"`
}

func joinTexts(content []responsesPart) string {
	var texts []string
	for _, part := range content {
		if part.Image == "" {
			texts = append(texts, part.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (b *responsesBody) read(c *checker) {
	c.Model, c.System = b.Model, b.Instructions
	c.require(b.Stream, "Stream must be set to true")
	c.require(len(b.CacheKey) <= 64, "prompt_cache_key: string too long, the maximum is 64")
	c.require(b.Rest["previous_response_id"] == nil, "Unsupported parameter: previous_response_id")
	c.checkEffort(b.Reasoning.Effort)
	if b.MaxOutput != nil {
		c.MaxTokens = *b.MaxOutput
		c.require(!c.codex(), "Unsupported parameter: max_output_tokens")
		c.require(c.MaxTokens >= 16, "max_output_tokens: integer below the minimum of 16")
	}
	if c.codex() {
		c.require(b.Store != nil && !*b.Store, "Store must be set to false")
		for _, name := range []string{"temperature", "top_p", "truncation"} {
			c.require(b.Rest[name] == nil, "Unsupported parameter: %s", name)
		}
	}
	for _, tool := range b.Tools {
		tool.read(c)
	}
	if c.plan() {
		b.checkPlan(c)
	}
	if b.Text.Format.Strict {
		c.checkClosed(b.Text.Format.Schema, true)
	}
	seen := map[string]bool{}
	for i, item := range b.Input {
		c.require(item.ID == "" || !seen[item.ID], "Duplicate item found with id %s", item.ID)
		seen[item.ID] = true
		if _, reasoning, ok := strings.Cut(item.ID, "_after_"); ok && oneOf(item.Type, "function_call", "custom_tool_call") {
			c.require(seen[reasoning], "Item '%s' of type '%s' was provided without its required 'reasoning' item: '%s'.", item.ID, item.Type, reasoning)
		}
		item.read(c, fmt.Sprintf("input[%d]", i))
	}
	c.checkCustomPairs()
	c.checkPairs("No tool output found for function call %s.", "No tool call found for function call output with call_id %s.")
}

// checkCustomPairs requires a custom call and its result to be custom both.
func (c *checker) checkCustomPairs() {
	called, answered := map[string]bool{}, map[string]bool{}
	uses, results := c.Blocks(typeUse), c.Blocks(typeResult)
	for _, use := range uses {
		called[use.ID] = use.Custom
	}
	for _, result := range results {
		answered[result.ID] = result.Custom
		c.require(!result.Custom || called[result.ID], "No tool call found for custom tool call output with call_id %s.", result.ID)
	}
	for _, use := range uses {
		c.require(!use.Custom || answered[use.ID], "No tool output found for custom tool call %s.", use.ID)
	}
}

func (item responsesItem) read(c *checker, where string) {
	switch item.Type {
	case "message", "":
		item.readMessage(c, where)
	case "reasoning":
		c.require(item.Summary != nil, "Missing required parameter: '%s.summary'.", where)
		c.require(item.Encrypted != "", "Item with id '%s' not found. Items are not persisted when `store` is set to false.", item.ID)
		c.verify(where, item.Encrypted, "")
		c.add(roleAssistant, Block{Type: typeThinking, ID: item.ID, Text: joinTexts(item.Summary), Signature: item.Encrypted})
	case "function_call":
		c.require(madeOf(item.CallID, idAlphabet, 64), "Invalid '%s.call_id': %q", where, item.CallID)
		c.require(item.ID == "" || strings.HasPrefix(item.ID, "fc"), "Invalid '%s.id': expected an ID that begins with 'fc'.", where)
		c.require(item.Name != "" && isObject(item.Arguments), "%s: needs a name and JSON arguments", where)
		c.add(roleAssistant, Block{Type: typeUse, ID: item.CallID, Name: item.Name, Input: item.Arguments})
	case "custom_tool_call":
		c.require(madeOf(item.CallID, idAlphabet, 64), "Invalid '%s.call_id': %q", where, item.CallID)
		c.require(item.ID == "" || strings.HasPrefix(item.ID, "ctc"), "Invalid '%s.id': expected an ID that begins with 'ctc'.", where)
		c.require(item.Name != "" && item.Input != nil && item.Arguments == "", "%s: needs a name and an input, and takes no arguments", where)
		c.add(roleAssistant, Block{Type: typeUse, ID: item.CallID, Name: item.Name, Input: string(encode(object{"input": item.Input})), Custom: true})
	case "function_call_output", "custom_tool_call_output":
		c.require(item.Output != nil, "Missing required parameter: '%s.output'.", where)
		c.add(roleTool, Block{Type: typeResult, ID: item.CallID, Text: joinTexts(item.Output), Custom: item.Type == "custom_tool_call_output"})
		for _, part := range item.Output {
			if part.Type == "input_image" {
				c.addImageURL(roleTool, part.Image)
			}
		}
	default:
		c.require(false, "%s: unknown item type %q", where, item.Type)
	}
}

func (item responsesItem) readMessage(c *checker, where string) {
	c.require(item.Role != "system" || !c.codex(), "System messages are not allowed")
	if oneOf(item.Role, "system", "developer") {
		c.addSystem(joinTexts(item.Content))
		return
	}
	textType := map[string]string{roleUser: "input_text", roleAssistant: "output_text"}[item.Role]
	c.require(textType != "" && len(item.Content) > 0, "%s: a message needs a role and content", where)
	for _, part := range item.Content {
		if part.Type == "input_image" && item.Role == roleUser {
			c.addImageURL(item.Role, part.Image)
			continue
		}
		c.require(oneOf(part.Type, textType, typeText), "%s: Invalid value: '%s'. The supported value is '%s'.", where, part.Type, textType)
		c.add(item.Role, Block{Type: typeText, Text: part.Text})
	}
}

type responsesStream struct {
	*stream
	sequence int
	output   []object
}

func (s *responsesStream) send(name string, fields object) {
	fields["sequence_number"] = s.sequence
	s.sequence++
	s.event("response."+name, fields)
}

func (s *responsesStream) status(event, status string, fields object) {
	maps.Copy(fields, object{"id": fmt.Sprint("resp_", s.request.N), "object": "response", "created_at": 1, "model": s.model, "status": status})
	if fields["output"] = s.output; s.request.codex() {
		fields["output"] = []any{}
	}
	s.send(event, object{"response": fields})
}

// itemID names the reasoning that a call depends on, so that a later request can be checked with no state.
// The count of messages keeps ids apart in a history that several fakes wrote.
func (s *responsesStream) itemID(b *block) string {
	prefix := map[string]string{typeThinking: "rs", typeText: "msg", typeUse: "fc"}[b.Type]
	if b.Custom {
		prefix = "ctc"
	}
	id := fmt.Sprintf("%s_%d_%d_%d", prefix, s.request.N, len(s.request.Messages), b.index)
	if b.Type == typeUse && s.blocks[0].Type == typeThinking {
		id += "_after_" + s.itemID(s.blocks[0])
	}
	return id
}

func (s *responsesStream) item(b *block, done bool) object {
	status, content, filled := "in_progress", "", []object{}
	if done {
		status, content = "completed", b.content()
		filled = append(filled, responsesPartOf(b, content))
	}
	switch b.Type {
	case typeThinking:
		item := object{"type": "reasoning", "id": s.itemID(b), "summary": filled}
		if done {
			item["encrypted_content"] = b.Signature
		}
		return item
	case typeText:
		phase := "final_answer"
		if len(s.reply.ToolCalls) > 0 {
			phase = "commentary"
		}
		return object{"type": "message", "id": s.itemID(b), "status": status, "role": roleAssistant, "phase": phase, "content": filled}
	}
	call := object{"type": "function_call", "id": s.itemID(b), "status": status, "call_id": b.ID, "name": b.Name}
	if s.request.namespace != "" {
		call["namespace"] = s.request.namespace
	}
	if b.Custom {
		call["type"], call["input"] = "custom_tool_call", content
	} else {
		call["arguments"] = content
	}
	return call
}

func responsesPartOf(b *block, text string) object {
	if b.Type == typeThinking {
		return object{"type": "summary_text", "text": text}
	}
	return object{"type": "output_text", "text": text, "annotations": []any{}}
}

// within sends an event about a block's content, or about the part that wraps it, which a call lacks.
func (s *responsesStream) within(b *block, wrapper bool, step string, fields object) {
	content, part := "function_call_arguments", ""
	if b.Custom {
		content = "custom_tool_call_input"
	}
	switch b.Type {
	case typeThinking:
		content, part, fields["summary_index"] = "reasoning_summary_text", "reasoning_summary_part", 0
	case typeText:
		content, part, fields["content_index"] = "output_text", "content_part", 0
	}
	fields["item_id"], fields["output_index"] = s.itemID(b), b.index
	if !wrapper {
		s.send(content+"."+step, fields)
	} else if part != "" {
		s.send(part+"."+step, fields)
	}
}

func (s *responsesStream) start() { s.status("created", "in_progress", object{}) }

func (s *responsesStream) open(b *block) {
	s.send("output_item.added", object{"output_index": b.index, "item": s.item(b, false)})
	s.within(b, true, "added", object{"part": responsesPartOf(b, "")})
}

func (s *responsesStream) delta(b *block, text string) {
	s.within(b, false, "delta", object{"delta": text})
}

func (s *responsesStream) stop(b *block) {
	field, item := "text", s.item(b, true)
	if b.Custom {
		field = "input"
	} else if b.Type == typeUse {
		field = "arguments"
	}
	s.within(b, false, "done", object{field: b.content()})
	s.within(b, true, "done", object{"part": responsesPartOf(b, b.content())})
	if s.reply.Finish == "length" && b.index == len(s.blocks)-1 {
		item["status"] = "incomplete"
	}
	s.send("output_item.done", object{"output_index": b.index, "item": item})
	s.output = append(s.output, item)
}

func (s *responsesStream) finish() {
	fields, status := object{"usage": s.usage.openAI("input", "output")}, "completed"
	if reason := s.reply.finish(status, status, "max_output_tokens", "content_filter"); reason != status {
		status, fields["incomplete_details"] = "incomplete", object{"reason": reason}
	}
	if s.reply.Continues {
		fields["end_turn"] = false
	}
	s.status(status, status, fields)
}

func (s *responsesStream) fail(e wireError) {
	s.status("failed", "failed", object{"error": object{"code": e.code, "message": e.message}})
}

func (s *responsesStream) ping() { s.write(": ping\n\n") }
