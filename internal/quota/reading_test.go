package quota

import (
	"testing"
	"time"

	"yoi/internal/store"
)

func TestOnlyAnExactReadingCoversTheCallsBeforeIt(t *testing.T) {
	for exact, want := range map[bool]int{true: 1, false: 3} {
		ledger, now := store.New(""), time.Now()
		ledger.UpdateQuota("p", func(store.QuotaReading) store.QuotaReading {
			return store.QuotaReading{At: now.Add(-3 * time.Second), Calls: 3, CalledAt: now.Add(-time.Second)}
		})
		err := NewWatch(ledger).keep("p", store.QuotaReading{At: now.Add(-2 * time.Second)}, exact)
		if kept, _ := ledger.Quota("p"); err != nil || kept.Calls != want {
			t.Errorf("exact %v: %d calls are still counted, want %d (%v)", exact, kept.Calls, want, err)
		}
		ledger.Close()
	}
}
