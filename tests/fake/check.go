package fake

import (
	"bytes"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	letters       = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alphanumerics = letters + "0123456789"
	idAlphabet    = alphanumerics + "_-"
)

// A checker builds a Request's neutral view while a format's reader walks the body, and keeps the first broken rule.
type checker struct {
	*Request
	refusal *Error
}

func (c *checker) require(ok bool, format string, args ...any) {
	if !ok && c.refusal == nil {
		c.refusal = invalid(format, args...)
	}
}

// add merges neighbours of one role, as providers do.
func (c *checker) add(role string, b Block) {
	if len(c.Messages) == 0 || c.lastRole() != role {
		c.Messages = append(c.Messages, Message{Role: role})
	}
	last := &c.Messages[len(c.Messages)-1]
	last.Blocks = append(last.Blocks, b)
}

func (c *checker) lastRole() string {
	if len(c.Messages) == 0 {
		return ""
	}
	return c.Messages[len(c.Messages)-1].Role
}

func (c *checker) addSystem(text string) {
	if c.System != "" {
		c.System += "\n"
	}
	c.System += text
}

func (c *checker) addTool(name, description string, schema jsontext.Value) {
	legal := madeOf(name, idAlphabet, 64)
	if c.Format == Gemini {
		legal = madeOf(name, idAlphabet+".:", 128) && madeOf(name[:1], letters+"_", 1)
	}
	c.require(legal || c.Format == Ollama, "tools: invalid name %q", name)
	c.require(!slices.Contains(c.Tools, name), "tools: Tool names must be unique: %s", name)
	c.require(schema == nil || schema.Kind() == '{', "tools: the schema of %s must be an object", name)
	c.Tools = append(c.Tools, name)
	c.toolText += name + description + string(schema)
}

func (c *checker) addImage(role, mediaType, data string) {
	third := "image/gif"
	if c.Format == Gemini {
		third = "image/heic"
	}
	c.require(oneOf(mediaType, "image/png", "image/jpeg", "image/webp", third), "unsupported image type %q", mediaType)
	_, err := base64.StdEncoding.DecodeString(data)
	c.require(err == nil && data != "", "image: invalid base64 data")
	c.add(role, Block{Type: typeImage})
}

func (c *checker) addImageURL(role, url string) {
	mediaType, data, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	c.addImage(role, mediaType, data)
}

// checkPairs holds each call to one result in the next message. The messages take the id.
func (c *checker) checkPairs(unanswered, unexpected string) {
	seen := map[string]bool{}
	var open []string
	for _, m := range c.Messages {
		if m.Role != roleTool {
			c.require(len(open) == 0, unanswered, strings.Join(open, ", "))
		}
		for _, b := range m.Blocks {
			switch b.Type {
			case typeUse:
				c.require(m.Role == roleAssistant, "only the assistant can call a tool")
				c.require(!seen[b.ID], "`tool_use` ids must be unique: %s", b.ID)
				seen[b.ID] = true
				open = append(open, b.ID)
			case typeResult:
				c.require(slices.Contains(open, b.ID), unexpected, b.ID)
				open = slices.DeleteFunc(open, func(id string) bool { return id == b.ID })
			}
		}
	}
	c.require(len(open) == 0, unanswered, strings.Join(open, ", "))
}

// checkClosed requires every object in a schema to be closed and, if complete, to require all its properties.
func (c *checker) checkClosed(text jsontext.Value, complete bool) {
	var schema struct {
		Type       any                       `json:"type"`
		Properties map[string]jsontext.Value `json:"properties"`
		Defs       map[string]jsontext.Value `json:"$defs"`
		AnyOf      []jsontext.Value          `json:"anyOf"`
		Items      jsontext.Value            `json:"items"`
		Required   []string                  `json:"required"`
		Additional jsontext.Value            `json:"additionalProperties"`
	}
	if json.Unmarshal(text, &schema) != nil {
		return
	}
	c.require(schema.Type != "object" || schema.Additional.Kind() == 'f', "Invalid schema: 'additionalProperties' must be false")
	for name := range schema.Properties {
		c.require(!complete || slices.Contains(schema.Required, name), "Invalid schema: 'required' is missing %q", name)
	}
	children := slices.AppendSeq(slices.AppendSeq(schema.AnyOf, maps.Values(schema.Properties)), maps.Values(schema.Defs))
	for _, child := range append(children, schema.Items) {
		c.checkClosed(child, complete)
	}
}

// Signature returns a signature, or encrypted reasoning, that the fake accepts from a model after any history.
// The thinking text counts only in the Anthropic and Chat formats.
func Signature(format, model, thinking string) string {
	return base64.StdEncoding.EncodeToString(seal(format, model, thinking))
}

func seal(format, model, thinking string) []byte {
	if format != Anthropic && format != Chat {
		thinking = ""
	}
	sum := sha256.Sum256([]byte(format + "\x00" + model + "\x00" + thinking))
	return sum[:12]
}

// sign makes the signature of a reply. In Anthropic's format it is bound to the request too.
func (r *Request) sign(thinking string) string {
	signature := seal(r.Format, r.Model, thinking)
	if r.Format == Anthropic && claudeOf(r.Model).bindsPrefix() {
		signature = append(signature, r.digest(r.Messages)...)
	}
	return base64.StdEncoding.EncodeToString(signature)
}

// digest is taken from the neutral view, so cache markers do not count.
func (r *Request) digest(messages []Message) []byte {
	sum := sha256.Sum256(encode([]any{r.System, r.toolText, messages}))
	return sum[:12]
}

// verify checks a signature in the assistant message that is being read.
func (c *checker) verify(where, signature, thinking string) {
	decoded, _ := base64.StdEncoding.DecodeString(signature)
	binding, issued := bytes.CutPrefix(decoded, seal(c.Format, c.Model, thinking))
	before := c.Messages
	if c.lastRole() == roleAssistant {
		before = before[:len(before)-1]
	}
	switch {
	case c.refusal != nil:
	case !issued:
		c.refusal = &Error{Name: BadSignature, where: where}
	case len(binding) > 0 && !bytes.Equal(binding, c.digest(before)):
		c.refusal = invalid("%s: Invalid `signature` in `thinking` block. The block is bound to a different conversation.", where)
	}
}

func madeOf(s, alphabet string, limit int) bool {
	return s != "" && len(s) <= limit && strings.Trim(s, alphabet) == ""
}

func oneOf(s string, values ...string) bool { return slices.Contains(values, s) }

func blank(s string) bool { return strings.TrimSpace(s) == "" }

func isObject(text string) bool {
	value := jsontext.Value(text)
	return value.IsValid() && value.Kind() == '{'
}

func invalid(format string, args ...any) *Error { return &Error{Message: fmt.Sprintf(format, args...)} }
