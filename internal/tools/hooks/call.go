package hooks

import (
	"errors"
	"maps"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/files"
	"yoi/internal/strictjson"
	"yoi/internal/tools/patch"
	"yoi/worker"
)

// A Call is a tool call, as hooks are shown it.
type Call struct {
	ID, Name, Input string
	// CommonName is what Claude Code calls the tool, and CommonArguments maps our arguments to its own. Hooks get both.
	CommonName      string
	CommonArguments map[string]string
	// Patch returns the patch that an input applies, if any, and the folder that its paths start from.
	Patch func(input string) (text, dir string)

	// shown has the views of Input, once a hook has needed them.
	shown []view
}

// A view is a call under the names that a hook may know.
type view struct {
	names []string
	input worker.Arguments
}

func quoted(s string) jsontext.Value {
	value, _ := jsontext.AppendQuote(nil, s) // what is not UTF-8 is replaced
	return value
}

func (c *Call) views(cwd string) []view {
	if c.shown == nil {
		c.shown = c.parseViews(cwd)
	}
	return c.shown
}

// parseViews starts with the call itself. A patch is also shown as a write or an edit of each file, since a hook
// that guards those must not be blind to a model that patches.
func (c *Call) parseViews(cwd string) []view {
	whole := view{names: []string{c.Name}, input: worker.Arguments{}}
	_ = json.Unmarshal([]byte(c.Input), &whole.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) // the worker has checked it
	if c.CommonName != "" {
		whole.names = []string{c.CommonName, c.Name}
	}
	for ours, common := range c.CommonArguments {
		var path string
		if value, given := whole.input[ours]; given && ours == "path" && json.Unmarshal(value, &path) == nil {
			whole.input[common] = quoted(files.Abs(cwd, path))
		} else if given {
			whole.input[common] = value
		}
	}
	views := []view{whole}
	if c.Patch == nil {
		return views
	}
	text, dir := c.Patch(c.Input)
	sections, _ := patch.Parse(text) // a patch that does not parse changes nothing
	for _, section := range sections {
		removed, inserted := section.Lines()
		for _, path := range []string{section.Path, section.MoveTo} {
			if path != "" {
				views = append(views, fileView(files.Abs(files.Abs(cwd, dir), path), section.Kind == patch.Add, removed, inserted))
			}
		}
	}
	return views
}

func fileView(path string, isNew bool, removed, inserted string) view {
	if isNew {
		return view{[]string{"Write", "write"}, worker.Arguments{"path": quoted(path), "file_path": quoted(path), "content": quoted(inserted)}}
	}
	return view{[]string{"Edit", "edit"}, worker.Arguments{
		"path": quoted(path), "file_path": quoted(path),
		"old_text": quoted(removed), "old_string": quoted(removed), "new_text": quoted(inserted), "new_string": quoted(inserted),
	}}
}

func (in input) arguments() worker.Arguments { return in.fields["tool_input"].(worker.Arguments) }

// differsFrom is false for a hook that gives no input, or gives back the one that it was shown.
func (in input) differsFrom(updated worker.Arguments) bool {
	return updated != nil && !maps.EqualFunc(in.arguments(), updated, strictjson.Equal)
}

// update gives the call a hook's input. Of an argument's two names, the one that the hook changed counts.
func (c *Call) update(shown input, updated worker.Arguments) (string, error) {
	if shown.file > 0 {
		return c.Input, errors.New("it wants to change the input, which it cannot do for one file of a patch; it must match apply_patch for that")
	}
	before, next := shown.arguments(), maps.Clone(updated)
	for ours, common := range c.CommonArguments {
		if value, given := next[common]; given && (next[ours] == nil || !strictjson.Equal(value, before[common])) {
			next[ours] = value
		}
		delete(next, common)
	}
	var encoded strings.Builder
	if err := json.MarshalWrite(&encoded, next, json.Deterministic(true)); err != nil {
		return c.Input, err
	}
	c.Input, c.shown = encoded.String(), nil
	return c.Input, nil
}
