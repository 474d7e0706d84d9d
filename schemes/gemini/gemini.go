// Package gemini speaks Google's native generateContent API.
package gemini

import (
	"net/http"

	"yoi/llm"
)

// Options are the ways in which a model departs from the standard API. Gemini 2.5 needs both.
type Options struct {
	// ImagesAfterResults sends a tool's images in a user turn after the results, instead of inside them.
	ImagesAfterResults bool `json:"images_after_results"`
	// NoJSONWithTools asks for JSON in the system prompt when a call has tools, for a model that refuses
	// tools together with JSON mode.
	NoJSONWithTools bool `json:"no_json_with_tools"`
}

type scheme struct {
	opts Options
}

// New returns the scheme.
func New(opts Options) (llm.Scheme, error) { return &scheme{opts: opts}, nil }

func (*scheme) Authorize(header http.Header, key string) { header.Set("X-Goog-Api-Key", key) }
