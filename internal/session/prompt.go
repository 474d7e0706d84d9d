package session

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"yoi/internal/budget"
	"yoi/internal/caller"
	"yoi/internal/config"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/store"
	"yoi/internal/strictjson"
	"yoi/internal/tools/mcp"
	"yoi/llm"
	"yoi/worker"
)

// A prompt works out what a model is sent beside the history: the user's new message, the system prompt and
// the tools. A send, a preview and a compaction each build one.
type prompt struct {
	session *session
	turnID  string // empty for a compaction
	setup   *config.Setup
	// settings has the defaults filled in.
	settings protocol.Settings
	toolbox  *toolbox

	// These are set by opening.
	responseFormat *llm.ResponseFormat
	format         *worker.Format
	hasImages      bool
	// kit and tools are set by newCaller, but a subagent is given its kit.
	kit   *kit
	tools []worker.Tool
}

func (s *session) newPrompt(turnID string) (*prompt, error) {
	setup, err := s.readConfig()
	if err != nil {
		return nil, err
	}
	return &prompt{session: s, turnID: turnID, setup: setup, settings: withDefaults(s.chosen(), s.cwd, setup), toolbox: s.currentToolbox(setup)}, nil
}

// opening checks a send and returns the turn's first record, and the content as the user gave it.
func (p *prompt) opening(ctx context.Context, send protocol.SendParams, log *history.Log) (history.Record, []llm.Block, error) {
	content, contentErr := p.userBlocks(ctx, send.Content, func() []mcp.Offer { return p.mcpOffers(ctx) })
	if err := cmp.Or(contentErr, p.accept(send, log)); err != nil {
		return history.Record{}, nil, err
	}
	record := history.Said(p.turnID, llm.RoleUser, slices.Clone(content)...)
	record.Start = true
	if p.format != nil {
		record.Message.Content = append(record.Message.Content, p.format.Request)
	}
	if p.session.cwd != "" {
		addChangedFacts(&record, log, p.instructions())
	}
	p.hasImages = slices.ContainsFunc(content, isImage)
	return record, content, nil
}

func isImage(b llm.Block) bool { return b.Type == llm.BlockImage }

// accept checks the turn's id, and takes its format.
func (p *prompt) accept(send protocol.SendParams, log *history.Log) error {
	hasID := func(r *history.Record) bool { return r.Turn == p.turnID }
	return cmp.Or(checkID("turnId", p.turnID), require(log.Last(hasID) < 0, "turnId", "is already used by an earlier turn"),
		strictjson.Under(p.setFormat(send.ResponseFormat), "responseFormat"))
}

// instructions returns the AGENTS.md files and the lists of skills and agents, as they are now.
func (p *prompt) instructions() string {
	sources := p.toolbox.workspace.Sources()
	if !p.has("task") {
		return sources.Text()
	}
	return joinSections(sources.Text(), sources.AgentList())
}

func (p *prompt) setFormat(f *protocol.ResponseFormat) (err error) {
	if f == nil {
		return nil
	}
	err = cmp.Or(strictjson.OneOf("type", f.Type, llm.FormatJSONObject, llm.FormatJSONSchema, llm.FormatGrammar),
		require((f.Schema != "") == (f.Type == llm.FormatJSONSchema), "schema", "is required with the type json_schema, and not allowed with any other"),
		require((f.Grammar != "") == (f.Type == llm.FormatGrammar), "grammar", "is required with the type grammar, and not allowed with any other"))
	if err != nil {
		return err
	}
	p.responseFormat = &llm.ResponseFormat{Type: f.Type, Schema: string(f.Schema), Grammar: f.Grammar}
	p.format, err = worker.NewFormat(p.responseFormat)
	return strictjson.Under(err, "schema")
}

// addChangedFacts adds to the user's message what has changed since the model was last told, because a change
// to the system prompt would spoil caches and signatures.
func addChangedFacts(record *history.Record, log *history.Log, instructions string) {
	first := firstInstructions(log)
	if first == nil {
		first, record.Instructions = &instructions, &instructions
	}
	known := cmp.Or(log.KnownFacts(), &history.KnownFacts{Instructions: history.Digest(*first)})
	now := &history.KnownFacts{Date: time.Now().Format(time.DateOnly), Instructions: history.Digest(instructions)}
	tell := func(text string) {
		record.KnownFacts, record.Message.Content = now, append(record.Message.Content, llm.Note(text))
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

// newCaller settles the system prompt and the tools, and returns a Caller that sends them. If they differ from
// those of the last turn, it commits a record that says so.
func (p *prompt) newCaller(ctx context.Context, log caller.Log, sink caller.Sink) (*caller.Caller, error) {
	s, settings := p.session, p.settings
	past, err := log.Snapshot()
	if err != nil {
		return nil, err
	}
	if p.kit == nil {
		p.kit = new(p.gatherKit(ctx))
	}
	bound := p.kit.bind(s, p.toolbox.workspace)
	if p.tools = bound.runnable(); s.cwd != "" {
		for i := range p.tools {
			p.tools[i].Run = s.refusingStubs(p.tools[i].Run)
		}
	}
	base := llm.Request{
		Session: s.uuid, System: p.system(past), Tools: bound.declared(), Format: p.responseFormat,
		MaxTokens: settings.MaxTokens, Temperature: settings.Temperature, Reasoning: settings.Reasoning,
	}
	prefix := history.PrefixDigest(base.System, base.Tools)
	if last := history.Latest(past, func(r *history.Record) string { return r.Prefix }); last != prefix && ctx.Err() == nil {
		if err := log.Commit(nil, history.Record{Turn: p.turnID, Prefix: prefix, ResetReasoning: last != ""}); err != nil {
			return nil, err
		}
	}
	payer := store.Charge{Session: s.uuid, Turn: p.turnID}
	if a := s.subagent; a != nil {
		payer = store.Charge{Session: a.parent.session.uuid, Turn: a.parent.id, Subagent: s.uuid}
	}
	return &caller.Caller{
		Log: log, Sink: sink, Setup: p.setup, Shared: s.manager.shared, Limits: s.root().spendingLimits, Turn: p.turnID, Payer: payer,
		Model: settings.Model, Fallback: settings.Fallback, Base: base, Tools: bound.suited, NeedsVision: p.hasImages,
		MayPrune: p.setup.Context.Prune && p.has("read"), // which gives back what was pruned
	}, nil
}

func (p *prompt) system(log *history.Log) string {
	var sections []string
	if p.session.cwd != "" {
		sections = []string{p.toolbox.workspace.Prompt(), *cmp.Or(firstInstructions(log), new(""))}
	}
	return joinSections(slices.Concat(sections, p.kit.instructions(), []string{p.settings.System})...)
}

func joinSections(sections ...string) string {
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return section == "" }), "\n\n")
}

// spendingLimits returns the session's budget and the configuration's, as they are now.
func (s *session) spendingLimits() caller.Limits {
	limits, own := s.limits(), cmp.Or(s.chosen().Budget, &protocol.Budget{})
	caps := budget.Caps{Session: own.MaxUSD, Pool: own.Pool, Day: limits.Budget.Daily, Month: limits.Budget.Monthly}
	return caller.Limits{Caps: caps, Catalog: limits.Catalog}
}
