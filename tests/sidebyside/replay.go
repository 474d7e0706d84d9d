package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
)

const maxCommandOutput = 14_000

// A replay plays the model's part in a trace, and bills the requests.
type replay struct {
	shellCall func(command string) (tool string, arguments obj)

	mu                  sync.Mutex
	steps               []traceStep       // what is left of the current turn
	awaited             map[string]string // call id -> what its command prints
	commands, shortened int
	bill                bill
	failure             error
}

// words is the filler of the replay in the main module's tests, so that the two bills can be compared.
func words(n int) string { return strings.Repeat("word ", n/5+1)[:n] }

// play runs one turn, and fails unless the backend took all of its steps.
func (r *replay) play(c *conn, session string, turn traceTurn) error {
	r.mu.Lock()
	r.steps = turn.Steps
	r.mu.Unlock()
	got := c.finish(c.say(session, words(turn.User)))
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.failure != nil:
		return r.failure
	case got.stop != stopDone:
		return errors.New(got.stop)
	case len(r.steps) > 0:
		return fmt.Errorf("ended %d steps early", len(r.steps))
	}
	return nil
}

func (r *replay) serve(w http.ResponseWriter, body []byte) {
	r.mu.Lock()
	defer r.mu.Unlock()
	resp, err := r.answer(body)
	if err != nil {
		r.failure = errors.Join(r.failure, err)
		http.Error(w, `{"error":{"message":"the request does not fit the trace"}}`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = w.Write(resp.stream)
}

func (r *replay) answer(body []byte) (response, error) {
	var req struct {
		Instructions, Tools json.RawMessage
		Input               []json.RawMessage
	}
	if err := json.Unmarshal(body, &req); err != nil {
		return response{}, err
	}
	parts := []string{string(req.Instructions) + string(req.Tools)}
	for _, item := range req.Input {
		parts = append(parts, string(item))
	}
	// A request without tools, such as one for a title, is a conversation of its own and evicts nothing.
	if len(req.Tools) <= len("null") {
		return render([]string{"Title"}, nil, r.bill.add(0, tokens(parts))), nil
	}
	if err := r.checkResults(req.Input); err != nil {
		return response{}, err
	}
	if len(r.steps) == 0 {
		return response{}, errors.New("a request came after the turn's last step")
	}
	step := r.steps[0]
	r.steps = r.steps[1:]
	var deltas []string
	if step.text > 0 {
		deltas = []string{words(step.text)}
	} else if len(step.calls) == 0 {
		deltas = []string{"."} // backends retry an empty answer
	}
	return render(deltas, r.callsFor(step), r.bill.charge(parts)), nil
}

func (r *replay) callsFor(step traceStep) (calls []toolCall) {
	r.awaited = map[string]string{}
	for _, sizes := range step.calls {
		r.commands++
		line, size := fmt.Sprint("some output ", r.commands), min(sizes[1], maxCommandOutput)
		command := fmt.Sprintf("yes '%s' | head -c %d # ", line, size)
		tool, arguments := r.shellCall(command + words(max(sizes[0]-len(command), 0)))
		encoded, _ := json.Marshal(arguments)
		id := newID("call")
		calls = append(calls, toolCall{id, tool, string(encoded)})
		r.awaited[id] = strings.TrimSpace(strings.Repeat(line+"\n", size/len(line)+1)[:size])
	}
	return calls
}

// checkResults fails unless the input has output from each command of the last step.
func (r *replay) checkResults(input []json.RawMessage) error {
	for i := len(input) - 1; i >= 0 && len(r.awaited) > 0; i-- {
		var item struct {
			Type   string
			CallID string `json:"call_id"`
			Output json.RawMessage
		}
		if err := json.Unmarshal(input[i], &item); err != nil {
			return err
		}
		printed, ok := r.awaited[item.CallID]
		if !ok || item.Type != "function_call_output" {
			continue
		}
		delete(r.awaited, item.CallID)
		// The output is a string or a list of parts, so look for the text as JSON spells it.
		if result := string(item.Output); !strings.Contains(result, strings.ReplaceAll(printed, "\n", `\n`)) {
			// An echo of the command has the line too, but no newline after it.
			if line, _, _ := strings.Cut(printed, "\n"); !strings.Contains(result, line+`\n`) {
				return fmt.Errorf("a result lacks its command's output: %.200s", result)
			}
			r.shortened++
		}
	}
	if len(r.awaited) > 0 {
		return fmt.Errorf("%d calls have no result", len(r.awaited))
	}
	return nil
}
