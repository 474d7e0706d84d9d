package llm

// Usage counts tokens, in the same way for every provider.
type Usage struct {
	// InputTokens includes those read from and written to the cache.
	InputTokens int `json:"inputTokens"`
	// OutputTokens includes reasoning.
	OutputTokens     int `json:"outputTokens"`
	CacheReadTokens  int `json:"cacheReadTokens"`
	CacheWriteTokens int `json:"cacheWriteTokens"`
	ReasoningTokens  int `json:"reasoningTokens"`
	// TotalTokens is input plus output.
	TotalTokens int `json:"totalTokens"`
}

// Plus returns the sum of two counts.
func (u Usage) Plus(v Usage) Usage {
	u.InputTokens += v.InputTokens
	u.OutputTokens += v.OutputTokens
	u.CacheReadTokens += v.CacheReadTokens
	u.CacheWriteTokens += v.CacheWriteTokens
	u.ReasoningTokens += v.ReasoningTokens
	u.TotalTokens += v.TotalTokens
	return u
}

// Rates are US dollars per million tokens.
type Rates struct {
	Input      float64 `json:"input"`
	Output     float64 `json:"output"`
	CacheRead  float64 `json:"cacheRead"`
	CacheWrite float64 `json:"cacheWrite"`
}

// Cost prices a count of tokens, in US dollars.
func (r Rates) Cost(u Usage) float64 {
	uncached := max(u.InputTokens-u.CacheReadTokens-u.CacheWriteTokens, 0)
	return (float64(uncached)*r.Input + float64(u.OutputTokens)*r.Output +
		float64(u.CacheReadTokens)*r.CacheRead + float64(u.CacheWriteTokens)*r.CacheWrite) / 1e6
}

// Billing says how a model is paid for.
type Billing string

// The kinds of billing. Only BillingMetered costs money by the call.
const (
	BillingSubscription Billing = "subscription"
	BillingLocal        Billing = "local"
	BillingMetered      Billing = "metered"
)
