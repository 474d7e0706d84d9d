package session

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/llm"
	"yoi/worker"
)

// Mode implements tools.Host.
func (s *session) Mode() protocol.PermissionMode {
	if s.subagent != nil && s.subagent.agent.ReadOnly {
		return protocol.ModeReadOnly
	}
	return cmp.Or(s.root().chosen().PermissionMode, s.limits().Mode)
}

// Rules implements tools.Host.
func (s *session) Rules() tools.Rules { return s.limits().Rules }

// Warn implements tools.Host.
func (s *session) Warn(code, message string) { s.journal.Warn(code, message) }

// ReadBuffer implements tools.Host.
func (s *session) ReadBuffer(ctx context.Context, path string) (string, bool, error) {
	if !s.client.Capabilities().FS {
		return "", false, nil
	}
	answer, err := s.client.ReadFile(ctx, protocol.ReadParams{SessionID: s.root().id, Path: path})
	return *cmp.Or(answer.Text, new("")), answer.Text != nil, err
}

// WriteBuffer implements tools.Host.
func (s *session) WriteBuffer(ctx context.Context, path, text string) (bool, error) {
	if !s.client.Capabilities().FS {
		return false, nil
	}
	answer, err := s.client.WriteFile(ctx, protocol.WriteParams{SessionID: s.root().id, Path: path, Text: text})
	return answer.Written, err
}

// Changes implements tools.Host.
func (s *session) Changes() tools.ChangeLog { return changeLog{s.root()} }

// Turn implements tools.Host.
func (s *session) Turn() string { return s.root().journal.TurnID() }

// Starting implements tools.Host.
func (s *session) Starting(call worker.ToolCall) {
	s.journal.Notify(&protocol.ToolStart{
		ToolCallID: call.ID, Name: call.Name, Input: protocol.Object(call.Input), Title: tools.Describe(call.Name, call.Input).Title,
	})
}

// SetPlan implements tools.Host.
func (s *session) SetPlan(steps []protocol.PlanStep) error {
	return s.journal.Commit(&protocol.PlanUpdated{Steps: steps}, history.Record{Turn: s.journal.TurnID(), Plan: new(history.Plan(steps))})
}

// Mark implements tools.Host.
func (s *session) Mark() int {
	log, err := s.journal.Snapshot()
	if err != nil {
		return -1
	}
	return log.Length - 1
}

// InSight implements tools.Host.
func (s *session) InSight(mark int) bool {
	log, err := s.journal.Snapshot()
	return err == nil && log.InSight(mark)
}

// Window implements tools.Host.
func (s *session) Window() int {
	log, err := s.journal.Snapshot()
	if err != nil {
		return 0
	}
	return log.Measure().Context.WindowTokens
}

// Recall implements tools.Host.
func (s *session) Recall(path string) (content []llm.Block, isStub bool, err error) {
	if path = strings.TrimSpace(path); !strings.HasPrefix(path, history.StubPrefix) {
		return nil, false, nil
	}
	log, err := s.journal.Snapshot()
	if err != nil {
		return nil, true, err
	}
	content, found, err := log.Recall(path)
	if !found {
		err = fmt.Errorf("nothing was pruned under the name %.100s; copy the name from its stub", path)
	}
	return content, true, err
}
