package tools

import (
	"errors"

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
	return verdict, nil
}
