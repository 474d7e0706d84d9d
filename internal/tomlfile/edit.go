package tomlfile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
)

// AddToList returns a file's text with a string added to the list at "table.key". Comments, order and line ends stay.
func AddToList(name, text, path, item string) (string, error) {
	table, key, _ := strings.Cut(path, ".")
	tree := map[string]any{}
	if _, err := Parse(name, text); err != nil {
		return "", err
	}
	_, _ = decode(text, &tree) // it has just been parsed
	table = spelling(tree, table)
	members, _ := tree[table].(map[string]any)
	if members == nil {
		members = map[string]any{}
	}
	key = spelling(members, key)
	list, _ := members[key].([]any)
	if slices.Contains(list, any(item)) {
		return text, nil
	}
	tree[table], members[key] = members, append([]any{item}, list...)
	wanted, err := json.Marshal(tree, json.Deterministic(true))
	if err != nil {
		return "", err
	}
	// TOML has many ways to write a table, and what looks like one may be in a comment or a string. So each likely edit
	// is parsed, and the one that gives the wanted values is taken.
	quoted, _ := json.Marshal(item) // a JSON string is a TOML string too
	for _, candidate := range edits(text, table, key, string(quoted), len(list) == 0) {
		if file, err := Parse(name, candidate); err == nil && bytes.Equal(file.json, wanted) {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("%s is written in a way that cannot be changed safely; add %s to %s yourself", name, quoted, path)
}

// spelling returns a key as the table has it.
func spelling(table map[string]any, key string) string {
	for written := range table {
		if fold(written) == fold(key) {
			return written
		}
	}
	return key
}

func edits(text, table, key, item string, emptyList bool) (candidates []string) {
	end := "\n"
	if strings.Contains(text, "\r\n") {
		end = "\r\n"
	}
	after := func(pattern, insertion string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringIndex(text, 20) {
			candidates = append(candidates, text[:match[1]]+insertion+text[match[1]:])
		}
	}
	line, element := key+" = ["+item+"]", item
	if !emptyList {
		element += ", "
	}
	after(regexp.QuoteMeta(key)+`["']?[ \t]*=[ \t]*\[`, element)
	after(`\[[ \t"']*`+regexp.QuoteMeta(table)+`[ \t"']*\][^\r\n]*`, end+line)
	after(regexp.QuoteMeta(table)+`["']?[ \t]*=[ \t]*\{`, " "+line+",")
	// A table that dotted keys have begun cannot have a header too.
	if regexp.MustCompile(`(?m)^[ \t"']*` + regexp.QuoteMeta(table) + `[ \t"']*\.`).MatchString(text) {
		candidates = append(candidates, table+"."+line+end+text)
	}
	if text != "" {
		text = strings.TrimSuffix(text, end) + end + end
	}
	return append(candidates, text+"["+table+"]"+end+line+end)
}
