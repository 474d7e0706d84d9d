package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

var inMarkdown = notation{
	scalars: map[string]string{
		"string": "string", "integer": "integer", "number": "number", "boolean": "boolean", "null": "null",
		"object": "object", "any": "any", "date-time": "time",
	},
	link: link, list: "list of %s", dict: "map of %s", values: "one of `%s`", or: " or ", comma: "`, `",
}

// groups are the types whose members are part of several others, and are listed once.
var groups = []string{"Envelope", "Settings", "Outcome", "Call"}

type reference struct {
	page
	root *schema
	// shown has the types that appear under their method.
	shown map[string]bool
}

func markdown(root *schema) string {
	r := &reference{root: root, shown: map[string]bool{}}
	r.line("\n## Methods\n\n`?` marks a member that may be absent. Times are RFC 3339. `yoi-server schema` prints all this as a JSON Schema.")
	r.methods(root.Properties["methods"])
	r.line("\n## Requests to the client")
	r.methods(root.Properties["clientMethods"])
	r.line("\n## Notifications to the client\n\nEach also has the members of %s.", link("Envelope"))
	r.notifications(root.Properties["notifications"])
	r.line("\n## Notifications without a session\n\nA client gets only those that it has asked for.")
	r.notifications(root.Properties["announcements"])
	r.line("\n## Types")
	for name, s := range definitions(root) {
		if r.shown[name] {
			continue
		}
		r.line("\n### %s", name)
		if s.Type == "object" {
			r.doc("\n%s", s)
			r.table("Members", name)
		} else {
			r.line("\n%s", strings.TrimSpace(s.Description+" It is "+markdownType(s)+"."))
		}
	}
	return r.String()
}

func (r *reference) methods(table *schema) {
	for name, m := range members(table) {
		r.line("\n### `%s`", name)
		r.doc("\n%s", m)
		r.inline("Params", refName(m.Properties["params"]))
		r.inline("Result", refName(m.Properties["result"]))
	}
}

func (r *reference) notifications(table *schema) {
	for name, params := range members(table) {
		r.line("\n### `%s`", name)
		r.doc("\n%s", r.root.Defs[refName(params)])
		r.inline("Params", refName(params))
	}
}

func (r *reference) inline(heading, name string) {
	if slices.Contains(groups, name) {
		r.line("\n%s: %s.", heading, link(name))
		return
	}
	r.shown[name] = true
	r.table(heading, name)
}

// table lists a type's members: in a table if any needs explaining, and otherwise in a sentence.
func (r *reference) table(heading, name string) {
	s := r.root.Defs[name]
	own, included := r.split(name)
	var rows, phrases []string
	explained := false
	for key, member := range inOrder(own, s.Properties) {
		label := "`" + key + optionalMark(s, key) + "`"
		rows = append(rows, fmt.Sprintf("| %s | %s | %s |", label, markdownType(member), member.Description))
		phrases = append(phrases, fmt.Sprintf("%s (%s)", label, markdownType(member)))
		explained = explained || member.Description != ""
	}
	for _, group := range included {
		rows = append(rows, fmt.Sprintf("| … | %s | All of its members. |", link(group)))
		phrases = append(phrases, "the members of "+link(group))
	}
	if explained {
		r.line("\n| %s | Type | |\n|---|---|---|\n%s", heading, strings.Join(rows, "\n"))
	} else {
		r.line("\n%s: %s.", heading, cmp.Or(strings.Join(phrases, ", "), "none"))
	}
}

// split returns a type's own members, and the groups that hold its others. The envelope goes without saying.
func (r *reference) split(name string) (own, included []string) {
	s := r.root.Defs[name]
	own = slices.Clone(s.PropertyOrder)
	for _, group := range groups {
		g := r.root.Defs[group]
		lacks := func(key string) bool {
			return s.Properties[key] == nil || s.Properties[key].Description != g.Properties[key].Description
		}
		if group == name || slices.ContainsFunc(g.PropertyOrder, lacks) {
			continue
		}
		own = slices.DeleteFunc(own, func(key string) bool { return g.Properties[key] != nil })
		if group != "Envelope" {
			included = append(included, group)
		}
	}
	return own, included
}

func link(name string) string { return "[" + name + "](#" + strings.ToLower(name) + ")" }

func markdownType(s *schema) string {
	if len(s.Enum) == 1 {
		return fmt.Sprintf("`%s`", s.Enum[0])
	}
	return strings.ReplaceAll(inMarkdown.write(s), `"`, "")
}
