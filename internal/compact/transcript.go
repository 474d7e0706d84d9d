package compact

import (
	"fmt"
	"strings"

	"yoi/llm"
)

const (
	// maxPieces bounds the calls of one compaction.
	maxPieces = 16
	// maxToolTokens is how much of a tool's input or result is read.
	maxToolTokens = 2000
)

// transcript writes messages as text, in pieces of so many tokens. If there are too many, the first and the
// newest are kept.
func transcript(messages []llm.Message, size int) (pieces []string, incomplete bool) {
	var text strings.Builder
	toolTokens := min(size/2, maxToolTokens)
	for _, m := range messages {
		for _, b := range m.Content {
			switch {
			case b.File != nil:
				fmt.Fprintf(&text, "[attached %s]\n%s\n", b.File.Path, clip(b.Text, toolTokens))
			case b.Type == llm.BlockText:
				fmt.Fprintf(&text, "[%s]\n%s\n", m.Role, b.Text)
			case b.Type == llm.BlockImage:
				text.WriteString("[an image]\n")
			case b.Type == llm.BlockToolUse:
				fmt.Fprintf(&text, "[call of %s] %s\n", b.Name, clip(b.Input, toolTokens))
			case b.Type == llm.BlockToolResult && b.IsError:
				fmt.Fprintf(&text, "[failed]\n%s\n", clip(llm.JoinText(b.Content, "\n"), toolTokens))
			case b.Type == llm.BlockToolResult:
				fmt.Fprintf(&text, "[result]\n%s\n", clip(llm.JoinText(b.Content, "\n"), toolTokens))
			}
		}
	}
	const smallest = 16 // tokens; any character fits
	for rest := text.String(); rest != ""; {
		piece := llm.Head(rest, max(size, smallest))
		pieces, rest = append(pieces, piece), rest[len(piece):]
	}
	if len(pieces) > maxPieces {
		return append(pieces[:1], pieces[len(pieces)-maxPieces+1:]...), true
	}
	return pieces, false
}

func clip(text string, tokens int) string {
	if head := llm.Head(text, tokens); len(head) < len(text) {
		return head + " […]"
	}
	return text
}
