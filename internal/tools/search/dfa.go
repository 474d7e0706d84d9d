package search

import (
	"encoding/binary"
	"regexp/syntax"
	"slices"
	"unicode/utf8"
)

// A dfa finds matching lines with one table look-up a byte, which package regexp, at some tens of
// nanoseconds a byte, cannot. States are built as the input needs them. It serves one goroutine.
type dfa struct {
	program *syntax.Prog
	states  []state
	ids     map[string]stateID
	// table holds, at a state's id plus a byte, the next state. Other characters than ASCII are in wide.
	table []stateID
	wide  map[wideStep]stateID
}

// A stateID is the offset of a state's row in the table.
type stateID int32

const (
	lineStart stateID = 0
	unknown   stateID = -1
	matched   stateID = -2

	rowSize = 256
	// maxStates and maxWideSteps bound memory; at either, the automaton starts afresh.
	maxStates    = 2000
	maxWideSteps = 1 << 16
	// noRune stands for what lies beyond either end of a line.
	noRune = -1
)

// A state is the instructions that wait for the next character, and the kind of the one before.
type state struct {
	waiting  []uint32
	previous rune
}

type wideStep struct {
	from stateID
	r    rune
}

func newDFA(program *syntax.Prog) *dfa {
	d := &dfa{program: program}
	d.reset()
	return d
}

func (d *dfa) reset() {
	d.states, d.table = nil, d.table[:0]
	d.ids, d.wide = map[string]stateID{}, map[wideStep]stateID{}
	d.intern(state{previous: noRune})
}

// find returns where the first match in some whole lines ends, or -1.
func (d *dfa) find(lines []byte) int {
	at, id := 0, lineStart
	for {
		if at, id = run(d.table, lines, at, id); at == len(lines) {
			break
		}
		r, size := utf8.DecodeRune(lines[at:])
		if id = d.step(id, r); id == matched {
			return at
		}
		at += size
	}
	if at > 0 && lines[at-1] != '\n' && d.step(id, '\n') == matched {
		return at
	}
	return -1
}

// run follows the table until it has no ordinary state to offer.
func run(table []stateID, lines []byte, at int, id stateID) (int, stateID) {
	for ; at < len(lines); at++ {
		next := table[int(id)+int(lines[at])]
		if next < 0 {
			break
		}
		id = next
	}
	return at, id
}

func (d *dfa) step(from stateID, r rune) stateID {
	if len(d.states) >= maxStates || len(d.wide) >= maxWideSteps {
		current := d.states[from/rowSize]
		d.reset()
		from = d.intern(current)
	}
	if r < utf8.RuneSelf {
		cell := int(from) + int(r)
		if d.table[cell] == unknown {
			next := d.advance(d.states[from/rowSize], r)
			d.table[cell] = next
		}
		return d.table[cell]
	}
	next, ok := d.wide[wideStep{from, r}]
	if !ok {
		next = d.advance(d.states[from/rowSize], r)
		d.wide[wideStep{from, r}] = next
	}
	return next
}

// advance runs every waiting instruction, and a new attempt from the start, over one character.
func (d *dfa) advance(from state, r rune) stateID {
	context := syntax.EmptyOpContext(from.previous, r)
	if r == '\n' || r == '\r' { // so that $ holds before CRLF too
		context = syntax.EmptyOpContext(from.previous, noRune)
	}
	next := state{previous: ' '}
	if syntax.IsWordChar(r) {
		next.previous = 'a'
	}
	visited := make([]bool, len(d.program.Inst))
	stack := append([]uint32{uint32(d.program.Start)}, from.waiting...)
	for len(stack) > 0 {
		pc := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if visited[pc] {
			continue
		}
		visited[pc] = true
		switch inst := &d.program.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstAlt, syntax.InstAltMatch:
			stack = append(stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			stack = append(stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				stack = append(stack, inst.Out)
			}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			if inst.MatchRune(r) {
				next.waiting = append(next.waiting, inst.Out)
			}
		}
	}
	if r == '\n' {
		return lineStart
	}
	slices.Sort(next.waiting)
	next.waiting = slices.Compact(next.waiting)
	return d.intern(next)
}

func (d *dfa) intern(s state) stateID {
	key := []byte{byte(s.previous)}
	for _, pc := range s.waiting {
		key = binary.LittleEndian.AppendUint32(key, pc)
	}
	id, ok := d.ids[string(key)]
	if !ok {
		id = stateID(len(d.table))
		d.ids[string(key)] = id
		d.states = append(d.states, s)
		d.table = append(d.table, slices.Repeat([]stateID{unknown}, rowSize)...)
	}
	return id
}
