package mcp

import (
	"net/url"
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
	secrets := []map[string]string{s.Env, s.Headers}
	if s.OAuth != nil {
		secrets = append(secrets, map[string]string{"": s.OAuth.Secret})
	}
	for _, values := range secrets {
		for _, value := range values {
			if len(value) >= shortestSecret {
				message = strings.ReplaceAll(message, value, "***")
			}
		}
	}
	return message
}
