package patch

import (
	"path"
	"slices"
	"strconv"
	"strings"
)

// numbersAdvice is for a model that has copied what the read tool puts before each line.
const numbersAdvice = "The number and the tab that read shows before each line are not part of the file; leave them out"

// cutNumber returns a line without its number, and whether it had one.
func cutNumber(line string) (string, bool) {
	number, rest, found := strings.Cut(line, "\t")
	if number = strings.TrimLeft(number, " "); !found || number == "" || strings.Trim(number, "0123456789") != "" {
		return line, false
	}
	return rest, true
}

// withoutNumbers returns lines without their numbers, or nil if none has one.
func withoutNumbers(lines []string) []string {
	bare := make([]string, len(lines))
	for i, l := range lines {
		bare[i], _ = cutNumber(l)
	}
	if slices.Equal(bare, lines) {
		return nil
	}
	return bare
}

// sourceExtensions are those of languages in which no file has a number at the start of every line.
var sourceExtensions = strings.Fields(".c .cc .cpp .cs .css .go .h .hpp .html .java .js .json .jsx .kt .php .py .rb .rs .sh .swift .toml .ts .tsx .yaml .yml")

// isNumberedSource reports whether a file is source code whose lines are numbered from 1. The text alone cannot
// tell, because a table with a column of ids looks the same.
func isNumberedSource(name, content string) bool {
	if !slices.Contains(sourceExtensions, strings.ToLower(path.Ext(name))) {
		return false
	}
	count := 0
	for l := range strings.Lines(content) {
		count++
		if number := strconv.Itoa(count); l != number+"\n" && !strings.HasPrefix(l, number+"\t") {
			return false
		}
	}
	return count > 1 && strings.Contains(content, "\t")
}
