package text

import (
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// AsTyped returns a file name as someone who saw it would type it: with plain spaces, quotes and hyphens,
// with composed accents, and without invisible characters.
func AsTyped(name string) string {
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case unicode.Is(unicode.Zs, r):
			return ' '
		case unicode.Is(unicode.Pd, r):
			return '-'
		case unicode.In(r, unicode.Cf, unicode.Variation_Selector):
			return -1
		case strings.ContainsRune("‘’ʼ", r):
			return '\''
		case strings.ContainsRune("“”„", r):
			return '"'
		}
		return r
	}, name))
}

var separators = strings.NewReplacer("_", "", "-", "")

// FoldKey returns one spelling of a key, whatever its letter case, hyphens and underscores.
func FoldKey(key string) string { return strings.ToLower(separators.Replace(key)) }
