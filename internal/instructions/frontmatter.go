package instructions

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"yoi/internal/text"
)

// A Document is a Markdown file that may start with YAML front matter.
type Document struct {
	// Body is what follows the front matter, with LF line ends.
	Body   string
	fields map[string]field
}

type field struct {
	text string
	// items is nil unless the value is a YAML list.
	items []string
}

// Text returns the value of a top-level key, folded to one line. Letter case, hyphens and underscores in keys are ignored.
func (d Document) Text(key string) string { return d.fields[text.FoldKey(key)].text }

// Has reports whether a key has a value, even an empty list.
func (d Document) Has(key string) bool { return d.Text(key) != "" }

// Names returns the names in a value, which is a YAML list or text. Commas and spaces separate them, except in the
// parentheses that may follow one.
func (d Document) Names(key string) []string {
	value := d.fields[text.FoldKey(key)]
	if value.items != nil {
		value.text = strings.Join(value.items, ",")
	}
	return regexp.MustCompile(`[^\s,"'()\[\]]+(\([^)]*\))?`).FindAllString(value.text, -1)
}

// ParseDocument splits a file's text. It never fails, because files that other agents accept are often not
// valid YAML: each key is parsed alone, and a value that YAML refuses is taken as it was written.
func ParseDocument(content string) Document {
	content = strings.ReplaceAll(text.Plain(content), "\r", "\n") // YAML and Markdown both end a line at a bare CR
	d := Document{Body: content, fields: map[string]field{}}
	opening, rest, _ := strings.Cut(strings.TrimSpace(content), "\n")
	if strings.TrimSpace(opening) != "---" {
		return d
	}
	var entries []string
	for line := range strings.Lines(rest) {
		rest = rest[len(line):]
		if strings.TrimRight(line, " \t\n") == "---" {
			d.Body = rest
			break
		}
		if startsEntry(line) || entries == nil {
			entries = append(entries, line)
		} else {
			entries[len(entries)-1] += line
		}
	}
	for _, entry := range entries {
		if key, value, _ := strings.Cut(entry, ":"); startsEntry(entry) {
			d.fields[text.FoldKey(strings.Trim(key, ` "'`))] = parseValue(value)
		}
	}
	return d
}

func startsEntry(line string) bool {
	key, _, found := strings.Cut(line, ":")
	return found && key != "" && !strings.ContainsAny(key[:1], "-#") && !strings.ContainsAny(strings.TrimRight(key, " "), " \t")
}

func parseValue(written string) field {
	var entry struct{ Value yaml.Node }
	if yaml.Unmarshal([]byte("value: "+written), &entry) != nil {
		return field{text: unwrap(fold(written))}
	}
	switch node := entry.Value; {
	case node.Tag == "!!null":
		return field{}
	case node.Kind == yaml.ScalarNode:
		return field{text: fold(node.Value)}
	case node.Kind == yaml.SequenceNode:
		// A hint such as [message] is meant as text, so a list has both forms.
		list := field{text: fold(written), items: []string{}}
		for _, item := range node.Content {
			list.items = append(list.items, fold(item.Value))
		}
		return list
	}
	return field{text: fold(written)}
}

// unwrap removes the quotes around a value that YAML refused, or the sign that starts a block.
func unwrap(value string) string {
	if n := len(value); n > 1 && value[0] == value[n-1] && strings.ContainsAny(value[:1], `"'`) {
		return value[1 : n-1]
	}
	if sign, rest, _ := strings.Cut(value, " "); slices.Contains([]string{"|", "|-", ">", ">-"}, sign) {
		return rest
	}
	return value
}

func fold(s string) string { return strings.Join(strings.Fields(s), " ") }
