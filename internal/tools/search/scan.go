package search

import (
	"bytes"
	"context"
	"errors"
	"io"

	"yoi/internal/text"
)

const (
	chunkBytes = 128 << 10
	// maxLineBytes is where a line is split, to bound memory. A match across the split is missed.
	maxLineBytes = 8 << 20
	// shownBytes is how much of a long line is shown, around the match.
	shownBytes = 300
	// sniffBytes is how far a NUL makes a file binary.
	sniffBytes = 8000
)

// ErrBinary is the error for a file that is not text.
var ErrBinary = errors.New("the file is binary, or text in UTF-16 without a byte order mark")

// IsBinary reports whether a file that starts with head is not text.
func IsBinary(head []byte) bool { return bytes.IndexByte(head[:min(len(head), sniffBytes)], 0) >= 0 }

// A Match is one matching line, or one of the lines around it.
type Match struct {
	// Path is slashed, from the Tree's folder.
	Path string
	Line int
	Text string
	// Context marks a line that does not match.
	Context bool
}

// A Query says what to look for in files, and how much of it to return.
type Query struct {
	Pattern *Pattern
	// Glob, if given, chooses the files of a Tree: by name or, if it has a slash, by path. A leading ! reverses it.
	Glob string
	// Context is the number of lines to add before and after each match.
	Context int
	// FirstOnly returns one matching line of each file, with no context.
	FirstOnly bool
	// Limit is the most lines to return, context included.
	Limit int
}

// Scan searches one file.
func (q Query) Scan(ctx context.Context, file io.Reader) ([]Match, error) {
	return newScanner(q).scan(ctx, file, q.Limit)
}

// A scanner holds what one goroutine reuses from file to file.
type scanner struct {
	query   Query
	needles []needle
	dfa     *dfa
	buffer  []byte
}

func newScanner(q Query) *scanner {
	return &scanner{query: q, needles: q.Pattern.needles, dfa: newDFA(q.Pattern.program), buffer: make([]byte, chunkBytes)}
}

func (s *scanner) scan(ctx context.Context, file io.Reader, limit int) ([]Match, error) {
	found := findings{context: s.query.Context, limit: limit}
	if s.query.FirstOnly {
		found = findings{limit: 1}
	}
	line, held := 1, 0
	for first := true; ctx.Err() == nil; first = false {
		n, err := io.ReadFull(file, s.buffer[held:])
		last := err == io.EOF || err == io.ErrUnexpectedEOF
		if err != nil && !last {
			return found.lines, err
		}
		data := s.buffer[:held+n]
		if first {
			// Only UTF-16 goes through the decoder, whose small reads would slow every search.
			if text.IsUTF16(data) {
				return s.scan(ctx, text.NewReader(io.MultiReader(bytes.NewReader(bytes.Clone(data)), file)), limit)
			}
			if IsBinary(data) {
				return nil, ErrBinary
			}
			data = bytes.TrimPrefix(data, []byte(text.BOM))
		}
		whole := len(data)
		if end := bytes.LastIndexByte(data, '\n'); !last && (end >= 0 || len(s.buffer) < maxLineBytes) {
			whole = end + 1
		}
		s.search(&found, data[:whole], line)
		if last || found.full() {
			return found.lines, nil
		}
		line += bytes.Count(data[:whole], []byte{'\n'})
		if whole == 0 {
			s.buffer = make([]byte, 2*len(s.buffer))
		}
		held = copy(s.buffer, data[whole:])
	}
	return found.lines, ctx.Err()
}

// search goes through whole lines, of which the first has the given number.
func (s *scanner) search(found *findings, lines []byte, number int) {
	for len(lines) > 0 && !found.full() {
		at := s.find(lines)
		if at < 0 {
			found.pass(lines, number)
			return
		}
		start, end := lineAround(lines, at)
		found.pass(lines[:start], number)
		number += bytes.Count(lines[:start], []byte{'\n'})
		found.match(Match{Line: number, Text: excerpt(lines[start:end], at-start)})
		lines, number = lines[end:], number+1
	}
}

// find returns where the first match ends, or -1.
func (s *scanner) find(lines []byte) int {
	if s.needles == nil {
		return s.dfa.find(lines)
	}
	first := -1
	for _, needle := range s.needles {
		if at := s.findWith(needle, lines); at >= 0 {
			start, _ := lineAround(lines, at)
			first, lines = at, lines[:start]
		}
	}
	return first
}

// findWith is find among the lines that hold the needle.
func (s *scanner) findWith(needle needle, lines []byte) int {
	for from := 0; ; {
		at := needle.index(lines[from:])
		if at < 0 {
			return -1
		}
		start, end := lineAround(lines, from+at)
		if at := s.dfa.find(lines[start:end]); at >= 0 {
			return start + at
		}
		from = end
	}
}

// lineAround returns the bounds of the line at an offset, with its line end.
func lineAround(lines []byte, at int) (start, end int) {
	start, end = bytes.LastIndexByte(lines[:at], '\n')+1, len(lines)
	if n := bytes.IndexByte(lines[at:], '\n'); n >= 0 {
		end = at + n + 1
	}
	return start, end
}

func excerpt(line []byte, matchEnd int) string {
	whole := string(bytes.TrimRight(line, "\r\n"))
	rest := text.Tail(whole, max(len(whole)-matchEnd+shownBytes*2/3, shownBytes))
	shown := text.Head(rest, shownBytes)
	var before, after string
	if len(rest) < len(whole) {
		before = "[cut]…"
	}
	if len(shown) < len(rest) {
		after = "…[cut]"
	}
	return before + text.Valid(shown) + after
}
