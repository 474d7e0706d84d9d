package openairesponses

import (
	"cmp"
	"errors"
	"iter"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"yoi/llm"
)

// withQuota puts the subscription's state, if the headers give it, before the events.
func withQuota(header http.Header, events iter.Seq2[llm.Event, error]) iter.Seq2[llm.Event, error] {
	quota := quotaOf(header, "")
	if quota == nil {
		return events
	}
	return func(yield func(llm.Event, error) bool) {
		if !yield(llm.Report{Quota: quota}, nil) {
			return
		}
		for event, err := range events {
			if e, ok := errors.AsType[*llm.Error](err); ok && e.Kind == llm.KindQuota && e.ResetsAt.IsZero() {
				e.ResetsAt = lastReset(quota.Windows)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

// QuotaOf implements llm.QuotaReader.
func (*scheme) QuotaOf(header http.Header, model string) *llm.Quota { return quotaOf(header, model) }

func quotaOf(header http.Header, model string) *llm.Quota {
	quota := &llm.Quota{Windows: headerWindows(header, "x-codex-", "")}
	for _, id := range familyIDs(header) {
		active := slices.ContainsFunc(header.Values("X-Codex-Active-Limit"), func(name string) bool { return limitID(name) == id })
		prefix := "x-codex-" + id + "-"
		family := familyName(cmp.Or(header.Get(prefix+"limit-name"), id))
		// A limit's name may be a code word. If this call counts against it, it covers this model all the same.
		if active && model != "" && !(llm.QuotaWindow{Family: family}).Covers(model) {
			family = strings.ToLower(model)
		}
		quota.Windows = append(quota.Windows, headerWindows(header, prefix, family)...)
	}
	if has, err := strconv.ParseBool(header.Get("X-Codex-Credits-Has-Credits")); err == nil {
		unlimited, _ := strconv.ParseBool(header.Get("X-Codex-Credits-Unlimited"))
		quota.Credits = credits(has, unlimited, header.Get("X-Codex-Credits-Balance"))
	}
	if len(quota.Windows) == 0 {
		return nil
	}
	return quota
}

// familyIDs lists the NAME of each x-codex-NAME-primary-used-percent, and of its secondary.
func familyIDs(header http.Header) []string {
	ids := map[string]bool{}
	for name := range header {
		if rest, ok := strings.CutPrefix(strings.ToLower(name), "x-codex-"); ok {
			for _, suffix := range []string{"-primary-used-percent", "-secondary-used-percent"} {
				if id, ok := strings.CutSuffix(rest, suffix); ok {
					ids[id] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(ids))
}

// familyName writes "GPT-6 Astra" as a model's id would.
func familyName(name string) string {
	return strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(name, "_", " "))), "-")
}

// limitID writes a limit's name as its headers do.
func limitID(name string) string { return strings.TrimPrefix(familyName(name), "codex-") }

func headerWindows(header http.Header, prefix, family string) (windows []llm.QuotaWindow) {
	for _, prefix := range []string{prefix + "primary-", prefix + "secondary-"} {
		if used := number(header.Get(prefix + "used-percent")); used != nil {
			minutes, _ := strconv.Atoi(header.Get(prefix + "window-minutes"))
			resetAt, _ := strconv.ParseInt(header.Get(prefix+"reset-at"), 10, 64)
			windows = appendWindow(windows, family, *used, minutes, resetAt)
		}
	}
	return windows
}

// appendWindow leaves out the empty window that a plan sends in place of one that it does not have.
func appendWindow(windows []llm.QuotaWindow, family string, used float64, minutes int, resetAt int64) []llm.QuotaWindow {
	if used == 0 && minutes == 0 {
		return windows
	}
	window := llm.NewQuotaWindow(minutes)
	window.UsedPercent, window.Family = used, family
	if resetAt > 0 && resetAt <= math.MaxUint32 {
		window.ResetsAt = time.Unix(resetAt, 0).UTC()
	}
	return append(windows, window)
}

func credits(has, unlimited bool, balance string) *llm.Credits {
	if unlimited {
		return &llm.Credits{Available: true}
	}
	return &llm.Credits{Available: has, Balance: number(balance)}
}

func number(text string) *float64 {
	value, err := strconv.ParseFloat(strings.TrimSpace(text), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return nil
	}
	return &value
}

// lastReset is when every exhausted window is back.
func lastReset(windows []llm.QuotaWindow) (last time.Time) {
	for _, w := range windows {
		if w.UsedPercent >= 100 && w.ResetsAt.After(last) {
			last = w.ResetsAt
		}
	}
	return last
}
