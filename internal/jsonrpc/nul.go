package jsonrpc

import (
	"bytes"

	"yoi/internal/text"
)

// Displayed is implemented by the params of a Call that the client may only show to its user. The params of
// any other call are sent exactly, since the client acts on them.
type Displayed interface{ OnlyDisplayed() bool }

// showNULs replaces each NUL in encoded JSON with a visible mark, in place. Emacs cannot parse \u0000, so one
// NUL in a history would keep its session from ever loading there.
func showNULs(encoded []byte) []byte {
	escaped := []byte(`\u0000`)
	if !bytes.Contains(encoded, escaped) {
		return encoded
	}
	shown := encoded[:0]
	for {
		before, after, found := bytes.Cut(encoded, escaped)
		// After an odd number of backslashes, this is a backslash and five ordinary characters.
		literal := (len(before)-len(bytes.TrimRight(before, `\`)))%2 == 1
		switch shown, encoded = append(shown, before...), after; {
		case !found:
			return shown
		case literal:
			shown = append(shown, escaped...)
		default:
			shown = append(shown, text.VisibleNUL...)
		}
	}
}
