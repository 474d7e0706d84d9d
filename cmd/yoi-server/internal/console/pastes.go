package console

import (
	"fmt"
	"strings"
)

// The editor has one row, so these stand for what would leave it.
const newlineSign, tabSign = "↵", "⇥"

// pastes holds pairs of a label and the long text that it stands for in the line.
type pastes []string

// fold returns text as it stands in the line.
func (p *pastes) fold(text string) string {
	const maxBytes, maxLines = 1000, 10
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text)
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if len(text) <= maxBytes && lines <= maxLines && !strings.ContainsAny(text, newlineSign+tabSign) {
		return strings.NewReplacer("\n", newlineSign, "\t", tabSign).Replace(text)
	}
	size := fmt.Sprintf("%d lines", lines)
	if lines == 1 {
		size = fmt.Sprintf("%d bytes", len(text))
	}
	label := fmt.Sprintf("[text %d: %s]", len(*p)/2+1, size)
	*p = append(*p, label, text)
	return label
}

func (p *pastes) unfold(line string) string {
	return strings.NewReplacer(append([]string{newlineSign, "\n", tabSign, "\t"}, *p...)...).Replace(line)
}

// labelEnding returns the label with which a line ends, or "".
func (p *pastes) labelEnding(line string) string {
	for i := 0; i < len(*p); i += 2 {
		if strings.HasSuffix(line, (*p)[i]) {
			return (*p)[i]
		}
	}
	return ""
}
