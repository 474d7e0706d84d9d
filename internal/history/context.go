package history

import (
	"errors"
	"slices"

	"yoi/llm"
)

func (r *Record) summarises(model string) bool {
	return r.Summary != nil && (r.Summary.For == "" || r.Summary.For == model)
}

// Summary returns the summary that a model sees, which is zero if there is none.
func (l *Log) Summary(model string) Summary {
	if i := l.Last(func(r *Record) bool { return r.summarises(model) }); i >= 0 {
		return *l.Entries[i].Summary
	}
	return Summary{}
}

// KnownFacts returns what every model has been told in the messages that it still sees, or nil.
func (l *Log) KnownFacts() *KnownFacts {
	i := l.Last(func(r *Record) bool { return r.KnownFacts != nil || r.Withhold == WithheldOpening })
	if i < 0 || l.Last(func(r *Record) bool { return r.Summary != nil && r.Summary.From > i }) >= 0 {
		return nil
	}
	return l.Entries[i].KnownFacts
}

// Context returns the messages that a model is sent: the summary, if any, and all after it. With each
// comes the index of its entry.
func (l *Log) Context(model string) (messages []llm.Message, entries []int) {
	summary := l.Summary(model)
	size := len(l.Entries) - summary.From + 1
	messages, entries = make([]llm.Message, 0, size), make([]int, 0, size)
	// From newest to oldest, since a record changes how those before it are sent.
	var reset, noOpening, noImages bool
	for i := len(l.Entries) - 1; i >= summary.From; i-- {
		e := &l.Entries[i]
		if reset = reset || e.ResetReasoning || e.summarises(model); e.End != nil {
			noOpening, noImages = e.Withhold == WithheldOpening, noImages || e.Withhold == WithheldImages
		}
		if e.Message == nil {
			continue
		}
		m := *e.Message
		noImages = noImages && m.Issuer == "" // what came before a reply has been accepted
		switch {
		case reset && m.Issuer != "":
			m.Content = withoutReasoning(m.Content)
		case noOpening && e.Start:
			start := llm.Head(llm.JoinText(m.Content, "\n"), 50)
			m.Content = []llm.Block{llm.Note("[A message was too long to be read. It began: " + start + "]")}
		case noImages:
			m.Content = withoutImages(m.Content)
		}
		messages, entries = append(messages, m), append(entries, i)
	}
	if summary.Text != "" {
		messages = append(messages, llm.Message{Role: llm.RoleUser, Content: []llm.Block{llm.Note(summary.Text)}})
		entries = append(entries, summary.From)
	}
	slices.Reverse(messages)
	slices.Reverse(entries)
	return messages, entries
}

func withoutReasoning(blocks []llm.Block) []llm.Block {
	kept := make([]llm.Block, 0, len(blocks))
	for _, b := range blocks {
		if b.Opaque = ""; b.Type != llm.BlockThinking {
			kept = append(kept, b)
		}
	}
	return kept
}

func withoutImages(blocks []llm.Block) []llm.Block {
	blocks = slices.Clone(blocks)
	for i := range blocks {
		if blocks[i].Content = withoutImages(blocks[i].Content); blocks[i].Type == llm.BlockImage {
			blocks[i] = llm.Note("[An image was here, in a request that the provider refused.]")
		}
	}
	return blocks
}

// Culprit returns what to withhold after the failure that ends the open turn. Only what no model has
// answered yet can be its cause.
func (l *Log) Culprit(err error) Withheld {
	failure, ok := errors.AsType[*llm.Error](err)
	if !ok {
		return ""
	}
	const long = 500 // tokens; a shorter message is not worth losing
	isImage := func(b llm.Block) bool { return b.Type == llm.BlockImage }
	hasImage := func(b llm.Block) bool { return isImage(b) || slices.ContainsFunc(b.Content, isImage) }
	answered := l.Last(func(r *Record) bool { return r.Message != nil && r.Message.Issuer != "" })
	for _, e := range l.Entries[answered+1:] {
		switch {
		case e.Message == nil:
		case failure.BadImage && slices.ContainsFunc(e.Message.Content, hasImage):
			return WithheldImages
		case failure.Kind == llm.KindContextOverflow && e.Start && e.Turn == l.OpenTurn() && llm.BlockTokens(e.Message.Content) > long:
			return WithheldOpening
		}
	}
	return ""
}
