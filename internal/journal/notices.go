package journal

import (
	"slices"
	"time"

	"yoi/internal/history"
	"yoi/internal/protocol"
)

func now() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// noticesOf returns what a reopened session shows of a notification, which for most is nothing.
func noticesOf(n protocol.Notification) []protocol.Notice {
	switch n := n.(type) {
	case *protocol.SessionWarning:
		return []protocol.Notice{{Type: "warning", Code: n.Code, Message: n.Message, CreatedAt: now()}}
	case *protocol.CallRetry:
		notice := protocol.Notice{Type: "retry", Code: string(n.Reason), Message: n.Message, Model: n.Model, CreatedAt: now()}
		if n.Model != n.FailedModel {
			notice.Type = "fallback"
		}
		return []protocol.Notice{notice}
	}
	return nil
}

// annotate gives the running turn's new messages their time, and its last record the notices up to n. It also
// returns how many of live.unstored that took.
func (j *Journal) annotate(n protocol.Notification, records []history.Record) (annotated []history.Record, taken int) {
	annotated = slices.Clone(records)
	j.locked(func() {
		for i := range annotated {
			r := &annotated[i]
			running := j.live != nil && r.Turn == j.live.turnID
			if r.Message != nil && (running || r.Start) {
				r.At = now()
			}
			if running && i == len(annotated)-1 {
				r.Notices, taken = slices.Concat(j.live.unstored, noticesOf(n)), len(j.live.unstored)
			}
		}
	})
	return annotated, taken
}
