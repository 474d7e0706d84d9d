package protocol

// A Method is a request, with zero values of its params and its result.
type Method struct {
	Name           string
	Params, Result any
	// Doc says what it does, in a sentence or two.
	Doc string
}

// Methods lists what a client may ask of the server.
func Methods() []Method {
	return []Method{
		{"initialize", InitializeParams{}, InitializeResult{}, "Declares what the client can answer. It is optional."},
		{"providers/list", Empty{}, ProvidersResult{}, "Says which providers are ready, and how to fix the others."},
		{"models/list", ModelsParams{}, ModelsResult{}, "Lists models. It waits about a second at most for any provider."},
		{"auth/login", LoginParams{}, AuthResult{}, "Stores an API key, or signs in through the browser after auth/open. It replies when the user is done, and $/cancelRequest ends it."},
		{"auth/complete", CompleteParams{}, Empty{}, "Gives a waiting auth/login the address at which a browser on another machine ended."},
		{"auth/logout", LogoutParams{}, AuthResult{}, "Removes a provider's stored key or login."},
		{"config/get", Empty{}, ConfigResult{}, "Returns the default model, fallbacks, permission mode and caps, and where the files are."},
		{"config/set", ConfigParams{}, ConfigResult{}, "Saves any of those in config.toml, all or none, and leaves the rest of the file as it is."},
		{"files/search", FilesParams{}, FilesResult{}, "Finds files and folders by part of their path, as for an @-mention."},
		{"session/create", CreateParams{}, CreateResult{}, "Creates a session and chooses its model."},
		{"session/send", SendParams{}, SendResult{}, "Runs a turn. The reply comes after all of the turn's notifications."},
		{"session/retry", RetryParams{}, SendResult{}, "Goes on after a turn that failed or was stopped, as a new turn without a new message."},
		{"session/cancel", SessionParams{}, Empty{}, "Ends the running turn and the sends queued before the cancel. It fails with session_in_use if the turn runs in another process."},
		{"session/steer", SteerParams{}, SteerResult{}, "Adds a message to the running turn. The model sees it in the next call, and the turn makes one more call if it would have ended."},
		{"session/configure", ConfigureParams{}, Settings{}, "Changes settings, and returns all that now apply. A member that is left out keeps its value, and null resets it to the default."},
		{"session/preview", SendParams{}, PreviewResult{}, "Shows the call that a send would begin with. It calls no model and stores nothing."},
		{"session/get", GetParams{}, GetResult{}, "Reads a session without locking it, so it works while another process uses the session."},
		{"session/list", ListParams{}, ListResult{}, "Lists or searches the stored sessions."},
		{"session/fork", ForkParams{}, ForkResult{}, "Copies a session, up to the end of a turn."},
		{"session/rewind", RewindParams{}, RewindResult{}, "Returns a session, and its files if asked, to just before a turn."},
		{"session/redo", SessionParams{}, RedoResult{}, "Takes back the last rewind, with its files. It works until the next send or compaction."},
		{"session/changes", ChangesParams{}, ChangesResult{}, "Shows how a turn changed files, with its commands too."},
		{"session/compact", SessionParams{}, CompactResult{}, "Has the model summarise the history. Every message stays readable."},
		{"session/close", SessionParams{}, Empty{}, "Unlocks a session for other processes, and stops its jobs and MCP servers."},
		{"session/delete", SessionParams{}, Empty{}, "Erases a session. Its cost still counts against the budgets."},
		{"jobs/list", SessionParams{}, JobsResult{}, "Lists the session's background jobs in this process, including the latest that have ended."},
		{"jobs/stop", JobParams{}, JobsResult{}, "Ends a background job, even during a turn, and lists the jobs."},
		{"commands/list", SessionParams{}, CommandsResult{}, "Lists the commands, skills and MCP prompts that a user can send by name. It waits for a running turn, and starts the session's MCP servers."},
		{"mcp/list", SessionParams{}, MCPResult{}, "Shows the state of the session's MCP servers in this process. It starts none."},
		{"mcp/login", MCPLoginParams{}, MCPResult{}, "Signs in to a remote MCP server in the browser, after auth/open. It is queued and cancelled like a send."},
		{"usage/get", UsageParams{}, UsageResult{}, "Totals tokens and cost by day and model, and shows what is left of each budget."},
		{"$/cancelRequest", CancelRequestParams{}, Empty{}, "Cancels one send, retry, compaction, sign-in or file search. The server also sends it, as a notification, to withdraw a request of its own."},
		{"shutdown", Empty{}, Empty{}, "Cancels and saves all turns, and ends child processes. Only exit may follow."},
		{"exit", Empty{}, Empty{}, "Ends the process."},
	}
}

// ClientMethods lists what the server may ask of a client.
func ClientMethods() []Method {
	return []Method{
		{"tool/call", ToolCallParams{}, ToolCallResult{}, "Runs one of the session's tools."},
		{"tool/approve", ApproveParams{}, ApproveResult{}, "Asks the user. It needs the capability approvals."},
		{"user/ask", AskParams{}, AskResult{}, "Puts questions to the user. It needs the capability questions."},
		{"fs/read", ReadParams{}, ReadResult{}, "Reads an unsaved buffer. It needs the capability fs."},
		{"fs/write", WriteParams{}, WriteResult{}, "Writes through the editor. It needs the capability fs."},
	}
}

// Notifications lists what the server tells a client.
func Notifications() []Notification {
	return []Notification{
		&TurnStart{}, &TurnSteered{}, &TurnEnd{}, &CallStart{}, &BlockStart{}, &BlockDelta{}, &BlockStop{}, &BlockAbort{},
		&CallEnd{}, &CallRetry{}, &ToolStart{}, &ToolOutput{}, &ToolEnd{}, &SessionUpdated{}, &SessionCompacted{}, &SessionWarning{},
		&JobUpdated{}, &PlanUpdated{}, &SessionRewound{},
	}
}
