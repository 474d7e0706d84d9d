package schema

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
)

const (
	basicKeywords  = "type description properties required items enum anyOf"
	closedKeywords = basicKeywords + " title additionalProperties"
	boundsKeywords = closedKeywords + " minItems maxItems minimum maximum"
	geminiKeywords = boundsKeywords + " prefixItems format"
	strictKeywords = boundsKeywords + " const $defs $ref $schema"
)

// Object returns a tool's schema with a plain object at the top, as Anthropic and OpenAI demand.
func Object(text string) jsontext.Value {
	if parse(text).isPlainObject() {
		return jsontext.Value(text)
	}
	return flat(text).json()
}

func (n node) isPlainObject() bool {
	return as[string](n.get("type")) == "object" &&
		!slices.ContainsFunc([]string{"oneOf", "anyOf", "allOf", "enum", "not", "$ref"}, n.has)
}

func flat(text string) node {
	n, _ := inline(text)
	n.flatten()
	return n
}

// OpenAI is Object, with the properties and items that OpenAI wants, and without the patterns that it refuses.
func OpenAI(text string) jsontext.Value {
	n := completed(text)
	if strings.Contains(text, `"pattern`) {
		n = withPortablePatterns(n)
	}
	return n.json()
}

// completed adds properties and items even when they are empty.
func completed(text string) node {
	n := as[node](Object(text))
	if !n.has("properties") {
		n.set("properties", jsontext.Value("{}"))
	}
	if strings.Contains(text, `"array"`) {
		n = withItems(n)
	}
	return n
}

// withPortablePatterns moves to the description each pattern for which a server would refuse the whole request.
// OpenAI does so for a lookaround, and llama.cpp also for a class such as \d, or a missing anchor.
func withPortablePatterns(n node) node {
	if pattern := n.get("pattern"); pattern.Kind() == '"' && !isPortable(as[string](pattern)) {
		n.describeKeyword(member{"pattern", n.take("pattern")})
	}
	if slices.ContainsFunc(as[node](n.get("patternProperties")), func(m member) bool { return !isPortable(m.name) }) {
		n.describeKeyword(member{"patternProperties", n.take("patternProperties")})
		n.take("additionalProperties") // or those properties would be forbidden
	}
	n.eachChild(withPortablePatterns)
	return n
}

var unportable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\(\?|\\[[:alnum:]]`) })

func isPortable(pattern string) bool {
	return strings.HasPrefix(pattern, "^") && strings.HasSuffix(pattern, "$") && !unportable().MatchString(pattern)
}

func withItems(n node) node {
	if n.is("array") && !n.has("items") {
		n.set("items", jsontext.Value("{}"))
	}
	n.eachChild(withItems)
	return n
}

// Plain returns a tool's schema in the few keywords that every server keeps.
func Plain(text string) jsontext.Value {
	return flat(text).restrict(strings.Fields(basicKeywords)).json()
}

// Gemini returns a tool's schema in the keywords that Gemini honours.
func Gemini(text string) jsontext.Value {
	return flat(text).restrict(strings.Fields(geminiKeywords)).json()
}

// GeminiFormat returns an answer's schema in the keywords that Gemini honours, or nil if it has no such form.
func GeminiFormat(text string) jsontext.Value {
	n, whole := inline(text)
	if !whole {
		return nil
	}
	return n.restrict(strings.Fields(geminiKeywords)).json()
}

// ClosedFormat returns an answer's schema as Anthropic takes it, with every object closed to properties that
// it does not name. It returns nil if that would rule out what the schema asks for, or is too much to compile.
func ClosedFormat(text string) jsontext.Value {
	const maxChoices = 16
	n, whole := inline(text)
	if !whole || strings.Contains(text, `"patternProperties"`) {
		return nil
	}
	n = n.restrict(strings.Fields(closedKeywords))
	choices := 0
	closable := n.every(func(n node) bool {
		choices += len(n.properties()) - len(n.required())
		if n.has("anyOf") || n.get("type").Kind() == '[' {
			choices++
		}
		return n.isTyped() && (!n.is("object") || n.isClosable())
	})
	if !closable || choices > maxChoices {
		return nil
	}
	return closed(n).json()
}

func (n node) isTyped() bool {
	return (n.has("type") || n.has("anyOf") || n.has("$ref")) && n.is("array") == n.has("items")
}

func (n node) isClosable() bool {
	properties := n.properties()
	extra := n.get("additionalProperties")
	return (extra.Kind() == 'f' || extra == nil && len(properties) > 0) &&
		!slices.ContainsFunc(n.required(), func(name string) bool { return !properties.has(name) })
}

func closed(n node) node {
	if n.is("object") {
		n.set("additionalProperties", jsontext.Value("false"))
	}
	n.eachChild(closed)
	return n
}

// An OpenAIFormat is an answer's schema in both of OpenAI's APIs.
type OpenAIFormat struct {
	Name   string         `json:"name"`
	Strict bool           `json:"strict"`
	Schema jsontext.Value `json:"schema"`
}

// NewOpenAIFormat claims strictness only for a schema that meets its rules as it is. It returns nil for
// one that is not a plain object, which OpenAI refuses.
func NewOpenAIFormat(text string) *OpenAIFormat {
	root := parse(text)
	if !root.isPlainObject() {
		return nil
	}
	keywords := strings.Fields(strictKeywords)
	strict := root.every(func(n node) bool {
		if n.has("$ref") {
			ref := as[string](n.get("$ref"))
			return len(n) == 1 && (ref == "#" || strings.HasPrefix(ref, "#/$defs/") && strings.Count(ref, "/") == 2)
		}
		if n.is("object") && (!n.isClosable() || !n.has("additionalProperties") || !n.has("properties") ||
			len(n.required()) != len(n.properties())) {
			return false
		}
		return n.isTyped() && !slices.ContainsFunc(n, func(m member) bool {
			return !slices.Contains(keywords, m.name) || !isCommonForm(m)
		})
	})
	return &OpenAIFormat{Name: "answer", Strict: strict, Schema: OpenAI(text)}
}

// Prompted returns the system prompt with the format added in words, for when the provider cannot take it.
func Prompted(req *llm.Request) string {
	demand := "Give your final answer as JSON alone, with no code fence and no other text."
	if req.Format.Type == llm.FormatJSONSchema {
		demand += " It must match this JSON Schema:\n" + req.Format.Schema
	}
	return strings.TrimLeft(req.System+"\n\n"+demand, "\n")
}
