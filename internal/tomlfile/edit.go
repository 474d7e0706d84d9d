package tomlfile

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An edit changes one key, at the top or in a table, and keeps the file's comments, order and line ends.
//
// TOML has many ways to write a table, and what looks like a key may be in a comment or a string. So each likely
// change of the text is parsed, and the one that gives the wanted values is taken.
type edit struct {
	name, text, path string
	// table and key are spelled as in the file. The table is "" at the top.
	table, key string
	tree       map[string]any
	// members is the table's part of tree.
	members map[string]any
	end     string
}

// maxTries bounds the places at which a change is tried.
const maxTries = 50

func newEdit(name, text, path string) (*edit, error) {
	if _, err := Parse(name, text); err != nil {
		return nil, err
	}
	e := &edit{name: name, text: text, path: path, key: path, tree: map[string]any{}, end: "\n"}
	if strings.Contains(text, "\r\n") {
		e.end = "\r\n"
	}
	_, _ = decode(text, &e.tree) // it has just been parsed
	e.members = e.tree
	if table, key, nested := strings.Cut(path, "."); nested {
		e.table, e.key = spelling(e.tree, table), key
		if e.members, _ = e.tree[e.table].(map[string]any); e.members == nil {
			e.members = map[string]any{}
			e.tree[e.table] = e.members
		}
	}
	e.key = spelling(e.members, e.key)
	return e, nil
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

// AddToList returns a file's text with a string added to the list at "table.key".
func AddToList(name, text, path, item string) (string, error) {
	e, err := newEdit(name, text, path)
	if err != nil {
		return "", err
	}
	list, _ := e.members[e.key].([]any)
	if slices.Contains(list, any(item)) {
		return text, nil
	}
	e.members[e.key] = append([]any{item}, list...)
	element := literal(item)
	if len(list) > 0 {
		element += ", "
	}
	return e.choose("add "+literal(item)+" to", e.after(e.keyPattern()+`\[`, element), e.insertions(literal([]string{item})))
}

// Set returns a file's text with a string, a number or a list of strings at "key" or "table.key". Nil removes the key.
func Set(name, text, path string, value any) (string, error) {
	e, err := newEdit(name, text, path)
	if err != nil {
		return "", err
	}
	old, exists := e.members[e.key]
	switch {
	case value == nil && !exists || value != nil && literal(old) == literal(value):
		return text, nil
	case value == nil:
		delete(e.members, e.key)
		return e.choose("remove", e.replacements(""))
	}
	e.members[e.key] = value
	return e.choose("give the value "+literal(value)+" to", e.replacements(literal(value)), e.insertions(literal(value)))
}

// literal writes a value as TOML, which for these types is JSON.
func literal(value any) string {
	data, _ := json.Marshal(value, jsontext.SpaceAfterComma(true))
	return string(data)
}

func (e *edit) choose(change string, candidates ...[]string) (string, error) {
	wanted := e.values(e.tree)
	for _, candidate := range slices.Concat(candidates...) {
		tree := map[string]any{}
		if _, err := decode(candidate, &tree); err == nil && bytes.Equal(e.values(tree), wanted) {
			return candidate, nil
		}
	}
	return "", fmt.Errorf("%s is written in a way that cannot be changed safely; %s %s yourself", e.name, change, e.path)
}

// values makes a tree comparable. The table may stay or go once it is empty.
func (e *edit) values(tree map[string]any) []byte {
	if table, ok := tree[e.table].(map[string]any); ok && len(table) == 0 {
		delete(tree, e.table)
	}
	data, _ := json.Marshal(tree, json.Deterministic(true)) // Parse has encoded the same values
	return data
}

func (e *edit) keyPattern() string {
	return `["']?` + regexp.QuoteMeta(e.key) + `["']?[ \t]*=[ \t]*`
}

func (e *edit) after(pattern, insertion string) (candidates []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringIndex(e.text, maxTries) {
		candidates = append(candidates, e.text[:match[1]]+insertion+e.text[match[1]:])
	}
	return candidates
}

// insertions returns the ways to add the key.
func (e *edit) insertions(value string) []string {
	line, table, text := e.key+" = "+value, regexp.QuoteMeta(e.table), e.text
	// Comments that stand apart at the top are about the whole file, and so is an editor's #:schema.
	heading := regexp.MustCompile(`^(?:[ \t]*#.*\n)+[ \t]*\r?\n|^(?:#:.*\n)+`).FindString(text)
	atTop := func(line string) string { return heading + line + e.end + text[len(heading):] }
	if e.table == "" {
		return []string{atTop(line)}
	}
	inline := table + `["']?[ \t]*=[ \t]*\{`
	candidates := slices.Concat(e.after(`\[[ \t"']*`+table+`[ \t"']*\][^\r\n]*`, e.end+line),
		e.after(inline, " "+line+" "), e.after(inline, " "+line+","))
	// A table that dotted keys have begun cannot have a header too.
	if regexp.MustCompile(`(?m)^[ \t"']*` + table + `[ \t"']*\.`).MatchString(text) {
		candidates = append(candidates, atTop(e.table+"."+line))
	}
	if text != "" {
		text = strings.TrimSuffix(text, e.end) + e.end + e.end
	}
	return append(candidates, text+"["+e.table+"]"+e.end+line+e.end)
}

// replacements returns the ways to give the key another value, or with "" to remove it.
func (e *edit) replacements(value string) (candidates []string) {
	dotted := `(?:["']?` + regexp.QuoteMeta(e.table) + `["']?[ \t]*\.[ \t]*)?`
	for _, match := range regexp.MustCompile(dotted+e.keyPattern()).FindAllStringIndex(e.text, maxTries) {
		old := valueAt(e.text[match[1]:])
		lineStart := strings.LastIndexByte(e.text[:match[0]], '\n') + 1
		above, indent, rest := e.text[:lineStart], e.text[lineStart:match[0]], e.text[match[1]+len(old):]
		for _, comment := range commentsIn(old) {
			above += comment + e.end
		}
		if value != "" {
			candidates = append(candidates, above+e.text[lineStart:match[1]]+value+rest)
			continue
		}
		rest = strings.TrimLeft(rest, " \t,")
		if next, endsLine := strings.CutPrefix(strings.TrimPrefix(rest, "\r"), "\n"); endsLine && strings.TrimSpace(indent) == "" {
			indent, rest = "", next
		} else if last, hasComma := strings.CutSuffix(strings.TrimRight(indent, " \t"), ","); hasComma && strings.HasPrefix(rest, "}") {
			indent = last + " "
		}
		candidates = append(candidates, above+indent+rest)
	}
	return candidates
}

func isValue(text string) bool {
	_, err := decode("key = "+text, new(map[string]any))
	return err == nil
}

var valueEnds = regexp.MustCompile(`["']+|\]|^[\w.+-]+`)

// valueAt returns the value with which a text starts.
func valueAt(text string) string {
	for _, end := range valueEnds.FindAllStringIndex(text, 10*maxTries) {
		if isValue(text[:end[1]]) {
			return text[:end[1]]
		}
	}
	return ""
}

// commentsIn returns those inside a list of several lines.
func commentsIn(list string) (comments []string) {
	for i := 0; i < len(list); i++ {
		if list[i] == '#' && isValue(list[:i]+"]") {
			comment, _, _ := strings.Cut(list[i:], "\n")
			comments, i = append(comments, strings.TrimSuffix(comment, "\r")), i+len(comment)
		}
	}
	return comments
}
