// Package markdown keeps text from being read as Markdown.
package markdown

import "strings"

// Fenced returns a code block that nothing in the text can end.
func Fenced(text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence
}
