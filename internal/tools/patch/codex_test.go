package patch

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// codexPatcher returns a function that has the real Codex apply a patch. Like applyAll, that gives nil for a refusal.
func codexPatcher(t *testing.T) func(before tree, patch string) tree {
	program := os.Getenv("YOI_TEST_CODEX")
	if program == "" {
		t.Skip("YOI_TEST_CODEX is unset; scripts/test sets it")
	}
	program, err := filepath.EvalSymlinks(program)
	must(t, err)
	// The npm package's command is a script that starts the executable under its own name.
	for _, pattern := range []string{"../../codex-*/vendor/*/bin/codex", "../node_modules/@openai/codex-*/vendor/*/bin/codex"} {
		if found, _ := filepath.Glob(filepath.Join(filepath.Dir(program), pattern)); found != nil {
			program = found[0]
		}
	}
	home, dir := t.TempDir(), filepath.Join(t.TempDir(), "work")
	return func(before tree, patch string) tree {
		must(t, os.RemoveAll(dir))
		must(t, os.Mkdir(dir, 0o700))
		for path, text := range before {
			must(t, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
		}
		// The executable is the patcher when it is called by this name.
		command := &exec.Cmd{Path: program, Args: []string{"apply_patch", patch}, Dir: dir, Env: []string{"HOME=" + home}}
		err := command.Run()
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
			return nil
		}
		must(t, err)
		after := tree{}
		must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.IsDir() {
				return err
			}
			data, err := os.ReadFile(filepath.Join(dir, path))
			after[path] = string(data)
			return err
		}))
		return after
	}
}

func TestCodexTreatsTheExamplesAsTheySay(t *testing.T) {
	codex := codexPatcher(t)
	for _, e := range agreements {
		if got := codex(e.before, e.patch); !same(got, e.after) {
			t.Errorf("%s: Codex gives %q, not %q", e.name, got, e.after)
		}
	}
	for _, d := range departures {
		if got := codex(d.before, d.patch); !same(got, d.codex) || same(got, d.after) {
			t.Errorf("%s: Codex gives %q; the departure is from %q to %q", d.name, got, d.codex, d.after)
		}
	}
	t.Logf("%d agreements and %d departures", len(agreements), len(departures))
}

func TestCodexAgreesOnGeneratedPatches(t *testing.T) {
	codex, cases := codexPatcher(t), 300
	if os.Getenv("YOI_TEST_LONG") != "" {
		cases = 10_000
	}
	applied, refused, rescued := 0, 0, 0
	for seed := range cases {
		before, patch := generator{rand.New(rand.NewPCG(uint64(seed), 0))}.patch()
		ours, _, err := applyAll(before, patch)
		switch theirs := codex(before, patch); {
		case ours == nil && theirs == nil:
			refused++
		case same(ours, theirs):
			applied++
		case theirs == nil && looksUpward(before, patch):
			rescued++
		default:
			t.Errorf("seed %d: %q with\n%s\ngives %q (%v), but Codex gives %q", seed, before, patch, ours, err, theirs)
		}
	}
	t.Logf("of %d patches, both applied %d and refused %d; %d needed a search above the cursor, which Codex lacks", cases, applied, refused, rescued)
	if applied < cases/2 || refused == 0 || rescued > cases/20 {
		t.Error("the generator no longer makes a useful mix of patches")
	}
}

// looksUpward reports whether a chunk is found above where Codex starts to seek it. A generated patch gets there
// when a chunk before it, or its anchor, has a closer match further down than the lines that it was made from.
func looksUpward(before tree, patch string) bool {
	sections, _ := Parse(patch)
	for _, s := range sections {
		f, cursor := newFile(before[s.Path]), 0
		places, _ := f.locateAll(s.chunks)
		for _, p := range places {
			if below, _ := f.passAnchors(p.chunk.anchors, cursor); p.outOfOrder || p.at < below {
				return true
			}
			cursor = p.next
		}
	}
	return false
}

// A generator makes files and patches that keep clear of the departures.
type generator struct{ *rand.Rand }

func (g generator) oneIn(n int) bool { return g.IntN(n) == 0 }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// lookalikes has the characters that the loosest pass takes for each plain one. The last of each is not among them.
var lookalikes = map[rune][]rune{
	'-':  []rune("\u2010\u2011\u2012\u2013\u2014\u2015\u2212\u2016"),
	'\'': []rune("\u2018\u2019\u201a\u201b\u2032"),
	'"':  []rune("\u201c\u201d\u201e\u201f\u00ab"),
	' ':  []rune("\u00a0\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000\u2001"),
}

// line draws on few enough texts that lines repeat. None is the start of another, as an anchor might be.
func (g generator) line() string {
	if g.oneIn(8) {
		return ""
	}
	return g.pick("", "", "  ", "\t") + fmt.Sprintf(g.pick("a - %d;", "it's %d;", `say "%d";`, "+%d;", "-%d;", "@@ %d;", "*** %d;", "語%d;"), g.IntN(6))
}

// blur sometimes changes a line so that only a looser pass takes it for the same.
func (g generator) blur(line string) string {
	switch g.IntN(16) {
	case 0:
		return line + g.pick(" ", "\t", "\u00a0")
	case 1:
		return g.pick("", " ", "\t\t") + strings.TrimSpace(line)
	case 2:
		return strings.Map(func(r rune) rune {
			if others := lookalikes[r]; others != nil {
				return others[g.IntN(len(others))]
			}
			return r
		}, line)
	}
	return line
}

func (g generator) patch() (tree, string) {
	before, sections := tree{}, []string{}
	for i := range 1 + g.IntN(3) {
		name := fmt.Sprint("file ", i)
		switch g.IntN(8) {
		case 0:
			sections = append(sections, "*** Add File: new/"+name)
			for range g.IntN(4) {
				sections = append(sections, "+"+g.line())
			}
		case 1:
			before[name] = g.line()
			sections = append(sections, "*** Delete File: "+name)
		default:
			lines, end := make([]string, 1+g.IntN(24)), g.pick("\n", "\n", "\r\n")
			for j := range lines {
				lines[j] = g.line()
				before[name] += g.blur(lines[j]) + end
			}
			sections = append(sections, "*** Update File: "+name)
			if g.oneIn(5) {
				sections = append(sections, "*** Move to: moved/"+name)
			}
			sections = append(sections, g.chunks(lines)...)
		}
	}
	return before, wrap(strings.Join(sections, "\n"))
}

func (g generator) chunks(lines []string) (out []string) {
	for at := 0; at < len(lines); at += g.IntN(6) {
		start := at + g.IntN(min(len(lines)-at, 5))
		end := start + 1 + g.IntN(min(len(lines)-start, 4))
		run := lines[start:end]
		if strings.Join(run, "") == "" {
			at = end
			continue
		}
		if start > at && lines[at] != "" && g.oneIn(3) {
			out = append(out, "@@ "+g.blur(lines[at]))
		} else if out != nil || !g.oneIn(4) {
			out = append(out, "@@")
		}
		out = append(out, g.changes(run)...)
		if end == len(lines) && g.oneIn(2) || g.oneIn(100) {
			out = append(out, "*** End of File")
		}
		at = end
	}
	if out == nil || g.oneIn(10) {
		out = append(out, "@@", "+"+g.line())
	}
	return out
}

func (g generator) changes(run []string) (out []string) {
	for _, l := range run {
		if g.oneIn(6) {
			out = append(out, "+"+g.line())
		}
		if g.oneIn(100) {
			l = "not in the file"
		}
		if sign := g.pick(" ", " ", "-"); sign != " " || l != "" || g.oneIn(2) {
			l = sign + g.blur(l)
		}
		out = append(out, l)
	}
	for range g.IntN(3) {
		out = append(out, "+"+g.line())
	}
	if g.oneIn(12) {
		out = append(out, "")
	}
	return out
}
