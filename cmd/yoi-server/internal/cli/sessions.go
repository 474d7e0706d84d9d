package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"yoi/internal/core"
	"yoi/internal/markdown"
	"yoi/internal/protocol"
	"yoi/internal/session"
	"yoi/llm"
)

func sessions(ctx context.Context, o *options) error {
	return withCore(o, func(c *core.Core, t *terminal) error {
		if o.export != "" {
			return export(ctx, c.Sessions, o, t.screen)
		}
		result, err := c.Sessions.List(ctx, protocol.ListParams{Query: strings.Join(o.args, " "), Limit: 1 << 30})
		switch {
		case err != nil:
			return err
		case o.json:
			return printJSON(result)
		case len(result.Sessions) == 0:
			t.note("No sessions found.")
			return nil
		}
		out := newTable()
		out.row("SESSION", "UPDATED", "MODEL", "TITLE")
		for _, s := range result.Sessions {
			out.row(s.SessionID, s.UpdatedAt.Local().Format("2006-01-02 15:04"), s.Model, s.Title)
		}
		return out.Flush()
	})
}

func export(ctx context.Context, m *session.Manager, o *options, screen bool) error {
	whole, err := m.GetAll(ctx, o.export)
	if err != nil {
		return err
	}
	if o.json {
		return printJSON(whole)
	}
	var text strings.Builder
	fmt.Fprintf(&text, "# %s\n\nSession `%s`, on %s. Cost: %s.\n", whole.Title, whole.SessionID, whole.Model, dollars(whole.CostUSD))
	if whole.System != "" {
		fmt.Fprintf(&text, "\n## System\n\n%s\n", whole.System)
	}
	speaker := ""
	for _, message := range whole.Messages {
		parts := slices.DeleteFunc(message.Content, func(p protocol.Part) bool { return p.Synthetic })
		next := "Assistant"
		if message.Role == llm.RoleUser {
			next = "User"
		}
		if next != speaker && len(parts) > 0 {
			speaker = next
			fmt.Fprintf(&text, "\n## %s\n", speaker)
		}
		for _, part := range parts {
			fmt.Fprintf(&text, "\n%s\n", render(part))
		}
	}
	if screen {
		_, err = fmt.Print(printable(text.String()))
	} else {
		_, err = fmt.Print(text.String())
	}
	return err
}

func render(p protocol.Part) string {
	switch p.Type {
	case protocol.PartThinking:
		return "> " + strings.ReplaceAll(strings.TrimSpace(*p.Text), "\n", "\n> ")
	case protocol.PartImage:
		return "*(an image, " + p.MediaType + ")*"
	case protocol.PartFile:
		return "Attached `" + p.Path + "`:\n\n" + markdown.Fenced(*p.Text)
	case protocol.PartToolUse:
		return "Called `" + p.Name + "`:\n\n" + markdown.Fenced(string(p.Input))
	case protocol.PartToolResult:
		texts := make([]string, len(p.Content))
		for i, part := range p.Content {
			texts[i] = render(part)
		}
		if *p.IsError {
			return "Error:\n\n" + markdown.Fenced(strings.Join(texts, "\n"))
		}
		return "Result:\n\n" + markdown.Fenced(strings.Join(texts, "\n"))
	}
	return *p.Text
}
