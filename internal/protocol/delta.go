package protocol

import (
	"bytes"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// QuickJSON implements jsonrpc.Frequent.
func (d *BlockDelta) QuickJSON() []byte {
	out := make([]byte, 0, 112+len(d.SessionID)+len(d.TurnID)+len(d.Delta))
	member := func(name, value string) {
		out, _ = jsontext.AppendQuote(append(out, name...), value) // the only error is broken Unicode, which it replaces
	}
	member(`{"sessionId":`, d.SessionID)
	member(`,"turnId":`, d.TurnID)
	out = strconv.AppendInt(append(out, `,"seq":`...), d.Seq, 10)
	member(`,"blockId":`, d.BlockID)
	member(`,"type":`, string(d.Type))
	member(`,"delta":`, d.Delta)
	// Some clients take these two for the end of a line, so they must be escaped.
	if d.TurnID == "" || bytes.ContainsRune(out, '\u2028') || bytes.ContainsRune(out, '\u2029') {
		return nil
	}
	return append(out, '}')
}
