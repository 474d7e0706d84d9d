package caller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	messages, entries, err := log.Context(name)
	if err != nil {
		return err
	}
	words, err := log.UsersWords(entries)
	if err != nil {
		return err
	}
	read, err := log.WithHeads(messages, entries, compact.PrunedHead)
	if err != nil {
		return err
	}
	last := log.Measure()
	job := compact.Job{
		Messages: messages, Read: read, Summarised: log.Summary(name).Text != "", Words: words, All: all, Window: model.ContextWindow,
		Size: func(messages []llm.Message) int {
			request := c.request(model)
			request.Messages, request.Format = messages, nil
			p, _ := newPlan(model, request, last) // only a format can fail to fit
			return p.tokens
		},
		Ask: (&summariser{caller: c, model: model, log: log}).ask,
	}
	result, err := job.Run(ctx)
	if err != nil {
		return err
	}
	if result.Incomplete {
		c.warn("summary_incomplete", fmt.Sprintf("the history is far larger than the window of %s, so the summary covers only its start and its end", name))
	}
	if result.Shortened {
		c.warn("summary_incomplete", fmt.Sprintf("your messages in this turn do not fit the window of %s beside the summary, so the middle of the longest is left out", name))
	}
	record := history.Record{Turn: c.Turn, Summary: &history.Summary{Text: result.Text, From: append(entries, len(log.Entries))[result.From]}}
	if !all && name != c.Model {
		record.Summary.For = name
	}
	log.Add(record)
	if messages, _, err = log.Context(name); err != nil {
		return err
	}
	last.Context = protocol.Context{UsedTokens: job.Size(messages), WindowTokens: model.ContextWindow}
	if record.Measure = &last; last.Model != name {
		record.Measure = &history.Measure{Model: name, Context: last.Context}
	}
	return c.Log.Commit(&protocol.SessionCompacted{Context: last.Context, Spending: c.spending}, record)
}

// A summariser makes the calls of one compaction, and keeps each finished piece in the log.
type summariser struct {
	caller              *Caller
	model               *providers.Model
	log                 *history.Log
	announced, advanced bool
}

func (s *summariser) ask(ctx context.Context, prompt string, maxTokens int, more bool) (string, error) {
	c, digest := s.caller, history.Digest(prompt)
	if i := s.log.Last(func(r *history.Record) bool { return r.Draft != nil && r.Draft.Digest == digest }); i >= 0 {
		return s.log.Entries[i].Draft.Text, nil
	}
	if !s.announced {
		s.announced = true
		c.warn("compacting", "older messages are being summarised by "+s.model.Choice().ID)
	}
	text, err := s.call(ctx, prompt, maxTokens)
	// The attempts that earlier pieces took are not this one's.
	if failure, ok := errors.AsType[*llm.Error](err); ok && s.advanced && failure.Passing() {
		policy := c.Setup.Policy()
		failure.Again = policy.Attempts > 1 && failure.RetryAfter <= policy.MaxDelay
	}
	if err != nil || !more || strings.TrimSpace(text) == "" {
		return text, err
	}
	s.advanced = true
	return text, c.Log.Commit(nil, history.Record{Turn: c.Turn, Draft: &history.Draft{Digest: digest, Text: text}})
}

func (s *summariser) call(ctx context.Context, prompt string, maxTokens int) (string, error) {
	c := s.caller
	p, err := newPlan(s.model, llm.Request{
		Session: c.Base.Session, MaxTokens: maxTokens, Reasoning: &llm.ReasoningControl{Effort: llm.EffortNone},
		Messages: []llm.Message{{Role: llm.RoleUser, Content: []llm.Block{llm.Text(prompt)}}},
	}, s.log.Measure())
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
	case reply.Finish == llm.FinishLength:
		err = llm.Errorf(llm.KindInvalidOutput, "the model reached its output limit before the end of its summary; the history is unchanged")
	case slices.ContainsFunc(reply.Content, func(b llm.Block) bool { return b.Type == llm.BlockToolUse }):
		err = llm.Errorf(llm.KindInvalidOutput, "the model called a tool instead of writing its summary; the history is unchanged")
	}
	return llm.JoinText(reply.Content, ""), err
}
