package tools

import (
	"errors"
	"fmt"
	"os"

	"yoi/internal/files"
	"yoi/internal/tools/permit"
)

// verdict applies the user's rules to the command, and to the paths among its arguments.
func (g *Gate) verdict(rules Rules, script permit.Script) (permit.Verdict, error) {
	verdict, places := rules.Command(script), g.places()
	if verdict == permit.Denied {
		return verdict, denial{errors.New("the user's deny_commands rule covers this command")}
	}
	for _, argument := range script.Arguments() {
		switch t, err := places.resolve(argument); {
		case err != nil: // not a path
		case t.is(places.rules.Denies):
			return verdict, deniedByRule(t)
		case verdict == permit.Allowed && t.is(places.secret):
			verdict = permit.Unmatched
		}
	}
	if len(rules.DenyPaths) > 0 {
		for mention := range script.Mentions(places.namedCwd) {
			if places.deniesMention(mention) {
				// The path may come from a wildcard, and the model is not to learn a denied name.
				return verdict, denial{fmt.Errorf("the user's deny_paths rule covers a path that %s leads to", mention.Word)}
			}
		}
	}
	return verdict, nil
}

// deniesMention asks for more than a match, because most words are not paths: something denied must be on the disk.
func (p *places) deniesMention(mention permit.Mention) bool {
	t, err := p.resolve(mention.Path)
	if err != nil || !t.is(p.rules.Denies) {
		return false
	}
	info, err := os.Stat(t.Path)
	if err != nil {
		return p.rules.Denies(files.At(t.Path).Root)
	}
	// Searching * is as ordinary as searching the folder itself, which no rule stops.
	return !mention.Sweeping || !info.IsDir()
}
