package instructions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/text"
)

// These bound the search of one folder of agents or commands, and the size of each of its files.
const (
	maxFolderEntries = 2000
	maxPromptBytes   = 256 << 10
)

// folders lists where skills, agents or commands are kept, the nearest first.
func (s Sources) folders(lineage []string, kind string) (folders []folder) {
	addBelow := func(dir, repository string) {
		folders = append(folders, folder{filepath.Join(dir, ".agents", kind), repository}, folder{filepath.Join(dir, ".claude", kind), repository})
	}
	for _, dir := range slices.Backward(lineage) {
		addBelow(dir, lineage[0])
	}
	if s.ConfigDir != "" {
		folders = append(folders, folder{dir: filepath.Join(s.ConfigDir, kind)})
	}
	if home, err := os.UserHomeDir(); err == nil {
		addBelow(home, "")
	}
	return folders
}

// lineage returns no folder for a session that has no workspace.
func (s Sources) lineage() []string {
	if s.Cwd == "" {
		return nil
	}
	return files.Lineage(s.Cwd)
}

// A promptFile is a Markdown file in a folder of agents or commands.
type promptFile struct {
	Document
	path string
	// name is its path below that folder, without the extension, and with colons between the parts.
	name string
	// inConfig says that it is in our own configuration folder.
	inConfig bool
	// tooLong says that only its start was read.
	tooLong bool
}

// promptFiles returns the files of a kind, the nearest first.
func (s Sources) promptFiles(kind string) (found []promptFile) {
	for _, f := range s.folders(s.lineage(), kind) {
		for _, relative := range markdownUnder(f) {
			path := filepath.Join(f.dir, relative)
			if content := s.read(path, f.repository, maxPromptBytes+1); strings.TrimSpace(content) != "" {
				found = append(found, promptFile{
					Document: ParseDocument(text.Valid(content)), path: path, name: strings.ReplaceAll(relative[:len(relative)-len(".md")], "/", ":"),
					inConfig: f.repository == "" && f.dir == filepath.Join(s.ConfigDir, kind), tooLong: len(content) > maxPromptBytes,
				})
			}
		}
	}
	return found
}

// markdownUnder lists a folder's Markdown files at any depth. It follows links, but not out of a repository.
func markdownUnder(f folder) (found []string) {
	room, seen := maxFolderEntries, map[string]bool{}
	var walk func(prefix string)
	walk = func(prefix string) {
		dir := filepath.Join(f.dir, prefix)
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return
		}
		if dir = files.RealOrSame(dir); seen[dir] || f.repository != "" && !files.Within(f.repository, dir) {
			return
		}
		seen[dir] = true
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			switch room--; {
			case room < 0:
				return
			case strings.HasPrefix(entry.Name(), "."):
			case !entry.IsDir() && strings.EqualFold(filepath.Ext(entry.Name()), ".md"):
				found = append(found, prefix+entry.Name())
			case !entry.Type().IsRegular():
				walk(prefix + entry.Name() + "/")
			}
		}
	}
	walk("")
	return found
}

// CommandName returns a name that can follow a slash: one word, which cannot upset a terminal.
func CommandName(written string) string {
	return strings.ReplaceAll(text.OneLine(written, 2*maxNameLength), " ", "-")
}
