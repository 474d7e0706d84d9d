package tomlfile

import "testing"

func TestAddToList(t *testing.T) {
	for text, want := range map[string]string{
		"":                                     "[t]\nthe_key = [\"x\"]\n",
		"a = 1 # c":                            "a = 1 # c\n\n[t]\nthe_key = [\"x\"]\n",
		"# [t]\r\n[t] # c\r\nb = 1\r\n":        "# [t]\r\n[t] # c\r\nthe_key = [\"x\"]\r\nb = 1\r\n",
		"[t]\n# the_key = []\nthe_key = []\n":  "[t]\n# the_key = []\nthe_key = [\"x\"]\n",
		"[T]\nThe-Key = [\n  'a', # c\n]\n":    "[T]\nThe-Key = [\"x\", \n  'a', # c\n]\n",
		"[u]\nthe_key = []\n[t]\nthe_key = []": "[u]\nthe_key = []\n[t]\nthe_key = [\"x\"]",
		"t.b = 1\n[u]\n":                       "t.the_key = [\"x\"]\nt.b = 1\n[u]\n",
		"t = { b = 1 }\n":                      "t = { the_key = [\"x\"], b = 1 }\n",
		"t.the_key = ['x']\n":                  "t.the_key = ['x']\n",
		"t = 1\n":                              "",
		"[t":                                   "",
	} {
		if got, err := AddToList("f", text, "t.the_key", "x"); got != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}
