package acp

import sdk "github.com/coder/acp-go-sdk"

// OnlyDisplayed implements jsonrpc.Displayed. The server runs what was approved from its own copy.
func (s standard) OnlyDisplayed() bool {
	_, asksPermission := s.value.(sdk.RequestPermissionRequest)
	return asksPermission
}
