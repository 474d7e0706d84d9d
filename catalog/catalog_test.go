package catalog

import (
	"encoding/csv"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

func builtin(t *testing.T) *Catalog {
	c, err := Load(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// Built-in entries are not checked at start-up, which saves time and leaves it to this test.
func TestEveryBuiltInEntryIsValid(t *testing.T) {
	count := 0
	for _, p := range builtin(t).Providers {
		if err := p.validate(); err != nil {
			t.Errorf("%s: %v", p.ID, err)
		}
		for _, id := range p.ModelIDs() {
			count++
			if m, err := p.Model(id, nil); err != nil || m.Price != nil && m.Price.Date == "" {
				t.Errorf("%s/%s has no date, or: %v", p.ID, id, err)
			}
		}
	}
	if want := strings.Count(builtinModels, "[[model]]"); count != want {
		t.Errorf("%d of %d models were found; an entry must start with its provider's line", count, want)
	}
}

func TestModelsAgreeWithTheirSource(t *testing.T) {
	if _, err := os.Stat("../../shared"); err != nil {
		t.Skip("the table of models is in ../shared, which is absent")
	}
	data, _ := os.ReadFile("../../shared/providers/models.tsv")
	reader := csv.NewReader(strings.NewReader(string(data)))
	reader.Comma = '\t'
	rows, err := reader.ReadAll()
	if err != nil || len(rows) < 2 {
		t.Fatal(len(rows), err)
	}
	c := builtin(t)
	for _, row := range rows[1:] {
		m, _ := c.Provider(row[0]).Model(row[1], nil)
		got := []float64{float64(m.ContextWindow), float64(m.MaxOutputTokens), 0, 0}
		if m.Price != nil {
			got[2], got[3] = *m.Price.Input, *m.Price.Output
		}
		for i, text := range row[2:6] {
			if want, _ := strconv.ParseFloat(text, 64); got[i] != want {
				t.Errorf("%s: %s is %v, want %v", row[1], rows[0][i+2], got[i], want)
			}
		}
	}
}

func TestAnAnnouncedPriceStartsOnItsDay(t *testing.T) {
	m, _ := builtin(t).Provider("gemini").Model("gemini-3.8-flash", nil)
	day := time.Date(2027, 1, 1, 0, 0, 0, 0, time.UTC)
	if before, after := m.Price.At(10, day.Add(-time.Second)), m.Price.At(10, day); before.Input != 0.75 || after.Input != 1.5 {
		t.Errorf("got %v, then %v", before, after)
	}
}

func TestOllamaHostIsReadAsOllamaReadsIt(t *testing.T) {
	for value, want := range map[string]string{
		"": "http://127.0.0.1:11434", "box": "http://box:11434", `"box:8080"`: "http://box:8080", "http://box": "http://box:80",
		"https://box/llm/": "https://box:443/llm", "::1": "http://[::1]:11434", "[::1]": "http://[::1]:11434", "[::1]:8080": "http://[::1]:8080",
		"0.0.0.0": "http://127.0.0.1:11434", "[::]": "http://127.0.0.1:11434", ":8080": "http://127.0.0.1:8080",
		"box:99999": "http://box:11434", "ollama.com": "https://ollama.com",
	} {
		t.Setenv("OLLAMA_HOST", value)
		if got := builtin(t).Provider("ollama").BaseURL; got != want {
			t.Errorf("%q gives %s, want %s", value, got, want)
		}
	}
}
