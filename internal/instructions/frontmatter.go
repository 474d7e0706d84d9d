package instructions

import "strings"

// frontMatter reads the top-level keys of a YAML header, each value folded to one line.
func frontMatter(content string) map[string]string {
	lines := strings.Split(strings.TrimSpace(content), "\n")
	if strings.TrimSpace(lines[0]) != "---" {
		return nil
	}
	fields, key := map[string]string{}, ""
	for _, line := range lines[1:] {
		if strings.TrimSpace(line) == "---" {
			break
		}
		if name, value, ok := strings.Cut(line, ":"); ok && line[0] != ' ' && line[0] != '\t' {
			key, line = strings.ToLower(strings.TrimSpace(name)), value
			if strings.Trim(value, " |>+-") == "" {
				continue
			}
		}
		fields[key] = strings.TrimSpace(fields[key] + " " + strings.TrimSpace(line))
	}
	for key, value := range fields {
		if n := len(value); n > 1 && value[0] == value[n-1] && strings.ContainsAny(value[:1], `"'`) {
			fields[key] = value[1 : n-1]
		}
	}
	return fields
}
