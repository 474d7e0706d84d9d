package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"yoi/internal/protocol"
)

// A slashCommand is one of the chat's own. It hides a user's command of the same name.
type slashCommand struct {
	// argument is empty if it takes none.
	name, argument, help string
	duringTurn           bool
	run                  func(ctx context.Context, argument string) error
}

func (c *chat) commands() []slashCommand {
	return []slashCommand{
		{"model", "[NAME]", "list the models, or change to one", false, c.model},
		{"mode", "[MODE]", "read_only, ask, workspace or full", true, c.mode},
		{"reasoning", "[EFFORT]", "how hard the model thinks", false, c.reasoning},
		{"save", "", "make this model and mode the default", true, c.save},
		{"changes", "", "show what the last turn changed", true, c.changes},
		{"undo", "", "take back the last turn and its changes", false, c.undo},
		{"redo", "", "take back the undo", false, c.redo},
		{"retry", "", "go on after a failure or a stop", false, c.retry},
		{"compact", "", "summarise the history", false, c.compact},
		{"plan", "", "show the model's plan", true, c.plan},
		{"jobs", "", "list the background jobs", true, c.jobs},
		{"stop", "JOB", "end a background job", true, c.stopJob},
		{"usage", "", "show cost, budgets and quotas", true, c.usage},
		{"budget", "[CAP USD]", "cap the day, month or session", true, c.budget},
		{"resume", "[WORDS]", "go to an earlier session", false, c.resume},
		{"new", "", "start a new session", false, c.startNew},
		{"login", "[NAME]", "sign in to a provider or MCP server", false, c.login},
		{"logout", "NAME", "remove a key or sign-in", false, c.logout},
		{"help", "", "show this", true, c.help},
		{"quit", "", "end the chat", false, c.quit},
	}
}

func (c *chat) runCommand(ctx context.Context, line string) error {
	word := strings.Fields(line)[0]
	name, argument := word[1:], strings.TrimSpace(line[len(word):])
	for _, command := range c.commands() {
		switch {
		case !strings.EqualFold(command.name, name):
		case c.busy && !command.duringTurn:
			return unsent{fmt.Errorf("%s must wait until the turn has ended; Ctrl-C stops the turn", word)}
		case command.argument == "" && argument != "":
			return unsent{fmt.Errorf("%s takes nothing after it", word)}
		case command.argument != "" && command.argument[0] != '[' && argument == "":
			return unsent{fmt.Errorf("write it as %s %s", word, command.argument)}
		default:
			return command.run(ctx, argument)
		}
	}
	isNamed := func(command protocol.Command) bool { return strings.EqualFold(command.Name, name) }
	known, err := c.core.Sessions.KnownCommands(c.session.SessionID)
	// Only the name of an MCP prompt is worth starting the servers for.
	if !slices.ContainsFunc(known.Commands, isNamed) && strings.Contains(name, ":") && !c.busy {
		known, err = c.core.Sessions.Commands(ctx, c.session.SessionParams)
	}
	if err != nil {
		return unsent{err}
	} else if !slices.ContainsFunc(known.Commands, isNamed) {
		return unsent{fmt.Errorf("there is no command %s; /help lists them. To send this as a message, put a space before it", oneLine(word))}
	}
	return c.say(ctx, protocol.Part{Type: protocol.PartCommand, Name: name, Arguments: argument})
}

func (c *chat) commandNames() (names []string) {
	for _, command := range c.commands() {
		names = append(names, "/"+command.name)
	}
	for _, command := range c.userCommands {
		names = append(names, "/"+command.Name)
	}
	return names
}

func (c *chat) help(ctx context.Context, _ string) error {
	c.terminal.endLines()
	out := newTable(c.terminal.out)
	for _, command := range c.commands() {
		out.row("/"+command.name+" "+command.argument, command.help)
	}
	known, err := c.core.Sessions.KnownCommands(c.session.SessionID)
	if !c.busy {
		known, err = c.core.Sessions.Commands(ctx, c.session.SessionParams)
	}
	c.userCommands = known.Commands
	for _, command := range known.Commands {
		out.row("/"+command.Name+" "+command.Hint, oneLine(command.Description))
	}
	defer c.terminal.note("Ctrl-J starts a new line, and Tab completes a command. During a turn, Enter adds your text to it and Ctrl-C stops it.")
	return errors.Join(out.Flush(), err)
}

func (c *chat) quit(context.Context, string) error {
	c.done = true
	return nil
}

func (c *chat) compact(ctx context.Context, _ string) error {
	c.terminal.styled(faint, "Summarising. Ctrl-C stops that.")
	result, err := c.core.Sessions.Compact(ctx, c.session.SessionParams)
	switch {
	case err != nil:
		return err
	case result.Compacted:
		c.terminal.note("The model now sees a summary. The context has about %d tokens.", result.Context.UsedTokens)
	case ctx.Err() == nil:
		c.terminal.note("There is nothing to summarise.")
	default:
		return ctx.Err()
	}
	return nil
}

func (c *chat) plan(ctx context.Context, _ string) error {
	state, err := c.state(ctx)
	if err == nil && len(state.Plan) == 0 {
		c.terminal.note("The model has no plan.")
	}
	c.terminal.showPlan(state.Plan)
	return err
}

func (c *chat) jobs(ctx context.Context, _ string) error {
	result, err := c.core.Sessions.Jobs(ctx, c.session.SessionParams)
	if err == nil && len(result.Jobs) == 0 {
		c.terminal.note("There are no jobs.")
	}
	for _, job := range result.Jobs {
		c.terminal.note("%s", describeJob(job))
	}
	return err
}

func (c *chat) stopJob(ctx context.Context, id string) error {
	_, err := c.core.Sessions.StopJob(ctx, protocol.JobParams{SessionParams: c.session.SessionParams, JobID: id})
	return err
}

func (c *chat) usage(ctx context.Context, _ string) error {
	result, err := c.core.Account.Usage(ctx, protocol.UsageParams{})
	if err != nil {
		return err
	}
	c.terminal.endLines()
	return printUsage(c.terminal.out, result)
}

func (c *chat) login(ctx context.Context, name string) error {
	if err := signIn(ctx, c.core.Account, c.terminal, []string{name}, false); err != nil {
		return err
	}
	state, err := c.state(ctx)
	if err == nil {
		c.terminal.note("This session stays on %s. /model changes that.", state.Model)
	}
	return err
}

func (c *chat) logout(ctx context.Context, name string) error {
	return signOut(ctx, c.core.Account, c.terminal, name)
}
