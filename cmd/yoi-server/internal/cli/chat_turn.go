package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"yoi/internal/protocol"
	"yoi/internal/queue"
	"yoi/llm"
	"yoi/worker"
)

// say starts a turn, or steers the one that runs.
func (c *chat) say(ctx context.Context, part protocol.Part) error {
	content := protocol.Content{part}
	if c.busy {
		return c.steer(ctx, content)
	}
	err := c.runTurn(ctx, func(ctx context.Context) (protocol.SendResult, error) {
		return c.core.Sessions.Send(ctx, protocol.SendParams{SessionParams: c.session.SessionParams, Content: content})
	})
	if !c.terminal.lastTurn().began {
		return unsent{cmp.Or(err, context.Canceled)}
	}
	return err
}

func (c *chat) retry(ctx context.Context, _ string) error {
	return c.runTurn(ctx, func(ctx context.Context) (protocol.SendResult, error) {
		return c.core.Sessions.Retry(ctx, protocol.RetryParams{SessionParams: c.session.SessionParams})
	})
}

// steer goes through the queue, which holds it until the turn has started.
func (c *chat) steer(ctx context.Context, content protocol.Content) error {
	var result protocol.SteerResult
	var err error
	done := make(chan struct{})
	c.core.Queue.Enqueue(queue.Job{Session: c.session.SessionID, Order: queue.Steer, Run: func(context.Context) {
		defer close(done)
		result, err = c.core.Sessions.Steer(ctx, protocol.SteerParams{SessionParams: c.session.SessionParams, Content: content})
	}})
	if <-done; !result.Accepted {
		return unsent{cmp.Or(err, errors.New("the turn ended before your message could join it; press Enter to send it now"))}
	}
	return nil
}

// runTurn takes the user's lines while a turn runs, and then says how it ended. It returns the error of a turn that never began.
func (c *chat) runTurn(ctx context.Context, send func(context.Context) (protocol.SendResult, error)) error {
	var result protocol.SendResult
	var err error
	c.terminal.forgetTurn()
	// Keys are taken until the turn is really over, which is later than its cancel.
	running, ended := context.WithCancel(context.WithoutCancel(ctx))
	cancel := c.core.Queue.Enqueue(queue.Job{Session: c.session.SessionID, Order: queue.Work, Run: func(ctx context.Context) {
		defer ended()
		result, err = send(ctx)
	}})
	defer context.AfterFunc(ctx, cancel)()
	c.busy = true
	for running.Err() == nil {
		if line, err := c.read(running); err == nil {
			c.handle(ctx, line)
		} else if !errors.Is(err, io.EOF) && running.Err() == nil {
			cancel()
			<-running.Done()
		}
	}
	c.busy = false

	turn := c.terminal.lastTurn()
	if !turn.began {
		return err
	}
	c.session.unused = false
	c.showEnd(result, err)
	if len(turn.unsent) > 0 {
		c.terminal.note("The model never saw what you added, so it is back in the input.")
		c.giveBack(turn.unsent...)
	}
	c.showCost(context.WithoutCancel(ctx), result)
	return nil
}

// showEnd names the way on, for a turn that ended without its answer.
func (c *chat) showEnd(result protocol.SendResult, err error) {
	t := c.terminal
	switch {
	case err != nil:
		t.styled(red, "error: %v", forPeople(err))
		t.note("%s", cmp.Or(map[llm.ErrorKind]string{
			llm.KindAuth:  "/login signs in, and then /retry goes on.",
			llm.KindQuota: "/model chooses another model, and then /retry goes on.",
		}[llm.KindOf(err)], "/retry tries again."))
	case result.StopReason == worker.StopCancelled:
		t.note("Stopped. /retry goes on, and /undo takes the turn back.")
	case result.StopReason == worker.StopBudget:
		t.note("/budget raises a cap, and then /retry goes on.")
	case result.StopReason != worker.StopDone:
		t.note("The answer is incomplete (stop reason: %s). /retry goes on.", result.StopReason)
	}
}

// showCost leaves out what it cannot read, since the next request reports a broken store or configuration.
func (c *chat) showCost(ctx context.Context, result protocol.SendResult) {
	state, _ := c.state(ctx)
	model, cost := state.Model, result.CostUSD
	if len(result.Calls) > 0 {
		model = result.Calls[len(result.Calls)-1].Model
	}
	total := dollars(&state.SessionCostUSD)
	if state.UnpricedCalls > 0 {
		total += " + unknown"
	}
	if b := state.Budget; b != nil && b.MaxUSD != nil {
		total += " of " + dollars(b.MaxUSD)
	}
	parts := []string{model, "turn " + dollars(cost), "session " + total}
	if w := state.Context; w.WindowTokens > 0 {
		parts = append(parts, fmt.Sprintf("context %d%%", 100*w.UsedTokens/w.WindowTokens))
	}
	usage, _ := c.core.Account.Usage(ctx, protocol.UsageParams{Since: time.Now().Format(time.DateOnly)})
	c.terminal.styled(faint, "%s", strings.Join(append(parts, whatIsLeft(usage, model, state.Model)...), " · "))
}

// whatIsLeft describes the caps, and the quotas that apply to any of the models.
func whatIsLeft(usage protocol.UsageResult, models ...string) (parts []string) {
	for _, b := range usage.Budgets {
		parts = append(parts, dollars(&b.RemainingUSD)+" left "+map[string]string{"day": "today", "month": "this month"}[b.Period])
	}
	for _, q := range usage.Quotas {
		for _, w := range q.Windows {
			for _, model := range models {
				if id, ok := strings.CutPrefix(model, q.Provider+"/"); ok && w.Covers(id) {
					parts = append(parts, fmt.Sprintf("%s %s: %.0f%% left", q.Provider, w.Name(), max(100-w.UsedPercent, 0)))
					break
				}
			}
		}
	}
	return parts
}

func (c *chat) state(ctx context.Context) (protocol.GetResult, error) {
	return c.core.Sessions.Get(ctx, protocol.GetParams{SessionParams: c.session.SessionParams, Limit: 1})
}
