package tools

import (
	"fmt"
	"slices"
	"strings"

	"yoi/internal/text"
	"yoi/llm"
	"yoi/worker"
)

// recalled shows a page of what was pruned, as it was: without line numbers, and with its images on the first page.
func recalled(content []llm.Block, in readInput, pageBytes int) (worker.ToolResult, error) {
	pageBytes += 1000 // a whole result, with its notes
	var lines []string
	for line := range strings.Lines(llm.JoinText(content, "\n")) {
		for ; len(line) > pageBytes; line = line[len(lines[len(lines)-1]):] {
			lines = append(lines, text.Head(line, pageBytes))
		}
		lines = append(lines, line)
	}
	first := int(min(max(in.Offset, 1), 1e9))
	if first > max(len(lines), 1) {
		return worker.ToolResult{}, fmt.Errorf("offset %d is past the end; there are %d lines", first, len(lines))
	}
	var page strings.Builder
	for i, line := range lines[first-1:] {
		if i > 0 && (float64(i) == in.Limit || page.Len()+len(line) > pageBytes) {
			fmt.Fprintf(&page, "\n"+moreNote, first+i)
			break
		}
		page.WriteString(line)
	}
	result, err := succeed(page.String())
	if first == 1 {
		result.Content = append(result.Content, slices.DeleteFunc(slices.Clone(content), func(b llm.Block) bool { return b.Type != llm.BlockImage })...)
	}
	return result, err
}
