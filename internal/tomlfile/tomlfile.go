// Package tomlfile reads configuration files, and reports each mistake with its file, line and key.
package tomlfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"yoi/internal/strictjson"
	"yoi/internal/text"
)

// MaxBytes limits a file's size.
const MaxBytes = 1 << 20

// Loose matches a key whatever its letter case, dashes and underscores.
var Loose = json.MatchCaseInsensitiveNames(true)

// A File is a parsed TOML file. Its values are decoded by way of JSON, which can lay one table over another.
type File struct {
	name, text string
	json       []byte
}

// Text returns a file's text. A file that does not exist is empty.
func Text(path string) (string, error) {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", danglingLink(path)
	} else if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxBytes+1))
	if len(text) > MaxBytes {
		return "", fmt.Errorf("%s is larger than the limit of %d MiB", path, MaxBytes>>20)
	}
	return string(text), err
}

// danglingLink returns an error if a path is missing only because a link leads nowhere. The user has settings
// then, perhaps on a disk that is not mounted, and the defaults must not stand in for them.
func danglingLink(path string) error {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if _, err := os.Stat(path); err == nil {
			break
		}
		if target, err := os.Readlink(path); err == nil {
			return fmt.Errorf("%s is a link to %s, which does not exist", path, target)
		}
	}
	return nil
}

// Read parses the file at a path; see Parse.
func Read(path string, trimmed ...string) (*File, error) {
	text, err := Text(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, text, trimmed...)
}

// Parse parses text that errors will call by the name. Strings are kept as they are written, except at and under
// the trimmed keys, such as "provider.id". Those hold ids, names and URLs, around which a space is always a slip.
func Parse(name, text string, trimmed ...string) (*File, error) {
	f := &File{name: name, text: text}
	var tree map[string]any
	if _, err := decode(text, &tree); err != nil {
		if parse, ok := errors.AsType[toml.ParseError](err); ok {
			return nil, fmt.Errorf("%s:%d: %s", name, parse.Position.Line, strings.TrimPrefix(parse.LastKey+": "+parse.Message, ": "))
		}
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if len(trimmed) > 0 {
		trim(tree, "", trimmed)
	}
	var err error
	if f.json, err = json.Marshal(tree, json.Deterministic(true)); err != nil {
		return nil, f.Locate(strictjson.Explain(err))
	}
	return f, nil
}

// decode ends the lines of a multi-line string with LF however the file was saved, since a shell takes CR for text.
func decode(text string, tree *map[string]any) (toml.MetaData, error) {
	return toml.Decode(strings.ReplaceAll(text, "\r\n", "\n"), tree)
}

// trim drops the spaces around the strings that lie at or under one of the paths.
func trim(value any, path string, paths []string) any {
	switch value := value.(type) {
	case string:
		if slices.ContainsFunc(paths, func(p string) bool { return strings.HasPrefix(path, fold(p)+".") }) {
			return strings.TrimSpace(value)
		}
	case map[string]any:
		for key, member := range value {
			value[key] = trim(member, path+fold(key)+".", paths)
		}
	case []map[string]any:
		for _, table := range value {
			trim(table, path, paths)
		}
	case []any:
		for i, element := range value {
			value[i] = trim(element, path, paths)
		}
	}
	return value
}

// fold returns one spelling for all those of a key that Loose accepts.
func fold(key string) string { return text.FoldKey(key) }

// Decode fills a struct that has json tags. A key that the struct lacks is a mistake.
func (f *File) Decode(v any) error {
	return f.Locate(strictjson.Unmarshal(f.json, v, Loose))
}

// Salvage returns the value at a dotted path, whatever else is wrong with the file. If that value is missing or
// has another type, it returns the zero value.
func Salvage[T any](f *File, path string) (value T) {
	found := jsontext.Value(f.json)
	for key := range strings.SplitSeq(path, ".") {
		var table map[string]jsontext.Value
		_ = json.Unmarshal(found, &table) // what is no table has no keys
		found = nil
		for name, member := range table {
			if fold(name) == fold(key) {
				found = member
			}
		}
	}
	if decoded := new(T); json.Unmarshal(found, decoded) == nil {
		return *decoded
	}
	return value
}

// Locate adds the file and line to a *strictjson.Mistake whose path starts at the top of this file.
func (f *File) Locate(err error) error {
	mistake, ok := errors.AsType[*strictjson.Mistake](err)
	if !ok {
		return err
	}
	// A key that is missing is reported at its table.
	path := mistake.Path
	for len(path) > 1 {
		if has, _ := defines(f.text, path); has {
			break
		}
		path = path[:len(path)-1]
	}
	problem := strings.Replace(mistake.Error(), "must be an object", "must be a table", 1)
	return fmt.Errorf("%s:%d: %s", f.name, f.line(path), problem)
}

// line finds the shortest beginning of the file that defines a path. The parser itself keeps one position
// for a key, however many tables of an array have it.
func (f *File) line(path []string) int {
	lines := strings.SplitAfter(f.text, "\n")
	const longestValue = 200 // lines; bounds the search
	return 1 + sort.Search(len(lines)-1, func(last int) bool {
		for end := last; end < min(len(lines), last+longestValue); end++ {
			if has, parses := defines(strings.Join(lines[:end+1], ""), path); parses {
				return has
			}
		}
		return true
	})
}

func defines(text string, path []string) (has, parses bool) {
	var value any
	if _, err := toml.Decode(text, &value); err != nil {
		return false, false
	}
	for _, step := range path {
		value = member(value, step)
	}
	return value != nil, true
}

func member(value any, step string) any {
	index, err := strconv.Atoi(step)
	switch value := value.(type) {
	case map[string]any:
		for key, member := range value {
			if fold(key) == fold(step) {
				return member
			}
		}
	case []map[string]any:
		if err == nil && index < len(value) {
			return value[index]
		}
	case []any:
		if err == nil && index < len(value) {
			return value[index]
		}
	}
	return nil
}
