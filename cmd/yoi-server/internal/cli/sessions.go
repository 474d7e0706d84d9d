package cli

import (
	"context"
	"fmt"
	"os"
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
			return export(ctx, c.Sessions, o)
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
		out := newTable(os.Stdout)
		out.row("SESSION", "UPDATED", "MODEL", "TITLE")
		for _, s := range result.Sessions {
			out.row(s.SessionID, s.UpdatedAt.Local().Format("2006-01-02 15:04"), s.Model, s.Title)
		}
		return out.Flush()
	})
}

// directionMarks are ordinary in Arabic and Hebrew text, so an export keeps them.
const directionMarks = "\u061C\u200E\u200F"

func export(ctx context.Context, m *session.Manager, o *options) error {
	whole, err := m.GetAll(ctx, o.export)
	if err != nil {
		return err
	}
	if o.json {
		return printJSON(whole)
	}
	var doc markdown.Document
	add := func(block string) { doc.Add(printableExcept(block, directionMarks)) }
	add("# " + markdown.Literal(whole.Title))
	add(fmt.Sprintf("Session %s, on %s. Cost: %s.", markdown.Code(whole.SessionID), markdown.Literal(whole.Model), dollars(whole.CostUSD)))
	if whole.System != "" {
		add("## System")
		add(whole.System)
	}
	speaker := ""
	for _, message := range whole.Messages {
		parts := slices.DeleteFunc(message.Content, func(p protocol.Part) bool { return p.Synthetic })
		next := "Assistant"
		if message.Role == llm.RoleUser {
			next = "User"
		} else if message.Model != "" && message.Model != whole.Model {
			next += " (" + markdown.Literal(message.Model) + ")"
		}
		if next != speaker && len(parts) > 0 {
			speaker = next
			add("## " + speaker)
		}
		for _, part := range parts {
			add(render(part))
		}
	}
	_, err = fmt.Print(doc.String())
	return err
}

func render(p protocol.Part) string {
	switch p.Type {
	case protocol.PartThinking:
		return "> " + strings.ReplaceAll(strings.TrimSpace(*p.Text), "\n", "\n> ")
	case protocol.PartImage:
		return "*(an image, " + p.MediaType + ")*"
	case protocol.PartFile:
		return "Attached " + markdown.Code(p.Path) + ":\n\n" + markdown.Fenced(*p.Text)
	case protocol.PartToolUse:
		return "Called " + markdown.Code(p.Name) + ":\n\n" + markdown.Fenced(string(p.Input))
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
