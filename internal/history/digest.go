package history

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"

	"yoi/llm"
)

// Digest returns the short hash that a record keeps in place of a text.
func Digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}

// PrefixDigest returns a Record's Prefix. Stored sessions are compared with it, and one that differs loses its
// reasoning, so the bytes that are hashed never change: system[{name description schema} {…}]. A grammar follows
// its schema directly, so a tool without one adds nothing.
func PrefixDigest(system string, tools []llm.Tool) string {
	entries := make([]string, len(tools))
	for i, tool := range tools {
		entries[i] = "{" + tool.Name + " " + tool.Description + " " + tool.InputSchema + tool.Grammar + "}"
	}
	return Digest(system + "[" + strings.Join(entries, " ") + "]")
}
