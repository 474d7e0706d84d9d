package store

import (
	"time"

	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/llm"
	"yoi/worker"
)

// The types in this file and in columns.go are the JSON that the store keeps. A member may be added; its name
// and meaning never change afterwards. They are apart from the types of the protocol and of package llm, so that
// a change there cannot change the store. Where a Go conversion joins two structs, a new field stops the build
// until someone decides whether to store it.

type storedRecord struct {
	Turn           string           `json:"turn,omitzero"`
	Start          bool             `json:"start,omitzero"`
	End            *storedEnd       `json:"end,omitzero"`
	Message        *storedMessage   `json:"message,omitzero"`
	Instructions   *string          `json:"instructions,omitzero"`
	KnownFacts     *storedFacts     `json:"told,omitzero"`
	Prefix         string           `json:"prefix,omitzero"`
	ResetReasoning bool             `json:"resetReasoning,omitzero"`
	Summary        *storedSummary   `json:"summary,omitzero"`
	Withhold       history.Withheld `json:"withhold,omitzero"`
	Rewind         *int             `json:"rewind,omitzero"`
	Redo           bool             `json:"redo,omitzero"`
	Measure        *storedMeasure   `json:"measure,omitzero"`
	PruneBefore    int              `json:"pruneBefore,omitzero"`
	Draft          *storedDraft     `json:"draft,omitzero"`
	Plan           *storedPlan      `json:"plan,omitzero"`
	Retries        string           `json:"retries,omitzero"`
	At             time.Time        `json:"at,omitzero"`
	Author         string           `json:"author,omitzero"`
	Notices        []storedNotice   `json:"notices,omitzero"`
}

type storedNotice struct {
	Type      string    `json:"type"`
	Code      string    `json:"code"`
	Message   string    `json:"message"`
	Model     string    `json:"model,omitzero"`
	CreatedAt time.Time `json:"at"`
}

type storedPlan []storedStep

type storedStep struct {
	Text   string              `json:"text"`
	Status protocol.StepStatus `json:"status"`
}

func storePlan(p history.Plan) storedPlan {
	return convertAll(p, func(s protocol.PlanStep) storedStep { return storedStep(s) })
}

func (p storedPlan) load() history.Plan {
	return convertAll(p, func(s storedStep) protocol.PlanStep { return protocol.PlanStep(s) })
}

type storedDraft struct {
	Digest string `json:"digest"`
	Text   string `json:"text"`
}

type storedFacts struct {
	Date         string `json:"date"`
	Instructions string `json:"instructions"`
}

type storedSummary struct {
	Text string `json:"text"`
	From int    `json:"from"`
	For  string `json:"for,omitzero"`
}

func storeRecord(r history.Record) storedRecord {
	return storedRecord{
		Turn: r.Turn, Start: r.Start, End: convert(r.End, storeEnd), Message: convert(r.Message, storeMessage),
		Instructions: r.Instructions, KnownFacts: (*storedFacts)(r.KnownFacts), Prefix: r.Prefix, ResetReasoning: r.ResetReasoning,
		Summary: (*storedSummary)(r.Summary), Withhold: r.Withhold, Rewind: r.Rewind, Redo: r.Redo, Measure: convert(r.Measure, storeMeasure),
		PruneBefore: r.PruneBefore, Draft: (*storedDraft)(r.Draft), Plan: convert(r.Plan, storePlan),
		Retries: r.Retries, At: r.At, Author: r.Author, Notices: convertAll(r.Notices, func(n protocol.Notice) storedNotice { return storedNotice(n) }),
	}
}

func (r storedRecord) load() history.Record {
	return history.Record{
		Turn: r.Turn, Start: r.Start, End: convert(r.End, storedEnd.load), Message: convert(r.Message, storedMessage.load),
		Instructions: r.Instructions, KnownFacts: (*history.KnownFacts)(r.KnownFacts), Prefix: r.Prefix, ResetReasoning: r.ResetReasoning,
		Summary: (*history.Summary)(r.Summary), Withhold: r.Withhold, Rewind: r.Rewind, Redo: r.Redo, Measure: convert(r.Measure, storedMeasure.load),
		PruneBefore: r.PruneBefore, Draft: (*history.Draft)(r.Draft), Plan: convert(r.Plan, storedPlan.load),
		Retries: r.Retries, At: r.At, Author: r.Author, Notices: convertAll(r.Notices, func(n storedNotice) protocol.Notice { return protocol.Notice(n) }),
	}
}

type storedEnd struct {
	StopReason worker.Stop  `json:"stopReason"`
	Error      *storedError `json:"error,omitzero"`
	CostUSD    *float64     `json:"costUsd"`
}

type storedError struct {
	Code    int              `json:"code"`
	Message string           `json:"message"`
	Data    *storedErrorData `json:"data,omitzero"`
}

type storedErrorData struct {
	Kind         llm.ErrorKind `json:"kind"`
	Provider     string        `json:"provider,omitzero"`
	Status       int           `json:"status,omitzero"`
	RetryAfterMs int64         `json:"retryAfterMs,omitzero"`
	ResetsAt     time.Time     `json:"resetsAt,omitzero"`
}

func storeEnd(e history.End) storedEnd {
	end := storedEnd{StopReason: e.StopReason, CostUSD: e.CostUSD}
	if e.Error != nil {
		end.Error = &storedError{Code: e.Error.Code, Message: e.Error.Message, Data: (*storedErrorData)(e.Error.Data)}
	}
	return end
}

func (e storedEnd) load() history.End {
	end := history.End{StopReason: e.StopReason, CostUSD: e.CostUSD}
	if e.Error != nil {
		end.Error = &protocol.Error{Code: e.Error.Code, Message: e.Error.Message, Data: (*protocol.ErrorData)(e.Error.Data)}
	}
	return end
}

type storedMeasure struct {
	Model     string        `json:"model"`
	Estimated int           `json:"estimated,omitzero"`
	Actual    int           `json:"actual,omitzero"`
	Context   storedContext `json:"context"`
	At        time.Time     `json:"at,omitzero"`
}

type storedContext struct {
	UsedTokens   int `json:"usedTokens"`
	WindowTokens int `json:"windowTokens"`
}

func storeMeasure(m history.Measure) storedMeasure {
	return storedMeasure{Model: m.Model, Estimated: m.Estimated, Actual: m.Actual, Context: storedContext(m.Context), At: m.At}
}

func (m storedMeasure) load() history.Measure {
	return history.Measure{Model: m.Model, Estimated: m.Estimated, Actual: m.Actual, Context: protocol.Context(m.Context), At: m.At}
}

type storedMessage struct {
	Role    llm.Role      `json:"role"`
	Content []storedBlock `json:"content"`
	Issuer  string        `json:"issuer,omitzero"`
}

func storeMessage(m llm.Message) storedMessage {
	return storedMessage{Role: m.Role, Content: convertAll(m.Content, storeBlock), Issuer: m.Issuer}
}

func (m storedMessage) load() llm.Message {
	return llm.Message{Role: m.Role, Content: convertAll(m.Content, storedBlock.load), Issuer: m.Issuer}
}

type storedBlock struct {
	Type       llm.BlockType    `json:"type"`
	Text       string           `json:"text,omitzero"`
	Synthetic  bool             `json:"synthetic,omitzero"`
	Asks       llm.FormatType   `json:"asks,omitzero"`
	File       *storedFileRange `json:"file,omitzero"`
	MediaType  string           `json:"mediaType,omitzero"`
	Data       storedData       `json:"data,omitzero"`
	ToolCallID string           `json:"toolCallId,omitzero"`
	IssuedID   string           `json:"issuedId,omitzero"`
	Name       string           `json:"name,omitzero"`
	Input      string           `json:"input,omitzero"`
	Content    []storedBlock    `json:"content,omitzero"`
	IsError    bool             `json:"isError,omitzero"`
	Diff       *storedDiff      `json:"diff,omitzero"`
	Status     string           `json:"status,omitzero"`
	Opaque     string           `json:"opaque,omitzero"`
	Unfinished bool             `json:"unfinished,omitzero"`
}

type storedFileRange struct {
	Path      string `json:"path"`
	StartLine int    `json:"startLine,omitzero"`
	EndLine   int    `json:"endLine,omitzero"`
}

type storedDiff struct {
	Path    string  `json:"path"`
	OldText *string `json:"oldText"`
	NewText string  `json:"newText"`
	Deleted bool    `json:"deleted,omitzero"`
	Note    string  `json:"note,omitzero"`
}

func storeBlock(b llm.Block) storedBlock {
	return storedBlock{
		Type: b.Type, Text: b.Text, Synthetic: b.Synthetic, Asks: b.Asks, File: (*storedFileRange)(b.File), MediaType: b.MediaType, Data: storedData{inline: b.Data},
		ToolCallID: b.ToolCallID, IssuedID: b.IssuedID, Name: b.Name, Input: b.Input, Content: convertAll(b.Content, storeBlock),
		IsError: b.IsError, Diff: (*storedDiff)(b.Diff), Status: b.Status, Opaque: b.Opaque, Unfinished: b.Unfinished,
	}
}

func (b storedBlock) load() llm.Block {
	return llm.Block{
		Type: b.Type, Text: b.Text, Synthetic: b.Synthetic, Asks: b.Asks, File: (*llm.FileRange)(b.File), MediaType: b.MediaType, Data: b.Data.inline,
		ToolCallID: b.ToolCallID, IssuedID: b.IssuedID, Name: b.Name, Input: b.Input, Content: convertAll(b.Content, storedBlock.load),
		IsError: b.IsError, Diff: (*llm.Diff)(b.Diff), Status: b.Status, Opaque: b.Opaque, Unfinished: b.Unfinished,
	}
}
