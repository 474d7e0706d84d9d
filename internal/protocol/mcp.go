package protocol

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"yoi/internal/text"
)

// An MCPServer is reached through a command or a URL.
//
// It is also an [[mcp_server]] table of config.toml.
type MCPServer struct {
	Name string `json:"name"`
	// Type is stdio, http or sse. Without it, a URL is tried as streamable HTTP, and then with the older SSE transport.
	Type    string   `json:"type,omitzero"`
	Command string   `json:"command,omitzero"`
	Args    []string `json:"args,omitzero"`
	// Env is added to the command's environment. Its values are never stored or shown.
	Env map[string]string `json:"env,omitzero"`
	URL string            `json:"url,omitzero"`
	// Headers are sent with each HTTP request. Their values are never stored or shown.
	Headers map[string]string `json:"headers,omitzero"`
	// OAuth is for a server whose sign-in needs a client that the user has registered.
	OAuth *MCPOAuth `json:"oauth,omitzero"`

	// Expanded has the values that mcp.json took from the environment, which may be secrets.
	Expanded []string `json:"-"`
}

// MCPOAuth is a registered OAuth client.
type MCPOAuth struct {
	// ID is the client's id, or the https URL of its metadata document.
	ID string `json:"id,omitzero"`
	// Secret is never shown, and is stored only with a sign-in.
	Secret string `json:"secret,omitzero"`
	// Port fixes that of the redirect, http://127.0.0.1:PORT/callback.
	Port int `json:"port,omitzero"`
}

// The transports.
const (
	MCPStdio = "stdio"
	MCPHTTP  = "http"
	MCPSSE   = "sse"
)

// Transport returns the type under its own name, whichever of other programs' names it was given.
func (s MCPServer) Transport() string {
	switch plain := text.FoldKey(strings.TrimSpace(s.Type)); {
	case plain == "local", plain == "" && s.Command != "":
		return MCPStdio
	case plain == "", plain == "streamablehttp", plain == "remote":
		return MCPHTTP
	default:
		return plain
	}
}

// Secrets returns the values that must never be shown.
func (s MCPServer) Secrets() []string {
	secrets := slices.Concat(slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)), s.Expanded)
	if s.OAuth != nil {
		secrets = append(secrets, s.OAuth.Secret)
	}
	return secrets
}

// Validate reports the first fault. It never quotes a value that might be a secret.
func (s MCPServer) Validate() error {
	address, err := url.Parse(s.URL)
	switch {
	case strings.TrimSpace(s.Name) == "":
		return errors.New("name: an MCP server needs a name")
	case (s.Command == "") == (s.URL == ""):
		return fmt.Errorf("command: MCP server %q needs either a command or a url", s.Name)
	case !slices.Contains([]string{MCPStdio, MCPHTTP, MCPSSE}, s.Transport()):
		return fmt.Errorf("type: the type of MCP server %q must be stdio, http or sse", s.Name)
	case (s.Transport() == MCPStdio) != (s.Command != ""):
		return fmt.Errorf("type: MCP server %q has the type %s, but stdio goes with a command, and http and sse go with a url", s.Name, s.Transport())
	case s.OAuth != nil && (s.URL == "" || s.OAuth.Port < 0 || s.OAuth.Port > 65535):
		return fmt.Errorf("oauth: MCP server %q needs a url for it, and its port must be from 1 to 65535", s.Name)
	case s.Command != "" && len(s.Headers) > 0:
		return fmt.Errorf("headers: MCP server %q has a command, so it takes env and not headers", s.Name)
	case s.URL != "" && len(s.Args)+len(s.Env) > 0:
		return fmt.Errorf("url: MCP server %q has a url, so args and env do not apply", s.Name)
	case s.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return fmt.Errorf("url: the url of MCP server %q is not an http or https address", s.Name)
	}
	for name := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("env: MCP server %q has a variable without a valid name", s.Name)
		}
	}
	for name, value := range s.Headers {
		if name == "" || strings.ContainsAny(name, ": \r\n") || strings.ContainsAny(value, "\r\n") {
			return fmt.Errorf("headers: MCP server %q has a header with an invalid name, or a line break in its value", s.Name)
		}
	}
	return nil
}

// MCPStatus is the state of an MCP server.
type MCPStatus string

// The states. A server is idle until a turn needs it.
const (
	MCPIdle       MCPStatus = "idle"
	MCPReady      MCPStatus = "ready"
	MCPNeedsLogin MCPStatus = "needs_login"
	MCPFailed     MCPStatus = "failed"
)

// An MCPState is one of a session's MCP servers.
type MCPState struct {
	Name   string    `json:"name"`
	Status MCPStatus `json:"status"`
	// Tools counts its tools, as far as they are known.
	Tools int `json:"tools"`
	// Message says what is wrong, and how to fix it.
	Message string `json:"message,omitzero"`
}

// MCPResult lists a session's MCP servers.
type MCPResult struct {
	Servers []MCPState `json:"servers"`
}

// MCPLoginParams name the server to sign in to.
type MCPLoginParams struct {
	SessionParams
	Name string `json:"name"`
}
