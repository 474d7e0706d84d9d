package config

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"yoi/internal/files"
	"yoi/internal/tomlfile"
	"yoi/internal/tools"
)

// SetModel writes the default model into config.toml, and leaves the rest of the file as it is.
func (d Dirs) SetModel(model string) error {
	line := strings.ReplaceAll("model = "+strconv.Quote(model), "%", "%%")
	return d.edit("cannot save the default model: %w. The file and its folder must both be writable; or put this line at the top of it yourself: "+line,
		func(text string) (string, error) { return tomlfile.Set(d.File(), text, "model", model) })
}

// SaveGrants adds rules to config.toml, and leaves the rest of the file as it is.
func (d Dirs) SaveGrants(grants []tools.Grant) error {
	return d.edit("cannot save the rule: %w", func(text string) (_ string, err error) {
		for i := 0; i < len(grants) && err == nil; i++ {
			text, err = tomlfile.AddToList(d.File(), text, string(grants[i].Kind), grants[i].Rule)
		}
		return text, err
	})
}

// lockLimit is how long a change waits for another process's, since all later requests wait for it.
const lockLimit = 5 * time.Second

// lock leaves no file in the configuration's folder, since people publish those.
func (d Dirs) lock() (unlock func(), err error) {
	if err := cmp.Or(os.MkdirAll(d.State, 0o700), os.MkdirAll(d.Config, 0o700)); err != nil {
		return nil, err
	}
	state, err := files.Lock(filepath.Join(d.State, "config.lock"), lockLimit)
	if err != nil {
		return nil, err
	}
	// This keeps out processes with another state folder. Windows and NFS cannot lock a folder.
	folder, err := files.Lock(filepath.Dir(files.RealOrSame(d.File())), lockLimit, flock.SetFlag(os.O_RDONLY))
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, errors.Join(err, state.Close())
	case err != nil:
		return func() { _ = state.Close() }, nil //nolint:nilerr // the first lock must do
	}
	return func() { _, _ = folder.Close(), state.Close() }, nil
}

// edit changes config.toml under a lock, so that two processes cannot lose each other's change. An error of writing
// is wrapped in the format.
func (d Dirs) edit(format string, change func(text string) (string, error)) error {
	unlock, err := d.lock()
	if err != nil {
		return fmt.Errorf("cannot change %s: %w", d.File(), err)
	}
	defer unlock()
	text, err := tomlfile.Text(d.File())
	if err == nil {
		text, err = change(text)
	}
	if err != nil {
		return err
	}
	// Another process may read the file at any moment, and half of it could lack the caps and the deny rules.
	// It is often a link into a repository of dotfiles, so the link's target is what is replaced.
	target, err := files.Real(d.File())
	if err != nil {
		return err
	}
	before, _ := os.Stat(target)
	if err := files.At(target).WritePrivate([]byte(text)); err != nil {
		return fmt.Errorf(format, err)
	}
	// A Loader notices a change by size and time, and the file system's clock ticks more slowly than a client can write.
	if after, err := os.Stat(target); before != nil && err == nil && !after.ModTime().After(before.ModTime()) {
		return os.Chtimes(target, time.Time{}, before.ModTime().Add(time.Millisecond))
	}
	return nil
}
