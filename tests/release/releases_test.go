package release

import (
	"os"
	"strings"
	"testing"
)

// Every guard reads the release from its commit, so pointing a version at a later one would silence them all.
func TestTheFirstReleaseKeepsItsCommit(t *testing.T) {
	list, err := os.ReadFile("releases.txt")
	if err != nil || !strings.Contains(string(list), "\n0.1.0 b5776b7fe8f8786eb66ddcd71b6a8761338bd04e\n") {
		t.Errorf("releases.txt must list 0.1.0 with its own commit (%v):\n%s", err, list)
	}
}
