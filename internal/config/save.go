package config

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"yoi/internal/files"
	"yoi/internal/tomlfile"
)

// SetModel writes the default model into config.toml, and leaves the rest of the file as it is.
func (d Dirs) SetModel(model string) error {
	text, err := tomlfile.Text(d.File())
	if err != nil {
		return err
	}
	line := "model = " + strconv.Quote(model)
	top := len(text)
	if table := regexp.MustCompile(`(?m)^[ \t]*\[`).FindStringIndex(text); table != nil {
		top = table[0]
	}
	switch old := regexp.MustCompile(`(?mi)^[ \t]*["']?model["']?[ \t]*=[ \t]*("[^"\n]*"|'[^'\n]*')`).FindStringIndex(text[:top]); {
	case old != nil:
		text = text[:old[0]] + line + text[old[1]:]
	case strings.Contains(text, "\r\n"):
		text = line + "\r\n" + text
	default:
		text = line + "\n" + text
	}
	if _, err := tomlfile.Parse(d.File(), text); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(d.File()), 0o700); err != nil {
		return err
	}
	// Another process may read the file at any moment, and half of it could lack the caps and the deny rules.
	// It is often a link into a repository of dotfiles, so the link's target is what is replaced.
	target, err := files.Real(d.File())
	if err != nil {
		return err
	}
	if err := files.At(target).WritePrivate([]byte(text)); err != nil {
		return fmt.Errorf("cannot save the default model: %w. The file and its folder must both be writable; or put this line at the top of it yourself: %s", err, line)
	}
	return nil
}
