// Package instructions reads what the user and the project have written for the model: AGENTS.md files and skills.
package instructions

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"yoi/internal/files"
	"yoi/internal/text"
)

const (
	maxAgentsBytes    = 32 << 10
	maxSkillListBytes = 8 << 10
)

// Sources says where instructions come from. A path in it has no links.
type Sources struct {
	Cwd, ConfigDir string
	// Withheld reports a file of the repository that may not be shown without asking.
	Withheld func(path string) bool
}

// Text returns the AGENTS.md files and the list of skills, as they are now.
func (s Sources) Text() string {
	lineage := files.Lineage(s.Cwd)
	sections := s.agentsFiles(lineage)
	if list := listSkills(s.skills(lineage)); list != "" {
		sections = append(sections, list)
	}
	return strings.Join(sections, "\n\n")
}

// agentsFiles gives the room to the nearest files first, and returns them last, since they take precedence.
func (s Sources) agentsFiles(lineage []string) []string {
	var sections []string
	room := maxAgentsBytes
	add := func(dir, repository string) {
		path := filepath.Join(dir, "AGENTS.md")
		content := s.read(path, repository, maxAgentsBytes+1)
		if strings.TrimSpace(content) == "" {
			return
		}
		shown := text.Head(content, room)
		room -= len(shown)
		if len(shown) < len(content) {
			shown += "\n[cut; read the file for the rest]"
		}
		sections = append([]string{fmt.Sprintf("Instructions from %s:\n%s", path, strings.TrimSpace(text.Valid(text.Plain(shown))))}, sections...)
	}
	for i := range lineage {
		add(lineage[len(lineage)-1-i], lineage[0])
	}
	if s.ConfigDir != "" {
		add(s.ConfigDir, "")
	}
	return sections
}

// read returns the start of a file, or nothing. A repository is not trusted: a link in it could otherwise
// send any of the user's files to the model. The user's own files have no repository.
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
	data, _ := file.Head(limit)
	return string(data)
}
