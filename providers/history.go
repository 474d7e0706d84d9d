package providers

import (
	"crypto/sha256"
	"encoding/base32"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"yoi/llm"
)

// maxImageData keeps a request under the smallest size limit among providers.
const maxImageData = 18 << 20

func blank(text string) bool { return strings.TrimSpace(text) == "" }

// historyFit is the state of fitting one history. What becomes of a message depends only on those before
// it, which keeps the prefix stable; only too many images make it look ahead.
type historyFit struct {
	*fitting
	tools      bool // without tools in the request, calls and results are told as text
	usedIDs    map[string]bool
	skipImages int
	out        []llm.Message
	// resumable says that the model can go on from the last reply without a word from the user.
	resumable bool
}

func (f *fitting) history(messages []llm.Message, tools bool) []llm.Message {
	h := &historyFit{fitting: f, tools: tools, usedIDs: map[string]bool{}, skipImages: surplusImages(messages)}
	h.out = make([]llm.Message, 0, len(messages)+1)
	for i, m := range messages {
		switch m.Role {
		case llm.RoleUser:
			h.add(llm.RoleUser, h.plain(m.Content))
		case llm.RoleAssistant:
			before := len(h.out)
			if h.assistant(m, messages[i+1:]); len(h.out) > before {
				h.resumable = h.provider.Scheme == "openai_responses" && h.isVerbatim(m)
			}
		case llm.RoleTool: // taken with its call, or dropped if it has none
		}
	}
	h.cue()
	return h.out
}

// cue gives the model something to answer where the history has nothing, as an imported one may.
func (h *historyFit) cue() {
	if len(h.out) == 0 || h.out[len(h.out)-1].Role == llm.RoleAssistant && !h.resumable {
		h.add(llm.RoleUser, []llm.Block{llm.Note("Go ahead.")})
	}
}

func (h *historyFit) add(role llm.Role, content []llm.Block) {
	if len(content) == 0 {
		return
	}
	if role == llm.RoleAssistant {
		h.cue()
	}
	h.out = append(h.out, llm.Message{Role: role, Content: content})
	h.resumable = false
}

// isSimple reports whether blocks are one text that needs no change, apart from any opaque data. Most messages are.
func isSimple(blocks []llm.Block) bool {
	if len(blocks) != 1 {
		return false
	}
	b := &blocks[0]
	return b.Type == llm.BlockText && b.Asks == "" && b.File == nil && !blank(b.Text)
}

// plain fits the text and images of a user or a tool.
func (h *historyFit) plain(blocks []llm.Block) []llm.Block {
	if isSimple(blocks) {
		return blocks
	}
	var out []llm.Block
	for _, b := range blocks {
		switch {
		case b.Type == llm.BlockImage:
			out = append(out, h.image(b))
		case b.File != nil:
			out = append(out, llm.Text(attachment(b)))
		case b.Type == llm.BlockText && !blank(b.Text) && !slices.Contains(h.Capability.StructuredOutput, b.Asks):
			out = append(out, b)
		}
	}
	return out
}

func attachment(b llm.Block) string {
	lines := ""
	if b.File.StartLine > 0 {
		lines = fmt.Sprintf(` lines="%d-%d"`, b.File.StartLine, max(b.File.StartLine, b.File.EndLine))
	}
	return "<file path=" + strconv.Quote(b.File.Path) + lines + ">\n" + strings.TrimSuffix(b.Text, "\n") + "\n</file>"
}

func (h *historyFit) image(b llm.Block) llm.Block {
	h.skipImages--
	switch {
	case !h.Capability.Vision || h.lesson.noImages:
		h.warn("image_dropped", "cannot see images, so each is replaced by a note")
		return llm.Note("[An image was here, which this model cannot see.]")
	case h.skipImages >= 0:
		h.warn("image_dropped", "is sent only the newest images; each older one is replaced by a note")
		return llm.Note("[An older image was here.]")
	}
	return b
}

// surplusImages counts the oldest images that do not fit one request.
func surplusImages(messages []llm.Message) int {
	var sizes []int
	var collect func([]llm.Block)
	collect = func(blocks []llm.Block) {
		for i := range blocks {
			if collect(blocks[i].Content); blocks[i].Type == llm.BlockImage {
				sizes = append(sizes, blocks[i].Size())
			}
		}
	}
	for i := range messages {
		collect(messages[i].Content)
	}
	total := 0
	for i, size := range slices.Backward(sizes) {
		if total += size; total > maxImageData || len(sizes)-i > llm.MaxImages {
			// Several go at once where enough are left, since each change to the prefix spoils the cache.
			const batch = 8
			if rounded := (i/batch + 1) * batch; len(sizes)-rounded >= batch {
				return rounded
			}
			return i + 1
		}
	}
	return 0
}

// assistant adds a reply, and right after it the results of its calls, wherever among the later messages they are.
func (h *historyFit) assistant(m llm.Message, later []llm.Message) {
	verbatim := h.isVerbatim(m)
	if isSimple(m.Content) && (verbatim || m.Content[0].Opaque == "") {
		h.add(llm.RoleAssistant, m.Content)
		return
	}
	var reply, results []llm.Block
	for _, b := range m.Content {
		if !verbatim {
			b.Opaque = ""
		}
		switch {
		case b.Type == llm.BlockToolUse:
			use, result := h.toolCall(b, m.Issuer, later)
			reply, results = append(reply, use), append(results, result...)
		case b.Type == llm.BlockThinking && verbatim && (b.Text != "" || b.Opaque != ""), b.Type == llm.BlockText && !blank(b.Text):
			reply = append(reply, b)
		}
	}
	if !slices.ContainsFunc(reply, func(b llm.Block) bool { return b.Type != llm.BlockThinking }) {
		return
	}
	h.add(llm.RoleAssistant, reply)
	if h.tools {
		h.add(llm.RoleTool, results)
	} else {
		h.add(llm.RoleUser, results)
	}
}

// isVerbatim reports whether a reply is the model's own, and whole. Reasoning that was cut has no signature, and
// the rest of the reply may be bound to it.
func (h *historyFit) isVerbatim(m llm.Message) bool {
	return m.Issuer == h.name && !slices.ContainsFunc(m.Content, func(b llm.Block) bool { return b.Unfinished })
}

func (h *historyFit) toolCall(use llm.Block, issuer string, later []llm.Message) (llm.Block, []llm.Block) {
	result := findResult(use.ToolCallID, later)
	content := h.clip(h.plain(result.Content))
	if len(content) == 0 {
		content = []llm.Block{llm.Note("(no output)")}
	}
	if !h.tools {
		return llm.Note(fmt.Sprintf("[Called the tool %s with %s]", use.Name, use.Input)),
			append([]llm.Block{llm.Note(fmt.Sprintf("[The tool %s answered:]", use.Name))}, content...)
	}
	use.ToolCallID, use.Name = h.wireID(use, issuer), wireName(use.Name)
	return use, []llm.Block{{Type: llm.BlockToolResult, ToolCallID: use.ToolCallID, Name: use.Name, Content: content, IsError: result.IsError}}
}

func findResult(id string, later []llm.Message) llm.Block {
	for _, m := range later {
		if m.Role == llm.RoleAssistant {
			break
		}
		for _, b := range m.Content {
			if b.Type == llm.BlockToolResult && b.ToolCallID == id {
				return b
			}
		}
	}
	return llm.Interrupted(id)
}

// clip keeps one result from filling a small window.
func (h *historyFit) clip(content []llm.Block) []llm.Block {
	left := h.ContextWindow / 4
	size := 0
	for i := range content {
		size += len(content[i].Text)
	}
	if left == 0 || size <= left {
		return content
	}
	content = slices.Clone(content)
	for i := range content {
		b := &content[i]
		head := llm.Head(b.Text, left)
		if left -= llm.TextTokens(head); len(head) < len(b.Text) {
			h.warn("output_cut", "is sent only the start of a tool's result, because the whole would fill its context window")
			b.Text = fmt.Sprintf("%s\n[%d more bytes are left out to fit the window. Ask for less at a time.]", head, len(b.Text)-len(head))
		}
	}
	return content
}

// wireID returns the id that the model gave, if it can have it back. Any other becomes nine letters and
// digits, which every provider takes.
func (h *historyFit) wireID(use llm.Block, issuer string) string {
	id := use.IssuedID
	if issuer != h.name || !h.ownID().MatchString(id) {
		id = ""
	}
	for id == "" || h.usedIDs[id] {
		sum := sha256.Sum256([]byte(use.ToolCallID + id))
		id = base32.StdEncoding.EncodeToString(sum[:10])[:9]
	}
	h.usedIDs[id] = true
	return id
}

// wireName makes legal a name that a model made up.
func wireName(name string) string {
	if llm.IsToolName(name) {
		return name
	}
	return "unknown_tool"
}
