package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/internal/tomlfile"
)

// Values are the keys that a client may read and save. Nil is no value.
type Values struct {
	Model    *string                  `json:"model,omitzero"`
	Fallback *[]string                `json:"fallback,omitzero"`
	Mode     *protocol.PermissionMode `json:"permission_mode,omitzero"`
	Daily    *float64                 `json:"budget.daily_usd,omitzero"`
	Monthly  *float64                 `json:"budget.monthly_usd,omitzero"`
}

// Values returns those in force.
func (c *Config) Values() Values {
	v := Values{Mode: &c.PermissionMode, Daily: c.Budget.Daily, Monthly: c.Budget.Monthly}
	if c.Model != "" {
		v.Model = &c.Model
	}
	if c.Fallback != nil {
		v.Fallback = &c.Fallback
	}
	return v
}

// Check finds the mistakes that need no catalog.
func (v Values) Check() error {
	isBlank := func(name string) bool { return strings.TrimSpace(name) == "" }
	switch {
	case v.Model != nil && isBlank(*v.Model):
		return strictjson.Mistakef("model", "must not be empty; null removes it")
	case v.Fallback != nil && slices.ContainsFunc(*v.Fallback, isBlank):
		return strictjson.Mistakef("fallback", "must not have an empty name")
	}
	return cmp.Or(strictjson.OneOf("permission_mode", *cmp.Or(v.Mode, new(protocol.ModeAsk)), protocol.PermissionModes()...),
		atLeast("budget.daily_usd", *cmp.Or(v.Daily, new(0.0)), 0), atLeast("budget.monthly_usd", *cmp.Or(v.Monthly, new(0.0)), 0))
}

// Save writes values into config.toml by their keys, and removes those that are nil. It writes nothing if the file
// would have a mistake afterwards, since the values would not come into force.
func (d Dirs) Save(values map[string]any) error {
	return d.edit("cannot save the settings: %w. The file and its folder must both be writable", func(text string) (_ string, err error) {
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if text, err = tomlfile.Set(d.File(), text, key, values[key]); err != nil {
				return "", err
			}
		}
		_, err = parse(d.File(), text)
		return text, err
	})
}
