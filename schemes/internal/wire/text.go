package wire

import (
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Text is the inside of a JSON string, still escaped. Deltas stay in this form until they are joined,
// because a provider may split a character between two of them.
type Text string

// UnmarshalJSONFrom reads a string. Null is empty, and any other value stands for its own JSON, which is
// how some providers send a tool's arguments.
func (t *Text) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	value, err := dec.ReadValue()
	*t = TextOf(value)
	return err
}

// MarshalJSONTo writes the string.
func (t Text) MarshalJSONTo(enc *jsontext.Encoder) error {
	return enc.WriteToken(jsontext.String(t.String()))
}

// TextOf converts a valid JSON value, as UnmarshalJSONFrom does.
func TextOf(value jsontext.Value) Text {
	if !Present(value) {
		return ""
	}
	if value.Kind() != '"' {
		value, _ = jsontext.AppendQuote(nil, value) // the only error is broken Unicode, which it replaces
	}
	return Text(value[1 : len(value)-1])
}

// String returns the text, with U+FFFD for broken Unicode.
func (t Text) String() string {
	if !strings.Contains(string(t), `\`) && utf8.ValidString(string(t)) {
		return string(t)
	}
	// The space keeps a final lone surrogate from reading as a cut escape.
	text, _ := jsontext.AppendUnquote(nil, `"`+string(t)+` "`)
	return strings.TrimSuffix(string(text), " ")
}

// splitTail cuts off a character that only the next delta can finish.
func (t Text) splitTail() (whole, tail Text) {
	const escape = len(`\ud83d`)
	s := string(t)
	if at := len(s) - escape; at >= 0 && s[at] == '\\' && isHighSurrogate(s[at:]) {
		if backslashes := at - len(strings.TrimRight(s[:at], `\`)); backslashes%2 == 0 {
			return t[:at], t[at:]
		}
	}
	for at := len(s) - 1; at >= max(len(s)-utf8.UTFMax, 0) && s[at] >= utf8.RuneSelf; at-- {
		if utf8.RuneStart(s[at]) && !utf8.FullRuneInString(s[at:]) {
			return t[:at], t[at:]
		}
	}
	return t, ""
}

func isHighSurrogate(escape string) bool {
	return escape[1] == 'u' && strings.IndexByte("dD", escape[2]) >= 0 && strings.IndexByte("89abAB", escape[3]) >= 0
}
