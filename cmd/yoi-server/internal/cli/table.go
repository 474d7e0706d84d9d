package cli

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

type table struct{ *tabwriter.Writer }

func newTable(w io.Writer) table { return table{tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)} }

func (t table) row(cells ...any) {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if count, ok := cell.(int); ok {
			cell = humanize.Comma(int64(count))
		}
		texts[i] = strings.Join(strings.Fields(printable(fmt.Sprint(cell))), " ")
	}
	fmt.Fprintln(t, strings.Join(texts, "\t"))
}

func printJSON(v any) error {
	data, err := json.Marshal(v, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
	if err != nil {
		return err
	}
	// JSON lets DEL, C1 and direction controls stand raw. They occur only in strings, where an escape means the same.
	out := bufio.NewWriter(os.Stdout)
	for _, r := range string(data) + "\n" {
		if upsetsTerminal(r) {
			fmt.Fprintf(out, `\u%04x`, r)
		} else {
			_, _ = out.WriteRune(r) // Flush reports it
		}
	}
	return out.Flush()
}

func dollars(amount *float64) string {
	switch {
	case amount == nil:
		return "unknown"
	case *amount > 0 && *amount < 0.1:
		return fmt.Sprintf("$%.4f", *amount)
	}
	return fmt.Sprintf("$%.2f", *amount)
}
