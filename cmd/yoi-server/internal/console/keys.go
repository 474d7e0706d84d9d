package console

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/nyaosorg/go-readline-ny/keys"
)

const pasteStart, pasteEnd = "\x1b[200~", "\x1b[201~"

var errClosed = errors.New("the terminal was closed")

// A keyboard has what was typed and not yet used. A paste is one key, which begins with pasteStart.
type keyboard struct {
	keys []string
	// partial is the start of a key whose rest has not arrived.
	partial []byte
	reading bool
	closed  bool
}

// listen reads once, or for as long as the terminal is held. A read cannot be taken back, so one that nobody needs
// would take keys from the user's shell or pager.
func (c *Console) listen() {
	if c.reading || c.closed {
		return
	}
	c.reading = true
	go func() {
		data := make([]byte, 4096)
		for more := true; more; {
			n, err := c.in.Read(data)
			c.mu.Lock()
			c.take(data[:n])
			c.closed = err != nil && c.restore != nil
			more = c.held && !c.closed
			c.reading = more
			c.changed.Broadcast()
			c.mu.Unlock()
		}
	}()
}

func (c *Console) take(data []byte) {
	c.partial = append(c.partial, data...)
	for len(c.partial) > 0 {
		size := keySize(c.partial)
		if size == 0 {
			return
		}
		key := string(c.partial[:size])
		c.partial = c.partial[size:]
		switch {
		case key == keys.CtrlC && c.cancel != nil:
			c.cancel()
		case (key == keys.Enter || key == keys.CtrlI) && len(c.partial) > 0 && c.partial[0] != '\x1b':
			// Nobody types that fast, so this is a paste in a terminal that does not mark them.
			c.keys = append(c.keys, pasteStart+key)
		default:
			c.keys = append(c.keys, strings.TrimSuffix(key, pasteEnd))
		}
	}
}

// keySize returns the length of the first key, or 0 if it is not yet whole.
func keySize(data []byte) int {
	switch {
	case bytes.HasPrefix(data, []byte(pasteStart)):
		if end := bytes.Index(data, []byte(pasteEnd)); end >= 0 {
			return end + len(pasteEnd)
		}
	case data[0] != '\x1b':
		if utf8.FullRune(data) {
			_, size := utf8.DecodeRune(data)
			return size
		}
	case len(data) == 1:
	case data[1] == '[' || data[1] == 'O':
		if last := bytes.IndexFunc(data[2:], func(r rune) bool { return r < ' ' || r >= '@' }); last >= 0 {
			return last + 3
		}
	case strings.IndexByte("bfd\r\x7f", data[1]) >= 0: // with Alt
		return 2
	default: // Escape by itself
		return 1
	}
	return 0
}

// usualName gives the editor's name for a key that terminals send in several ways.
func usualName(key string) string {
	switch key {
	case "\x1b[1~", "\x1b[7~":
		return keys.Home
	case "\x1b[4~", "\x1b[8~":
		return keys.End
	case "\x1b\x7f":
		return keys.AltBackspace
	case "\x1b\r":
		return keys.CtrlJ
	}
	if letter, ok := strings.CutPrefix(key, "\x1bO"); ok {
		return "\x1b[" + letter
	}
	return key
}
