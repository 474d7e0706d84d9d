package cli

import (
	"strings"
	"unicode"

	"yoi/internal/text"
)

// printable disarms the characters with which a model or a file could redraw the screen.
func printable(text string) string { return printableExcept(text, "") }

func printableExcept(text, kept string) string {
	return strings.Map(func(r rune) rune {
		if upsetsTerminal(r) && !strings.ContainsRune(kept, r) {
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

func upsetsTerminal(r rune) bool {
	return r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r))
}

func oneLine(s string) string { return text.OneLine(s, 120) }
