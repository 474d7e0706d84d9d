package compact_test

import (
	"testing"

	"yoi/internal/compact"
	"yoi/internal/history"
)

func TestCount(t *testing.T) {
	for name, c := range map[string]struct {
		model                 string
		lastEstimated, actual int
		estimated, want       int
	}{
		"another model's count":         {"other", 1000, 2000, 1500, 1500},
		"no count":                      {"m", 1000, 0, 1500, 1500},
		"the same request":              {"m", 1000, 900, 1000, 900},
		"a thriftier tokenizer":         {"m", 1000, 800, 1500, 800 + 500},
		"a hungrier tokenizer":          {"m", 1000, 1500, 1400, 1500 + 600},
		"four times at most":            {"m", 1000, 9000, 1100, 9000 + 400},
		"a request too small to tell":   {"m", 499, 998, 599, 998 + 100},
		"one just large enough":         {"m", 500, 1000, 600, 1000 + 200},
		"a shorter request, hungrier":   {"m", 1000, 1500, 400, 600},
		"a shorter request, thriftier":  {"m", 1000, 800, 400, 400},
		"a count of a truncated prompt": {"m", 10_000, 2000, 10_200, 5100},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, compact.Count(history.Measure{Model: c.model, Estimated: c.lastEstimated, Actual: c.actual}, "m", c.estimated), c.want)
		})
	}
}
