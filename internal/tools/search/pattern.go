package search

import (
	"bytes"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Pattern is a regular expression in Go's syntax, matched against one line at a time.
type Pattern struct {
	program *syntax.Prog
	needles []needle
}

// Compile parses a regular expression.
func Compile(expression string) (*Pattern, error) {
	tree, err := syntax.Parse(expression, syntax.Perl)
	if err != nil {
		return nil, err
	}
	tree = tree.Simplify()
	program, err := syntax.Compile(tree)
	return &Pattern{program: program, needles: required(tree)}, err
}

// A needle is a piece of a match. It is found by its rarest byte, for which the processor can search many
// times faster than an automaton runs.
type needle struct {
	text []byte
	rare int
	// folded says that the other bytes may be in either case.
	folded bool
}

const (
	// commonBytes lists the bytes of source code, the most frequent first.
	commonBytes = " \tetrani0so,lcdu.p/fm)(1g\"=h_b2vxy:"
	// maxNeedles is about where a pass for each costs as much as one pass of the automaton.
	maxNeedles = 6
)

func rarity(b byte) int {
	if rank := strings.IndexByte(commonBytes, b); rank >= 0 {
		return rank
	}
	return len(commonBytes)
}

// required returns needles of which every match holds one, or nil if none are worth looking for.
func required(tree *syntax.Regexp) []needle {
	var needles []needle
	switch tree.Op {
	case syntax.OpLiteral:
		return literalNeedles(tree.Rune, tree.Flags&syntax.FoldCase != 0)
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if found := required(sub); shortest(found) > shortest(needles) {
				needles = found
			}
		}
	case syntax.OpAlternate:
		for _, sub := range tree.Sub {
			found := required(sub)
			if needles = append(needles, found...); found == nil || len(needles) > maxNeedles {
				return nil
			}
		}
	}
	return needles
}

func shortest(needles []needle) int {
	if needles == nil {
		return 0
	}
	return len(slices.MinFunc(needles, func(a, b needle) int { return len(a.text) - len(b.text) }).text)
}

func literalNeedles(runes []rune, folded bool) []needle {
	// Some characters match bytes of another length: k and s have third cases outside ASCII.
	unsuited := func(r rune) bool {
		return r == utf8.RuneError || folded && (r >= utf8.RuneSelf || strings.ContainsRune("KkSs", r))
	}
	best := needle{folded: folded}
	for piece := range bytes.FieldsFuncSeq([]byte(string(runes)), unsuited) {
		if len(piece) > len(best.text) {
			best.text = piece
		}
	}
	if folded {
		best.text = bytes.ToLower(best.text)
	}
	for i, b := range best.text {
		if rarity(b) > rarity(best.text[best.rare]) {
			best.rare = i
		}
	}
	switch {
	case len(best.text) == 0, len(best.text) == 1 && rarity(best.text[0]) < len(commonBytes):
		return nil
	case folded && unicode.IsLetter(rune(best.text[best.rare])):
		return []needle{best, {bytes.ToUpper(best.text), best.rare, true}}
	}
	return []needle{best}
}

func (n needle) index(data []byte) int {
	for from := n.rare; from < len(data); from++ {
		skipped := bytes.IndexByte(data[from:], n.text[n.rare])
		if skipped < 0 {
			break
		}
		from += skipped
		start := from - n.rare
		candidate := data[start:min(start+len(n.text), len(data))]
		if bytes.Equal(candidate, n.text) || n.folded && bytes.EqualFold(candidate, n.text) {
			return start
		}
	}
	return -1
}
