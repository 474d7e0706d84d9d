package protocol

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// An MCPServer is reached through a command or a URL.
//
// It is also an [[mcp_server]] table of config.toml.
type MCPServer struct {
	Name    string   `json:"name"`
	Command string   `json:"command,omitzero"`
	Args    []string `json:"args,omitzero"`
	// Env is added to the command's environment. Its values are never stored or shown.
	Env map[string]string `json:"env,omitzero"`
	// URL is a streamable HTTP endpoint.
	URL string `json:"url,omitzero"`
	// Headers are sent with each HTTP request. Their values are never stored or shown.
	Headers map[string]string `json:"headers,omitzero"`
}

// Validate reports the first fault. It never quotes a value that might be a secret.
func (s MCPServer) Validate() error {
	address, err := url.Parse(s.URL)
	switch {
	case strings.TrimSpace(s.Name) == "":
		return errors.New("name: an MCP server needs a name")
	case (s.Command == "") == (s.URL == ""):
		return fmt.Errorf("command: MCP server %q needs either a command or a url", s.Name)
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
