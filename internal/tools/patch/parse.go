package patch

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"yoi/internal/text"
)

const (
	beginMarker  = "*** Begin Patch"
	endMarker    = "*** End Patch"
	addMarker    = "*** Add File:"
	deleteMarker = "*** Delete File:"
	updateMarker = "*** Update File:"
	moveMarker   = "*** Move to:"
	atEndMarker  = "*** End of File"

	headers = `"` + addMarker + ` PATH", "` + deleteMarker + ` PATH" or "` + updateMarker + ` PATH"`
)

// maxLines bounds the memory that a patch takes. It is more than a model can write in one reply.
const maxLines = 200_000

var (
	hereDocument = lazyPattern(`^(?:apply_?patch\s*)?<<-?\s*['"]?(\w+)['"]?$`)
	unifiedRange = lazyPattern(`^@@ -\d+(,\d+)? \+\d+(,\d+)?( @@|$)`)
)

// A parser has yet to read the lines from next up to end.
type parser struct {
	lines     []string
	next, end int
}

// Parse returns a patch's sections in order. There is at least one, and several may name the same file.
func Parse(text string) ([]Section, error) {
	if strings.Count(text, "\n") > maxLines {
		return nil, fmt.Errorf("the patch has more than %d lines; send it in parts", maxLines)
	}
	p := &parser{lines: strings.Split(text, "\n")}
	for i, l := range p.lines {
		p.lines[i] = strings.TrimSuffix(l, "\r")
	}
	p.end = len(p.lines)
	if err := p.unwrap(); err != nil {
		return nil, err
	}
	var sections []Section
	for p.skipBlanks(); p.more(); p.skipBlanks() {
		section, err := p.section()
		if err != nil {
			return nil, err
		}
		sections = append(sections, section)
	}
	if sections == nil {
		return nil, p.errorf("the patch names no file; start each file's section with %s", headers)
	}
	return sections, nil
}

func (p *parser) more() bool { return p.next < p.end }

// trimmed returns the next line without the blanks around it.
func (p *parser) trimmed() string { return strings.TrimSpace(p.lines[p.next]) }

func (p *parser) skipBlanks() {
	for p.more() && p.trimmed() == "" {
		p.next++
	}
}

func (p *parser) errorf(format string, args ...any) error { return errorAt(p.next+1, format, args...) }

func errorAt(number int, format string, args ...any) error {
	return fmt.Errorf("line %d of the patch: %s", number, fmt.Sprintf(format, args...))
}

// unexpected is the error for a next line that breaks a rule.
func (p *parser) unexpected(rule string) error {
	l := p.lines[p.next]
	if _, ok := cutNumber(l); ok {
		rule += ". " + numbersAdvice
	} else if p.trimmed() == endMarker {
		rule = "put all the files in one patch, and nothing after its end"
	}
	return p.errorf("%s was not expected; %s", quote(l), rule)
}

func quote(line string) string {
	if head := text.Head(line, 200); head != line {
		return fmt.Sprintf("%q…", head)
	}
	return fmt.Sprintf("%q", line)
}

// unwrap leaves the lines between the markers of the beginning and the end. Models put a Markdown fence or a
// here-document around those, out of habit.
func (p *parser) unwrap() error {
	for {
		for p.skipBlanks(); p.more() && strings.TrimSpace(p.lines[p.end-1]) == ""; {
			p.end--
		}
		if !p.more() {
			return errors.New(`the patch is empty; it must start with the line "` + beginMarker + `"`)
		}
		first, last := p.trimmed(), strings.TrimSpace(p.lines[p.end-1])
		switch {
		case first == beginMarker && last == endMarker:
			p.next, p.end = p.next+1, p.end-1
			return nil
		case first == beginMarker:
			return errorAt(p.end, "the last line must be %q, not %s", endMarker, quote(last))
		case !encloses(first, last):
			return p.errorf("the first line must be %q, not %s", beginMarker, quote(first))
		}
		p.next, p.end = p.next+1, p.end-1
	}
}

func encloses(first, last string) bool {
	if match := hereDocument().FindStringSubmatch(first); match != nil {
		return last == match[1]
	}
	return strings.HasPrefix(first, "```") && strings.HasPrefix(last, "```")
}

func header(line string) (kind Kind, path string, ok bool) {
	for kind, marker := range [...]string{Add: addMarker, Delete: deleteMarker, Update: updateMarker} {
		if path, ok := strings.CutPrefix(line, marker); ok {
			return Kind(kind), strings.TrimSpace(path), true
		}
	}
	return 0, "", false
}

func isHeader(line string) bool {
	_, _, ok := header(line)
	return ok
}

func (p *parser) section() (Section, error) {
	kind, path, ok := header(p.trimmed())
	if !ok {
		return Section{}, p.unexpected("a file's section starts with " + headers + ", and a Delete File has no more lines")
	}
	if path == "" {
		return Section{}, p.errorf("the file's path is missing")
	}
	p.next++
	s := Section{Kind: kind, Path: path}
	var err error
	switch kind {
	case Add:
		err = p.add(&s)
	case Update:
		err = p.update(&s)
	case Delete:
	}
	return s, err
}

func (p *parser) add(s *Section) error {
	var content strings.Builder
	// Blank lines without a plus count only before another line. At the end they separate sections.
	number, blanks := p.next+1, 0
	for ; p.more() && !isHeader(p.trimmed()); p.next++ {
		if l, ok := strings.CutPrefix(p.lines[p.next], "+"); ok {
			content.WriteString(strings.Repeat("\n", blanks) + l + "\n")
			blanks = 0
		} else if p.trimmed() == "" {
			blanks++
		} else {
			return p.unexpected(`every line of an added file starts with "+"`)
		}
	}
	s.content = content.String()
	if isNumberedSource(s.Path, s.content) {
		return errorAt(number, "every line of the new file starts with its number. %s", numbersAdvice)
	}
	return nil
}

func (p *parser) update(s *Section) error {
	number := p.next
	p.skipSeparator()
	if p.more() && strings.HasPrefix(p.trimmed(), moveMarker) {
		if s.MoveTo = strings.TrimSpace(strings.TrimPrefix(p.trimmed(), moveMarker)); s.MoveTo == "" {
			return p.errorf("the path to move to is missing")
		}
		p.next++
		p.skipSeparator()
	}
	for !p.atSectionEnd() {
		c, err := p.chunk()
		if err != nil {
			return err
		}
		s.chunks = append(s.chunks, c)
	}
	if s.chunks == nil && s.MoveTo == "" {
		return errorAt(number, `nothing follows the header; give a chunk that starts with "@@", or "%s PATH"`, moveMarker)
	}
	return nil
}

// skipSeparator skips blank lines that come before a marker. Before anything else they are context.
func (p *parser) skipSeparator() {
	start := p.next
	if p.skipBlanks(); !p.atChunkEnd() && !strings.HasPrefix(p.trimmed(), moveMarker) {
		p.next = start
	}
}

// atSectionEnd does not take an indented header for one, because in an update that is a line of context.
func (p *parser) atSectionEnd() bool { return !p.more() || isHeader(p.lines[p.next]) }

func (p *parser) atChunkEnd() bool { return p.atSectionEnd() || p.atOpening() }

func (p *parser) atOpening() bool {
	return p.more() && (trimEnd(p.lines[p.next]) == "@@" || strings.HasPrefix(p.lines[p.next], "@@ "))
}

func trimEnd(s string) string { return strings.TrimRightFunc(s, unicode.IsSpace) }

func (p *parser) chunk() (chunk, error) {
	c := chunk{number: p.next + 1}
	for ; p.atOpening(); p.next++ {
		if l := trimEnd(p.lines[p.next]); l != "@@" && !unifiedRange().MatchString(l) {
			c.anchors = append(c.anchors, l[len("@@ "):])
		}
	}
	for ; !p.atChunkEnd(); p.next++ {
		switch l := p.lines[p.next]; {
		case c.atEnd && p.trimmed() == "":
		case c.atEnd:
			return c, p.unexpected(`after "` + atEndMarker + `", start another chunk or another file`)
		case trimEnd(l) == atEndMarker:
			c.atEnd = true
		case l == "":
			c.lines = append(c.lines, line{kept, ""})
		case l[0] == kept || l[0] == removed || l[0] == inserted:
			c.lines = append(c.lines, line{l[0], l[1:]})
		default:
			return c, p.unexpected(`every line of a chunk starts with a space (to keep it), "-" (to remove it) or "+" (to insert it)`)
		}
	}
	if c.lines == nil {
		return c, errorAt(c.number, "the chunk has no lines")
	}
	return c, nil
}
