package protocol

// An Announcement is a notification that belongs to no session. A client gets only those that it has asked for.
type Announcement interface {
	Announces() string
}

// Announcements lists them.
func Announcements() []Announcement {
	return []Announcement{AuthOpen{}, SessionsChanged{}, ProvidersChanged{}}
}

// AuthOpen asks for a page to be opened in the user's browser. It comes only during the client's own auth/login or mcp/login.
type AuthOpen struct {
	URL string `json:"url"`
	// Provider is present during auth/login.
	Provider string `json:"provider,omitzero"`
	// MCPServer is present during mcp/login.
	MCPServer string `json:"mcpServer,omitzero"`
}

// SessionsChanged says that session/list would now answer differently, because of this process or another. It needs the capability serverEvents.
type SessionsChanged struct{}

// ProvidersChanged says that a login, a quota or the configuration has changed, in this process or another. It needs the capability serverEvents.
type ProvidersChanged struct{}

//revive:disable:exported Each returns its notification's name.

func (AuthOpen) Announces() string         { return "auth/open" }
func (SessionsChanged) Announces() string  { return "sessions/changed" }
func (ProvidersChanged) Announces() string { return "providers/changed" }
