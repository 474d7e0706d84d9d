package tools

import (
	"maps"
	"path/filepath"
	"slices"

	"yoi/internal/files"
)

// An author is a subagent, as the changer of files. The recorder's order guards it.
type author struct {
	// born is the recorder's clock when it started.
	born int
	// changed has the paths that it is known to have changed. shared has those that it changed, or may have, after
	// another subagent did.
	changed, shared map[string]bool
}

// A lastChange says who changed a path most recently. If commands overlapped, it may have been any of several.
type lastChange struct {
	at int
	by []*author
}

func (r *recorder) newAuthor() *author {
	r.order.Lock()
	defer r.order.Unlock()
	r.clock++
	return &author{born: r.clock, changed: map[string]bool{}, shared: map[string]bool{}}
}

// attribute notes who may have made some changes. Nil stands for the parent, which never works beside a subagent.
func (r *recorder) attribute(changes []Change, by ...*author) {
	if by = slices.DeleteFunc(by, func(a *author) bool { return a == nil }); len(by) == 0 {
		return
	}
	if r.lastChanges == nil {
		r.lastChanges = map[string]lastChange{}
	}
	r.clock++
	for _, change := range changes {
		if change.Real == "" || change.After.Mode.IsDir() {
			continue
		}
		last := r.lastChanges[change.Real]
		for _, a := range by {
			if len(by) == 1 {
				a.changed[change.Real] = true
			}
			if last.at > a.born && !slices.Contains(last.by, a) {
				a.shared[change.Real] = true
			}
		}
		r.lastChanges[change.Real] = lastChange{r.clock, by}
	}
}

// changedBy lists an author's paths as a model is shown them.
func (r *recorder) changedBy(a *author) (changed, shared []string) {
	r.order.Lock()
	defer r.order.Unlock()
	cwd := r.folders().cwd
	list := func(paths map[string]bool) (shown []string) {
		for _, path := range slices.Sorted(maps.Keys(paths)) {
			if files.Within(cwd, path) {
				path, _ = filepath.Rel(cwd, path)
			}
			shown = append(shown, path)
		}
		return shown
	}
	return list(a.changed), list(a.shared)
}
