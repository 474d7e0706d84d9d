package session

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"
	"time"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/strictjson"
	"yoi/llm"
)

// opening checks a send and returns the turn's first record, and the content as the user gave it.
func (t *turn) opening(ctx context.Context, p protocol.SendParams, log *history.Log) (history.Record, []llm.Block, error) {
	isTaken := func(r *history.Record) bool { return r.Turn == t.id }
	content, contentErr := userBlocks(ctx, p.Content, t.box.workspace.ReadAttachment)
	err := cmp.Or(contentErr, checkID("turnId", t.id), require(log.Last(isTaken) < 0, "turnId", "is that of an earlier turn"),
		strictjson.Under(t.setFormat(p.ResponseFormat), "responseFormat"))
	if err != nil {
		return history.Record{}, nil, err
	}
	record := history.Said(t.id, llm.RoleUser, slices.Clone(content)...)
	record.Start = true
	if t.format != nil {
		record.Message.Content = append(record.Message.Content, t.format.Request)
	}
	if t.cwd != "" {
		t.addNews(&record, log)
	}
	t.asked = llm.JoinText(slices.DeleteFunc(slices.Clone(record.Message.Content), func(b llm.Block) bool { return b.File != nil }), "\n")
	t.needsVision = slices.ContainsFunc(content, func(b llm.Block) bool { return b.Type == llm.BlockImage })
	return record, content, nil
}

// addNews adds to the user's message what has changed since the model last heard, because a change to the
// system prompt would spoil caches and signatures.
func (t *turn) addNews(record *history.Record, log *history.Log) {
	instructions := t.box.workspace.Instructions()
	first := firstInstructions(log)
	if first == nil {
		first, record.Instructions = &instructions, &instructions
	}
	known := cmp.Or(log.Told(), &history.Told{Instructions: digest(*first)})
	now := &history.Told{Date: time.Now().Format(time.DateOnly), Instructions: digest(instructions)}
	tell := func(text string) {
		record.Told, record.Message.Content = now, append(record.Message.Content, llm.Note(text))
	}
	if now.Instructions != known.Instructions {
		tell("The workspace's instructions have changed. These replace the earlier ones:\n\n" + cmp.Or(instructions, "(none)"))
	}
	if now.Date != known.Date {
		tell("Today is " + now.Date + ".")
	}
}

func firstInstructions(log *history.Log) *string {
	return history.Latest(log, func(r *history.Record) *string { return r.Instructions })
}

// settlePrefix fixes the turn's system prompt and tools. If they are new, it returns the record that says so.
func (t *turn) settlePrefix(ctx context.Context, log *history.Log) []history.Record {
	t.offered = t.offer(ctx)
	for _, tool := range t.offered {
		t.base.Tools = append(t.base.Tools, tool.Tool)
	}
	if t.base.System = t.chosen.System; t.cwd != "" {
		parts := []string{t.box.workspace.Prompt(), *cmp.Or(firstInstructions(log), new("")), t.chosen.System}
		t.base.System = strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n")
	}
	prefix := digest(fmt.Sprint(t.base.System, t.base.Tools))
	if last := history.Latest(log, func(r *history.Record) string { return r.Prefix }); last != prefix && ctx.Err() == nil {
		return []history.Record{{Turn: t.id, Prefix: prefix, ResetReasoning: last != ""}}
	}
	return nil
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
