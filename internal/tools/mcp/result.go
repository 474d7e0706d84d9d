package mcp

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yoi/llm"
	"yoi/worker"
)

const maxImages = 8

// parts gathers a result. Its texts become one block, so that one limit covers them all.
type parts struct {
	texts  []string
	images []llm.Block
}

func convert(result *sdk.CallToolResult, clip func(string) string) worker.ToolResult {
	var p parts
	for _, content := range result.Content {
		p.add(content)
	}
	if result.StructuredContent != nil {
		if structured := encode(result.StructuredContent); !p.repeat(structured) {
			p.texts = append(p.texts, structured)
		}
	}
	converted := worker.ToolResult{Status: worker.ToolOK, Content: p.images}
	if result.IsError {
		converted.Status = worker.ToolError
	}
	if joined := strings.Join(p.texts, "\n"); joined != "" {
		converted.Content = append([]llm.Block{llm.Text(clip(joined))}, p.images...)
	}
	return converted
}

// encode writes a value that the SDK has decoded. It uses encoding/json, because the SDK may keep numbers in that package's type.
func encode(value any) string {
	var encoded strings.Builder
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // it came from JSON
	return strings.TrimSpace(encoded.String())
}

// repeat reports whether the texts already say all that a structured result does. Most servers send it as JSON
// text too, or wrap their text in an object of one member.
func (p *parts) repeat(structured string) bool {
	forms := make([]any, 1)
	_ = json.Unmarshal([]byte(structured), &forms[0]) // encode wrote it
	if object, _ := forms[0].(map[string]any); len(object) == 1 {
		forms = slices.AppendSeq(forms, maps.Values(object))
	}
	return slices.ContainsFunc(p.texts, func(written string) bool {
		var parsed any
		isJSON := json.Unmarshal([]byte(written), &parsed) == nil
		return slices.ContainsFunc(forms, func(form any) bool {
			return reflect.DeepEqual(form, written) || isJSON && reflect.DeepEqual(form, parsed)
		})
	})
}

func (p *parts) note(format string, args ...any) {
	p.texts = append(p.texts, fmt.Sprintf(format, args...))
}

func (p *parts) add(content sdk.Content) {
	switch content := content.(type) {
	case *sdk.TextContent:
		p.texts = append(p.texts, content.Text)
	case *sdk.ImageContent:
		p.addImage(content.Data)
	case *sdk.ResourceLink:
		p.note("[Resource %s: %s]", content.Name, content.URI)
	case *sdk.EmbeddedResource:
		switch resource := content.Resource; {
		case resource == nil:
		case resource.Blob == nil:
			p.note("[Resource %s]\n%s", resource.URI, resource.Text)
		case strings.HasPrefix(resource.MIMEType, "image/"):
			p.addImage(resource.Blob)
		default:
			p.note("[Resource %s is left out: %d bytes of %s]", resource.URI, len(resource.Blob), resource.MIMEType)
		}
	default:
		p.note("[A part that is neither text nor an image is left out]")
	}
}

func (p *parts) addImage(data []byte) {
	if len(p.images) == maxImages {
		p.note("[An image is left out: a result holds at most %d]", maxImages)
		return
	}
	image, note, err := llm.FitImage(data)
	if err != nil {
		p.note("[An image is left out: %v]", err)
	} else if p.images = append(p.images, image); note != "" {
		p.texts = append(p.texts, note)
	}
}
