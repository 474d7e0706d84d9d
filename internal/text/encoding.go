package text

import (
	"bytes"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// BOM is the mark that some editors put before UTF-8.
	BOM = "\uFEFF"
	// VisibleNUL is shown in place of a NUL, which some clients cannot parse in JSON.
	VisibleNUL = "␀"
)

// Valid makes text fit to show. It replaces NUL and what is not UTF-8.
func Valid(s string) string {
	return strings.ReplaceAll(strings.ToValidUTF8(s, string(utf8.RuneError)), "\x00", VisibleNUL)
}

// Decode returns a file's text, which is UTF-8 unless a BOM says otherwise, and whether it is text at all.
func Decode(data []byte) (string, bool) {
	s, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return s, IsText(s)
}

// IsText reports whether s is UTF-8 without a NUL.
func IsText(s string) bool { return utf8.ValidString(s) && !strings.ContainsRune(s, 0) }

// NewReader decodes a file of any size as Decode does.
func NewReader(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// IsUTF16 reports whether a file starts with a BOM of UTF-16.
func IsUTF16(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}
