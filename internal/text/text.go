// Package text decodes, shortens and edits text without changing its byte order mark or line ends.
package text

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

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

// ErrTooLong says that the result of Replace would pass its limit.
var ErrTooLong = errors.New("the result is too long")

// Replace replaces the one occurrence of old in content, or all of them, and says how many there were.
// LF and CRLF match each other; every other byte must be equal. An error tells a model what to do.
func Replace(content, old, replacement string, all bool, maxBytes int) (string, int, error) {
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
	lastEnd := strings.LastIndexByte(content, '\n')
	lineEnd, count, withCRLF := -1, 0, toCRLF(replacement)
	for before, after, found := strings.Cut(plain, old); found; before, after, found = strings.Cut(after, old) {
		n := rawLength(rest, len(before))
		out.WriteString(rest[:n])
		rest = rest[n:]
		// A file may mix line ends, so each line is asked for its own, but only once however many matches it has.
		if at := len(content) - len(rest); lineEnd < at && at <= lastEnd {
			lineEnd = at + strings.IndexByte(rest, '\n')
		} else if at > lastEnd {
			lineEnd = lastEnd
		}
		if lineEnd > 0 && content[lineEnd-1] == '\r' {
			out.WriteString(withCRLF)
		} else {
			out.WriteString(replacement)
		}
		if out.Len() > maxBytes {
			return "", 0, ErrTooLong
		}
		rest = rest[rawLength(rest, len(old)):]
		count++
	}
	if out.Len()+len(rest) > maxBytes {
		return "", 0, ErrTooLong
	}
	return out.String() + rest, count, nil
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

func lineAt(s string, offset int) int { return 1 + strings.Count(s[:offset], "\n") }

// maxHintSearch is how much of a failed match is looked for, since each of its lines takes an entry in a map.
const maxHintSearch = 256 << 10

// hint shows the lines that a failed match probably meant.
func hint(content, old string) string {
	if strings.ContainsRune(old, utf8.RuneError) && !utf8.ValidString(content) {
		return "The file has bytes that are not UTF-8, shown as \uFFFD; choose text without them."
	}
	if strings.Contains(old, VisibleNUL) && strings.Contains(content, "\x00") {
		return "The file has NUL bytes, shown as " + VisibleNUL + "; choose text without them."
	}
	position, wanted := map[string]int{}, 0
	for line := range strings.Lines(Head(old, maxHintSearch)) {
		position[squeeze(line)] = wanted
		wanted++
	}
	delete(position, "")
	// Each line that is equal but for spaces votes for the place where old would start, by its length.
	votes, best, i := make([]int32, lineAt(content, len(content))), -1, 0
	for line := range strings.Lines(content) {
		line = squeeze(line)
		if at, ok := position[line]; ok {
			start := max(i-at, 0)
			if votes[start] += int32(len(line)); best < 0 || votes[start] > votes[best] {
				best = start
			}
		}
		i++
	}
	if best < 0 {
		return "Read the file again and copy the text exactly, without line numbers."
	}
	from := afterLines(content, best)
	nearest := strings.TrimSuffix(from[:len(from)-len(afterLines(from, wanted))], "\n")
	return fmt.Sprintf("Spaces and tabs must match too. The nearest text, from line %d, is:\n%s", best+1, Head(nearest, 2000))
}

func squeeze(line string) string {
	var out strings.Builder
	for word := range strings.FieldsSeq(line) {
		out.WriteString(word)
	}
	return out.String()
}

func afterLines(s string, n int) string {
	for range n {
		_, s, _ = strings.Cut(s, "\n")
	}
	return s
}
