package patch

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"yoi/internal/text"
)

// maxNotes keeps a patch of many doubtful chunks from filling the model's context.
const maxNotes = 10

// Apply returns the file's next text, which is empty after a Delete. An Add ignores old. An Update keeps the BOM, the
// line ends and a missing final line end. The notes are sentences that tell the model of a choice that was made for
// it. Neither they nor an error name the file.
func (s Section) Apply(old string) (next string, notes []string, err error) {
	switch {
	case s.Kind != Update:
		return s.content, nil, nil
	case len(s.chunks) == 0:
		return old, nil, nil
	case len(old) > math.MaxInt32/2:
		return "", nil, errors.New("the file is too large to patch")
	case !utf8.ValidString(old):
		return "", nil, errors.New("the file is not UTF-8, so a patch cannot change its lines")
	}
	body, hasBOM := strings.CutPrefix(old, text.BOM)
	lacking := ""
	if body != "" && !strings.HasSuffix(body, "\n") {
		lacking = lineEnd(body[:strings.LastIndexByte(body, '\n')+1])
	}
	f := newFile(body + lacking)
	places, err := f.locateAll(s.chunks)
	if err != nil {
		return "", nil, err
	}
	edits, err := sortedEdits(places)
	if err != nil {
		return "", nil, err
	}
	next = f.rewrite(edits)
	if lacking != "" && len(edits) > 0 && edits[len(edits)-1].end == f.count() {
		next = withoutEnd(next)
	} else {
		next = strings.TrimSuffix(next, lacking)
	}
	if hasBOM {
		next = text.BOM + strings.TrimPrefix(next, text.BOM)
	}
	if next == old && s.MoveTo == "" {
		return old, []string{"The patch leaves the file as it was."}, nil
	}
	return next, repeatNotes(places), nil
}

// lineEnd returns the line end with which a text ends, or LF if it has none.
func lineEnd(s string) string {
	if strings.HasSuffix(s, "\r\n") {
		return "\r\n"
	}
	return "\n"
}

func (f *file) locateAll(chunks []chunk) ([]place, error) {
	places, cursor := make([]place, len(chunks)), 0
	for i, c := range chunks {
		p, err := f.locate(c, cursor)
		if f.exhausted() {
			return nil, errorAt(c.number, "the patch has too many chunks for so large a file; send it in parts")
		}
		if err != nil {
			return nil, err
		}
		places[i], cursor = p, p.next
	}
	return places, nil
}

// An edit replaces the file's lines from start up to end. Kept lines are in no edit, so chunks may share them.
type edit struct {
	start, end int
	lines      []string
	place      *place
}

func sortedEdits(places []place) ([]edit, error) {
	var edits []edit
	for i := range places {
		edits = places[i].appendEdits(edits)
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	for i := 1; i < len(edits); i++ {
		a, b := edits[i-1], edits[i]
		// Two insertions at one spot have an order only if their chunks do.
		if b.start < a.end || a.start == b.end && (a.place.outOfOrder || b.place.outOfOrder) {
			first, second := a.place.chunk.number, b.place.chunk.number
			return nil, errorAt(max(first, second), "this chunk and the one on line %d of the patch both change the file at line %d; join them into one",
				min(first, second), b.start+1)
		}
	}
	return edits, nil
}

func (p *place) appendEdits(edits []edit) []edit {
	at, open := p.at, false
	for _, l := range p.chunk.lines {
		if l.sign == kept {
			at, open = at+1, false
			continue
		}
		if !open {
			edits, open = append(edits, edit{start: at, end: at, place: p}), true
		}
		if e := &edits[len(edits)-1]; l.sign == removed {
			at++
			e.end = at
		} else {
			e.lines = append(e.lines, l.text)
		}
	}
	return edits
}

func (f *file) rewrite(edits []edit) string {
	var out strings.Builder
	out.Grow(len(f.body))
	done := 0
	for _, e := range edits {
		out.WriteString(f.slice(done, e.start))
		// A file may mix line ends, so new lines take that of the last line that they replace, or of their neighbour.
		end := lineEnd(f.slice(0, min(max(e.end, 1), f.count())))
		for _, l := range e.lines {
			out.WriteString(l + end)
		}
		done = e.end
	}
	out.WriteString(f.slice(done, f.count()))
	return out.String()
}

// repeatNotes names the chunks that would have fitted at another place too, unless another chunk went there.
func repeatNotes(places []place) (notes []string) {
	taken := map[int]bool{}
	for _, p := range places {
		taken[p.at] = true
	}
	for _, p := range places {
		if p.other < 0 || taken[p.other] {
			continue
		}
		if len(notes) == maxNotes {
			return append(notes, "Later chunks also fit more than once.")
		}
		notes = append(notes, fmt.Sprintf("The chunk on line %d of the patch fits more than once. It was applied at the first place, line %d; the next was line %d.",
			p.chunk.number, p.at+1, p.other+1))
	}
	return notes
}
