package protocol

// LoginMethod is a way to sign in to a provider.
type LoginMethod string

// The ways to sign in.
const (
	LoginBrowser LoginMethod = "browser"
	LoginAPIKey  LoginMethod = "api_key"
)

// LoginParams name the provider to sign in to.
type LoginParams struct {
	Provider string `json:"provider"`
	// APIKey is checked with a free request, and then stored. Without it, the user signs in through the browser.
	// A refused key, and a sign-in that is cancelled, fail with the kind auth.
	APIKey *string `json:"apiKey,omitzero"`
}

// AuthResult is a provider's state after signing in or out.
type AuthResult struct {
	Provider
	// Notice is something to show the user, such as that a key was stored without being checked.
	Notice string `json:"notice,omitzero"`
}

// CompleteParams end a sign-in whose browser runs on another machine.
type CompleteParams struct {
	// URL is the last address in the browser, which failed to load there.
	URL string `json:"url"`
}

// LogoutParams name the provider to sign out of.
type LogoutParams struct {
	Provider string `json:"provider"`
}
