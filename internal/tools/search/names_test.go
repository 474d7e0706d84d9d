package search

import (
	"os"
	"path/filepath"
	"testing"
	"time"
)

func TestAnIndexLastsUntilAFolderChanges(t *testing.T) {
	for _, age := range []time.Duration{time.Hour, -time.Hour} {
		dir := t.TempDir()
		os.Chtimes(dir, time.Time{}, time.Now().Add(-age))
		x := newIndex(t.Context(), dir)
		if x.outdated() {
			t.Errorf("age %v: outdated before any change", age)
		}
		if os.WriteFile(filepath.Join(dir, "new"), nil, 0o600); !x.outdated() {
			t.Errorf("age %v: a new file was missed", age)
		}
	}
}
