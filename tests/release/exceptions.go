// Package release reads exceptions.txt, and takes the cases that it names out of copies of released tests.
package release

import (
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

//go:embed exceptions.txt
var exceptionsFile string

var (
	clientTest  = regexp.MustCompile(`^[\w.-]+:clients/(python/tests/\w+\.py|typescript/tests/[\w-]+\.test\.mjs)$`)
	transcript  = regexp.MustCompile(`^tests/testdata/released/[\w-]+\.txtar$`)
	expectation = regexp.MustCompile(`^(<--|(! )?(stdout|stderr|cmp|grep)) `)
)

// An exception names one case in one file.
type exception struct {
	line       int // in exceptions.txt
	file, name string
}

// ExceptClientTests edits the released clients under dir, which has a folder for each version.
func ExceptClientTests(dir string) error {
	return apply(exceptionsFile, clientTest, func(file string) string {
		return filepath.Join(dir, strings.Replace(file, ":", "/", 1))
	})
}

// ExceptTranscripts edits dir, which is a copy of tests/testdata/released.
func ExceptTranscripts(dir string) error {
	return apply(exceptionsFile, transcript, func(file string) string { return filepath.Join(dir, filepath.Base(file)) })
}

func apply(list string, kind *regexp.Regexp, locate func(file string) string) error {
	exceptions, err := parse(list)
	if err != nil {
		return err
	}
	for _, e := range exceptions {
		if !kind.MatchString(e.file) {
			continue
		}
		if err := e.edit(locate(e.file)); err != nil {
			return fmt.Errorf("exceptions.txt:%d: %s: %w", e.line, e.file, err)
		}
	}
	return nil
}

func parse(list string) ([]exception, error) {
	var exceptions []exception
	for i, line := range strings.Split(list, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		subject, _, hasReason := strings.Cut(line, " # ")
		file, name, _ := strings.Cut(subject, " ")
		switch {
		case !hasReason:
			return nil, fmt.Errorf(`exceptions.txt:%d: no reason is given; end the line with " # REASON"`, i+1)
		case !clientTest.MatchString(file) && !transcript.MatchString(file):
			return nil, fmt.Errorf("exceptions.txt:%d: %s is neither a released client's test file nor a transcript", i+1, file)
		}
		exceptions = append(exceptions, exception{i + 1, file, strings.TrimSpace(name)})
	}
	return exceptions, nil
}

func (e exception) edit(path string) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return errors.New("there is no such file")
	} else if err != nil {
		return err
	}
	var text string
	switch filepath.Ext(path) {
	case ".py":
		text, err = skipTest(string(data), e.name, `(?m)^( +)((?:async )?def `+regexp.QuoteMeta(e.name)+`\()`,
			"${1}@__import__('unittest').skip('excepted')\n${1}${2}")
		if !strings.HasPrefix(e.name, "test") {
			err = fmt.Errorf("%q is not a test", e.name)
		}
	case ".mjs":
		text, err = skipTest(string(data), e.name, `(?m)^( *test)(\("`+regexp.QuoteMeta(e.name)+`",)`, "${1}.skip${2}")
	default:
		text, err = skipExpectation(string(data), e.name)
	}
	if err != nil {
		return err
	}
	return os.WriteFile(path, []byte(text), 0o644)
}

func skipTest(source, name, declaration, skipped string) (string, error) {
	pattern := regexp.MustCompile(declaration)
	if n := len(pattern.FindAllString(source, -1)); n != 1 {
		return "", fmt.Errorf("%d tests are named %q, want 1", n, name)
	}
	return pattern.ReplaceAllString(source, skipped), nil
}

// skipExpectation keeps the numbers of the lines, which other exceptions go by.
func skipExpectation(script, name string) (string, error) {
	number, member, _ := strings.Cut(name, " ")
	lines := strings.Split(script, "\n")
	n, err := strconv.Atoi(number)
	if err != nil || n < 1 || n > len(lines) || !expectation.MatchString(lines[n-1]) {
		return "", fmt.Errorf("%q is not the number of a line that expects something", number)
	}
	if member == "" {
		lines[n-1] = ""
		return strings.Join(lines, "\n"), nil
	}
	var message any
	if json.Unmarshal([]byte(strings.TrimPrefix(lines[n-1], "<--")), &message) != nil || !deleteMember(message, member) {
		return "", fmt.Errorf("line %d expects no member %s", n, member)
	}
	rest, err := json.Marshal(message)
	lines[n-1] = "<-- " + string(rest)
	return strings.Join(lines, "\n"), err
}

func deleteMember(value any, path string) (found bool) {
	name, rest, nested := strings.Cut(path, ".")
	switch value := value.(type) {
	case map[string]any:
		if nested {
			return deleteMember(value[name], rest)
		}
		_, found = value[name]
		delete(value, name)
	case []any:
		i, err := strconv.Atoi(name)
		return err == nil && i >= 0 && i < len(value) && deleteMember(value[i], rest)
	}
	return found
}
