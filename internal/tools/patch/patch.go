// Package patch reads the patch format that OpenAI's models are trained to write, and applies it to text. It does no
// I/O. Its errors and notes are written for the model that sent the patch.
package patch

import (
	"regexp"
	"strings"
	"sync"
)

// Grammar describes a patch in Lark's notation, for a provider that can hold a model to it. Parse accepts more.
const Grammar = `start: "*** Begin Patch\n" file+ "*** End Patch" "\n"?
file: "*** Add File: " REST NEW* | "*** Delete File: " REST | "*** Update File: " REST ("*** Move to: " REST | edit) edit*
edit: ("@@\n" | "@@ " REST)* (NEW | OLD) "*** End of File\n"?
REST: /[^\n]+\n/
NEW: /\+[^\n]*\n/
OLD: /[- ][^\n]*\n/
`

// Kind says what a section does to its file.
type Kind int

// The kinds of section.
const (
	Add Kind = iota
	Delete
	Update
)

// A Section is the part of a patch that is about one file.
type Section struct {
	Kind Kind
	// Path and MoveTo are as the model wrote them. Only an Update may have a MoveTo.
	Path, MoveTo string

	content string // of an added file
	chunks  []chunk
}

// Lines returns the text that a section removes, and the text that it inserts.
func (s Section) Lines() (removed, inserted string) {
	bySign := map[byte][]string{}
	for _, c := range s.chunks {
		for _, l := range c.lines {
			bySign[l.sign] = append(bySign[l.sign], l.text)
		}
	}
	return strings.Join(bySign['-'], "\n"), s.content + strings.Join(bySign['+'], "\n")
}

// A chunk is a change to one place in a file.
type chunk struct {
	// number is the line of the patch on which the chunk starts.
	number int
	// anchors are lines above the place, each below the one before.
	anchors []string
	lines   []line
	atEnd   bool
}

// A line of a chunk is kept, removed or inserted.
type line struct {
	sign byte
	text string
}

const (
	kept     = ' '
	removed  = '-'
	inserted = '+'
)

// run returns the lines that the file must have.
func (c chunk) run() []string {
	var run []string
	for _, l := range c.lines {
		if l.sign != inserted {
			run = append(run, l.text)
		}
	}
	return run
}

// lazyPattern compiles at the first use, and so not whenever the program starts.
func lazyPattern(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}
