package search

import (
	"bytes"
	"regexp/syntax"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Pattern is a regular expression in Go's syntax, matched against one line at a time.
type Pattern struct {
	program *syntax.Prog
	literal literal
}

// Compile parses a regular expression.
func Compile(expression string) (*Pattern, error) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	tree = tree.Simplify()
	program, err := syntax.Compile(tree)
	return &Pattern{program: program, literal: required(tree)}, err
}

// A literal is text that every match holds. It is found by its rarest byte, for which the processor can
// search many times faster than an automaton runs.
type literal struct {
	text []byte
	rare int
}

// commonBytes lists the bytes of source code, the most frequent first.
const commonBytes = " \tetrani0so,lcdu.p/fm)(x1g\"=h_b2vy:"

func rarity(b byte) int {
	if rank := strings.IndexByte(commonBytes, b); rank >= 0 {
		return rank
	}
	return len(commonBytes)
}

// required returns the longest literal that every match holds, if there is one worth looking for.
func required(tree *syntax.Regexp) literal {
	var best literal
	switch tree.Op {
	case syntax.OpLiteral:
		for _, r := range tree.Rune {
			if r == utf8.RuneError || tree.Flags&syntax.FoldCase != 0 && unicode.SimpleFold(r) != r {
				return literal{}
			}
		}
		best.text = []byte(string(tree.Rune))
		for i, b := range best.text {
			if rarity(b) > rarity(best.text[best.rare]) {
				best.rare = i
			}
		}
		if len(best.text) == 1 && rarity(best.text[0]) < len(commonBytes) {
			return literal{}
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if found := required(sub); len(found.text) > len(best.text) {
				best = found
			}
		}
	}
	return best
}

func (l literal) index(data []byte) int {
	for from := l.rare; from < len(data); {
		n := bytes.IndexByte(data[from:], l.text[l.rare])
		if n < 0 {
			break
		}
		if start := from + n - l.rare; bytes.HasPrefix(data[start:], l.text) {
			return start
		}
		from += n + 1
	}
	return -1
}
