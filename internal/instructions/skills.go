package instructions

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/text"
)

const (
	maxFrontMatterBytes = 8 << 10
	// The Agent Skills format allows this many characters.
	maxNameLength, maxDescriptionLength = 64, 1024
	// maxGroupDepth and maxSkillFolders bound the search of one skills folder, which happens at every turn.
	maxGroupDepth   = 3
	maxSkillFolders = 2000
)

// A skill is a folder with a SKILL.md.
type skill struct {
	name, description, dir string
	// repository is empty for one of the user's own. hint and unlisted are for the list of commands.
	repository, hint string
	unlisted         bool
}

// SkillDirs lists the folders of all skills, without links.
func (s Sources) SkillDirs() []string {
	var dirs []string
	for _, skill := range s.skills(files.Lineage(s.Cwd)) {
		dirs = append(dirs, files.RealOrSame(skill.dir))
	}
	return dirs
}

// skills lists the nearest first. Of two with one name, the nearer counts.
func (s Sources) skills(lineage []string) []skill {
	var skills []skill
	for _, f := range s.folders(lineage, "skills") {
		for _, found := range s.skillsIn(f.dir, f.repository) {
			if !slices.ContainsFunc(skills, func(other skill) bool { return other.name == found.name }) {
				skills = append(skills, found)
			}
		}
	}
	return skills
}

// skillsIn searches a skills folder, level by level. A folder without a SKILL.md is a group of skills.
func (s Sources) skillsIn(parent, repository string) []skill {
	var skills []skill
	groups, room := []string{parent}, maxSkillFolders
	for range maxGroupDepth + 1 {
		dirs := subfolders(groups, room)
		groups, room = nil, room-len(dirs)
		for _, dir := range dirs {
			if repository != "" && !files.Within(repository, files.RealOrSame(dir)) {
				continue
			}
			content := s.read(filepath.Join(dir, "SKILL.md"), repository, maxFrontMatterBytes)
			if content == "" {
				groups = append(groups, dir)
				continue
			}
			document := ParseDocument(text.Valid(content))
			name := text.OneLine(cmp.Or(document.Text("name"), filepath.Base(dir)), maxNameLength)
			skills = append(skills, skill{
				name: name, description: text.OneLine(document.Text("description"), maxDescriptionLength), dir: dir,
				repository: repository, hint: document.hint(), unlisted: strings.EqualFold(document.Text("user-invocable"), "false"),
			})
		}
	}
	return skills
}

// subfolders lists up to limit entries of the groups that may be folders, leaving out hidden ones and dependencies.
func subfolders(groups []string, limit int) []string {
	var dirs []string
	for _, group := range groups {
		entries, _ := os.ReadDir(group)
		for _, entry := range entries {
			if len(dirs) == limit {
				return dirs
			}
			if name := entry.Name(); !entry.Type().IsRegular() && !strings.HasPrefix(name, ".") && name != "node_modules" {
				dirs = append(dirs, filepath.Join(group, name))
			}
		}
	}
	return dirs
}
