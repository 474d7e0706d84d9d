package patch

import "slices"

// A place is where a chunk fits a file.
type place struct {
	// chunk is the one that was found, which may lack an empty line of the one that was sought.
	chunk chunk
	// at is the first line of the run, and next is the line from which the next chunk is sought.
	at, next int
	// pass is the one that found the run.
	pass int
	// outOfOrder marks a place above the end of the chunk before.
	outOfOrder bool
	// other is another line at which the chunk fits as well, or -1.
	other int
}

// locate finds a chunk below the cursor, or else at the only place in the file where it fits.
func (f *file) locate(c chunk, cursor int) (place, error) {
	p, ok := f.first(c, cursor)
	if ok {
		p.other = f.repeat(p, cursor)
		return p, nil
	}
	if cursor > 0 {
		p, ok = f.first(c, 0)
	}
	if !ok {
		return p, f.explain(c)
	}
	if other := f.again(p); other >= 0 {
		return p, errorAt(c.number, "the chunk does not fit below the chunk before it, and above that it fits both at line %d and at line %d; "+
			"give the chunks in the file's order, without overlap", p.at+1, other+1)
	}
	p.outOfOrder = true
	return p, nil
}

// first returns the first place at or after a line where a chunk fits.
func (f *file) first(c chunk, from int) (place, bool) {
	below, missing := f.passAnchors(c.anchors, from)
	if missing >= 0 {
		return place{}, false
	}
	starts := []int{below}
	if len(c.anchors) > 0 {
		starts = append(starts, below-1) // models repeat the anchor as the first line of the run
	}
	for _, start := range starts {
		if p, ok := f.fit(c, start); ok {
			return p, true
		}
		if shorter, ok := c.withoutLastEmptyLine(); ok {
			if p, ok := f.fit(shorter, start); ok {
				return p, true
			}
		}
	}
	return place{}, false
}

// passAnchors returns the line below the last anchor. If one is not found, it returns the line from which that one
// was sought, and its index, which is otherwise -1.
func (f *file) passAnchors(anchors []string, from int) (below, missing int) {
	for i, anchor := range anchors {
		at, _ := f.find([]string{anchor}, from)
		if at < 0 {
			if at = f.findPrefix(anchor, from); at < 0 || f.findPrefix(anchor, at+1) >= 0 {
				return from, i
			}
		}
		from = at + 1
	}
	return from, -1
}

// fit seeks a chunk's run from a line that is below its anchors.
func (f *file) fit(c chunk, from int) (place, bool) {
	p, run := place{chunk: c, at: from, next: from, other: -1}, c.run()
	if len(run) == 0 {
		if len(c.anchors) == 0 || c.atEnd {
			p.at = f.count()
		}
		return p, true
	}
	if c.atEnd {
		from = max(from, f.count()-len(run))
	}
	p.at, p.pass = f.find(run, from)
	p.next = p.at + len(run)
	return p, p.at >= 0
}

// again returns the next line at which a place's run occurs, or at which its anchors do if it has no run, or -1.
func (f *file) again(p place) int {
	c := p.chunk
	switch run := c.run(); {
	case c.atEnd:
	case len(run) > 0:
		return f.findAs(run, p.at+1, p.pass)
	case len(c.anchors) > 0:
		if below, missing := f.passAnchors(c.anchors, p.at); missing < 0 {
			return below
		}
	}
	return -1
}

// repeat is like again, but it takes an anchor to settle which run is meant, unless the anchor recurs too.
func (f *file) repeat(p place, cursor int) int {
	other := f.again(p)
	if other < 0 || len(p.chunk.anchors) == 0 {
		return other
	}
	below, _ := f.passAnchors(p.chunk.anchors, cursor)
	if second, ok := f.first(p.chunk, below); ok && second.at != p.at && second.pass <= p.pass {
		return second.at
	}
	return -1
}

// withoutLastEmptyLine is for a run that ends in an empty line. Models write one for the file's last line end, and
// between chunks.
func (c chunk) withoutLastEmptyLine() (chunk, bool) {
	last := lastExcept(c.lines, inserted)
	if last < 0 || c.lines[last].text != "" {
		return c, false
	}
	if c.lines = slices.Clone(c.lines); c.lines[last].sign == kept {
		c.lines[last].sign = inserted // the lines that are inserted below it still want it above them
	} else {
		c.lines = slices.Delete(c.lines, last, last+1)
	}
	if last = lastExcept(c.lines, removed); last >= 0 && c.lines[last] == (line{inserted, ""}) {
		c.lines = slices.Delete(c.lines, last, last+1)
	}
	return c, true
}

func lastExcept(lines []line, sign byte) int {
	for i, l := range slices.Backward(lines) {
		if l.sign != sign {
			return i
		}
	}
	return -1
}
