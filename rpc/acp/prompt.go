package acp

import (
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"image"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/files"
	"yoi/internal/jsonrpc"
	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/internal/text"
	"yoi/worker"
)

func (s *server) prompt(r *jsonrpc.Request, p sdk.PromptRequest) {
	s.enqueue(r, p.SessionId, queue.Work, func(ctx context.Context) (any, error) {
		stop, err := s.answer(ctx, p)
		if ctx.Err() != nil {
			stop, err = sdk.StopReasonCancelled, nil // ACP allows no other reply after a cancel
		}
		return sdk.PromptResponse{StopReason: stop}, err
	})
}

func (s *server) cancel(r *jsonrpc.Request, p sdk.CancelNotification) {
	s.core.Queue.Cancel(string(p.SessionId))
	reply(r, protocol.Empty{}, nil)
}

func (s *server) answer(ctx context.Context, p sdk.PromptRequest) (sdk.StopReason, error) {
	if _, open := s.views.Load(string(p.SessionId)); !open {
		return "", jsonrpc.Errorf(codeNotFound, "no session %.300q is open; use session/new or session/load", p.SessionId)
	}
	v := s.view(string(p.SessionId))
	v.prompted.Store(true)
	content, err := contentOf(p.Prompt)
	if err != nil || ctx.Err() != nil {
		return "", err
	}
	if run := commandOf(p.Prompt); run != nil {
		return run(s, ctx, v)
	}
	result, err := s.core.Sessions.Send(ctx, protocol.SendParams{SessionParams: named(v.id), Content: s.withCommand(ctx, v, content)})
	// At a refusal editors drop the turn, so the history does too. One that may have run tools must stay.
	if result.StopReason == worker.StopContentFilter && len(result.Calls) == 1 {
		_, err = s.core.Sessions.Rewind(ctx, protocol.RewindParams{SessionParams: named(v.id)})
		return sdk.StopReasonRefusal, err
	}
	return s.conclude(v, result.StopReason), err
}

// conclude follows a turn. It says in words why the turn stopped, if ACP has no stop reason for that.
func (s *server) conclude(v *view, stop worker.Stop) sdk.StopReason {
	s.offerCommands(v) // MCP servers may have started, and files may have changed
	switch stop {
	case worker.StopLength:
		return sdk.StopReasonMaxTokens
	case worker.StopMaxSteps:
		return sdk.StopReasonMaxTurnRequests
	case worker.StopBudget:
		v.note("Stopped: the budget is used up. /usage shows it, and /retry goes on once you have raised it.")
	case worker.StopContentFilter:
		v.note("Stopped by the provider's content filter.")
	}
	return sdk.StopReasonEndTurn
}

func contentOf(prompt []sdk.ContentBlock) (protocol.Content, error) {
	content := make(protocol.Content, len(prompt))
	for i, b := range prompt {
		switch {
		case b.Text != nil:
			content[i] = protocol.TextPart(b.Text.Text)
		case b.Image != nil:
			content[i] = protocol.Part{Type: protocol.PartImage, Data: b.Image.Data}
		case b.ResourceLink != nil:
			content[i] = linkPart(b.ResourceLink.Uri)
		case b.Resource != nil && b.Resource.Resource.TextResourceContents != nil:
			resource := b.Resource.Resource.TextResourceContents
			content[i] = filePart(resource.Uri)
			content[i].Text = &resource.Text
		case b.Resource != nil && b.Resource.Resource.BlobResourceContents != nil:
			content[i] = blobPart(b.Resource.Resource.BlobResourceContents)
		default:
			return nil, invalid("prompt[%d] must be text, an image, a resource or a link to one", i)
		}
	}
	return content, nil
}

// blobPart attaches an image, and only mentions anything else.
func blobPart(blob *sdk.BlobResourceContents) protocol.Part {
	if data, err := base64.StdEncoding.DecodeString(blob.Blob); err == nil && !isImage(data) {
		return protocol.TextPart(filePart(blob.Uri).Path)
	}
	return protocol.Part{Type: protocol.PartImage, Data: blob.Blob}
}

// linkPart attaches a folder, a file of text or an image, and only mentions anything else, such as a PDF or a web page.
func linkPart(uri string) protocol.Part {
	part := filePart(uri)
	if !attachable(part.Path) {
		return protocol.TextPart(part.Path)
	}
	return part
}

func attachable(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !filepath.IsAbs(path) {
		return false
	}
	if !info.Mode().IsRegular() {
		return info.IsDir()
	}
	data, err := files.At(files.RealOrSame(path)).Head(maxBufferBytes + 1)
	if err != nil || len(data) > maxBufferBytes {
		return false
	}
	_, isText := text.Decode(data)
	return isText || isImage(data)
}

// isImage reads only the header, because the session scales what is too large.
func isImage(data []byte) bool {
	_, format, err := image.DecodeConfig(bytes.NewReader(data))
	return err == nil && slices.Contains([]string{"png", "jpeg", "gif", "webp"}, format)
}

// filePart reads a URI such as file:///a/b.go#L3:9. One of another scheme stands for its own path.
func filePart(uri string) protocol.Part {
	part := protocol.Part{Type: protocol.PartFile, Path: uri}
	u, err := url.Parse(uri)
	if err != nil || u.Scheme != "file" {
		return part
	}
	part.Path = filepath.FromSlash(u.Path)
	if drive := strings.TrimPrefix(part.Path, `\`); filepath.VolumeName(drive) != "" {
		part.Path = drive
	}
	lines := strings.NewReplacer("L", "", ":", " ", "-", " ").Replace(u.Fragment)
	if count, _ := fmt.Sscan(lines, &part.StartLine, &part.EndLine); count == 1 {
		part.EndLine = part.StartLine
	}
	return part
}
