package history

import (
	"slices"
	"sort"
	"strings"

	"yoi/llm"
	"yoi/worker"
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

// InSight reports whether every model is still sent the record at a position, and all after it, in full.
func (l *Log) InSight(position int) bool {
	i, inForce := slices.BinarySearchFunc(l.Entries, position, func(e Entry, position int) int { return e.Position - position })
	return inForce && i >= l.PrunedBefore() && l.Last(func(r *Record) bool { return r.Summary != nil && r.Summary.From > i }) < 0
}

// Context returns the messages that a model is sent: the summary, if any, and all after it. With each
// comes the index of its entry. Their images may still be deferred.
func (l *Log) Context(model string) (messages []llm.Message, entries []int, err error) {
	summary, prunedBefore := l.Summary(model), l.PrunedBefore()
	l.dropViews(summary.From)
	size := len(l.Entries) - summary.From + 1
	messages, entries = make([]llm.Message, 0, size), make([]int, 0, size)
	// From newest to oldest, since a record changes how those before it are sent.
	reset, withheld := false, withholding{lifted: true}
	for i := len(l.Entries) - 1; i >= summary.From; i-- {
		e := &l.Entries[i]
		reset = reset || e.ResetReasoning || e.summarises(model)
		withheld.stepBack(&e.Record)
		if e.Message == nil {
			continue
		}
		m := *e.Message
		if m.Content, err = l.content(i, i < prunedBefore); err != nil {
			return nil, nil, err
		}
		switch {
		case reset && m.Issuer != "":
			m.Content = withoutReasoning(m.Content)
		case withheld.opening && e.Opens():
			start := llm.Head(llm.JoinText(m.Content, "\n"), 50)
			m.Content = []llm.Block{llm.Note("[A message was too long to be read. It began: " + start + "]")}
		case withheld.images:
			m.Content = withoutImages(m.Content)
		}
		messages, entries = append(messages, m), append(entries, i)
	}
	if summary.Text != "" {
		messages = append(messages, llm.Message{Role: llm.RoleUser, Content: []llm.Block{llm.Note(summary.Text + l.planBefore(summary.From))}})
		entries = append(entries, summary.From)
	}
	slices.Reverse(messages)
	slices.Reverse(entries)
	return messages, entries, nil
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

// Words are what the user said in one message.
type Words struct {
	// Message is its index in a Context, or -1 if a summary has replaced it.
	Message int
	Text    string
}

// UsersWords returns all that the user has said in the open turn and those that it retries, in order and without attachments, given a Context's entries.
func (l *Log) UsersWords(entries []int) ([]Words, error) {
	if l.OpenTurn() == "" {
		return nil, nil
	}
	return l.LatestWords(entries)
}

// LatestWords is UsersWords for the last turn, whether or not it has ended. There must be one.
func (l *Log) LatestWords(entries []int) (words []Words, err error) {
	spoken := func(b *llm.Block) bool { return b.Type == llm.BlockText && b.File == nil }
	for i := l.Last((*Record).Opens); i < len(l.Entries); i++ {
		e := &l.Entries[i]
		if e.Message == nil || e.Message.Role == llm.RoleAssistant {
			continue
		}
		content, denial := e.Message.Content, e.Message.Content[0].Status == string(worker.ToolDenied)
		if !denial && (e.Message.Role != llm.RoleUser || !e.Opens() && content[0].Synthetic) {
			continue
		}
		if content, err = llm.Filled(content, spoken); err != nil {
			return nil, err
		}
		text := llm.JoinText(slices.DeleteFunc(slices.Clone(content), func(b llm.Block) bool { return !spoken(&b) }), "\n")
		if denial {
			_, text, _ = strings.Cut(llm.JoinText(content[0].Content, "\n"), UserSays)
		}
		if text != "" {
			words = append(words, Words{sort.SearchInts(entries, i+1) - 1, text})
		}
	}
	return words, nil
}
