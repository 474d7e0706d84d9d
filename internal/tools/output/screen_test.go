package output

import (
	"slices"
	"strings"
	"testing"
)

func shown(t testing.TB, printed string, writeSize int) string {
	capture := (&Store{Parent: t.TempDir()}).Capture()
	for p := range slices.Chunk([]byte(printed), writeSize) {
		capture.Write(p)
	}
	return capture.Finish()
}

func TestOutputIsWhatATerminalShows(t *testing.T) {
	frames := strings.Repeat("\r\x1b[2K\x1b[32m⠋\x1b[0m building 42%", 2000)
	panels := strings.Repeat("\x1b[2A\x1b[2Klayer 1: 50%\n\x1b[2Klayer 2: 60%\n", 2000)
	for printed, want := range map[string]string{
		frames + "\nerror: no disk\n" + frames + "\n":       "⠋ building 42%\nerror: no disk\n⠋ building 42%\n",
		"a\nb\n" + panels + "error\nc\nd\n" + panels:        "layer 1: 50%\nlayer 2: 60%\nerror\nlayer 1: 50%\nlayer 2: 60%\n",
		"one\r\ntwo\r\r\n":                                  "one\ntwo\n",
		"日本語です\rab本":                                        "ab本です",
		"abc\r日\x1b[K":                                      "日",
		"N\bNA\bA_\bM |\b/\b-\b\b\b\b\b\b\bX":               "XAM -",
		"abcd\x1b[2D\x1b[1K":                                "   d",
		"ab\x1b[2Kc\x1b[6Gd\x1b[2Ce":                        "  c  d  e",
		"a\nb\nc\x1b[2Fx\x1b[By\x1b[Ez":                     "x\nby\nz",
		"a\nb\nc\n\x1b[2A\x1b[Jd":                           "a\nd",
		"a\x1b7 10%\x1b8 99%":                               "a 99%",
		"error\x1b[H\x1b[2J\x1b[3Jagain\x1bcmore":           "error\nagain\nmore",
		"\x1b]8;;file:///✓\x1b\\link\x1b]8;;\a\x1b]0;t\a!":  "link!",
		"\x1b[?25l\x1b[38:5:1ma\x1b(B\x1b[m\x0f\a\x1b[?1Kb": "ab",
		"\x1b]never ends\nerror\x1b\nnext\x1b日":             "\nerror\nnext日",
		"a\x00b\tc\x1fd\x9b":                                "a␀b\tc\x1fd?",
		"\x1b[99999999999999999999Aa":                       "a",
	} {
		for _, size := range []int{1, 7, len(printed)} {
			if got := shown(t, printed, size); got != want {
				t.Errorf("%.60q in writes of %d: got %.200q, want %q", printed, size, got, want)
			}
		}
	}
}

func TestTheScreenStaysSmall(t *testing.T) {
	for _, piece := range []string{"x", "x\r\n", "\x1b[500Cx", "\x1b]payload", "\x1b[500Aab\x1b[400Cc\n\n", "\x00"} {
		s := screen{scroll: func([]byte) {}}
		s.write([]byte(strings.Repeat(piece, 1<<18/len(piece))))
		if cap(s.text) > 10*screenBytes {
			t.Errorf("%q: the screen holds %d bytes", piece, cap(s.text))
		}
	}
}

func TestClipKeepsControls(t *testing.T) {
	if got := new(Store).Clip("a\r\nb\rc\x00"); got != "a\r\nb\rc␀" {
		t.Errorf("got %q", got)
	}
}

func FuzzScreen(f *testing.F) {
	f.Add("é\x1b7ab\r日\x1b[1K\x1b8\n\x1b[Ac\b\x1b]0;x\a")
	f.Fuzz(func(t *testing.T, printed string) {
		var out []byte
		s := screen{scroll: func(p []byte) { out = append(out, p...) }}
		s.write([]byte(printed))
		if s.flush(); strings.ContainsAny(string(out), controls+"\x00") {
			t.Errorf("a control is left in %q", out)
		}
	})
}
