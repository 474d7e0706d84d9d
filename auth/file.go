package auth

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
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
