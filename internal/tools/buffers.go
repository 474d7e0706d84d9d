package tools

import (
	"slices"
	"strings"
	"sync"

	"yoi/internal/text"
	"yoi/internal/tools/snapshot"
)

// maxSavedTexts is how many changes on disk an editor may lag behind.
const maxSavedTexts = 16

// A bufferMemory tells a buffer with unsaved work from one that the editor has not yet reloaded. An editor gives
// only its text, so the difference shows only in what the file held before.
type bufferMemory struct {
	host  Host
	mu    sync.Mutex
	files map[string]bufferState
}

type bufferState struct {
	// saved has the sums of texts that hold no unsaved work.
	saved [][32]byte
	// unsaved is the sum of a text that does, and base is that of the file on disk when it was first seen.
	unsaved, base [32]byte
	// diverged says that the file on disk has since changed under that work.
	diverged bool
	// current says that no command has changed the file since the buffer was last read.
	current bool
}

// sameText reports whether content has a sum. A buffer lacks the BOM and the line ends that its file has, so it may
// be seen in any of those forms.
func sameText(content string, sums ...[32]byte) bool {
	if len(sums) == 0 || slices.Contains(sums, checksum(content)) {
		return len(sums) > 0
	}
	plain := text.Plain(content)
	return slices.ContainsFunc([]string{"", "\r\n", text.BOM, text.BOM + "\r\n"}, func(style string) bool {
		return slices.Contains(sums, checksum(text.Restyle(plain, style)))
	})
}

func (m *bufferMemory) update(path string, change func(*bufferState)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.files == nil {
		m.files = map[string]bufferState{}
	}
	state := m.files[path]
	change(&state)
	m.files[path] = state
}

func (m *bufferMemory) forget(path string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.files, path)
}

// diverged reports whether the buffer, when it was last read, and the disk both had changes that the other lacked.
func (m *bufferMemory) diverged(path string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.files[path].diverged
}

// replaced notes that the disk has moved on from the text with a sum.
func (m *bufferMemory) replaced(path string, sum [32]byte) {
	m.update(path, func(state *bufferState) {
		if state.saved = append(state.saved, sum); len(state.saved) > maxSavedTexts {
			state.saved = slices.Delete(state.saved, 1, 2) // an editor that never reloads has the first
		}
	})
}

// written notes a text that the editor has taken, and may or may not have saved.
func (m *bufferMemory) written(t target, next string) {
	m.update(t.Path, func(state *bufferState) { *state = bufferState{current: true} })
	m.reconcile(t, content{text: next})
}

// changedOnDisk notes that a command has changed the file. The change log says how.
func (m *bufferMemory) changedOnDisk(path string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if state, known := m.files[path]; known {
		state.current = false
		m.files[path] = state
	}
}

// outdate is replaced, for a content that may have come from a buffer.
func (m *bufferMemory) outdate(t target, c content) {
	if c.buffer != "" {
		m.replaced(t.Path, checksum(c.text))
	}
}

// reconcile returns a buffer, or the disk's text in its place if the buffer only lags behind.
func (m *bufferMemory) reconcile(t target, c content) content {
	data, err := t.Head(maxFileBytes + 1)
	disk, sum := string(data), checksum(c.text)
	inStep := err == nil && text.Plain(disk) == text.Plain(c.text)
	m.update(t.Path, func(state *bufferState) {
		var earlier []snapshot.Version
		if !inStep && !state.current {
			earlier = m.earlierVersions(t.Path, content{text: disk, exists: err == nil})
		}
		for _, version := range earlier {
			state.saved = append(state.saved, version.Sum)
		}
		switch lagging := !inStep && sameText(c.text, state.saved...); {
		case inStep:
			*state = bufferState{saved: [][32]byte{sum}}
		case lagging && (err != nil || len(disk) > maxFileBytes):
			c, state.diverged = content{}, false // the caller turns to the disk, and learns why
		case lagging:
			c.text, state.diverged = text.Restyle(text.Plain(disk), c.text), false
		case state.unsaved == sum:
			state.diverged = err == nil && (state.diverged || state.base != checksum(disk))
		default:
			missed := slices.ContainsFunc(earlier, func(old snapshot.Version) bool { return lacksChange(c.text, old, disk) })
			*state = bufferState{unsaved: sum, base: checksum(disk), diverged: err == nil && missed}
		}
		state.current = !state.diverged // more typing does not settle it
	})
	return c
}

// earlierVersions returns those from which the session's changes led to what is on disk. They outlast a restart.
func (m *bufferMemory) earlierVersions(path string, disk content) (versions []snapshot.Version) {
	next := disk.version()
	for _, change := range slices.Backward(m.host.Changes().Latest(path)) {
		if !change.After.SameContent(next) && (versions != nil || !shows(disk.text, change.After)) || !change.Before.IsFile() {
			break
		}
		next, versions = change.Before, append(versions, change.Before)
	}
	return versions
}

// lacksChange reports whether a buffer was edited from an old version, and so shows nothing of the change since.
func lacksChange(buffer string, old snapshot.Version, now string) bool {
	before, err := old.Content()
	lines := func(s string) map[string]bool {
		set := map[string]bool{}
		for line := range strings.SplitSeq(text.Plain(s), "\n") {
			set[line] = true
		}
		return set
	}
	inBuffer, inOld, inNow := lines(buffer), lines(before), lines(now)
	added, removed, kept := false, false, false
	for line := range inNow {
		if added = added || !inOld[line]; !inOld[line] && inBuffer[line] {
			return false
		}
	}
	for line := range inOld {
		removed, kept = removed || !inNow[line], kept || !inNow[line] && inBuffer[line]
	}
	return err == nil && (kept || added && !removed)
}
