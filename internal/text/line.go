package text

import (
	"fmt"
	"strings"
	"unicode"
)

// OneLine shortens s to so many characters, none of which can upset a terminal.
func OneLine(s string, length int) string {
	start := fmt.Sprintf("%.*s", 8*length, s)
	words := strings.FieldsFunc(start, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	line := strings.Join(words, " ")
	if short := fmt.Sprintf("%.*s", length, line); short != line {
		return short + "…"
	}
	return line
}
