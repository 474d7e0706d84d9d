package instructions

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"yoi/internal/text"
)

// A Command is a prompt that the user sends by its name.
type Command struct {
	Name, Description string
	// Hint says what its arguments are.
	Hint    string
	IsSkill bool
	// Expand returns the prompt for some arguments.
	Expand func(arguments string) (string, error)
}

func (d Document) hint() string { return text.OneLine(d.Text("argument-hint"), 200) }

// Commands returns those of the files and then the skills, each the nearest first. Of two with one name, the earlier counts.
func (s Sources) Commands() (commands []Command) {
	add := func(command Command) {
		if !slices.ContainsFunc(commands, func(other Command) bool { return strings.EqualFold(other.Name, command.Name) }) {
			commands = append(commands, command)
		}
	}
	for _, file := range s.promptFiles("commands") {
		firstLine, _, _ := strings.Cut(strings.TrimSpace(file.Body), "\n")
		add(Command{
			Name: CommandName(file.name), Hint: file.hint(),
			Description: text.OneLine(cmp.Or(file.Text("description"), strings.TrimLeft(firstLine, "# ")), maxDescriptionLength),
			Expand: func(arguments string) (string, error) {
				if file.tooLong {
					return "", errTooLong(file.path)
				}
				return fill(file.Body, arguments), nil
			},
		})
	}
	for _, skill := range s.skills(s.lineage()) {
		if !skill.unlisted {
			expand := func(arguments string) (string, error) { return s.expandSkill(skill, arguments) }
			add(Command{Name: CommandName(skill.name), Description: skill.description, Hint: skill.hint, IsSkill: true, Expand: expand})
		}
	}
	return commands
}

func (s Sources) expandSkill(skill skill, arguments string) (string, error) {
	path := filepath.Join(skill.dir, "SKILL.md")
	content := s.read(path, skill.repository, maxPromptBytes+1)
	if len(content) > maxPromptBytes {
		return "", errTooLong(path)
	}
	return "Follow this skill, whose files are in " + skill.dir + ".\n\n" + fill(ParseDocument(text.Valid(content)).Body, arguments), nil
}

// fill puts the arguments in a prompt, in one pass, so that a $1 among them stays as it is. If the prompt has no
// place for them, they follow it.
func fill(prompt, arguments string) string {
	arguments = strings.TrimSpace(arguments)
	words, used := Words(arguments), false
	filled := regexp.MustCompile(`\$ARGUMENTS\b|\$[0-9]+(\.[0-9]+)?`).ReplaceAllStringFunc(strings.TrimSpace(prompt), func(place string) string {
		switch n := int(place[1] - '0'); {
		case place == "$ARGUMENTS":
			used = true
			return arguments
		case len(place) > 2 || n == 0 || n > len(words): // an amount of money, or a part of a script
			return place
		default:
			used = true
			return words[n-1]
		}
	})
	if !used && arguments != "" {
		filled += "\n\nArguments: " + arguments
	}
	return filled
}

// Words splits arguments at spaces. Quotes around several words make them one.
func Words(arguments string) (words []string) {
	for _, match := range regexp.MustCompile(`"([^"]*)"(?:\s|$)|'([^']*)'(?:\s|$)|([^\s\p{Zs}]+)`).FindAllStringSubmatch(arguments, -1) {
		words = append(words, cmp.Or(match[1], match[2], match[3]))
	}
	return words
}
