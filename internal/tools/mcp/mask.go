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
	for _, secret := range s.Secrets() {
		if len(secret) >= shortestSecret {
			message = strings.ReplaceAll(message, secret, "***")
		}
	}
	return message
}
