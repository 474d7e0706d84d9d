// Package mcp offers the tools of Model Context Protocol servers, over stdio and streamable HTTP.
package mcp

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// A Server says how to reach one MCP server: by Command or by URL.
type Server struct {
	Name    string            `json:"name"`
	Command string            `json:"command,omitzero"`
	Args    []string          `json:"args,omitzero"`
	Env     map[string]string `json:"env,omitzero"`
	URL     string            `json:"url,omitzero"`
	Headers map[string]string `json:"headers,omitzero"`
}

// Validate reports the first fault. It never quotes a value that might be a secret.
func (s Server) Validate() error {
	address, err := url.Parse(s.URL)
	switch {
	case strings.TrimSpace(s.Name) == "":
		return errors.New("name: an MCP server needs one")
	case (s.Command == "") == (s.URL == ""):
		return fmt.Errorf("command: MCP server %q needs either a command or a url", s.Name)
	case s.Command != "" && len(s.Headers) > 0:
		return fmt.Errorf("headers: MCP server %q has a command, so use env", s.Name)
	case s.URL != "" && len(s.Args)+len(s.Env) > 0:
		return fmt.Errorf("url: MCP server %q has one, so args and env do not apply", s.Name)
	case s.URL != "" && (err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https"):
		return fmt.Errorf("url: that of MCP server %q is not an http or https address", s.Name)
	}
	for name := range s.Env {
		if name == "" || strings.ContainsAny(name, "=\x00") {
			return fmt.Errorf("env: MCP server %q has a variable without a valid name", s.Name)
		}
	}
	for name, value := range s.Headers {
		if name == "" || strings.ContainsAny(name, ": \r\n") || strings.ContainsAny(value, "\r\n") {
			return fmt.Errorf("headers: MCP server %q has one with a bad name or a line break", s.Name)
		}
	}
	return nil
}

// mask hides the values that may be credentials in a message about the server.
func (s Server) mask(message string) string {
	const shortestSecret = 8
	address, _ := url.Parse(s.URL)
	if address != nil && address.Host != "" {
		message = strings.ReplaceAll(message, s.URL, address.Host)
	}
	for _, values := range []map[string]string{s.Env, s.Headers} {
		for _, value := range values {
			if len(value) >= shortestSecret {
				message = strings.ReplaceAll(message, value, "***")
			}
		}
	}
	return message
}
