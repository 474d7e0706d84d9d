package cli

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"yoi/internal/core"
	"yoi/internal/protocol"
	"yoi/llm"
)

func usage(ctx context.Context, o *options) error {
	return withCore(o, func(c *core.Core, t *terminal) error {
		result, err := c.Account.Usage(ctx, protocol.UsageParams{Since: o.since})
		if err != nil {
			return err
		}
		if o.json {
			return printJSON(result)
		}
		return printUsage(t.out, result)
	})
}

func printUsage(w io.Writer, result protocol.UsageResult) error {
	if err := printRows(w, result.Rows); err != nil {
		return err
	}
	return printBars(w, result)
}

func printRows(w io.Writer, rows []protocol.UsageRow) error {
	if len(rows) == 0 {
		fmt.Fprintln(w, "No calls in this period.")
		return nil
	}
	out := newTable(w)
	out.row("DAY", "MODEL", "CALLS", "INPUT", "OUTPUT", "CACHE HITS", "COST")
	var total llm.Usage
	calls, estimated, cost, unpriced := 0, 0, 0.0, ""
	for _, r := range rows {
		out.row(r.Day, r.Model, r.Calls, r.Usage.InputTokens, r.Usage.OutputTokens, hitRate(r.Usage), dollars(r.CostUSD))
		total, calls, estimated = total.Plus(r.Usage), calls+r.Calls, estimated+r.EstimatedCalls
		if r.CostUSD == nil {
			unpriced = " + unknown"
		} else {
			cost += *r.CostUSD
		}
	}
	out.row("total", "", calls, total.InputTokens, total.OutputTokens, hitRate(total), dollars(&cost)+unpriced)
	if estimated > 0 {
		fmt.Fprintf(out, "The tokens of %d of these calls are estimated.\n", estimated)
	}
	return out.Flush()
}

func hitRate(u llm.Usage) string {
	return fmt.Sprintf("%.0f%%", 100*float64(u.CacheReadTokens)/float64(max(u.InputTokens, 1)))
}

func printBars(w io.Writer, result protocol.UsageResult) error {
	if len(result.Budgets)+len(result.Quotas) > 0 {
		fmt.Fprintln(w)
	}
	out := newTable(w)
	for _, b := range result.Budgets {
		share := 1.0
		if b.LimitUSD > 0 {
			share = b.SpentUSD / b.LimitUSD
		}
		out.row("budget, "+b.Period, bar(share), dollars(&b.SpentUSD)+" of "+dollars(&b.LimitUSD), resets(b.ResetsAt))
	}
	for _, q := range result.Quotas {
		for _, w := range q.Windows {
			out.row(q.Provider+", "+w.Name(), bar(w.UsedPercent/100), fmt.Sprintf("%.0f%% used", w.UsedPercent), resets(w.ResetsAt))
		}
		if c := q.Credits; c != nil && c.Available {
			out.row(q.Provider+", credits", c.String(), "", "")
		}
	}
	return out.Flush()
}

func bar(share float64) string {
	const width = 20
	full := int(min(max(share, 0), 1)*width + 0.5)
	return strings.Repeat("█", full) + strings.Repeat("░", width-full)
}

func resets(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return "resets " + at.Local().Format("2 Jan 15:04")
}
