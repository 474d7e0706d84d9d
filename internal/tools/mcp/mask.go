package mcp

import (
	"maps"
	"net/url"
	"slices"
	"strings"

	"yoi/internal/protocol"
)

// mask hides the values that may be credentials in a message about the server.
func mask(s protocol.MCPServer, message string) string {
	const shortestSecret = 8
	address, _ := url.Parse(s.URL)
	if address != nil && address.Host != "" {
		message = strings.ReplaceAll(message, s.URL, address.Host)
	}
	secrets := slices.Concat(slices.Collect(maps.Values(s.Env)), slices.Collect(maps.Values(s.Headers)), s.Expanded)
	if s.OAuth != nil {
		secrets = append(secrets, s.OAuth.Secret)
	}
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	return message
}
