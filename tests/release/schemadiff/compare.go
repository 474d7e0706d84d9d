package main

import (
	"cmp"
	"fmt"
	"slices"
)

// Who writes a value decides which changes are safe: the server may accept more than it did, and send less.
type writer int

const (
	anyone writer = iota // finds only what is a break whoever writes the value
	client
	server
)

type comparison struct {
	oldRoot, newRoot *schema
	writer           writer
	entered          map[[2]*schema]bool // types may contain themselves
}

// breaks lists the changes that can break a client that was written against the old schema.
func breaks(oldRoot, newRoot *schema) []string {
	var found []string
	check := func(w writer, path string, before, after *schema) {
		c := comparison{oldRoot, newRoot, w, map[[2]*schema]bool{}}
		found = append(found, c.value(path, before, after)...)
	}
	group := func(prefix string, before, after map[string]*schema, each func(path string, before, after *schema)) {
		for name := range before {
			if after[name] == nil {
				found = append(found, prefix+name+": removed")
			} else {
				each(prefix+name, before[name], after[name])
			}
		}
	}
	calls := func(caller, callee writer) func(string, *schema, *schema) {
		return func(path string, before, after *schema) {
			check(caller, path+".params", before.member("params"), after.member("params"))
			check(callee, path+".result", before.member("result"), after.member("result"))
		}
	}
	section := func(name string, each func(string, *schema, *schema)) {
		group(name+".", oldRoot.member(name).Properties, newRoot.member(name).Properties, each)
	}

	section("methods", calls(client, server))
	section("clientMethods", calls(server, client))
	for _, name := range []string{"notifications", "announcements"} {
		section(name, func(path string, before, after *schema) { check(server, path, before, after) })
	}
	check(server, "error", oldRoot.member("error"), newRoot.member("error"))
	// A generated client has a type for each of $defs, even for one that no message refers to.
	group("$defs.", oldRoot.Defs, newRoot.Defs, func(path string, before, after *schema) { check(anyone, path, before, after) })

	slices.Sort(found)
	return slices.Compact(found)
}

func (c comparison) value(path string, before, after *schema) (found []string) {
	pair := [2]*schema{before, after}
	if before == after || c.entered[pair] {
		return nil
	}
	c.entered[pair] = true
	defer delete(c.entered, pair)

	// An absent "items" or "additionalProperties" allows any value.
	oldForms, newForms := cmp.Or(before, &schema{}).forms(c.oldRoot, ""), cmp.Or(after, &schema{}).forms(c.newRoot, "")
	for _, old := range oldForms {
		if old.Type != "null" || c.writer == client {
			found = append(found, c.kept(path, old, newForms)...)
		}
	}
	for _, now := range newForms {
		// A new kind of object in a union is like a new enum value, which clients are told to ignore.
		known := slices.ContainsFunc(oldForms, func(old form) bool { return old.Type == now.Type || old.Type == "" })
		if c.writer == server && !known {
			found = append(found, fmt.Sprintf("%s: the server may now send %s", path, now))
		}
	}
	return found
}

// kept returns nothing if some new form can stand for the old one, and otherwise the faults of the closest.
func (c comparison) kept(path string, old form, newForms []form) []string {
	var closest []string
	for _, now := range newForms {
		wider := old.Type == "integer" && now.Type == "number"
		if c.writer != server && (wider || now.Type == "" && old.Enum == nil && old.Properties == nil) {
			return nil
		}
		if now.Type != old.Type || old.tag() != "" && !slices.Contains(now.member("type").Enum, old.tag()) {
			continue
		}
		at := path
		if old.def != "" && old.def == now.def {
			at = "$defs." + old.def // so that a type with many uses is reported once
		}
		found := slices.Concat(c.scalar(at, old, now), c.members(at, old, now),
			c.value(at+"[]", old.Items, now.Items), c.value(at+".*", old.Values, now.Values))
		if len(found) == 0 {
			return nil
		}
		if closest == nil || len(found) < len(closest) {
			closest = found
		}
	}
	if closest == nil {
		return []string{fmt.Sprintf("%s: can no longer be %s", path, old)}
	}
	return closest
}

func (c comparison) scalar(path string, old, now form) (found []string) {
	for _, value := range old.Enum {
		if !slices.Contains(now.Enum, value) {
			found = append(found, fmt.Sprintf("%s: the value %q is removed", path, value))
		}
	}
	if c.writer == client && old.Enum == nil && now.Enum != nil {
		found = append(found, fmt.Sprintf("%s: a client may now send only %q", path, now.Enum))
	}
	if old.Format != now.Format && (c.writer == client && now.Format != "" || c.writer == server && old.Format != "") {
		found = append(found, fmt.Sprintf("%s: the format changed from %q to %q", path, old.Format, now.Format))
	}
	return found
}

func (c comparison) members(path string, old, now form) (found []string) {
	for name, member := range old.Properties {
		if now.Properties[name] == nil {
			found = append(found, path+"."+name+": removed")
			continue
		}
		found = append(found, c.value(path+"."+name, member, now.Properties[name])...)
		if c.writer == server && slices.Contains(old.Required, name) && !slices.Contains(now.Required, name) {
			found = append(found, path+"."+name+": the server may now leave it out")
		}
	}
	for _, name := range now.Required {
		if c.writer == client && !slices.Contains(old.Required, name) {
			found = append(found, path+"."+name+": a client must now send it")
		}
	}
	return found
}
