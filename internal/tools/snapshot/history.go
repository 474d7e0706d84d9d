package snapshot

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"yoi/internal/files"
	"yoi/internal/text"
	"yoi/llm"
)

const (
	// maxSessionBytes bounds what the store keeps for the commands of one session.
	maxSessionBytes = 1 << 30
	// maxNewBytes bounds the new contents that are kept for one command. They serve only to show diffs.
	maxNewBytes = 8 << 20
	// maxDiffBytes bounds the texts of one turn's diffs.
	maxDiffBytes = 16 << 20
)

// Bound trims the changes of one command to fit the store, which has so many bytes for its session already.
func Bound(changes []Change, kept int64) []Change {
	changes, room := slices.Clone(changes), maxNewBytes
	for i, change := range changes {
		if kept += int64(change.Before.Size); change.After.Size > room {
			changes[i].After.Read = nil
		} else {
			room -= change.After.Size
		}
	}
	if kept <= maxSessionBytes || !slices.ContainsFunc(changes, func(c Change) bool { return c.Gap == "" }) {
		return changes
	}
	// Half of a move would lose the file, so none of it is kept.
	return []Change{{ByCommand: true, Gap: fmt.Sprintf("a command is not covered, because the session's commands have replaced more than %d MiB", maxSessionBytes>>20)}}
}

// Without takes out of a command's changes those that someone else is known to have made meanwhile.
func Without(changes, others []Change) (own []Change) {
	theirs := map[string][]Change{}
	for _, history := range ByPath(others) {
		theirs[history[0].Real] = history
	}
	for _, change := range changes {
		switch history := theirs[change.Real]; {
		case history == nil || change.Gap != "":
			own = append(own, change)
		case !change.Before.SameContent(history[0].Before) || !change.After.SameContent(history[len(history)-1].After):
			own = append(own, Change{Real: change.Real, ByCommand: true, Gap: "another session changed it while the command ran"})
		}
	}
	return own
}

// ByPath groups changes by their real paths, in the order of each one's first change. It leaves out the gaps.
func ByPath(changes []Change) (histories [][]Change) {
	index := map[string]int{}
	for _, change := range changes {
		if change.Gap != "" {
			continue
		}
		if change.Real == "" {
			change.Real = files.RealOrSame(change.Path)
		}
		at, known := index[change.Real]
		if !known {
			at, index[change.Real], histories = len(histories), len(histories), append(histories, nil)
		}
		histories[at] = append(histories[at], change)
	}
	return histories
}

// Diffs returns the net change of each file and link.
func Diffs(changes []Change) (diffs []llm.Diff) {
	room := maxDiffBytes
	for _, history := range ByPath(changes) {
		first := history[0]
		before, after := asFile(first.Before), asFile(history[len(history)-1].After)
		if before.Same(after) {
			continue
		}
		if after.Exists && after.Read == nil {
			if now, err := Look(first.Real); err == nil && now.SameContent(after) {
				after.Read = now.Read
			}
		}
		diff := llm.Diff{Path: first.Path, Deleted: !after.Exists}
		old, next, omitted := texts(before, after, &room)
		if diff.NewText = next; before.Exists {
			diff.OldText = &old
		}
		diff.Note = strings.Join(slices.DeleteFunc([]string{describeModes(before, after), omitted}, func(s string) bool { return s == "" }), "; ")
		diffs = append(diffs, diff)
	}
	return diffs
}

// asFile takes a folder for no file at all.
func asFile(v Version) Version {
	if v.Mode.IsDir() {
		return Version{}
	}
	return v
}

// texts returns both contents, or says why it does not.
func texts(before, after Version, room *int) (old, next, omitted string) {
	const tooLarge = "the texts are left out, because the turn changed too much"
	if *room <= 0 {
		return "", "", tooLarge
	}
	old, oldErr := before.Content()
	next, nextErr := after.Content()
	switch {
	case oldErr != nil || nextErr != nil:
		return "", "", "the texts are left out, because one of them was not kept"
	case !text.IsText(old) || !text.IsText(next):
		return "", "", "the texts are left out, because the file is not UTF-8 text"
	}
	if *room -= len(old) + len(next); *room < 0 {
		return "", "", tooLarge
	}
	return old, next, ""
}

func describeModes(before, after Version) string {
	switch {
	case after.Mode.Type() == fs.ModeSymlink:
		return "it is a symbolic link, and its text is its target"
	case before.Mode.Type() == fs.ModeSymlink:
		return "it was a symbolic link, and its old text is its target"
	case before.HasMode && after.HasMode && before.Mode != after.Mode:
		return fmt.Sprintf("its mode changed from %v to %v", before.Mode, after.Mode)
	}
	return ""
}
