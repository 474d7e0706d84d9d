package patch

import (
	"hash/maphash"
	"strings"

	"yoi/internal/text"
)

// passes are the ways of comparing lines, from the strictest to the loosest. Each returns what counts of a line.
var passes = [...]func(string) string{
	func(line string) string { return line },
	trimEnd,
	strings.TrimSpace,
	func(line string) string {
		return strings.Map(toASCII, strings.TrimSpace(strings.TrimPrefix(line, text.BOM)))
	},
}

const loosest = len(passes) - 1

// toASCII replaces the dashes, quotation marks and spaces that models tend to write in their plain forms.
func toASCII(r rune) rune {
	switch {
	case '\u2010' <= r && r <= '\u2015', r == '\u2212':
		return '-'
	case '\u2018' <= r && r <= '\u201B':
		return '\''
	case '\u201C' <= r && r <= '\u201F':
		return '"'
	case '\u2002' <= r && r <= '\u200A', r == '\u00A0', r == '\u202F', r == '\u205F', r == '\u3000':
		return ' '
	}
	return r
}

// maxSteps bounds the searches for one section to a few seconds. Each is linear, but each chunk may search the whole
// file. A step compares one hash or reads one byte.
const maxSteps = 1 << 30

// A file is a text in which runs of lines are sought. Its lines are counted from 0.
type file struct {
	// body has no BOM, and each of its lines has an end.
	body string
	// starts has the offset of each line, and then the body's length.
	starts []int32
	// hashes has a hash of each line as each pass sees it, once that pass has been needed.
	hashes [len(passes)][]uint32
	seed   maphash.Seed
	steps  int
}

func newFile(body string) *file {
	starts := make([]int32, 1, strings.Count(body, "\n")+1)
	for i := range len(body) {
		if body[i] == '\n' {
			starts = append(starts, int32(i+1))
		}
	}
	return &file{body: body, starts: starts, seed: maphash.MakeSeed()}
}

func (f *file) count() int { return len(f.starts) - 1 }

// slice returns the lines from start up to end, with their ends.
func (f *file) slice(start, end int) string { return f.body[f.starts[start]:f.starts[end]] }

func (f *file) line(i int) string { return withoutEnd(f.slice(i, i+1)) }

func withoutEnd(s string) string { return strings.TrimSuffix(strings.TrimSuffix(s, "\n"), "\r") }

// exhausted reports whether the steps have run out, after which no search finds anything.
func (f *file) exhausted() bool { return f.steps > maxSteps }

func (f *file) hash(line string, pass int) uint32 {
	return uint32(maphash.String(f.seed, passes[pass](line)))
}

func (f *file) hashesOf(pass int) []uint32 {
	if f.hashes[pass] == nil {
		f.hashes[pass] = make([]uint32, f.count())
		for i := range f.count() {
			f.hashes[pass][i] = f.hash(f.line(i), pass)
		}
	}
	return f.hashes[pass]
}

// find returns the first hit of the strictest pass that has one, or -1.
func (f *file) find(run []string, from int) (at, pass int) {
	for pass := range passes {
		if at := f.findAs(run, from, pass); at >= 0 {
			return at, pass
		}
	}
	return -1, loosest
}

// findAs returns the first line at or after from at which one pass sees the run, or -1. It uses the algorithm of
// Knuth, Morris and Pratt, because strings.Index takes quadratic time if both the file and the run repeat a line.
func (f *file) findAs(run []string, from, pass int) int {
	if len(run) == 0 || from+len(run) > f.count() || f.exhausted() {
		return -1
	}
	sought := make([]uint32, len(run))
	for i, l := range run {
		sought[i] = f.hash(l, pass)
	}
	// border[n] is how many lines still match after n have matched and the next one has not.
	border := make([]int, len(run)+1)
	advance := func(matched int, hash uint32) int {
		for matched > 0 && (matched == len(sought) || sought[matched] != hash) {
			matched = border[matched]
		}
		if sought[matched] == hash {
			matched++
		}
		return matched
	}
	for i := 1; i < len(sought); i++ {
		border[i+1] = advance(border[i], sought[i])
	}
	matched := 0
	for i, hash := range f.hashesOf(pass)[from:] {
		if matched = advance(matched, hash); matched == len(run) && f.has(run, from+i+1-matched, pass) {
			f.steps += i
			return from + i + 1 - matched
		}
	}
	f.steps += f.count() - from
	return -1
}

// has compares the lines themselves, since different lines may have one hash.
func (f *file) has(run []string, at, pass int) bool {
	f.steps += len(f.slice(at, at+len(run)))
	for i, l := range run {
		if passes[pass](f.line(at+i)) != passes[pass](l) {
			return false
		}
	}
	return true
}

// findPrefix returns the first line at or after from that begins with a text, as the loosest pass sees both, or -1.
func (f *file) findPrefix(prefix string, from int) int {
	const stepsForALine = 16
	prefix = passes[loosest](prefix)
	for i := from; prefix != "" && i < f.count() && !f.exhausted(); i++ {
		l := f.line(i)
		if f.steps += stepsForALine + len(l); strings.HasPrefix(passes[loosest](l), prefix) {
			return i
		}
	}
	return -1
}
