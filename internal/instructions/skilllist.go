package instructions

import (
	"fmt"
	"path/filepath"
	"sort"
	"strings"

	"yoi/internal/text"
)

const (
	maxSkillListBytes = 16 << 10
	skillListHeading  = "Skills. When one fits the task, read its file first:"
)

// listSkills names every skill. When room runs out, the longest descriptions are cut to one common length.
func listSkills(skills []skill) string {
	if len(skills) == 0 {
		return ""
	}
	tooLong := sort.Search(maxSkillListBytes, func(n int) bool { return len(describeSkills(skills, n)) > maxSkillListBytes })
	if tooLong == 0 {
		return nameSkills(skills)
	}
	return describeSkills(skills, tooLong-1)
}

func describeSkills(skills []skill, descriptionBytes int) string {
	const ellipsis = "…"
	var list strings.Builder
	list.WriteString(skillListHeading)
	for _, skill := range skills {
		description := skill.description
		if len(description) > descriptionBytes+len(ellipsis) {
			description = text.Head(description, descriptionBytes) + ellipsis
		}
		fmt.Fprintf(&list, "\n- %s (%s): %s", skill.name, filepath.Join(skill.dir, "SKILL.md"), description)
	}
	return list.String()
}

// nameSkills is the shortest list from which every skill's file can still be found.
func nameSkills(skills []skill) string {
	var list strings.Builder
	list.WriteString(skillListHeading)
	previous := ""
	for _, skill := range skills {
		parent, name := filepath.Split(skill.dir)
		if parent == previous {
			list.WriteString(", " + name)
		} else {
			fmt.Fprintf(&list, "\n- %s, where NAME is one of: %s", filepath.Join(parent, "NAME", "SKILL.md"), name)
		}
		previous = parent
	}
	return list.String()
}
