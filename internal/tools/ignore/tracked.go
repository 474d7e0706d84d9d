package ignore

import (
	"bytes"
	"encoding/binary"
	"os"
	"path/filepath"
	"time"

	"yoi/internal/files"
)

const maxIndexBytes = 64 << 20

// Tracked is the paths that git tracks or has tracked, which no rule ignores. It reads git's index itself, because
// running git would run whatever a repository's configuration names. The zero value is empty.
type Tracked struct {
	paths    map[string]bool
	modified time.Time
	size     int64
}

// Has reports whether an absolute path is tracked, or is a folder above one that is.
func (t *Tracked) Has(path string) bool { return t.paths[path] }

// Update adds what the repository around dir tracks now. Nothing is ever removed, so that `git rm` is seen as a deletion.
func (t *Tracked) Update(dir string) {
	top := files.Lineage(dir)[0]
	gitDir := filepath.Join(top, ".git")
	if target, err := files.GitPointer(gitDir, "gitdir:"); err == nil {
		gitDir = target
	}
	index := filepath.Join(gitDir, "index")
	info, err := os.Stat(index)
	if err != nil || info.ModTime().Equal(t.modified) && info.Size() == t.size {
		return
	}
	if t.modified, t.size = info.ModTime(), info.Size(); t.paths == nil {
		t.paths = map[string]bool{}
	}
	data, _ := files.At(index).Head(maxIndexBytes)
	names, ok := indexNames(data, 20)
	if !ok {
		names, _ = indexNames(data, 32) // a repository that uses SHA-256
	}
	for _, name := range names {
		for path := filepath.Join(top, name); !t.paths[path] && len(path) > len(dir); path = filepath.Dir(path) {
			t.paths[path] = true
		}
	}
}

// indexNames reads an index of version 2, 3 or 4, as gitformat-index(5) describes it.
func indexNames(data []byte, hashBytes int) (names []string, ok bool) {
	const header, statBytes, extended, lengthBits = 12, 40, 0x4000, 0xFFF
	if len(data) < header || string(data[:4]) != "DIRC" {
		return nil, false
	}
	compressed, count, name := binary.BigEndian.Uint32(data[4:]) == 4, binary.BigEndian.Uint32(data[8:]), ""
	for data = data[header:]; count > 0; count-- {
		at := statBytes + hashBytes + 2
		if len(data) < at+2 {
			return nil, false
		}
		flags, shared := binary.BigEndian.Uint16(data[at-2:]), 0
		if flags&extended != 0 {
			at += 2
		}
		if compressed {
			dropped, size := varint(data[at:])
			at, shared = at+size, len(name)-dropped
		}
		length := bytes.IndexByte(data[at:], 0)
		if length < 0 || shared < 0 || shared > len(name) || min(shared+length, lengthBits) != int(flags&lengthBits) {
			return nil, false
		}
		name = name[:shared] + string(data[at:at+length])
		if names, at = append(names, name), at+length+1; !compressed {
			at = (at + 7) &^ 7
		}
		data = data[min(at, len(data)):]
	}
	return names, true
}

// varint reads git's own kind, in which each further byte adds one to those before it.
func varint(data []byte) (value, size int) {
	for value = -1; size < min(len(data), 4); {
		b := data[size]
		if value, size = (value+1)<<7|int(b&0x7F), size+1; b < 0x80 {
			break
		}
	}
	return value, size
}
