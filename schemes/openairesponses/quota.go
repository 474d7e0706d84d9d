package openairesponses

import (
	"errors"
	"iter"
	"math"
	"net/http"
	"strconv"
	"time"

	"yoi/llm"
)

// withQuota puts the subscription's state, if the headers give it, before the events.
func withQuota(header http.Header, events iter.Seq2[llm.Event, error]) iter.Seq2[llm.Event, error] {
	windows := quotaWindows(header)
	if windows == nil {
		return events
	}
	return func(yield func(llm.Event, error) bool) {
		if !yield(llm.Report{Quota: &llm.Quota{Windows: windows}}, nil) {
			return
		}
		for event, err := range events {
			if e, ok := errors.AsType[*llm.Error](err); ok && e.Kind == llm.KindQuota && e.ResetsAt.IsZero() {
				e.ResetsAt = lastReset(windows)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}

func quotaWindows(header http.Header) (windows []llm.QuotaWindow) {
	for _, prefix := range []string{"X-Codex-Primary-", "X-Codex-Secondary-"} {
		used, err := strconv.ParseFloat(header.Get(prefix+"Used-Percent"), 64)
		if err != nil || math.IsNaN(used) || math.IsInf(used, 0) {
			continue
		}
		minutes, _ := strconv.Atoi(header.Get(prefix + "Window-Minutes"))
		window := llm.NewQuotaWindow(minutes)
		window.UsedPercent = used
		if unix, err := strconv.ParseUint(header.Get(prefix+"Reset-At"), 10, 32); err == nil && unix > 0 {
			window.ResetsAt = time.Unix(int64(unix), 0).UTC()
		}
		windows = append(windows, window)
	}
	return windows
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
