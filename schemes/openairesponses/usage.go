package openairesponses

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

// planUsage is the answer of the ChatGPT backend's usage endpoint.
type planUsage struct {
	RateLimit  rateLimit `json:"rate_limit"`
	Additional []struct {
		Name      string    `json:"limit_name"`
		Feature   string    `json:"metered_feature"`
		RateLimit rateLimit `json:"rate_limit"`
	} `json:"additional_rate_limits"`
	Credits *planCredits `json:"credits"`
}

type planCredits struct {
	Has       bool `json:"has_credits"`
	Unlimited bool `json:"unlimited"`
	// Balance is a string or a number.
	Balance any `json:"balance"`
}

type rateLimit struct {
	Reached   bool        `json:"limit_reached"`
	Primary   usageWindow `json:"primary_window"`
	Secondary usageWindow `json:"secondary_window"`
}

type usageWindow struct {
	UsedPercent float64 `json:"used_percent"`
	Seconds     int     `json:"limit_window_seconds"`
	ResetAt     int64   `json:"reset_at"`
	ResetAfter  int64   `json:"reset_after_seconds"`
}

// DecodeQuota implements llm.QuotaReader.
func (*scheme) DecodeQuota(body []byte) (*llm.Quota, error) {
	var usage planUsage
	if err := wire.Unmarshal(body, &usage); err != nil {
		return nil, err
	}
	quota := &llm.Quota{Windows: usage.RateLimit.windows("")}
	for _, limit := range usage.Additional {
		if family := limitID(cmp.Or(limit.Name, limit.Feature)); family != "" {
			quota.Windows = append(quota.Windows, limit.RateLimit.windows(family)...)
		}
	}
	if c := usage.Credits; c != nil {
		quota.Credits = credits(c.Has, c.Unlimited, fmt.Sprint(c.Balance))
	}
	if len(quota.Windows) == 0 && quota.Credits == nil {
		return nil, errors.New("it names no limit")
	}
	return quota, nil
}

func (l rateLimit) windows(family string) (windows []llm.QuotaWindow) {
	for _, w := range []usageWindow{l.Primary, l.Secondary} {
		if w.ResetAt == 0 && w.ResetAfter > 0 {
			w.ResetAt = time.Now().Unix() + w.ResetAfter
		}
		windows = appendWindow(windows, family, w.UsedPercent, w.Seconds/60, w.ResetAt)
	}
	if !l.Reached {
		return windows
	}
	// The backend's own verdict counts for more than a rounded percentage.
	if len(windows) == 0 {
		return appendWindow(nil, family, 100, 0, 0)
	}
	fullest := slices.MaxFunc(windows, func(a, b llm.QuotaWindow) int { return cmp.Compare(a.UsedPercent, b.UsedPercent) })
	windows[slices.Index(windows, fullest)].UsedPercent = max(fullest.UsedPercent, 100)
	return windows
}
