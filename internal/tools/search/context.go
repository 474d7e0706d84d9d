package search

import (
	"bytes"
	"slices"
)

// findings collects one file's matches with the lines around them, which may lie in different chunks.
type findings struct {
	context, limit int
	lines          []Match
	// owed is how many lines are still to follow the last match, and recent is those that would precede the next.
	owed   int
	recent []Match
}

func (f *findings) full() bool { return len(f.lines) >= f.limit }

func (f *findings) match(m Match) {
	f.lines = append(append(f.lines, f.recent...), m)
	f.lines, f.recent, f.owed = f.lines[:min(len(f.lines), f.limit)], f.recent[:0], f.context
}

// pass takes whole lines that do not match, of which the first has the given number.
func (f *findings) pass(lines []byte, number int) {
	if f.context == 0 {
		return
	}
	for ; f.owed > 0 && len(lines) > 0 && !f.full(); f.owed-- {
		_, end := lineAround(lines, 0)
		f.lines = append(f.lines, Match{Line: number, Text: excerpt(lines[:end], 0), Context: true})
		lines, number = lines[end:], number+1
	}
	from := len(lines)
	for n := 0; n < f.context && from > 0; n++ {
		from, _ = lineAround(lines, from-1)
	}
	number += bytes.Count(lines[:from], []byte{'\n'})
	for line := range bytes.Lines(lines[from:]) {
		f.recent = append(f.recent, Match{Line: number, Text: excerpt(line, 0), Context: true})
		number++
	}
	f.recent = slices.Delete(f.recent, 0, max(len(f.recent)-f.context, 0))
}
