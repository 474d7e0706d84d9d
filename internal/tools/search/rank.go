package search

import (
	"io/fs"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A name is a path that a query can match.
type name struct {
	path, folded string
	// base is where the last element of folded starts.
	base, depth int32
}

// fold makes letter case and the two ways to write an accent the same.
func fold(s string) string { return strings.ToLower(norm.NFC.String(s)) }

func newName(folder string, entry fs.DirEntry) name {
	path := entry.Name()
	if folder != "." {
		path = folder + "/" + path
	}
	if entry.IsDir() {
		path += "/"
	}
	folded := fold(path)
	inner := strings.TrimSuffix(folded, "/")
	return name{path, folded, int32(strings.LastIndexByte(inner, '/') + 1), int32(strings.Count(inner, "/"))}
}

func wordsOf(query string) []string {
	words := strings.Fields(fold(strings.ReplaceAll(query, `\`, "/")))
	for i := range words {
		words[i] = strings.TrimPrefix(words[i], "./")
	}
	return words
}

// The kinds of match, from best to worst. Within a kind, fewer skipped characters come first, and then less depth.
const (
	wholeName = iota << 20
	startOfName
	inName
	inPath
	spreadOverName
	spreadOverPath
)

// cost says whether all the words match. The lower it is, the better they do.
func (n *name) cost(words []string) (cost int, ok bool) {
	base := n.folded[n.base:]
	for _, word := range words {
		overPath := skipped(n.folded, word)
		if overPath < 0 {
			return 0, false
		}
		switch rest, starts := strings.CutPrefix(n.tail(strings.Count(word, "/")), word); {
		case starts && (rest == "" || rest == "/" || rest[0] == '.' && strings.Count(rest, ".") == 1):
			cost += wholeName
		case starts:
			cost += startOfName
		case strings.Contains(base, word):
			cost += inName
		case strings.Contains(n.folded, word):
			cost += inPath
		default:
			if overName := skipped(base, word); overName >= 0 {
				cost += spreadOverName + overName<<8
			} else {
				cost += spreadOverPath + overPath<<8
			}
		}
	}
	return cost + int(n.depth), true
}

// tail returns the path's last element, and so many folders before it.
func (n *name) tail(folders int) string {
	start := int(n.base)
	for ; folders > 0 && start > 0; folders-- {
		start = strings.LastIndexByte(n.folded[:start-1], '/') + 1
	}
	return n.folded[start:]
}

// skipped returns how many bytes of s lie between the characters of a word, or -1 if s lacks them in that order.
func skipped(s, word string) (between int) {
	for i, r := range word {
		at := strings.IndexRune(s, r)
		if at < 0 {
			return -1
		}
		if i > 0 {
			between += at
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		s = s[at+size:]
	}
	return between
}
