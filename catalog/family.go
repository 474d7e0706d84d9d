package catalog

import (
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/strictjson"
)

// A Family gives settings to every model of a provider whose id matches a pattern.
type Family struct {
	// Match has patterns as for path.Match, except that * crosses slashes and letter case does not count.
	Match Names `json:"match"`
	// Settings is a model's table.
	Settings jsontext.Value `json:"settings"`
}

func match(pattern, id string) (bool, error) {
	plain := func(text string) string { return strings.ReplaceAll(strings.ToLower(text), "/", "\x00") }
	return path.Match(plain(pattern), plain(id))
}

// HasFamily reports whether one of the provider's families matches a model's id.
func (p *Provider) HasFamily(id string) bool { return len(p.familySettings(id)) > 0 }

func (p *Provider) familySettings(id string) (tables []jsontext.Value) {
	matches := func(pattern string) bool {
		matched, _ := match(pattern, id) // checkFamilies has refused bad patterns
		return matched
	}
	for _, f := range p.Families {
		if slices.ContainsFunc(f.Match, matches) {
			tables = append(tables, f.Settings)
		}
	}
	return tables
}

func (p *Provider) checkFamilies() error {
	for i, f := range p.Families[p.inherited:] {
		if err := p.checkFamily(f); err != nil {
			return strictjson.Under(err, "family", i)
		}
	}
	return nil
}

func (p *Provider) checkFamily(f Family) error {
	if len(f.Match) == 0 {
		return strictjson.Mistakef("match", "is required")
	}
	for _, pattern := range f.Match {
		if _, err := match(pattern, ""); err != nil {
			return strictjson.Mistakef("match", "has the malformed pattern %q", pattern)
		}
	}
	return strictjson.Under(p.checkTables(append(slices.Clone(p.defaults), f.Settings)...), "settings")
}
