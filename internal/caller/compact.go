package caller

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

// Compact summarises all that the model sees, and reports whether there was anything to summarise.
func (c *Caller) Compact(ctx context.Context) (bool, error) {
	err := c.Route().Do(ctx, func(name string) ([]string, error) {
		model, err := c.resolveModel(ctx, name, true)
		if err != nil {
			return nil, err
		}
		return nil, c.compact(ctx, model, true)
	})
	if errors.Is(err, compact.ErrNothing) || errors.Is(err, context.Canceled) {
		return false, nil
	}
	return err == nil, err
}

// compact has a model write the summary that makes room in its own window. On failure the history is as it was.
func (c *Caller) compact(ctx context.Context, model *providers.Model, all bool) error {
	log, err := c.Log.Snapshot()
	if err != nil {
		return err
	}
	name := model.Choice().ID
	messages, entries := log.Context(name)
	last := log.Measure()
	announced := false
	job := compact.Job{
		Messages: messages, Summarised: log.Summary(name).Text != "", Request: c.Asked, All: all, Window: model.ContextWindow,
		Size: func(messages []llm.Message) int {
			request := c.Base
			request.Messages, request.Format = messages, nil
			p, _ := newPlan(model, request, last) // only a format can fail to fit
			return p.tokens
		},
		Ask: func(ctx context.Context, prompt string, maxTokens int) (string, error) {
			if !announced {
				announced = true
				c.warn("compacting", "older messages are being summarised by "+name)
			}
			return c.askForSummary(ctx, model, last, prompt, maxTokens)
		},
	}
	result, err := job.Run(ctx)
	if err != nil {
		return err
	}
	if result.Incomplete {
		c.warn("summary_incomplete", fmt.Sprintf("the history is far larger than the window of %s, so the summary covers only its start and its end", name))
	}
	record := history.Record{Turn: c.Turn, Summary: &history.Summary{Text: result.Text, From: append(entries, len(log.Entries))[result.From]}}
	if !all && name != c.Model {
		record.Summary.For = name
	}
	log.Add(record)
	messages, _ = log.Context(name)
	last.Context = protocol.Context{UsedTokens: job.Size(messages), WindowTokens: model.ContextWindow}
	if record.Measure = &last; last.Model != name {
		record.Measure = &history.Measure{Model: name, Context: last.Context}
	}
	return c.Log.Commit(&protocol.SessionCompacted{Context: last.Context, Spending: c.spending}, record)
}

func (c *Caller) askForSummary(ctx context.Context, model *providers.Model, last history.Measure, prompt string, maxTokens int) (string, error) {
	p, err := newPlan(model, llm.Request{
		Session: c.Session, MaxTokens: maxTokens, Reasoning: &llm.ReasoningControl{Effort: llm.EffortNone},
		Messages: []llm.Message{{Role: llm.RoleUser, Content: []llm.Block{llm.Text(prompt)}}},
	}, last)
	if err != nil {
		return "", err
	}
	call, err := c.start(ctx, p, true)
	if err != nil {
		return "", err
	}
	reply, err := worker.Collect(ctx, call)
	switch {
	case err != nil:
	case reply.Finish == llm.FinishCancelled:
		err = context.Canceled
	case reply.Finish == llm.FinishContentFilter:
		err = llm.Errorf(llm.KindInvalidOutput, "the provider's filter cut the summary short; the history is unchanged")
	case reply.Finish == llm.FinishLength && c.tally.OutputCapped:
		err = llm.Errorf(llm.KindBudget, "the budget cut the summary short; the history is unchanged")
	}
	return llm.JoinText(reply.Content, ""), err
}
