package cli

import (
	"cmp"
	"fmt"
	"strings"

	"yoi/internal/protocol"
	"yoi/internal/tools"
	"yoi/llm"
	"yoi/worker"
)

// A turnView is what the terminal remembers of the latest turn.
type turnView struct {
	began, unapproved bool
	unsent            []protocol.Content

	// printed is the text of the call so far. After a retry, repeated is what the failed call had printed.
	printed, repeated string
	newParagraph      bool

	uses []*toolUse
	// current is the tool use under whose heading the next line would stand.
	current *toolUse
}

type toolUse struct {
	id, blockID, name, title string
	input                    []byte
	diffsShown               bool
}

// find returns a blank tool use for one that it does not know.
func (v *turnView) find(matches func(*toolUse) bool) *toolUse {
	for _, use := range v.uses {
		if matches(use) {
			return use
		}
	}
	return &toolUse{}
}

func (v *turnView) use(id string) *toolUse {
	return v.find(func(use *toolUse) bool { return use.id == id })
}

func (t *terminal) lastTurn() turnView {
	t.asking.Lock()
	defer t.asking.Unlock()
	return t.turn
}

func (t *terminal) forgetTurn() {
	t.asking.Lock()
	defer t.asking.Unlock()
	t.turn = turnView{}
}

func (t *terminal) Notify(n protocol.Notification) {
	t.asking.Lock()
	defer t.asking.Unlock()
	v := &t.turn
	switch n := n.(type) {
	case *protocol.TurnStart:
		v.began = true
	case *protocol.TurnSteered:
		t.styled(faint, "The model now has your message.")
	case *protocol.CallStart:
		v.uses = nil
	case *protocol.BlockStart:
		if n.Type == llm.BlockToolUse {
			v.uses = append(v.uses, &toolUse{id: n.ToolCallID, blockID: n.BlockID, name: n.Name})
		} else if n.Type == llm.BlockThinking && t.chatty {
			t.styled(faint, "Thinking...")
		}
	case *protocol.BlockDelta:
		if n.Type == llm.DeltaText {
			t.answer(n.Delta)
		} else {
			use := v.find(func(use *toolUse) bool { return use.blockID == n.BlockID })
			use.input = append(use.input, n.Delta...)
		}
	case *protocol.BlockStop:
		if n.Input != "" {
			v.find(func(use *toolUse) bool { return use.blockID == n.BlockID }).input = []byte(n.Input)
		}
	case *protocol.CallEnd:
		if n.FinishReason != llm.FinishError {
			v.printed, v.repeated, v.newParagraph = "", "", true
		}
	case *protocol.CallRetry:
		t.styled(yellow, "%s. Trying %s in %.1f s.", strings.TrimSuffix(n.Message, "."), n.Model, float64(n.DelayMs)/1000)
		v.printed, v.repeated = "", v.printed+v.repeated
	case *protocol.ToolStart:
		use := v.use(n.ToolCallID)
		use.title = n.Title
		t.heading(use)
	case *protocol.ToolOutput:
		t.heading(v.use(n.ToolCallID))
		t.stream(n.Delta)
	case *protocol.ToolEnd:
		t.toolEnd(n)
	case *protocol.PlanUpdated:
		t.showPlan(n.Steps)
	case *protocol.JobUpdated:
		if t.chatty {
			t.styled(faint, "%s", describeJob(n.Job))
		}
	case *protocol.SessionWarning:
		v.unapproved = v.unapproved || n.Code == "approval_denied"
		t.styled(yellow, "warning: %s", n.Message)
	case *protocol.TurnEnd:
		v.unsent = n.Unsent
		t.endLines()
	}
}

// answer prints text. Output cannot be taken back, so a retry that says the same carries on from it, and
// one that does not starts again on a new line.
func (t *terminal) answer(delta string) {
	v := &t.turn
	v.printed += delta
	if same := min(len(delta), len(v.repeated)); delta[:same] == v.repeated[:same] {
		delta, v.repeated = delta[same:], v.repeated[same:]
	} else {
		delta, v.repeated, v.newParagraph = v.printed, "", true
	}
	if delta != "" {
		t.say(delta, v.newParagraph)
		v.newParagraph = false
	}
}

// heading names the call that the next lines are about. Calls overlap, and one that is refused never starts.
func (t *terminal) heading(use *toolUse) {
	if t.turn.current == use {
		return
	}
	if use.title == "" {
		use.title = tools.Describe(use.name, string(use.input)).Title
	}
	t.turn.current = use
	t.styled(bold, "> %s", use.title)
}

func (t *terminal) toolEnd(n *protocol.ToolEnd) {
	use := t.turn.use(n.ToolCallID)
	if diffs := protocol.DiffsOf(n.Diff, n.Diffs); t.chatty && len(diffs) > 0 && !use.diffsShown {
		t.heading(use)
		t.showDiffs(diffs, briefDiffLines)
	}
	if n.Status != worker.ToolOK && len(n.Content) > 0 {
		t.heading(use)
		// A command's output has been shown, and its last line says how it ended.
		lines := strings.Split(strings.TrimSpace(*cmp.Or(n.Content[0].Text, new(""))), "\n")
		t.styled(red, "  %s: %.200s", n.Status, strings.TrimPrefix(lines[len(lines)-1], string(n.Status)+": "))
	}
}

func (t *terminal) showPlan(steps []protocol.PlanStep) {
	marks := map[protocol.StepStatus]string{protocol.StepPending: " ", protocol.StepInProgress: ">", protocol.StepCompleted: "x"}
	for _, step := range steps {
		t.note("  [%s] %s", marks[step.Status], step.Text)
	}
}

func describeJob(job protocol.Job) string {
	state := string(job.Status)
	if job.ExitCode != nil {
		state += fmt.Sprintf(" with status %d", *job.ExitCode)
	}
	for _, port := range job.Ports {
		state += fmt.Sprintf(", port %d", port)
	}
	return fmt.Sprintf("job %s (%s): %s", job.JobID, state, oneLine(job.Command))
}
