package cli

import (
	"cmp"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"yoi/llm"
)

// An edit that needed no approval is shown briefly, so that a new file does not scroll the conversation away.
const briefDiffLines, wholeDiff = 40, math.MaxInt

func (t *terminal) showDiffs(diffs []llm.Diff, maxLines int) {
	for _, d := range diffs {
		name := shortPath(d.Path)
		switch {
		case d.Deleted:
			name += " (deleted)"
		case d.OldText == nil:
			name += " (new)"
		}
		t.styled(bold, "--- %s", name)
		if d.Note != "" {
			t.note("%s", d.Note)
		}
		const headerLines = 3
		lines := strings.Split(string(diff.Diff("", []byte(*cmp.Or(d.OldText, new(""))), "", []byte(d.NewText))), "\n")
		if len(lines) <= headerLines {
			continue
		}
		lines = lines[headerLines : len(lines)-1]
		for _, line := range lines[:min(len(lines), maxLines)] {
			t.styled(map[byte]style{'-': red, '+': green, '@': faint}[line[0]], "%s", strings.TrimSuffix(line, "\r"))
		}
		if len(lines) > maxLines {
			t.styled(faint, "... and %d more lines, which /changes shows", len(lines)-maxLines)
		}
	}
}

// shortPath is relative for what lies in the current folder.
func shortPath(path string) string {
	here, _ := os.Getwd()
	if relative, err := filepath.Rel(here, path); err == nil && filepath.IsLocal(relative) {
		return relative
	}
	return path
}
