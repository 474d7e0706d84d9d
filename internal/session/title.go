package session

import (
	"cmp"
	"log/slog"
	"strings"

	"yoi/internal/config"
	"yoi/internal/history"
	"yoi/internal/protocol"
	"yoi/internal/text"
	"yoi/llm"
)

// titleOf returns the start of what the user wrote.
func titleOf(blocks []llm.Block) string {
	const length = 60
	title := ""
	for _, b := range blocks {
		if b.File != nil {
			title = cmp.Or(title, b.File.Path)
		} else if written := strings.TrimSpace(b.Text); written != "" && !b.Synthetic {
			title = written
			break
		}
	}
	return text.OneLine(title, length)
}

// titleOfLog returns the title that the server makes for a history.
func titleOfLog(log *history.Log) string {
	for _, e := range log.Entries {
		if e.Opens() && e.Message.Role == llm.RoleUser {
			said, _ := usersPart(e.Message, func(b *llm.Block) bool { return b.Type == llm.BlockText && b.File == nil }) // unread, it matches no title
			if title := titleOf(said); title != "" {
				return title
			}
		}
	}
	return ""
}

func (s *session) setTitle(title string) error {
	_, err := s.change(&config.Setup{Config: &config.Config{}}, protocol.Settings{Title: title}, []string{"title"}) // a title has no default
	return err
}

// retitle lets a title that the server made follow a rewind or a redo. One that the user chose stays.
func (s *session) retitle(before, after *history.Log) {
	old, title := titleOfLog(before), titleOfLog(after)
	if old == title || old != s.chosen().Title {
		return
	}
	if err := s.setTitle(title); err != nil {
		slog.Warn("the title could not be changed", "error", err) // the history has moved all the same
	}
}
