package session

import (
	"cmp"
	"context"
	"slices"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/llm"
	"yoi/worker"
)

const goOnNote = "[The turn was stopped here, and the user has asked you to go on from where you left off.]"

// Retry goes on after a turn that failed or was stopped. It is a turn of its own, so that each keeps its end and its cost.
func (m *Manager) Retry(ctx context.Context, p protocol.RetryParams) (protocol.SendResult, error) {
	return m.runTurn(ctx, protocol.SendParams{SessionParams: p.SessionParams, TurnID: p.TurnID, ResponseFormat: p.ResponseFormat}, &p)
}

func (t *turn) beginRetry(ctx context.Context, p protocol.SendParams, log *history.Log) error {
	opening, last := log.Last((*history.Record).Opens), log.Last(func(r *history.Record) bool { return r.Start })
	stop := worker.StopInterrupted
	if end := log.Last(func(r *history.Record) bool { return r.End != nil }); end > last {
		stop = log.Entries[end].End.StopReason
	}
	if opening < 0 || stop == worker.StopDone {
		return strictjson.Mistakef("sessionId", "has no turn that failed or was stopped; to have the last message answered again, rewind it and send it")
	}
	retries := log.Entries[last].Turn
	if t.retry.Retries == "" && t.session.unsent.Load() {
		return llm.Errorf(protocol.KindUnsent, "your newest message was not stored, and a retry would go on with the one before it; send it again")
	}
	err := cmp.Or(require(t.retry.Retries == "" || t.retry.Retries == retries, "retries", "is not the session's last turn"), t.prompt.accept(p, log))
	if err != nil {
		return err
	}
	asked, err := llm.Filled(log.Entries[opening].Message.Content, func(b *llm.Block) bool { return b.Synthetic })
	if err != nil {
		return err
	}
	t.prompt.hasImages = slices.ContainsFunc(asked, isImage)

	notes := t.startHooks(ctx, log)
	// After a failure, the request that failed is simply made again. A model that was stopped must hear that it may go on.
	newest := history.Latest(log, func(r *history.Record) *llm.Message { return r.Message }).Role
	if newest == llm.RoleAssistant || newest == llm.RoleTool && stop == worker.StopCancelled {
		notes = append(notes, llm.Note(goOnNote))
	}
	// A summary that a turn makes quotes the user's words. One that was asked for since does not.
	if summary := log.Last(func(r *history.Record) bool { return r.Summary != nil && r.Turn == "" }); summary > last {
		words, err := log.LatestWords([]int{log.Entries[summary].Summary.From})
		if err != nil {
			return err
		}
		for _, said := range words {
			if said.Message < 0 {
				notes, asked = append(notes, llm.Note("[The user said this, and still wants it done:]\n"+said.Text)), nil
			}
		}
	}
	if f := t.prompt.format; f != nil && !slices.ContainsFunc(asked, func(b llm.Block) bool { return b.Text == f.Request.Text }) {
		notes = append(notes, f.Request)
	}
	record := history.Record{Turn: t.id}
	if len(notes) > 0 {
		record = history.Said(t.id, llm.RoleUser, notes...)
	}
	record.Start, record.Retries = true, retries
	return t.start(log, record, nil)
}
