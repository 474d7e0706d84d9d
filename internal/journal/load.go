package journal

import (
	"runtime/debug"
	"sync"
	"time"

	"yoi/internal/history"
	"yoi/internal/store"
	"yoi/llm"
	"yoi/worker"
)

// New returns the journal of a session that has just been stored with these records.
func New(options Options, records []history.Record) *Journal {
	j := &Journal{options: options, log: &history.Log{}, warned: map[string]bool{}}
	j.log.Add(records...)
	return j
}

// Open returns the journal of a stored session that this process has locked. If a process died during its last
// turn, that turn is ended in the store.
func Open(options Options) (*Journal, error) {
	j := New(options, nil)
	contents, err := j.reload()
	if err != nil {
		return nil, err
	}
	records, err := j.Interruption(contents.Log, contents.Partial)
	if err == nil && len(records) > 0 {
		err = j.Commit(nil, records...)
	}
	return j, err
}

// View returns a journal that is only read, of a session that this process has not locked. An open turn shows
// as running if another process has the session, and otherwise as interrupted.
func View(options Options, contents store.Contents, busy bool) (*Journal, error) {
	j := New(options, nil)
	if err := j.adopt(contents.Log); err != nil {
		return nil, err
	}
	if turn := j.log.OpenTurn(); busy && turn != "" {
		j.live = resumedLive(turn, contents.Partial.Blocks)
		return j, nil
	}
	records, err := j.Interruption(j.log, contents.Partial)
	j.log.Add(records...)
	return j, err
}

func (j *Journal) reload() (store.Contents, error) {
	contents, err := j.options.Store.Load(j.options.Key)
	if err == nil {
		err = j.adopt(contents.Log)
	}
	return contents, err
}

func (j *Journal) adopt(log *history.Log) error {
	spent, err := j.options.Ledger.Sum(j.options.UUID, "")
	if err == nil {
		j.locked(func() { j.log, j.spent = log, spent })
	}
	return err
}

// Interruption returns the records that end a log's open turn, if it has one. Partial is the text that was in flight.
func (j *Journal) Interruption(log *history.Log, partial store.Partial) ([]history.Record, error) {
	turn := log.OpenTurn()
	if turn == "" {
		return nil, nil
	}
	records := log.Unanswered()
	if len(partial.Blocks) > 0 {
		said := history.Said(turn, llm.RoleAssistant)
		said.Author, said.At = partial.Model, partial.At
		for _, b := range partial.Blocks {
			said.Message.Content = append(said.Message.Content, llm.Block{Type: b.Type, Text: b.Text, Unfinished: true})
		}
		records = append(records, said)
	}
	spent, err := j.options.Ledger.Sum(j.options.UUID, turn)
	return append(records, history.Record{Turn: turn, End: &history.End{StopReason: worker.StopInterrupted, CostUSD: spent.Cost()}}), err
}

// withLog calls f under mu, with the log in memory.
func (j *Journal) withLog(f func()) error {
	loaded := false
	try := func() {
		if loaded = j.log != nil; loaded {
			f()
		}
	}
	if j.locked(try); loaded {
		return nil
	}
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	if j.locked(try); loaded { // by whoever had writeMu before
		return nil
	}
	if _, err := j.reload(); err != nil {
		return err
	}
	j.locked(try)
	j.ScheduleEviction()
	return nil
}

// ScheduleEviction starts the wait after which an unused log leaves memory.
func (j *Journal) ScheduleEviction() {
	idle := j.options.Idle()
	j.locked(func() {
		switch {
		case idle == 0 || j.closed:
		case j.eviction == nil:
			j.eviction = time.AfterFunc(idle, j.evict)
		default:
			j.eviction.Reset(idle)
		}
	})
}

func (j *Journal) evict() {
	j.writeMu.Lock()
	defer j.writeMu.Unlock()
	j.locked(func() {
		if j.live == nil {
			j.log = nil
			trim().Reset(time.Second)
		}
	})
}

// trim hands memory back once logs have stopped leaving it. An idle process would not collect for minutes.
var trim = sync.OnceValue(func() *time.Timer { return time.AfterFunc(time.Second, debug.FreeOSMemory) })
