package auth

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/files"
)

const (
	byteOrderMark = "\uFEFF"
	// saveLockLimit bounds the wait for a lock that is held only while a file is written.
	saveLockLimit = 5 * time.Second
)

// errMalformed stands in for a decoder's error, which may quote a secret.
var errMalformed = errors.New("it is not the JSON that was expected")

func readFile(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	return bytes.TrimPrefix(data, []byte(byteOrderMark)), err
}

// readByProvider reads one of our own files, a JSON object with a member for each provider. A missing or empty file
// has none, and one of another form is errMalformed.
func readByProvider[T any](path string) (map[string]T, error) {
	data, err := readFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	members := map[string]T{}
	if len(bytes.TrimSpace(data)) > 0 && (json.Unmarshal(data, &members) != nil || members == nil) {
		return nil, errMalformed
	}
	return members, nil
}

// lockFile makes all processes take turns at one of our own files, and creates its folder.
func lockFile(path string, limit time.Duration) (io.Closer, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, cannotSave(path, err)
	}
	held, err := files.Lock(resolve(path)+".lock", limit)
	if err != nil {
		return nil, cannotSave(path, err)
	}
	return held, nil
}

// resolve follows symlinks, so that saving replaces a link's target and leaves the link.
func resolve(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// writeJSON replaces a file, for its owner only. A crash leaves the whole old version or the whole new one.
func writeJSON(path string, value any) error {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return errMalformed
	}
	temp, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.Write(append(data, '\n'))
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Rename(temp.Name(), path)
}

func cannotSave(file string, err error) error {
	return failure("cannot save %s: %w; check that its folder is writable", file, err)
}
