// Package text decodes, shortens and edits text without changing its byte order mark or line ends.
package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// BOM is the mark that some editors put before UTF-8.
const BOM = "\uFEFF"

// Valid replaces what is not UTF-8.
func Valid(s string) string { return strings.ToValidUTF8(s, string(utf8.RuneError)) }

// Decode returns a file's text, which is UTF-8 unless a BOM says otherwise, and whether it is text at all.
func Decode(data []byte) (string, bool) {
	s, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(data))
	return s, utf8.ValidString(s) && !strings.ContainsRune(s, 0)
}

// Head returns at most the first n bytes of s, without splitting a character.
func Head(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for back := 0; back < utf8.UTFMax-1 && n > 0 && !utf8.RuneStart(s[n]); back++ {
		n--
	}
	return s[:n]
}

// Tail returns at most the last n bytes of s, without splitting a character.
func Tail(s string, n int) string {
	if len(s) <= n {
		return s
	}
	s = s[len(s)-n:]
	for skipped := 0; skipped < utf8.UTFMax-1 && s != "" && !utf8.RuneStart(s[0]); skipped++ {
		s = s[1:]
	}
	return s
}

// Plain returns s as a model sees it: with no BOM, and LF for CRLF.
func Plain(s string) string { return toLF(strings.TrimPrefix(s, BOM)) }

func toLF(s string) string   { return strings.ReplaceAll(s, "\r\n", "\n") }
func toCRLF(s string) string { return strings.ReplaceAll(toLF(s), "\n", "\r\n") }

// Restyle gives content the BOM and the CRLF line ends of the file that it replaces.
func Restyle(content, old string) string {
	if 2*strings.Count(old, "\r\n") > strings.Count(old, "\n") {
		content = toCRLF(content)
	}
	if strings.HasPrefix(old, BOM) && !strings.HasPrefix(content, BOM) {
		content = BOM + content
	}
	return content
}

// Replace replaces the one occurrence of old in content, or all of them, and says how many there were.
// LF and CRLF match each other; every other byte must be equal. An error tells a model what to do.
func Replace(content, old, replacement string, all bool) (string, int, error) {
	plain := Plain(content)
	old, replacement = Plain(old), Plain(replacement)
	first := strings.Index(plain, old)
	switch {
	case old == "":
		return "", 0, errors.New("old_text is empty; use write to create a file")
	case old == replacement:
		return "", 0, errors.New("old_text and new_text are the same")
	case first < 0:
		return "", 0, errors.New("old_text was not found. " + hint(plain, old))
	case !all && first != strings.LastIndex(plain, old):
		return "", 0, fmt.Errorf("old_text occurs more than once, first at line %d and last at line %d; include more of the lines around it, or set all",
			lineAt(plain, first), lineAt(plain, strings.LastIndex(plain, old)))
	}

	var out strings.Builder
	rest := strings.TrimPrefix(content, BOM)
	out.WriteString(content[:len(content)-len(rest)])
	crlf := strings.HasSuffix(content[:strings.LastIndexByte(content, '\n')+1], "\r\n")
	kept := strings.Split(plain, old)
	for _, part := range kept[:len(kept)-1] {
		n := rawLength(rest, len(part))
		out.WriteString(rest[:n])
		rest = rest[n:]
		if strings.Contains(replacement, "\n") && endsInCRLF(rest, crlf) {
			out.WriteString(toCRLF(replacement))
		} else {
			out.WriteString(replacement)
		}
		rest = rest[rawLength(rest, len(old)):]
	}
	return out.String() + rest, len(kept) - 1, nil
}

// rawLength returns how many bytes of raw make up the first n bytes of its LF form.
func rawLength(raw string, n int) int {
	at := 0
	for range n {
		if strings.HasPrefix(raw[at:], "\r\n") {
			at++
		}
		at++
	}
	return at
}

// endsInCRLF reports how the first line of s ends, since a file may mix both kinds.
func endsInCRLF(s string, otherwise bool) bool {
	line, _, ended := strings.Cut(s, "\n")
	if !ended {
		return otherwise
	}
	return strings.HasSuffix(line, "\r")
}

func lineAt(s string, offset int) int { return 1 + strings.Count(s[:offset], "\n") }

// hint shows the lines that a failed match probably meant.
func hint(content, old string) string {
	if strings.ContainsRune(old, utf8.RuneError) && !utf8.ValidString(content) {
		return "The file has bytes that are not UTF-8, shown as \uFFFD; choose text without them."
	}
	lines, wanted := strings.Split(content, "\n"), strings.Split(strings.TrimSuffix(old, "\n"), "\n")
	squeeze := func(line string) string { return strings.Join(strings.Fields(line), "") }
	position := map[string]int{}
	for i, line := range wanted {
		position[squeeze(line)] = i
	}
	delete(position, "")
	// Each line that is equal but for spaces votes for the place where old would start, by its length.
	votes, best := map[int]int{}, -1
	for i, line := range lines {
		line = squeeze(line)
		if at, ok := position[line]; ok {
			start := max(i-at, 0)
			if votes[start] += len(line); votes[start] > votes[best] {
				best = start
			}
		}
	}
	if best < 0 {
		return "Read the file again and copy the text exactly, without line numbers."
	}
	nearest := strings.Join(lines[best:min(best+len(wanted), len(lines))], "\n")
	return fmt.Sprintf("Spaces and tabs must match too. The nearest text, from line %d, is:\n%s", best+1, Head(nearest, 2000))
}
