package fake

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type geminiBody struct {
	System   geminiContent   `json:"systemInstruction"`
	Contents []geminiContent `json:"contents"`
	Tools    []struct {
		Functions []struct {
			function
			Schema jsontext.Value `json:"parametersJsonSchema"`
		} `json:"functionDeclarations"`
	} `json:"tools"`
	Config struct {
		MaxOutput int    `json:"maxOutputTokens"`
		MimeType  string `json:"responseMimeType"`
		Thinking  struct {
			Budget *int   `json:"thinkingBudget"`
			Level  string `json:"thinkingLevel"`
		} `json:"thinkingConfig"`
	} `json:"generationConfig"`
}

type geminiContent struct {
	Role  string       `json:"role"`
	Parts []geminiPart `json:"parts"`
}

type geminiPart struct {
	Text      *string `json:"text"`
	Thought   bool    `json:"thought"`
	Signature string  `json:"thoughtSignature"`
	Image     *struct {
		MimeType string `json:"mimeType"`
		Data     string `json:"data"`
	} `json:"inlineData"`
	Call   *geminiFunction `json:"functionCall"`
	Result *geminiFunction `json:"functionResponse"`
}

type geminiFunction struct {
	ID       string         `json:"id"`
	Name     string         `json:"name"`
	Args     jsontext.Value `json:"args"`
	Response jsontext.Value `json:"response"`
	Parts    []geminiPart   `json:"parts"`
}

// geminiVersion reads 2.5 from "gemini-2.5-pro". It is zero for a made-up model.
func geminiVersion(model string) float64 {
	number, _, _ := strings.Cut(strings.TrimPrefix(model, "gemini-"), "-")
	version, _ := strconv.ParseFloat(number, 64)
	return version
}

// oldGemini reports whether a model is from before call ids, required signatures and thinking levels.
func oldGemini(model string) bool { return geminiVersion(model) > 0 && geminiVersion(model) < 3 }

func (b *geminiBody) read(c *checker) {
	_, rest, _ := strings.Cut(c.Path, "/models/")
	model, query, streams := strings.Cut(rest, ":streamGenerateContent")
	c.Model, c.MaxTokens = model, b.Config.MaxOutput
	c.require(streams && strings.Contains(query, "alt=sse"), "this fake only streams, with alt=sse")
	c.require(len(b.Contents) > 0, "contents is not specified")
	for _, part := range b.System.Parts {
		c.require(part.Text != nil && *part.Text != "", "system_instruction: a part must have text")
		if part.Text != nil {
			c.addSystem(*part.Text)
		}
	}
	for _, tool := range b.Tools {
		for _, f := range tool.Functions {
			c.addTool(f.Name, f.Description, slices.Concat(f.Schema, f.Parameters))
			c.require(f.Schema == nil || f.Parameters == nil, "parameters and parametersJsonSchema are mutually exclusive")
			for _, keyword := range []string{`"$ref"`, `"$schema"`, `"additionalProperties"`, `"const"`} {
				c.require(!strings.Contains(string(f.Parameters), keyword), "Unknown name %s at 'function_declarations.parameters'", keyword)
			}
		}
	}
	b.readContents(c)
	b.checkConfig(c)
}

func (b *geminiBody) readContents(c *checker) {
	const unpaired = "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn."
	var open []string
	unsigned := false // a step of the current turn
	for i, content := range b.Contents {
		role := map[string]string{roleUser: roleUser, "model": roleAssistant}[content.Role]
		c.require(role != "" && len(content.Parts) > 0, "contents[%d]: needs a valid role and parts", i)
		before := c.lastRole()
		var calls, results []string
		for _, part := range content.Parts {
			part.read(c, role)
			switch {
			case part.Call != nil:
				c.require(before == roleUser || before == roleTool, "Please ensure that function call turn comes immediately after a user turn or after a function response turn.")
				unsigned = unsigned || len(calls) == 0 && part.Signature == ""
				calls = append(calls, part.Call.Name+" "+part.Call.ID)
			case part.Result != nil:
				results = append(results, part.Result.Name+" "+part.Result.ID)
			default:
				c.require(len(results) == 0, "Requests ending with a model turn are not supported: text follows function responses.")
				unsigned = unsigned && (role != roleUser || part.Text == nil)
			}
		}
		slices.Sort(calls)
		slices.Sort(results)
		c.require(slices.Equal(open, results), unpaired)
		open = calls
	}
	c.require(len(open) == 0, unpaired)
	c.require(c.lastRole() != roleAssistant, "Requests ending with a model turn are not supported.")
	c.require(!unsigned || oldGemini(c.Model), "Function call is missing a thought_signature in functionCall parts.")
}

func (p geminiPart) read(c *checker, role string) {
	if !oneOf(p.Signature, "", "skip_thought_signature_validator", "context_engineering_is_the_way_to_go") {
		c.verify("", p.Signature, "")
	}
	switch {
	case p.Call != nil:
		c.require(role == roleAssistant && p.Call.Name != "" && (p.Call.Args == nil || p.Call.Args.Kind() == '{'), "function_call: needs the model's role, a name and an object")
		c.add(role, Block{Type: typeUse, ID: p.Call.ID, Name: p.Call.Name, Input: string(p.Call.Args), Signature: p.Signature})
	case p.Result != nil:
		c.require(role == roleUser && p.Result.Response.Kind() == '{', "function_response: needs the user's role and an object")
		c.require(len(p.Result.Parts) == 0 || !oldGemini(c.Model), "Multimodal function responses are not supported for this model.")
		c.add(roleTool, p.Result.result())
		for _, part := range p.Result.Parts {
			part.read(c, roleTool)
		}
	case p.Image != nil:
		c.addImage(role, p.Image.MimeType, p.Image.Data)
	case p.Text == nil || *p.Text == "" && p.Signature == "":
		c.require(false, "required oneof field 'data' must have one initialized field")
	case p.Thought:
		c.add(role, Block{Type: typeThinking, Text: *p.Text, Signature: p.Signature})
	default:
		c.add(role, Block{Type: typeText, Text: *p.Text, Signature: p.Signature})
	}
}

func (f *geminiFunction) result() Block {
	b := Block{Type: typeResult, ID: f.ID, Name: f.Name, Text: string(f.Response)}
	var response struct {
		Output string `json:"output"`
		Error  string `json:"error"`
	}
	if json.Unmarshal(f.Response, &response) == nil && response.Output+response.Error != "" {
		b.Text, b.IsError = response.Output+response.Error, response.Error != ""
	}
	return b
}

func (b *geminiBody) checkConfig(c *checker) {
	budget, level := b.Config.Thinking.Budget, strings.ToUpper(b.Config.Thinking.Level)
	version, old := geminiVersion(c.Model), oldGemini(c.Model)
	c.require(budget == nil || level == "", "You can only set only one of thinking budget and thinking level.")
	c.require(!old || len(c.Tools) == 0 || b.Config.MimeType == "", "Function calling with a response mime type: 'application/json' is unsupported")
	supported := map[string]bool{
		"LOW": true, "MEDIUM": true, "HIGH": true,
		"MINIMAL": version < 3.7 && !c.named("-pro"), "XHIGH": version == 0 || c.named("neon", "hydrogen"),
	}
	c.require(level == "" || !old && supported[level], "Thinking level is not supported for this model: %s", level)
	if budget == nil {
		return
	}
	least, most := 0, 24576
	if c.named("-pro") || version >= 3 {
		least, most = 128, 32768
	}
	c.require(version < 4, "Thinking budget is not supported for this model.")
	c.require(*budget == -1 || least <= *budget && *budget <= most, "The thinking budget %d is invalid.", *budget)
}

type geminiStream struct {
	*stream
	signed, malformed bool
}

func (s *geminiStream) send(part object, finish string) {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": []object{part}}}
	chunk := object{"candidates": []object{candidate}, "modelVersion": s.model, "responseId": fmt.Sprint("r", s.request.N)}
	if u := s.usage; finish != "" {
		candidate["finishReason"] = finish
		chunk["usageMetadata"] = object{
			"promptTokenCount": u.Input, "cachedContentTokenCount": u.CacheRead, "totalTokenCount": u.Input + u.Output,
			"candidatesTokenCount": u.Output - u.Reasoning, "thoughtsTokenCount": u.Reasoning,
		}
	}
	s.write("data: %s\r\n\r\n", encode(chunk))
}

// sign puts the reply's one signature on a part: its first call, or else its end.
func (s *geminiStream) sign(part object) object {
	if !s.signed {
		s.signed, part["thoughtSignature"] = true, s.request.sign("")
	}
	return part
}

func (*geminiStream) start()      {}
func (*geminiStream) open(*block) {}
func (*geminiStream) stop(*block) {}

func (s *geminiStream) delta(b *block, text string) {
	switch {
	case b.Type == typeText:
		s.send(object{"text": text}, "")
	case b.Type == typeThinking:
		s.send(object{"text": text, "thought": true}, "")
	case !isObject(text): // Gemini never sends such a call
		s.malformed = true
	default:
		call := object{"name": b.Name, "args": jsontext.Value(text)}
		if !oldGemini(s.request.Model) {
			call["id"] = b.ID
		}
		s.send(s.sign(object{"functionCall": call}), "")
	}
}

func (s *geminiStream) finish() {
	afterCalls, last := "STOP", object{"text": ""}
	if s.malformed {
		afterCalls = "MALFORMED_FUNCTION_CALL"
	}
	if s.reply.Thinking != "" {
		s.sign(last)
	}
	s.send(last, s.reply.finish("STOP", afterCalls, "MAX_TOKENS", "SAFETY"))
}

func (s *geminiStream) fail(e wireError) { s.write("data: %s\r\n\r\n", e.body) }

func (s *geminiStream) ping() { s.write("\r\n") }
