// Package openairesponses speaks OpenAI's Responses API, without state on the server.
package openairesponses

import (
	"errors"
	"net/http"
	"strings"
	"sync/atomic"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

// Options are the ways in which a server departs from the standard API.
type Options struct {
	// ChatGPTBackend keeps to what the backend of a ChatGPT subscription takes: no output limit and no
	// temperature, instructions that are never empty, and the session's id in headers.
	ChatGPTBackend bool `json:"chatgpt_backend"`
	// ClientVersion is sent when listing models. The ChatGPT backend lists those that this version of
	// the Codex CLI can use.
	ClientVersion string `json:"client_version"`
	// CustomTools declares a tool that has a grammar as a custom tool, whose input the model writes as plain text.
	CustomTools bool `json:"custom_tools"`
	// AccountModels reads the list of models in the form that a ChatGPT account gets.
	AccountModels bool `json:"account_models"`
	// ToolNamespace names a namespace to declare all tools in, for a server that takes none outside one.
	ToolNamespace string `json:"tool_namespace"`
	// SessionHeader names a header that gets the session's id, for a server that routes to its cache by it.
	SessionHeader string `json:"session_header"`
	// WebSocket says that the server takes calls over a WebSocket, with previous_response_id.
	WebSocket bool `json:"websocket"`
	// Zstd says that the server takes a request that is compressed with Zstandard.
	Zstd bool `json:"zstd"`
}

type scheme struct {
	opts      Options
	lastTools atomic.Pointer[toolset]
}

// New returns the scheme.
func New(opts Options) (llm.Scheme, error) {
	if err := wire.CheckSessionHeader(opts.SessionHeader); err != nil {
		return nil, err
	}
	if strings.Trim(strings.ToLower(opts.ToolNamespace), "abcdefghijklmnopqrstuvwxyz0123456789_-") != "" {
		return nil, errors.New("tool_namespace may have only letters, digits, _ and -")
	}
	return &scheme{opts: opts}, nil
}

func (*scheme) Authorize(header http.Header, key string) { header.Set("Authorization", "Bearer "+key) }
