package session

import (
	"context"
	"errors"
	"fmt"

	"yoi/internal/compact"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/providers"
	"yoi/worker"
)

// Compact summarises all that the model sees of a session.
func (m *Manager) Compact(ctx context.Context, p protocol.SessionParams) (result protocol.CompactResult, err error) {
	if ctx.Err() != nil {
		return result, nil
	}
	s, err := m.take(p.SessionID)
	if err != nil {
		return result, err
	}
	announceStart(ctx)
	t, err := s.newTurn("")
	if err != nil {
		return result, err
	}
	if err := t.commitPrefix(ctx); err != nil {
		return result, err
	}
	err = t.route().Do(ctx, func(name string) ([]string, error) {
		model, err := t.reach(ctx, name, true)
		if err != nil {
			return nil, err
		}
		return nil, t.compact(ctx, model, true)
	})
	if result.Compacted = err == nil; err != nil && !errors.Is(err, compact.ErrNothing) && !errors.Is(err, context.Canceled) {
		return result, err
	}
	log, err := s.snapshot()
	if err == nil {
		result.Context = log.Measure().Context
	}
	return result, err
}

// compact has a model write the summary that makes room in its own window. On failure the history is as it was.
func (t *turn) compact(ctx context.Context, model *providers.Model, all bool) error {
	log, err := t.snapshot()
	if err != nil {
		return err
	}
	name := model.Choice().ID
	messages, entries := log.Context(name)
	last := log.Measure()
	announced := false
	job := compact.Job{
		Messages: messages, Summarised: log.Summary(name).Text != "", Request: t.asked, All: all, Window: model.ContextWindow,
		Size: func(messages []llm.Message) int {
			request := t.base
			request.Messages, request.Format = messages, nil
			p, _ := newPlan(model, request, last) // only a format can fail to fit
			return p.tokens
		},
		Ask: func(ctx context.Context, prompt string, maxTokens int) (string, error) {
			if !announced {
				announced = true
				t.Warn("compacting", "older messages are being summarised by "+name)
			}
			return t.askForSummary(ctx, model, last, prompt, maxTokens)
		},
	}
	result, err := job.Run(ctx)
	if err != nil {
		return err
	}
	if result.Incomplete {
		t.Warn("summary_incomplete", fmt.Sprintf("the history is far larger than the window of %s, so the summary covers only its start and its end", name))
	}
	record := history.Record{Turn: t.id, Summary: &history.Summary{Text: result.Text, From: append(entries, len(log.Entries))[result.From]}}
	if !all && name != t.chosen.Model {
		record.Summary.For = name
	}
	log.Add(record)
	messages, _ = log.Context(name)
	last.Context = protocol.Context{UsedTokens: job.Size(messages), WindowTokens: model.ContextWindow}
	if record.Measure = &last; last.Model != name {
		record.Measure = &history.Measure{Model: name, Context: last.Context}
	}
	compacted := &protocol.SessionCompacted{Context: last.Context}
	t.update(func() { compacted.Spending = t.spent.Spending })
	return t.commit(compacted, record)
}

func (t *turn) askForSummary(ctx context.Context, model *providers.Model, last history.Measure, prompt string, maxTokens int) (string, error) {
	p, err := newPlan(model, llm.Request{
		Session: t.uuid, MaxTokens: maxTokens, Reasoning: &llm.ReasoningControl{Effort: llm.EffortNone},
		Messages: []llm.Message{{Role: llm.RoleUser, Content: []llm.Block{llm.Text(prompt)}}},
	}, last)
	if err != nil {
		return "", err
	}
	call, err := t.start(ctx, p, true)
	if err != nil {
		return "", err
	}
	reply, err := worker.Collect(ctx, call)
	switch {
	case err != nil:
	case reply.Finish == llm.FinishCancelled:
		err = context.Canceled
	case reply.Finish == llm.FinishContentFilter:
		err = llm.Errorf(llm.KindInvalidOutput, "the provider's filter cut the summary short; the history is as it was")
	case reply.Finish == llm.FinishLength && t.capped:
		err = llm.Errorf(llm.KindBudget, "the budget cut the summary short; the history is as it was")
	}
	return llm.JoinText(reply.Content, ""), err
}
