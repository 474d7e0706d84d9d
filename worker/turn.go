// Package worker runs one turn: call a model, run its tools, and repeat. It knows no provider, path or store.
package worker

import (
	"context"
	"errors"
	"iter"
	"strings"

	"yoi/llm"
)

// A Host keeps the history and reaches the models. An error from a method that stores ends the turn.
type Host interface {
	// Open readies a call on the history as it stands. It is where a budget refuses and a full window is compacted.
	Open(ctx context.Context, model string) (Call, error)
	// Mend changes the history after a context overflow or refused reasoning, so that a new call may succeed.
	Mend(ctx context.Context, model string, failure *llm.Error) error
	// TakeSteers adds to the history what the user has said meanwhile.
	TakeSteers() error
	// MayEnd reports whether no steer is waiting. If so, none is accepted any more.
	MayEnd() bool
	// Tell adds a note for the model, and warns the user with the code.
	Tell(code, warning, note string) error
	// Warn warns the user.
	Warn(code, message string)

	// ToolStart and ToolOutput report a tool's progress, and ToolEnd stores its result. All three may be
	// called from several goroutines.
	ToolStart(call ToolCall)
	ToolOutput(call ToolCall, delta string)
	ToolEnd(call ToolCall, result ToolResult) error
}

// A Call is one request to a model.
type Call interface {
	// Events makes the request; see llm.Scheme's Decode.
	Events(ctx context.Context) iter.Seq2[llm.Event, error]
	// Show passes on a block's event, with the block as it began. At the stop of a tool use whose input was
	// repaired, the block has that Input.
	Show(event llm.Event, blockID string, block *llm.Block)
	// End accounts for the call, and stores the reply unless it finished with an error.
	End(*Reply) error
}

// A TextCaller is a Call that knows what to make of a tool call which the model writes as text. For any other
// Call, the model is asked for a real one.
type TextCaller interface {
	// TextCalls reports whether the model was free to call tools, and whether such a call is to be run.
	TextCalls() (offered, run bool)
}

// Stop says why a turn ended.
type Stop string

// The stops. Run never returns the last two: a host records them for a turn that failed, or whose process died.
const (
	StopDone          Stop = "stop"
	StopLength        Stop = "length"
	StopContentFilter Stop = "content_filter"
	StopCancelled     Stop = "cancelled"
	StopMaxSteps      Stop = "max_steps"
	StopBudget        Stop = "budget"
	StopError         Stop = "error"
	StopInterrupted   Stop = "interrupted"
)

// A Result is what came of a turn.
type Result struct {
	Stop Stop
	// Text is that of the last reply, and Output is the valid JSON in it, if a Format asked for any.
	Text, Output string
}

// A Turn is all that follows one user message, which the Host has stored.
type Turn struct {
	Host  Host
	Route *Route
	Tools []Tool
	// MaxSteps limits the replies.
	MaxSteps int
	// Format checks the answer, unless it is nil.
	Format *Format
	// Verbatim says that the answer follows a grammar, so it is taken as it is, even if it is empty or has tags.
	Verbatim bool
	// Review, unless it is nil, sees each answer before the turn ends. If it has added to the history, it reports that the model is to go on.
	Review func(ctx context.Context, answer string) (goOn bool, err error)

	result  Result
	steps   int
	repeats repeats
	// asked counts the second chances in the turn, and askedLately those since the model last called a tool.
	asked, askedLately chances
}

type chances struct{ shorterCall, realCall, answer, validOutput int }

// maxEmptyRetries limits a turn's second chances after an empty reply. A model may answer each by repeating its work.
const maxEmptyRetries = 3

// Run plays the turn to its end. Cancelling ctx is a stop, not an error.
func (t *Turn) Run(ctx context.Context) (Result, error) {
	var err error
	for t.result.Stop == "" && err == nil {
		if t.steps == t.MaxSteps {
			t.result.Stop = StopMaxSteps
			break
		}
		t.steps++
		t.result.Stop, err = t.step(ctx)
	}
	switch {
	case llm.KindOf(err) == llm.KindBudget:
		t.Host.Warn("budget_reached", err.Error())
		t.result.Stop, err = StopBudget, nil
	case errors.Is(err, context.Canceled):
		t.result.Stop, err = StopCancelled, nil
	}
	if t.result.Stop != StopDone {
		t.result.Output = ""
	}
	return t.result, err
}

// step gets one reply and acts on it. It returns no stop if the model has more to do.
func (t *Turn) step(ctx context.Context) (Stop, error) {
	if ctx.Err() != nil {
		return StopCancelled, nil
	}
	reply, err := t.ask(ctx)
	if err != nil {
		return "", err
	}
	t.result.Text = llm.JoinText(reply.Content, "")
	if reply.textCall && reply.Finish == llm.FinishToolCalls {
		t.Host.Warn("text_tool_call", "the model wrote a tool call as text, which is taken for a real call")
	}
	results, err := t.runTools(ctx, reply)
	if len(results) > 0 {
		t.askedLately = chances{}
	}
	switch {
	case err != nil:
		return "", err
	case reply.Finish == llm.FinishCancelled, len(results) > 0 && ctx.Err() != nil:
		return StopCancelled, nil
	case reply.Finish == llm.FinishContentFilter:
		if reply.end.Explanation != "" {
			t.Host.Warn("refusal", "the provider stopped the reply: "+reply.end.Explanation)
		}
		return StopContentFilter, nil
	case reply.Finish == llm.FinishLength:
		return t.afterCut(reply, len(results) > 0)
	case len(results) == 0 && reply.textCall:
		return t.afterTextCall(ctx)
	case len(results) == 0 && !reply.end.Continues:
		return t.afterAnswer(ctx)
	case t.repeats.stuck(reply, results):
		t.Host.Warn("repeated_call", "the model kept repeating the same reply, with the same result, so the turn was stopped")
		return StopMaxSteps, nil
	}
	return "", nil
}

// afterCut gives a model whose tool call was cut for length one chance to make it shorter.
func (t *Turn) afterCut(reply *Reply, hadCalls bool) (Stop, error) {
	if !reply.cutCall && !hadCalls {
		return StopLength, nil
	}
	err := t.Host.Tell("tool_call_cut", "the reply reached its output limit in the middle of a tool call, so nothing was run",
		"Your tool call was cut off by the output length limit, and nothing was run. Do the work in smaller pieces.")
	if t.asked.shorterCall++; t.asked.shorterCall > 1 {
		return StopLength, err
	}
	return "", err
}

// afterTextCall gives a model that wrote a tool call as text one chance to make it. After that, the text is its answer.
func (t *Turn) afterTextCall(ctx context.Context) (Stop, error) {
	if t.askedLately.realCall++; t.askedLately.realCall == 1 && t.steps != t.MaxSteps {
		return "", t.Host.Tell("text_tool_call", "the model wrote a tool call as text, so nothing was run and it is asked for a real call",
			"You wrote a tool call as text, so nothing was run. Make it as a real tool call. If it was only an example, say so.")
	}
	t.Host.Warn("text_tool_call", "the model's answer ends in a tool call written as text, which was not run. "+
		"Choose another model, or set text_tool_calls = true for it in models.toml to have well-formed ones run")
	return t.afterAnswer(ctx)
}

func (t *Turn) afterAnswer(ctx context.Context) (Stop, error) {
	empty := strings.TrimSpace(t.result.Text) == "" && !t.Verbatim
	if empty && t.Format == nil && t.askedLately.answer == 0 && t.asked.answer < maxEmptyRetries && t.steps != t.MaxSteps {
		t.askedLately.answer++
		t.asked.answer++
		// The same request would bring the same reply.
		return "", t.Host.Tell("empty_retry", "the model's reply was empty, so it is asked once more",
			"Your reply was empty. Do not repeat what you have done. Do what is left, if anything is, and give your answer.")
	}
	if t.Format != nil {
		var problem error
		if t.result.Output, problem = t.Format.parse(t.result.Text); problem != nil {
			if t.asked.validOutput++; t.asked.validOutput > 1 {
				return "", llm.Errorf(llm.KindInvalidOutput, "the model's answer was invalid twice: %v. Simplify the schema, or choose a stronger model", problem)
			}
			return "", t.Host.Tell("output_repair", "the answer was invalid, so the model is asked once more: "+problem.Error(),
				"That answer is invalid: "+problem.Error()+". Answer again, with only the corrected JSON.")
		}
	}
	if t.Review != nil {
		if goOn, err := t.Review(ctx, t.result.Text); goOn || err != nil {
			return "", err
		}
	}
	if !t.Host.MayEnd() {
		return "", nil
	}
	if empty {
		t.Host.Warn("empty_reply", "the model's reply was empty, so the turn has ended without an answer")
	}
	return StopDone, nil
}

// ask gets one whole or cancelled reply, from whichever model of the route gives it.
func (t *Turn) ask(ctx context.Context) (*Reply, error) {
	var reply *Reply
	var repairs struct{ overflow, reasoning int }
	err := t.Route.Do(ctx, func(model string) (discarded []string, err error) {
		for {
			if err := t.Host.TakeSteers(); err != nil {
				return nil, err
			}
			call, err := t.Host.Open(ctx, model)
			if err != nil {
				return nil, err
			}
			if reply, err = collect(ctx, call, t); err == nil {
				return nil, nil
			}
			failure := asError(err)
			switch {
			case failure.BadReasoning && repairs.reasoning < 1:
				repairs.reasoning++
			case failure.Kind == llm.KindContextOverflow && repairs.overflow < 2:
				repairs.overflow++
			default:
				return reply.BlockIDs, err
			}
			if err := t.Host.Mend(ctx, model, failure); err != nil {
				return reply.BlockIDs, err
			}
			t.Route.Announce(Retry{Failure: failure, Model: model, Discarded: reply.BlockIDs})
		}
	})
	return reply, err
}
