package output

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	// The package above this one takes 28 ms to initialise, so only its table is used.
	"github.com/charmbracelet/x/ansi/parser"

	"yoi/internal/text"
)

const (
	// screenBytes is how much of the latest output can always be redrawn.
	screenBytes = 32 << 10
	// maxMove bounds one move of the cursor, which may have to be filled with spaces.
	maxMove = 500
	// controls are the characters that are obeyed or dropped. Others, which programs print as separators, are text.
	controls = "\a\b\r\x0e\x0f\x1b"
)

// A screen reduces output to the text that a terminal would be left showing. Its lines have no width limit,
// and each character takes one column.
type screen struct {
	// scroll takes the text that can no longer change.
	scroll func([]byte)
	text   []byte
	// The cursor is gap columns to the right of the offset at. It has a gap only at the end of a line.
	at, gap int
	saved   int

	// These describe the escape sequence that has begun, if any.
	state parser.State
	// count is its first parameter, which is complete once counted is set.
	count   int
	counted bool
	// foreign marks a sequence with a prefix or an intermediate byte. None of those moves the cursor.
	foreign bool
}

func (s *screen) write(output []byte) {
	for p := range slices.Chunk(output, screenBytes) {
		if bytes.IndexByte(p, 0) >= 0 {
			p = bytes.ReplaceAll(p, []byte{0}, []byte(text.VisibleNUL))
		}
		if s.state == parser.GroundState && s.at == len(s.text) && s.gap == 0 && isPlain(p) {
			s.text = append(s.text, p...)
			s.at = len(s.text)
			s.trim()
		} else {
			s.interpret(p)
		}
	}
}

// isPlain makes a pass for each control, since those together are many times faster than one loop over the bytes.
func isPlain(p []byte) bool {
	return !strings.ContainsFunc(controls, func(c rune) bool { return bytes.IndexByte(p, byte(c)) >= 0 })
}

func (s *screen) interpret(p []byte) {
	for len(p) > 0 {
		n := 1
		switch {
		case s.state != parser.GroundState && s.continueSequence(p[0]):
		case isControl(p[0]):
			s.control(p[0])
		default:
			for n < len(p) && !isControl(p[n]) {
				n++
			}
			s.print(p[:n])
		}
		p = p[n:]
		s.trim()
	}
}

func isControl(b byte) bool { return b < ' ' && (b == '\n' || strings.IndexByte(controls, b) >= 0) }

func (s *screen) control(b byte) {
	switch b {
	case '\n':
		if s.at, s.gap = s.lineEnd(), 0; s.at == len(s.text) {
			s.text = append(s.text, '\n')
		}
		s.at++
	case '\r':
		s.at, s.gap = s.lineStart(), 0
	case '\b':
		s.left(1)
	case '\x1b':
		s.state, s.count, s.counted, s.foreign = parser.EscapeState, 0, false, false
	}
}

// continueSequence reports whether the byte belongs to the escape sequence that has begun.
func (s *screen) continueSequence(b byte) bool {
	inString := slices.Contains([]parser.State{
		parser.OscStringState, parser.DcsStringState, parser.SosStringState, parser.PmStringState, parser.ApcStringState,
	}, s.state)
	// A line end stops any sequence, so that a stray escape cannot swallow the rest of the output.
	if b == '\n' || b == '\x1b' || b >= utf8.RuneSelf && !inString {
		s.state = parser.GroundState
		return false
	}
	if b >= utf8.RuneSelf {
		return true // the table would take some bytes of UTF-8 for controls
	}
	next, action := parser.Table.Transition(s.state, b)
	switch {
	case action == parser.PrefixAction, action == parser.CollectAction:
		s.foreign = true
	case action == parser.ParamAction:
		if s.counted = s.counted || b > '9'; !s.counted {
			s.count = min(10*s.count+int(b-'0'), maxMove)
		}
	case action != parser.DispatchAction, inString, s.foreign:
	case s.state == parser.EscapeState:
		s.obeyEscape(b)
	default:
		s.obeyCSI(b)
	}
	s.state = next
	return true
}

func (s *screen) obeyEscape(final byte) {
	switch final {
	case '7':
		s.obeyCSI('s')
	case '8':
		s.obeyCSI('u')
	case 'M':
		s.obeyCSI('A')
	case 'c':
		s.freshLine()
	}
}

func (s *screen) obeyCSI(final byte) {
	n := max(s.count, 1)
	switch final {
	case 'A':
		s.up(n, s.column())
	case 'B':
		s.down(n, s.column())
	case 'C':
		s.right(n)
	case 'D':
		s.left(n)
	case 'E':
		s.down(n, 0)
	case 'F':
		s.up(n, 0)
	case 'G':
		s.control('\r')
		s.right(n - 1)
	case 'H', 'f':
		s.freshLine()
	case 'J':
		if s.count == 0 {
			s.text = s.text[:s.at]
		} else {
			s.freshLine()
		}
	case 'K':
		s.eraseLine()
	case 's':
		s.saved = s.at
	case 'u':
		s.at, s.gap = min(s.saved, len(s.text)), 0
	}
}

// print writes over what is at the cursor. The run has no controls, and may start or end inside a character.
func (s *screen) print(run []byte) {
	s.text = slices.Insert(s.text, s.at, bytes.Repeat([]byte{' '}, s.gap)...)
	s.at, s.gap = s.at+s.gap, 0
	from := s.at
	if s.at < len(s.text) {
		s.right(columns(run))
	}
	s.text = slices.Replace(s.text, from, s.at, run...)
	s.at, s.gap = from+len(run), 0
}

// eraseLine erases to the right of the cursor, or for a count of 1 up to it, or for 2 the whole line.
func (s *screen) eraseLine() {
	if s.count == 0 {
		s.text = slices.Delete(s.text, s.at, s.lineEnd())
		return
	}
	column := min(s.column(), maxMove)
	s.control('\r')
	if s.count == 1 {
		s.print(bytes.Repeat([]byte{' '}, column+1))
		s.control('\r')
	} else {
		s.text = slices.Delete(s.text, s.at, s.lineEnd())
	}
	s.right(column)
}

// freshLine stands in for clearing the screen and for a jump to a fixed row. What was there is kept, as it
// would be in a terminal's scrollback.
func (s *screen) freshLine() {
	if s.at, s.gap = len(s.text), 0; s.lineStart() < s.at {
		s.control('\n')
	}
}

func (s *screen) lineStart() int { return bytes.LastIndexByte(s.text[:s.at], '\n') + 1 }

func (s *screen) lineEnd() int {
	if n := bytes.IndexByte(s.text[s.at:], '\n'); n >= 0 {
		return s.at + n
	}
	return len(s.text)
}

func (s *screen) column() int { return columns(s.text[s.lineStart():s.at]) + s.gap }

func columns(p []byte) (n int) {
	for _, b := range p {
		if utf8.RuneStart(b) {
			n++
		}
	}
	return n
}

func (s *screen) left(n int) {
	n, s.gap = n-s.gap, max(s.gap-n, 0)
	for n > 0 && s.at > 0 && s.text[s.at-1] != '\n' {
		if s.at--; utf8.RuneStart(s.text[s.at]) {
			n--
		}
	}
}

func (s *screen) right(n int) {
	for ; n > 0 && s.at < len(s.text) && s.text[s.at] != '\n'; n-- {
		for s.at++; s.at < len(s.text) && !utf8.RuneStart(s.text[s.at]); {
			s.at++
		}
	}
	s.gap = min(s.gap+n, maxMove)
}

func (s *screen) up(n, column int) {
	for s.control('\r'); n > 0 && s.at > 0; n-- {
		s.at--
		s.control('\r')
	}
	s.right(column)
}

func (s *screen) down(n, column int) {
	for ; n > 0 && s.lineEnd() < len(s.text); n-- {
		s.control('\n')
	}
	s.control('\r')
	s.right(column)
}

// trim scrolls the oldest text away once the screen holds twice what it must.
func (s *screen) trim() {
	if len(s.text) < 2*screenBytes || s.at == 0 {
		return
	}
	n := min(len(s.text)-screenBytes, s.at)
	s.scroll(s.text[:n])
	s.text, s.at, s.saved = s.text[:copy(s.text, s.text[n:])], s.at-n, max(s.saved-n, 0)
}

// flush scrolls all the text away.
func (s *screen) flush() {
	s.scroll(s.text)
	*s = screen{scroll: s.scroll}
}
