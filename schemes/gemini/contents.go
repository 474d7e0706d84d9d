package gemini

import (
	"encoding/base64"
	"image/gif"
	"image/png"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

type content struct {
	Role  string `json:"role,omitzero"`
	Parts []part `json:"parts"`
}

// A part's Signature is its block's Opaque.
type part struct {
	Text      *string           `json:"text,omitzero"`
	Thought   bool              `json:"thought,omitzero"`
	Image     *blob             `json:"inlineData,omitzero"`
	Call      *functionCall     `json:"functionCall,omitzero"`
	Response  *functionResponse `json:"functionResponse,omitzero"`
	Signature string            `json:"thoughtSignature,omitzero"`
}

type blob struct {
	MimeType string `json:"mimeType"`
	Data     string `json:"data"`
}

type functionCall struct {
	ID   string         `json:"id,omitzero"`
	Name string         `json:"name"`
	Args jsontext.Value `json:"args"`
}

type functionResponse struct {
	ID       string `json:"id,omitzero"`
	Name     string `json:"name"`
	Response struct {
		Output string `json:"output,omitzero"`
		Error  string `json:"error,omitzero"`
	} `json:"response"`
	Parts []part `json:"parts,omitempty"`
}

func (s *scheme) contents(messages []llm.Message) []content {
	out := make([]content, 0, len(messages))
	for _, m := range messages {
		parts := s.parts(m.Content)
		switch last := len(out) - 1; {
		case len(parts) == 0:
		case m.Role != llm.RoleAssistant:
			out = append(out, content{"user", parts})
		case last >= 0 && out[last].Role == "model": // a turn with calls may only follow a user's
			out[last].Parts = append(out[last].Parts, parts...)
		default:
			out = append(out, content{"model", parts})
		}
		if s.opts.ImagesAfterResults {
			if images := wire.MovedImages(m.Content); images != nil {
				out = append(out, content{"user", s.parts(images)})
			}
		}
	}
	return out
}

func (s *scheme) parts(blocks []llm.Block) []part {
	out := make([]part, 0, len(blocks))
	firstCall := true
	for i := range blocks {
		b := &blocks[i]
		p := part{Signature: b.Opaque}
		switch b.Type {
		case llm.BlockText:
			p.Text = &b.Text
		case llm.BlockThinking:
			if b.Opaque == "" {
				continue
			}
			p.Text, p.Thought = &b.Text, b.Text != ""
		case llm.BlockImage:
			p.Image = imageBlob(b)
		case llm.BlockToolUse:
			p.Call = &functionCall{b.ToolCallID, b.Name, jsontext.Value(b.Input)}
			if firstCall && b.Opaque == "" {
				p.Signature = wire.SkipSignature
			}
			firstCall = false
		case llm.BlockToolResult:
			p.Response = s.response(b)
		}
		out = append(out, p)
	}
	return out
}

func (s *scheme) response(result *llm.Block) *functionResponse {
	r := &functionResponse{ID: result.ToolCallID, Name: result.Name}
	if result.IsError {
		r.Response.Error = wire.Paragraphs(result)
	} else {
		r.Response.Output = wire.Paragraphs(result)
	}
	if !s.opts.ImagesAfterResults {
		r.Parts = s.parts(wire.Images(result))
	}
	return r
}

// imageBlob turns a GIF, which Gemini does not take, into a PNG of its first frame.
func imageBlob(b *llm.Block) *blob {
	if b.MediaType == "image/gif" {
		frame, err := gif.Decode(base64.NewDecoder(base64.StdEncoding, strings.NewReader(b.Data)))
		var data strings.Builder
		encoder := base64.NewEncoder(base64.StdEncoding, &data)
		if err == nil && png.Encode(encoder, frame) == nil && encoder.Close() == nil {
			return &blob{"image/png", data.String()}
		}
	}
	return &blob{b.MediaType, b.Data}
}
