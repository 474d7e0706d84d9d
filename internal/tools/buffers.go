package tools

import (
	"errors"
	"io/fs"
	"slices"
	"sync"

	"yoi/internal/text"
)

// maxSavedTexts is how many changes on disk an editor may lag behind.
const maxSavedTexts = 16

// A bufferMemory tells a buffer with unsaved work from one that the editor has not yet reloaded. An editor gives
// only its text, so the difference shows only in what the file held before.
type bufferMemory struct {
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
	m.update(t.Path, func(state *bufferState) {
		switch state.diverged = false; {
		case err == nil && text.Plain(disk) == text.Plain(c.text):
			*state = bufferState{saved: [][32]byte{sum}}
		case sameText(c.text, state.saved...) && (err != nil || len(disk) > maxFileBytes):
			c = content{} // the caller turns to the disk, and learns why
		case sameText(c.text, state.saved...):
			c.text = text.Restyle(text.Plain(disk), c.text)
		case state.unsaved == sum:
			state.diverged = state.base != checksum(disk) && !errors.Is(err, fs.ErrNotExist)
		default:
			*state = bufferState{unsaved: sum, base: checksum(disk)}
		}
	})
	return c
}
