package compact

import "yoi/internal/history"

// Count returns the input tokens of a request that we estimate so: the provider's count of the last one,
// plus an estimate of what has come since.
func Count(last history.Measure, model string, estimated int) int {
	if last.Model != model || last.Actual == 0 {
		return estimated
	}
	// A tokenizer that needs more than we think is followed. In a small request, its fixed overhead would mislead.
	const telling, maxRatio = 500, 4
	ratio := 1.0
	if last.Estimated >= telling {
		ratio = min(max(float64(last.Actual)/float64(last.Estimated), 1), maxRatio)
	}
	if estimated < last.Estimated {
		return int(float64(estimated) * ratio)
	}
	// No tokenizer needs less than half our estimate, but a server that has truncated may say so.
	return max(last.Actual+int(float64(estimated-last.Estimated)*ratio), estimated/2)
}
