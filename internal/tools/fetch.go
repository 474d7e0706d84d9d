package tools

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"yoi/internal/text"
	"yoi/internal/tools/egress"
	"yoi/internal/tools/output"
	"yoi/internal/tools/permit"
	"yoi/internal/tools/web"
	"yoi/worker"
)

type fetchInput struct {
	URL    string  `json:"url"`
	Offset float64 `json:"offset"`
}

// A page is kept while the model pages through it, so that its parts fit together.
type page struct {
	*web.Page
	asked string
}

func (w *Workspace) fetch(ctx context.Context, call worker.ToolCall, in fetchInput) (Action, error) {
	if in.URL = strings.TrimSpace(in.URL); !strings.Contains(in.URL, "://") {
		return Action{}, fmt.Errorf("%.300q is not a URL; it must start with https:// or http://", in.URL)
	}
	offset := int(min(max(in.Offset, 0), 1e9))
	if last := w.lastPage.Load(); last != nil && last.asked == in.URL && offset > 0 {
		return Action{Access: openAccess{}, Run: func() (worker.ToolResult, error) { return last.show(offset) }}, nil
	}
	address, err := url.Parse(in.URL)
	if err != nil {
		return Action{}, err
	}
	access, err := w.fetchAccess(address)
	return Action{Access: access, Run: func() (worker.ToolResult, error) {
		// Each address is checked before its request begins, so that the user's answer may take any time.
		client := egress.Client{Permit: func(context.Context, permit.Host) error { return nil }, Inside: w.network.dialInside}
		got, err := web.Get(ctx, client, address, func(next *url.URL) error {
			access, err := w.fetchAccess(next)
			if err != nil {
				return err
			}
			return w.gate.require(ctx, call, access)
		})
		if err != nil {
			return worker.ToolResult{}, err
		}
		fetched := &page{got, in.URL}
		w.lastPage.Store(fetched)
		return fetched.show(offset)
	}}, err
}

// fetchAccess needs no approval for a server that the model has started itself.
func (w *Workspace) fetchAccess(address *url.URL) (Access, error) {
	host, err := permit.HostOf(address)
	if err == nil && w.jobs.Serves(host) {
		return openAccess{}, nil
	}
	return hostAccess{host, "fetch " + address.Redacted()}, err
}

func (p *page) show(offset int) (worker.ToolResult, error) {
	if offset > 0 && offset >= len(p.Text) {
		return worker.ToolResult{}, fmt.Errorf("offset %d is past the end; the page has %d bytes of text", offset, len(p.Text))
	}
	rest := text.Tail(p.Text, len(p.Text)-offset)
	shown := text.Head(rest, output.Limit)
	if end := strings.LastIndexByte(shown, '\n'); len(shown) < len(rest) && end > output.Limit/2 {
		shown = shown[:end+1]
	}
	status, notes := worker.ToolOK, []string(nil)
	if p.Status >= http.StatusBadRequest {
		status, notes = worker.ToolError, append(notes, fmt.Sprintf("HTTP status %d.", p.Status))
	}
	if p.URL.String() != p.asked && offset == 0 {
		notes = append(notes, "This is "+text.Head(p.URL.Redacted(), 500)+".")
	}
	switch {
	case len(shown) < len(rest):
		notes = append(notes, fmt.Sprintf("More follows; continue with offset %d, of %d.", len(p.Text)-len(rest)+len(shown), len(p.Text)))
	case p.Cut:
		notes = append(notes, "The page is longer, but only its first 5 MiB were read.")
	case strings.TrimSpace(p.Text) == "":
		notes = append(notes, "The page has no text; its scripts are not run.")
	}
	return withNotes(status, shown, notes...), nil
}
