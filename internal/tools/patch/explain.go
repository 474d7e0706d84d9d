package patch

import (
	"sort"
	"strings"

	"yoi/internal/text"
)

// maxShown is how much of a run an error repeats.
const maxShown = 2000

// explain says why a chunk fits nowhere in the file.
func (f *file) explain(c chunk) error {
	below, missing := f.passAnchors(c.anchors, 0)
	if missing >= 0 {
		return f.explainAnchor(c, c.anchors[missing], below)
	}
	run := c.run()
	if bare := withoutNumbers(run); bare != nil && f.findAs(bare, 0, loosest) >= 0 {
		return errorAt(c.number, "the chunk's lines were not found, because they have line numbers. %s", numbersAdvice)
	}
	if at := f.findAs(run, max(below-1, 0), loosest); at >= 0 && c.atEnd {
		return errorAt(c.number, "the chunk's lines are at line %d, not at the end of the file; leave out %q", at+1, atEndMarker)
	}
	if at := f.findAs(run, 0, loosest); at >= 0 {
		return errorAt(c.number, "the chunk's lines are at line %d, which is above its @@ line, at line %d", at+1, below)
	}
	sought := strings.Join(run, "\n")
	if len(sought) > maxShown {
		sought = text.Head(sought, maxShown) + "…"
	}
	from := max(below-1, 0)
	matching := sort.Search(len(run), func(i int) bool { return f.findAs(run[:i+1], from, loosest) < 0 })
	if at := f.findAs(run[:matching], from, loosest); at >= 0 && at+matching < f.count() && strings.TrimSpace(strings.Join(run[:matching], "")) != "" {
		return errorAt(c.number, "the chunk's lines were not found. They begin to match at line %d, but line %d of the file is %s, not %s. The lines sought:\n%s",
			at+1, at+matching+1, quote(f.line(at+matching)), quote(run[matching]), sought)
	}
	return errorAt(c.number, "the chunk's lines were not found; read the file again and copy them exactly. The lines sought:\n%s", sought)
}

func (f *file) explainAnchor(c chunk, anchor string, from int) error {
	if at := f.findPrefix(anchor, from); at >= 0 {
		return errorAt(c.number, "both line %d and line %d begin with %s; give the whole line after @@", at+1, f.findPrefix(anchor, at+1)+1, quote(anchor))
	}
	if bare, ok := cutNumber(anchor); ok && f.findPrefix(bare, from) >= 0 {
		return errorAt(c.number, "the @@ line was not found, because it has a line number. %s", numbersAdvice)
	}
	return errorAt(c.number, "no line from line %d on begins with %s; after @@, give a line that is above the change, or nothing", from+1, quote(anchor))
}
