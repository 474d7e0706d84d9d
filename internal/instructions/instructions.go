// Package instructions reads what the user and the project have written for the model: AGENTS.md files, skills,
// agents and commands.
package instructions

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/text"
)

const maxAgentsBytes = 32 << 10

// Sources says where instructions come from. A path in it has no links.
type Sources struct {
	Cwd, ConfigDir string
	// Withheld reports a file of the repository that may not be shown without asking.
	Withheld func(path string) bool
}

// A File is an instruction file. Its Text is for the model, and starts with a heading that names the Path.
type File struct{ Path, Text string }

// Text returns the instruction files and the list of skills, as they are now.
func (s Sources) Text() string {
	lineage := files.Lineage(s.Cwd)
	var folders []folder
	if s.ConfigDir != "" {
		folders = append(folders, folder{dir: s.ConfigDir})
	}
	for _, dir := range lineage {
		folders = append(folders, folder{dir, lineage[0]})
	}
	var sections []string
	for _, file := range s.instructionFiles(folders) {
		sections = append(sections, file.Text)
	}
	if list := listSkills(s.skills(lineage)); list != "" {
		sections = append(sections, list)
	}
	return strings.Join(sections, "\n\n")
}

// Nested returns the instruction files of the folders below Cwd down to dir (absolute, no links), outermost
// first, each with its "Instructions from PATH:" heading, bounded in size.
func (s Sources) Nested(dir string) []File {
	if dir == s.Cwd || !files.Within(s.Cwd, dir) {
		return nil
	}
	var folders []folder
	for repository := files.Lineage(s.Cwd)[0]; len(dir) > len(s.Cwd); dir = filepath.Dir(dir) {
		folders = slices.Insert(folders, 0, folder{dir, repository})
	}
	return s.instructionFiles(folders)
}

// A folder may hold an instruction file. The user's own folders have no repository.
type folder struct{ dir, repository string }

// instructionFiles gives the room to the last folders first, since they are the nearest and take precedence.
func (s Sources) instructionFiles(folders []folder) []File {
	var found []File
	room := maxAgentsBytes
	for _, f := range slices.Backward(folders) {
		for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
			path := filepath.Join(f.dir, name)
			content := s.read(path, f.repository, maxAgentsBytes+1)
			if strings.TrimSpace(content) == "" {
				continue
			}
			shown := text.Head(content, room)
			room -= len(shown)
			if len(shown) < len(content) {
				shown += "\n[cut; read the file for the rest]"
			}
			found = slices.Insert(found, 0, File{path, fmt.Sprintf("Instructions from %s:\n%s", path, strings.TrimSpace(text.Valid(text.Plain(shown))))})
			break
		}
	}
	return found
}

// read returns the start of a file, or nothing. A repository is not trusted: a link in it could otherwise
// send any of the user's files to the model.
func (s Sources) read(path, repository string, limit int) string {
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	resolved := files.RealOrSame(path)
	file := files.At(resolved)
	if repository != "" {
		if s.Withheld(path) || s.Withheld(resolved) {
			return ""
		}
		file.Root = repository
	}
	opened, err := file.Open()
	if err != nil {
		return ""
	}
	defer opened.Close()
	data, _ := io.ReadAll(io.LimitReader(text.NewReader(opened), int64(limit)))
	return string(data)
}
