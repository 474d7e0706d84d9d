package tools

import (
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"yoi/internal/files"
	"yoi/internal/text"
)

// checkPasted refuses new text that holds what read added to a file: line numbers or notes. Rows of a table
// can look just like numbered lines, so those count only if what follows the numbers comes from a file.
func (w *Workspace) checkPasted(t target, old content, next string) error {
	if note := pastedNote(next); note != "" && !strings.Contains(old.text, note) {
		return fmt.Errorf("nothing was written: %s is a note from read, not part of the file; leave it out, and supply any text that it stands for", note)
	}
	rows := numberedRows(next)
	if len(rows) == 0 {
		return nil
	}
	if isTable(t) {
		// Giving rows an id is ordinary here, so the numbers must be those that read showed.
		lines := strings.Split(text.Plain(old.text), "\n")
		if mostly(rows, func(r row) bool { return 0 < r.number && r.number <= len(lines) && lines[r.number-1] == r.rest }) {
			return errNumbered(t)
		}
		return nil
	}
	if copiedFrom(old.text, rows) {
		return errNumbered(t)
	}
	for _, path := range w.seen.paths() {
		if source, _ := files.At(path).Head(maxFileBytes); copiedFrom(string(source), rows) {
			return errNumbered(t)
		}
	}
	return nil
}

// checkOwnNumber catches an edit that changes every line that it numbers, which leaves checkPasted nothing to recognise.
func checkOwnNumber(t target, old content, in editInput) error {
	before, _, _ := strings.Cut(text.Plain(old.text), text.Plain(in.OldText))
	number := strconv.Itoa(1 + strings.Count(before, "\n"))
	startsLine := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:]) == ""
	if startsLine && strings.HasPrefix(in.NewText, number+"\t") && !isTable(t) && numberedRows(old.text) == nil {
		return errNumbered(t)
	}
	return nil
}

func errNumbered(t target) error {
	return fmt.Errorf("nothing was written: the new lines start with read's line numbers, which are not part of a file; "+
		"remove each number and its tab, or use shell if %s really should have them", t.shown)
}

func isTable(t target) bool {
	return slices.Contains([]string{".tsv", ".tab", ".csv"}, strings.ToLower(filepath.Ext(t.Path)))
}

// readNotes matches a line that is, or ends in, a note of read's.
var readNotes = sync.OnceValue(func() *regexp.Regexp {
	pattern := func(note string) string { return strings.ReplaceAll(regexp.QuoteMeta(note), "%d", `\d+`) }
	whole := strings.Join([]string{pattern(emptyNote), pattern(moreNote), pattern(encodingNote), pattern(utf16Note), pattern(divergedNote), pattern(spellingNote)}, "|")
	return regexp.MustCompile(`^(?:` + strings.ReplaceAll(whole, "%q", `".*"`) + `)$|` + pattern(cutNote) + `$`)
})

// pastedNote returns a note of read's that stands where read would put it.
func pastedNote(next string) string {
	for line := range strings.Lines(next) {
		// Most lines are spared the regular expression, which is slow.
		if line = strings.TrimRight(line, "\r\n"); strings.HasSuffix(line, ".]") || strings.HasSuffix(line, "search]") {
			if note := readNotes().FindString(line); note != "" {
				return note
			}
		}
	}
	return ""
}

// A row is a line that starts with a number and a tab, and goes on.
type row struct {
	number     int
	line, rest string
}

func numberedRows(s string) []row {
	var rows []row
	for line := range strings.Lines(text.Plain(s)) {
		line = strings.TrimSuffix(line, "\n")
		if digits, rest, found := strings.Cut(line, "\t"); found && digits != "" && strings.TrimSpace(rest) != "" {
			if number, err := strconv.Atoi(strings.TrimLeft(digits, " ")); err == nil {
				rows = append(rows, row{number, line, rest})
			}
		}
	}
	return rows
}

// copiedFrom reports whether the rows are lines of the source with numbers put before them.
func copiedFrom(source string, rows []row) bool {
	found := map[string]bool{}
	for _, r := range rows {
		found[r.line], found[r.rest] = false, false
	}
	decoded, _ := text.Decode([]byte(source))
	for line := range strings.Lines(decoded) {
		line = strings.TrimRight(line, "\r\n")
		if _, wanted := found[line]; wanted {
			found[line] = true
		}
	}
	return mostly(rows, func(r row) bool { return found[r.rest] && !found[r.line] })
}

// mostly reports whether at least half of the rows pass the test.
func mostly(rows []row, test func(row) bool) bool {
	passed := 0
	for _, r := range rows {
		if test(r) {
			passed++
		}
	}
	return 2*passed >= len(rows)
}

// paths lists the files that the model has read or written.
func (s *seenLines) paths() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Collect(maps.Keys(s.files))
}
