package tools

import (
	"cmp"
	"math"
	"slices"
	"sync"
)

// pastTheEnd is the number of the line that follows a file's last.
const pastTheEnd = math.MaxInt

// A span is the lines from first up to, but without, next.
type span struct{ first, next int }

// seenLines records which lines of each file the model knows. It may replace only a file that it knows whole.
type seenLines struct {
	mu    sync.Mutex
	files map[string]seenFile
}

type seenFile struct {
	sum   [32]byte
	spans []span // in order
}

// add records lines of a file, and forgets those of any other content.
func (s *seenLines) add(path, content string, lines span) {
	sum := checksum(content)
	s.mu.Lock()
	defer s.mu.Unlock()
	spans := []span{lines}
	if file := s.files[path]; file.sum == sum {
		spans = append(spans, file.spans...)
	}
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	if s.files == nil {
		s.files = map[string]seenFile{}
	}
	s.files[path] = seenFile{sum, slices.Compact(spans)}
}

// firstUnseen returns the first line that the model does not know: pastTheEnd if it knows all, and 0 if it has
// not read this content at all.
func (s *seenLines) firstUnseen(path, content string) int {
	sum := checksum(content)
	s.mu.Lock()
	defer s.mu.Unlock()
	file := s.files[path]
	if file.sum != sum {
		return 0
	}
	line := 1
	for _, lines := range file.spans {
		if lines.first <= line {
			line = max(line, lines.next)
		}
	}
	return line
}
