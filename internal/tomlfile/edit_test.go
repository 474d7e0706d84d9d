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

func TestSetChangesOneKeyAndNothingElse(t *testing.T) {
	for _, c := range []struct {
		before, path string
		value        any
		after        string
	}{
		{"", "budget.daily_usd", 2.5, "[budget]\ndaily_usd = 2.5\n"},
		{"a = 1", "budget.daily_usd", 1e-7, "a = 1\n\n[budget]\ndaily_usd = 1e-7\n"},
		{"[Budget]\n  Daily-USD = 1_000.0 # why\n", "budget.daily_usd", 5, "[Budget]\n  Daily-USD = 5 # why\n"},
		{"[budget]\n  daily_usd = 1 # why\n", "budget.daily_usd", nil, "[budget]\n  # why\n"},
		{"[budget]\ndaily_usd = 1", "budget.daily_usd", nil, "[budget]\n"},
		{"a = 1\r\nbudget . daily_usd = 1\r\nb = 2\r\n", "budget.daily_usd", nil, "a = 1\r\nb = 2\r\n"},
		{"budget.monthly_usd = 1\n", "budget.daily_usd", 2, "budget.daily_usd = 2\nbudget.monthly_usd = 1\n"},
		{"budget = { daily_usd = 1, monthly_usd = 2 }\n", "budget.daily_usd", nil, "budget = { monthly_usd = 2 }\n"},
		{"budget = { daily_usd = 1, monthly_usd = 2 }\n", "budget.monthly_usd", nil, "budget = { daily_usd = 1 }\n"},
		{"budget = { daily_usd = 1 }\n", "budget.monthly_usd", 2, "budget = { monthly_usd = 2, daily_usd = 1 }\n"},
		{"budget = {}\n", "budget.monthly_usd", 2, "budget = { monthly_usd = 2 }\n"},
		{"# model = 'old'\n[agents]\nmodel = 'a'\n", "model", "b", "model = \"b\"\n# model = 'old'\n[agents]\nmodel = 'a'\n"},
		{"shell = '''\nmodel = 'x'\n'''\n\"model\" = \"\"\"x\"\"\"\n", "model", "a\"\n", "shell = '''\nmodel = 'x'\n'''\n\"model\" = \"a\\\"\\n\"\n"},
		{"fallback = [ # in order\n  'a#]', # cheap\n  # 'b',\n] # end\n", "fallback", []string{"c", "d"}, "# in order\n# cheap\n# 'b',\nfallback = [\"c\", \"d\"] # end\n"},
		{"fallback = [\n  'a', # cheap\n]\n", "fallback", []string{"a"}, "fallback = [\n  'a', # cheap\n]\n"},
		{"#:schema x\n# why\na = 1\n", "model", "b", "#:schema x\nmodel = \"b\"\n# why\na = 1\n"},
		{"a = 1\n", "budget.daily_usd", nil, "a = 1\n"},
	} {
		if got, err := Set("config.toml", c.before, c.path, c.value); got != c.after || err != nil {
			t.Errorf("%s = %v in %q gives %q, %v; want %q", c.path, c.value, c.before, got, err, c.after)
		}
	}
}
