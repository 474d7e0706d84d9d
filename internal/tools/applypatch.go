package tools

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/text"
	"yoi/internal/tools/patch"
	"yoi/worker"
)

// maxPatchSections bounds the files that are held in memory and shown in one approval.
const maxPatchSections = 200

type patchInput struct {
	Input string `json:"input"`
}

func (w *Workspace) applyPatch(ctx context.Context, _ worker.ToolCall, in patchInput) (Action, error) {
	return w.planPatch(ctx, in.Input, "")
}

// A patchStep is a section with its paths resolved. Unless it moves the file, to is from.
type patchStep struct {
	patch.Section
	from, to target
}

// planPatch takes relative paths from dir, which is itself relative to the workspace.
func (w *Workspace) planPatch(ctx context.Context, input, dir string) (Action, error) {
	if len(input) > maxFileBytes {
		return Action{}, fmt.Errorf("the patch is over the limit of %d MiB; split it", maxFileBytes>>20)
	}
	sections, err := patch.Parse(input)
	if err != nil {
		return Action{}, err
	} else if len(sections) > maxPatchSections {
		return Action{}, fmt.Errorf("the patch has %d sections, and the limit is %d; split it", len(sections), maxPatchSections)
	}
	access := patchAccess{text: input}
	resolve := func(path string, mayRespell bool) (target, error) {
		if dir != "" && !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") {
			path = dir + "/" + path
		}
		// A file that an earlier section makes does not exist yet, and must not be taken for a similar one.
		if mayRespell && !slices.ContainsFunc(access.targets, func(t target) bool { return t.named == files.Abs(w.cwd, path) }) {
			path = w.respell(path)
		}
		t, err := w.resolveFile(path)
		if !slices.ContainsFunc(access.targets, func(other target) bool { return other.named == t.named }) {
			access.targets = append(access.targets, t)
		}
		return t, err
	}
	steps := make([]patchStep, len(sections))
	for i, section := range sections {
		from, fromErr := resolve(section.Path, section.Kind == patch.Update)
		to, toErr := from, error(nil)
		if section.MoveTo != "" {
			to, toErr = resolve(section.MoveTo, false)
		}
		if err := cmp.Or(fromErr, toErr); err != nil {
			return Action{}, err
		}
		steps[i] = patchStep{section, from, to}
	}
	set := &changeSet{workspace: w, listsDiffs: true, work: func(ctx context.Context, set *changeSet) (string, target, error) {
		report := []string{"Patched:"}
		for _, step := range steps {
			line, err := step.apply(ctx, set)
			if err != nil {
				return "", step.from, fmt.Errorf("%w\nNo file was changed.", err) //nolint:revive,staticcheck // it follows the lines that were sought
			}
			report = append(report, line)
		}
		return strings.Join(report, "\n"), target{}, nil
	}}
	return set.action(ctx, access), nil
}

// apply changes the set, and returns the step's line of the report.
func (s patchStep) apply(ctx context.Context, set *changeSet) (string, error) {
	file, err := set.file(ctx, s.from)
	if err != nil {
		return "", err
	}
	leaves := s.Kind == patch.Delete || s.to.Path != s.from.Path
	info, err := os.Lstat(s.from.named)
	switch {
	case s.Kind != patch.Add && !file.next.exists:
		return "", fmt.Errorf("%s does not exist", s.from.shown)
	case leaves && err == nil && info.Mode()&fs.ModeSymlink != 0:
		return "", fmt.Errorf("%s is a link; use the shell to delete or move it", s.Path)
	case s.Kind == patch.Delete:
		file.next = content{}
		return "D " + s.from.shown, nil
	}
	next, notes, err := s.Apply(file.next.text)
	if err == nil && s.Kind == patch.Update && next != file.next.text {
		err = checkText(s.from, file.next)
	}
	if err == nil {
		err = set.workspace.checkPasted(s.from, file.next, addedLines(file.next.text, next))
	}
	if err != nil {
		return "", fmt.Errorf("%s: %w", s.from.shown, err)
	}
	line := "M " + s.from.shown
	switch {
	case s.Kind == patch.Add:
		line, err = "A "+s.from.shown, set.workspace.create(file, text.Restyle(next, file.next.text))
	case leaves:
		line, err = line+" -> "+s.to.shown, s.move(ctx, set, file, next)
	default:
		file.next.text = next
	}
	return strings.Join(append([]string{line}, notes...), "\n  "), err
}

// addedLines returns the lines of next that old does not have.
func addedLines(old, next string) string {
	had := map[string]bool{}
	for line := range strings.Lines(old) {
		had[line] = true
	}
	var added strings.Builder
	for line := range strings.Lines(next) {
		if !had[line] {
			added.WriteString(line)
		}
	}
	return added.String()
}

func (s patchStep) move(ctx context.Context, set *changeSet, from *fileChange, next string) error {
	to, err := set.file(ctx, s.to)
	if err != nil {
		return err
	}
	if to.mode = from.mode; from.old.exists {
		if info, err := os.Stat(s.from.Path); err == nil {
			to.mode = info.Mode()
		}
		if disk, err := s.from.Head(maxFileBytes); err == nil && from.old.buffer != "" {
			next = text.Restyle(next, string(disk)) // a buffer lacks its file's BOM and line ends
		}
	}
	from.next = content{}
	return set.workspace.create(to, next)
}

// create puts a text in a file's place, under the same guard as the write tool.
func (w *Workspace) create(file *fileChange, next string) error {
	if file.next.exists && file.old.exists {
		if err := w.checkReplace(file.target, file.old); err != nil {
			return err
		}
	}
	file.next = content{text: next, exists: true}
	return nil
}
