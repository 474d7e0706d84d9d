package instructions

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"yoi/internal/files"
	"yoi/internal/text"
)

const (
	maxFrontMatterBytes = 8 << 10
	maxDescriptionBytes = 300
)

// A skill is a folder with a SKILL.md.
type skill struct{ name, description, dir string }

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
	add := func(parent, repository string) {
		entries, _ := os.ReadDir(parent)
		for _, entry := range entries {
			dir := filepath.Join(parent, entry.Name())
			content := s.read(filepath.Join(dir, "SKILL.md"), repository, maxFrontMatterBytes)
			if content == "" || repository != "" && !files.Within(repository, files.RealOrSame(dir)) {
				continue
			}
			fields := frontMatter(text.Valid(text.Plain(content)))
			name := cmp.Or(fields["name"], entry.Name())
			if !slices.ContainsFunc(skills, func(other skill) bool { return other.name == name }) {
				skills = append(skills, skill{name, text.Head(fields["description"], maxDescriptionBytes), dir})
			}
		}
	}
	for _, dir := range slices.Backward(lineage) {
		add(filepath.Join(dir, ".agents", "skills"), lineage[0])
	}
	if s.ConfigDir != "" {
		add(filepath.Join(s.ConfigDir, "skills"), "")
	}
	if home, err := os.UserHomeDir(); err == nil {
		add(filepath.Join(home, ".agents", "skills"), "")
	}
	return skills
}

func listSkills(skills []skill) string {
	if len(skills) == 0 {
		return ""
	}
	list := "Skills. When one fits the task, read its file first:"
	for i, skill := range skills {
		line := fmt.Sprintf("\n- %s (%s): %s", skill.name, filepath.Join(skill.dir, "SKILL.md"), skill.description)
		if len(list)+len(line) > maxSkillListBytes {
			return list + fmt.Sprintf("\n[%d more are not listed]", len(skills)-i)
		}
		list += line
	}
	return list
}
