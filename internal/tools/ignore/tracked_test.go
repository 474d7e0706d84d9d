package ignore

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTrackedReadsEveryIndexThatGitWrites(t *testing.T) {
	long := strings.Repeat("n", 200)
	for _, format := range []string{"sha1", "sha256"} {
		for _, version := range []string{"2", "3", "4"} {
			dir := t.TempDir()
			git := exec.Command("sh", "-ec", "git init -q --object-format="+format+"; mkdir d; touch a d/"+long+" d/z later other; git add a d; "+
				"test "+version+" = 2 || git add -N later; git update-index --index-version "+version)
			git.Dir, git.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + dir}
			if out, err := git.CombinedOutput(); err != nil {
				t.Fatal(err, string(out))
			}
			var tracked Tracked
			tracked.Update(dir)
			for name, want := range map[string]bool{"a": true, "d": true, "d/" + long: true, "d/z": true, "later": version != "2", "other": false} {
				if tracked.Has(filepath.Join(dir, name)) != want {
					t.Errorf("%s, version %s: %s: want %v", format, version, name, want)
				}
			}
			index, _ := os.ReadFile(filepath.Join(dir, ".git/index"))
			for size := range 150 {
				if _, ok := indexNames(index[:size], 20); ok {
					t.Errorf("an index cut at %d bytes is accepted", size)
				}
			}
		}
	}
}
