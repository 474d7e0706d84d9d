package snapshot

import (
	"bytes"
	"fmt"
	"os"
	"sync/atomic"
)

// smallBytes is the size up to which a file may use the last quarter of a pack, so that data cannot crowd out source.
const smallBytes = 256 << 10

// A pack is one temporary file, to which contents are appended. One that has been replaced may still be needed by the
// snapshot before a running command, so it is left to the garbage collector to close.
type pack struct {
	file  *os.File
	limit int64
	size  atomic.Int64
}

// A blob is one content in a pack.
type blob struct {
	pack         *pack
	offset, size int64
}

func newPack(dir string, limit int64) (*pack, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	file, err := newPackFile(dir)
	if err != nil {
		return nil, err
	}
	return &pack{file: file, limit: limit}, nil
}

func (p *pack) hasRoom(size int64) error {
	limit := p.limit
	if size > smallBytes {
		limit -= limit / 4
	}
	if p.size.Load()+size > limit {
		return fmt.Errorf("the workspace's files take more than the limit of %d MiB", p.limit>>20)
	}
	return nil
}

func (p *pack) add(data []byte) (blob, error) {
	size := int64(len(data))
	b := blob{p, p.size.Add(size) - size, size}
	_, err := p.file.WriteAt(data, b.offset)
	return b, err
}

func (b blob) read() ([]byte, error) {
	data := make([]byte, b.size)
	_, err := b.pack.file.ReadAt(data, b.offset)
	return data, err
}

func (b blob) holds(data []byte) bool {
	if b.pack == nil || b.size != int64(len(data)) {
		return false
	}
	kept, err := b.read()
	return err == nil && bytes.Equal(kept, data)
}
