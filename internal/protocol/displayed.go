package protocol

// OnlyDisplayed implements jsonrpc.Displayed. The server runs what was approved from its own copy.
func (ApproveParams) OnlyDisplayed() bool { return true }
