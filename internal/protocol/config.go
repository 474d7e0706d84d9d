package protocol

// ConfigParams change config.toml.
type ConfigParams struct {
	// Values has the keys to change: model, fallback, permission_mode, budget.daily_usd or budget.monthly_usd. Null removes a key.
	Values Object `json:"values"`
}

// ConfigResult is the configuration in force.
type ConfigResult struct {
	// Values has each key that config/set takes, unless it has no value.
	Values Object      `json:"values"`
	Paths  ConfigPaths `json:"paths"`
	// Notice is something to show the user, such as that --model overrides the saved model.
	Notice string `json:"notice,omitzero"`
	// Problem is the mistake in one of the files, if there is one. Then there are no values, and no turn can start.
	Problem string `json:"problem,omitzero"`
}

// ConfigPaths are the files that a user edits. They may not exist yet.
type ConfigPaths struct {
	Config    string `json:"config"`
	Providers string `json:"providers"`
	Models    string `json:"models"`
	MCP       string `json:"mcp"`
}
