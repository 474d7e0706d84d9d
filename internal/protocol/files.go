package protocol

// FilesParams look for files by name.
type FilesParams struct {
	// Cwd is the folder to search. What git ignores there is left out.
	Cwd string `json:"cwd"`
	// Query matches a path that has the characters of each of its words in that order, in any letter case. Without it, the top of the folder comes first.
	Query string `json:"query,omitzero"`
	// Limit is the most paths to return. The default is 50, and the most is 1,000.
	Limit int `json:"limit,omitzero"`
}

// FilesResult has the best match first.
type FilesResult struct {
	// Paths are relative to cwd and use slashes. A folder's ends with one.
	Paths []string `json:"paths"`
	// Incomplete says that the folder is too large to be searched in full, or that the search was cancelled.
	Incomplete bool `json:"incomplete,omitzero"`
}
