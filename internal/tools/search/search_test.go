package search

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func agreesWithRegexp(t *testing.T, expression, content string) {
	oracle, err := regexp.Compile(expression)
	if err != nil || strings.ContainsAny(content, "\r\x00") || strings.HasPrefix(content, "\uFEFF") {
		return
	}
	var got, want []int
	for i, line := range slices.Collect(strings.Lines(content)) {
		if oracle.MatchString(strings.TrimSuffix(line, "\n")) {
			want = append(want, i+1)
		}
	}
	pattern, _ := Compile(expression)
	matches, err := Query{Pattern: pattern, Limit: math.MaxInt}.Scan(t.Context(), strings.NewReader(content))
	for _, match := range matches {
		got = append(got, match.Line)
	}
	if err != nil || !slices.Equal(got, want) {
		t.Fatalf("%q in %.200q: got lines %.20v, want %.20v (%v)", expression, content, got, want, err)
	}
}

func pick(random *rand.Rand, n int, pieces ...string) string {
	var s strings.Builder
	for range n {
		s.WriteString(pieces[random.IntN(len(pieces))])
	}
	return s.String()
}

func TestScanAgreesWithRegexp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		agreesWithRegexp(t,
			pick(random, random.IntN(6), strings.Fields(`a b K é . * + ? | ^ $ \b \B \s \w [^a] (ab) (a|K) (ab|Ka) (?i) (?s) \A \z \n {2} \x{FFFD}`)...),
			pick(random, random.IntN(30), "a", "b", "A", "B", "k", "K", "\u212A", "é", "É", " ", "\n", "\xff"))
	}
	// Many chunks, and more states than the automaton keeps.
	large := pick(random, 400_000, append(slices.Repeat([]string{"a", "b"}, 20), "\n")...)
	agreesWithRegexp(t, `a[ab]{12}b$`, large)
	agreesWithRegexp(t, `^abab`, large)
}

func TestContextCrossesChunks(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	pattern, _ := Compile("pin")
	for _, width := range []int{1, chunkBytes / 3} {
		lines := make([]string, 200)
		for i := range lines {
			lines[i] = pick(random, 1, append(slices.Repeat([]string{"hay"}, 8), "pin")...) + strings.Repeat(".", random.IntN(width))
		}
		var got, want []string
		for i, line := range lines {
			if strings.Contains(strings.Join(lines[max(i-4, 0):min(i+5, len(lines))], ""), "pin") {
				want = append(want, fmt.Sprint(i+1, line[:3], line[:3] != "pin"))
			}
		}
		matches, err := Query{Pattern: pattern, Context: 4, Limit: math.MaxInt}.Scan(t.Context(), strings.NewReader(strings.Join(lines, "\n")))
		for _, match := range matches {
			got = append(got, fmt.Sprint(match.Line, match.Text[:3], match.Context))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, want %v (%v)", got, want, err)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add(`(?i)\bé+$`, "a\nÉ é\n")
	f.Fuzz(agreesWithRegexp)
}

// BenchmarkGrep searches the whole Go source tree, beside the ripgrep that YOI_TEST_RG names.
func BenchmarkGrep(b *testing.B) {
	goroot, _ := exec.Command("go", "env", "GOROOT").Output()
	tree := Tree{Dir: filepath.Join(strings.TrimSpace(string(goroot)), "src"), Skip: func(string) bool { return false }}
	for _, c := range [][2]string{
		{"literal", `ErrUnexpectedEOF`}, {"folded", `(?i)deadline exceeded`}, {"regexp", `func \(\w+ \*?\w+\) Close\(`},
		{"alternatives", `FIXME|XXX|HACK`}, {"classes", `[A-Z]{9}[0-9]{3}`},
	} {
		pattern, _ := Compile(c[1])
		b.Run(c[0]+"/ours", func(b *testing.B) {
			for b.Loop() {
				matches, _ := tree.Grep(b.Context(), Query{Pattern: pattern, Limit: math.MaxInt})
				b.ReportMetric(float64(len(matches)), "lines")
			}
		})
		b.Run(c[0]+"/ripgrep", func(b *testing.B) {
			if os.Getenv("YOI_TEST_RG") == "" {
				b.Skip("YOI_TEST_RG does not name ripgrep")
			}
			for b.Loop() {
				out, _ := exec.Command(os.Getenv("YOI_TEST_RG"), "--hidden", "-n", c[1], tree.Dir).Output()
				b.ReportMetric(float64(bytes.Count(out, []byte("\n"))), "lines")
			}
		})
	}
}
