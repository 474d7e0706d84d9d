package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
)

// A bench is a queue whose jobs run until the test ends them.
type bench struct {
	t     *testing.T
	queue *Queue

	mu      sync.Mutex
	running map[string]context.Context
	ends    map[string]context.CancelFunc
}

func onBench(t *testing.T, test func(b *bench)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bench{t: t, queue: New(), running: map[string]context.Context{}, ends: map[string]context.CancelFunc{}}
		test(b)
		for _, end := range b.ends {
			end()
		}
		b.queue.Wait()
		if len(b.queue.lanes) > 0 {
			t.Errorf("%d lanes are left", len(b.queue.lanes))
		}
	})
}

func (b *bench) add(name string, job Job) context.CancelFunc {
	ended, end := context.WithCancel(context.Background())
	b.ends[name] = end
	job.Run = func(ctx context.Context) {
		b.mu.Lock()
		b.running[name] = ctx
		b.mu.Unlock()
		<-ended.Done()
		b.mu.Lock()
		delete(b.running, name)
		b.mu.Unlock()
	}
	return b.queue.Enqueue(job)
}

func (b *bench) end(names ...string) {
	for _, name := range names {
		b.ends[name]()
	}
}

// runs checks which jobs are running once nothing more can happen. A cancelled one has a "!" after its name.
func (b *bench) runs(want string) {
	b.t.Helper()
	synctest.Wait()
	var names []string
	for name, ctx := range b.running {
		if ctx.Err() != nil {
			name += "!"
		}
		names = append(names, name)
	}
	slices.Sort(names)
	if got := strings.Join(names, " "); got != want {
		b.t.Fatalf("running: %q, want %q", got, want)
	}
}

func in(order Order) Job { return Job{Session: "s", Order: order} }

var create = Job{Session: "s", Order: Change, Creates: "s"}

func TestChangesRunOneAtATimeInOrder(t *testing.T) {
	onBench(t, func(b *bench) {
		b.add("a", in(Work))
		b.add("b", in(Change))
		b.add("c", in(Work))
		b.add("other", Job{Session: "t", Order: Work})
		b.runs("a other")
		b.end("a")
		b.runs("b other")
		b.end("b")
		b.runs("c other")
	})
}

func TestEveryOrderWaitsForTheCreation(t *testing.T) {
	for _, job := range []Job{in(Read), in(Change), in(Work), in(Now), in(Steer), {Order: Global}} {
		onBench(t, func(b *bench) {
			b.add("create", create)
			b.add("job", job)
			b.runs("create")
			b.end("create")
			b.runs("job")
		})
	}
}

func TestReadsNeitherWaitForChangesNorHoldThemUp(t *testing.T) {
	onBench(t, func(b *bench) {
		b.add("first", in(Read))
		b.add("turn", in(Work))
		b.add("second", in(Read))
		b.add("list", Job{Order: Global})
		b.runs("first list second turn")
	})
}

func TestNowOvertakesChangesAndLaterJobsWaitForIt(t *testing.T) {
	onBench(t, func(b *bench) {
		b.add("turn", in(Work))
		b.add("earlier", in(Change))
		b.add("now", in(Now))
		b.add("later", in(Change))
		b.add("read", in(Read))
		b.runs("now turn")
		b.end("turn")
		b.runs("earlier now")
		b.end("earlier")
		b.runs("now")
		b.end("now")
		b.runs("later read")
	})
}

func TestSteersWaitForTheTurnToStartAndKeepTheirOrder(t *testing.T) {
	onBench(t, func(b *bench) {
		b.add("turn", in(Work))
		b.add("next", in(Work))
		b.add("one", in(Steer))
		b.add("two", in(Steer))
		b.runs("turn")
		Started(b.running["turn"])
		b.runs("one turn")
		b.end("one")
		b.runs("turn two")
	})
}

func TestASteerIsNotStuckBehindATurnThatNeverStarts(t *testing.T) {
	onBench(t, func(b *bench) {
		b.add("turn", in(Work))
		b.add("steer", in(Steer))
		b.end("turn")
		b.runs("steer")
	})
}

func TestCancelEndsTheWorkSoFarAndNothingElse(t *testing.T) {
	onBench(t, func(b *bench) {
		b.add("turn", in(Work))
		b.add("change", in(Change))
		b.add("waiting", in(Work))
		b.add("other", Job{Session: "t", Order: Work})
		b.queue.Cancel("s")
		b.add("later", in(Work))
		b.runs("other turn! waiting!")
		b.end("waiting")
		b.runs("other turn!") // the cancelled job has kept its place, so later does not overtake
		b.end("turn")
		b.runs("change other")
		b.end("change")
		b.runs("later other")
	})
}

func TestOneJobCanBeCancelled(t *testing.T) {
	onBench(t, func(b *bench) {
		b.add("turn", in(Work))
		cancel := b.add("second", in(Work))
		b.add("third", in(Work))
		cancel()
		b.runs("second! turn")
		b.end("second", "turn")
		b.runs("third")
	})
}

func TestAForkHoldsUpItsCopyButNoListing(t *testing.T) {
	onBench(t, func(b *bench) {
		b.add("turn", in(Work))
		b.add("fork", Job{Session: "s", Order: Change, Creates: "copy"})
		b.add("read", Job{Session: "copy", Order: Read})
		b.add("list", Job{Order: Global})
		b.runs("list turn")
		b.end("turn")
		b.runs("fork list")
		b.end("fork")
		b.runs("list read")
	})
}

func TestACreationBehindATurnHoldsUpReadsOnlyAfterAnEnding(t *testing.T) {
	onBench(t, func(b *bench) {
		b.add("turn", in(Work))
		b.add("doomed", create)
		b.add("read", in(Read))
		b.runs("read turn")
		b.add("delete", Job{Session: "s", Order: Change, Ends: true})
		b.add("again", create)
		b.add("later", in(Read))
		b.end("read", "turn", "doomed", "delete")
		b.runs("again")
		b.end("again")
		b.runs("later")
	})
}

func TestReadsAtOnceAreBounded(t *testing.T) {
	onBench(t, func(b *bench) {
		for i := range 2 * maxReads {
			b.add(fmt.Sprint(i), in(Read))
		}
		synctest.Wait()
		if len(b.running) != maxReads {
			b.t.Errorf("%d reads are running", len(b.running))
		}
	})
}

func TestStopCancelsJobsStillToCome(t *testing.T) {
	onBench(t, func(b *bench) {
		b.add("before", in(Work))
		b.queue.Stop()
		b.add("after", Job{Session: "t", Order: Change})
		b.runs("after! before!")
	})
}
