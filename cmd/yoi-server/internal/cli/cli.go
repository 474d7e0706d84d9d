// Package cli is the command line: flags, subcommands, and a front for people.
package cli

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"yoi/internal/core"
	"yoi/internal/version"
)

const help = `yoi-server keeps conversations with language models, for a program that drives it over stdio.

Usage:
  yoi-server                     serve JSON-RPC on stdin and stdout; see protocol.md
  yoi-server acp                 serve the Agent Client Protocol instead
  yoi-server chat                talk in the terminal, and work in the current folder; /help lists its commands
  yoi-server ask [PROMPT...]     stream one answer; without a PROMPT, or in place of "-", stdin is read
      --file PATH                  attach a text file, an image or a folder's listing; may be repeated
    chat and ask both take:
      --mode MODE                  work in the current folder: read_only, ask, workspace or full
      --session ID                 continue this session, or create it
      --continue                   continue the latest session of this folder
      --reasoning EFFORT           none, minimal, low, medium, high, xhigh, max, or a number of tokens
      --system TEXT                the system prompt
  yoi-server models [PROVIDER]   list the models that are ready, or all of one provider
      --all                        include the models of providers that are not set up
      --refresh                    ask the providers again, even those whose quota was exhausted
  yoi-server models --update [FILE or URL]
                                 take newer prices and context windows from LiteLLM's public table, or from a copy
  yoi-server models --window TOKENS ollama/NAME
                                 make a copy of an Ollama model with that context window; the weights are shared
  yoi-server doctor              show the state of each provider and MCP server, and how to fix any problem
  yoi-server login chatgpt       continue with ChatGPT: sign in through the browser, to use your plan
  yoi-server login [PROVIDER]    check and store an API key, read from the terminal or stdin
      --browser                    get the key through the browser, where the provider offers that
  yoi-server login SERVER        sign in to an MCP server, by its name or URL; write mcp:SERVER if a provider has that name
  yoi-server logout NAME         remove a stored API key or sign-in, of a provider or an MCP server
  yoi-server usage               show tokens, cost, budgets and quotas
      --since DAY                  from this date on, such as 2026-12-01; the default is the first of the month
  yoi-server sessions [WORD...]  list the sessions, or those that have these words
      --export ID                  print one session as Markdown
  yoi-server schema              print the protocol's JSON Schema

Options:
  -m, --model MODEL   the default model, as provider/id or a bare id (YOI_MODEL)
  --json              print JSON (for the commands ask, models, usage and sessions)
  --log-level LEVEL   debug, info, warn or error (YOI_LOG_LEVEL); the default is warn
  --log-file FILE     write the log to this file instead of stderr (YOI_LOG_FILE)
  --stdio             changes nothing; some editors add it
  -h, --help, --version
`

// options holds the flags of every subcommand.
type options struct {
	model, logLevel, logFile string
	mode, session, system    string
	since, export, window    string
	json, all, refresh       bool
	update, version, browser bool
	reasoning                string
	resume                   bool
	args, files              []string
}

type command struct {
	run     func(context.Context, *options) error
	flags   []string // beside the common ones
	maxArgs int
}

func commands() map[string]command {
	const many = 1 << 30
	return map[string]command{
		"":         {run: serve},
		"acp":      {run: serveACP},
		"ask":      {ask, []string{"mode", "session", "continue", "reasoning", "system", "file", "json"}, many},
		"chat":     {startChat, []string{"mode", "session", "continue", "reasoning", "system"}, 0},
		"models":   {models, []string{"all", "refresh", "update", "window", "json"}, 1},
		"doctor":   {run: doctor},
		"schema":   {run: schema},
		"login":    {login, []string{"browser"}, 1},
		"logout":   {run: logout, maxArgs: 1},
		"usage":    {usage, []string{"since", "json"}, 0},
		"sessions": {sessions, []string{"export", "json"}, many},
	}
}

// Run runs the program and returns its exit status: 1 for a failure, and 2 for a wrong command line.
func Run(args []string) int {
	c, o, err := parse(args)
	switch {
	case errors.Is(err, flag.ErrHelp):
		fmt.Print(help)
		return 0
	case err != nil:
		fmt.Fprintf(os.Stderr, "yoi-server: %v; see yoi-server --help\n", err)
		return 2
	case o.version:
		fmt.Println("yoi-server", version.String())
		return 0
	}
	// With SIGPIPE caught, a write to a closed stdout fails, and the turns are saved before the end.
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	if err = startLog(o, os.Stderr); err == nil {
		err = c.run(ctx, o)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "yoi-server:", printable(err.Error()))
		return 1
	}
	return 0
}

func parse(args []string) (command, *options, error) {
	o := &options{}
	set := flag.NewFlagSet("yoi-server", flag.ContinueOnError)
	set.SetOutput(io.Discard)
	for name, value := range map[string]*string{
		"model": &o.model, "m": &o.model, "log-level": &o.logLevel, "log-file": &o.logFile,
		"mode": &o.mode, "session": &o.session, "system": &o.system, "since": &o.since, "export": &o.export, "window": &o.window,
		"reasoning": &o.reasoning,
	} {
		set.StringVar(value, name, "", "")
	}
	for name, value := range map[string]*bool{
		"json": &o.json, "all": &o.all, "refresh": &o.refresh, "update": &o.update, "version": &o.version, "browser": &o.browser, "stdio": new(bool),
		"continue": &o.resume,
	} {
		set.BoolVar(value, name, false, "")
	}
	set.Func("file", "", func(path string) error {
		o.files = append(o.files, path)
		return nil
	})
	// Flags may stand anywhere before "--".
	var literal []string
	if i := slices.Index(args, "--"); i >= 0 {
		args, literal = args[:i], args[i+1:]
	}
	for len(args) > 0 {
		if err := set.Parse(args); err != nil {
			return command{}, nil, err
		}
		if args = set.Args(); len(args) > 0 {
			o.args, args = append(o.args, args[0]), args[1:]
		}
	}
	o.args = append(o.args, literal...)
	c, err := choose(o, set)
	return c, o, err
}

// choose takes the subcommand from the arguments, and checks the rest against it.
func choose(o *options, set *flag.FlagSet) (c command, err error) {
	// ACP editors add the arguments of a login to those that start the server.
	if len(o.args) > 1 && o.args[0] == "acp" && o.args[1] == "login" {
		o.args = o.args[1:]
	}
	name := ""
	if len(o.args) > 0 {
		name, o.args = o.args[0], o.args[1:]
	}
	c, known := commands()[name]
	switch {
	case name == "help":
		return c, flag.ErrHelp
	case !known:
		return c, fmt.Errorf("there is no command %q", name)
	case len(o.args) > c.maxArgs:
		return c, fmt.Errorf("%s has too many arguments", name)
	case o.resume && o.session != "":
		return c, errors.New("--continue cannot be used with --session")
	case o.update && (o.all || o.refresh):
		return c, errors.New("--update cannot be used with --all or --refresh")
	case o.window != "" && name == "models" && (o.all || o.refresh || o.update || len(o.args) == 0):
		return c, errors.New("--window takes a number of tokens and a model, as in: models --window 32768 ollama/qwen3")
	}
	allowed := append([]string{"model", "m", "log-level", "log-file", "version", "stdio"}, c.flags...)
	set.Visit(func(f *flag.Flag) {
		if !slices.Contains(allowed, f.Name) {
			err = fmt.Errorf("--%s cannot be used with %s", f.Name, cmp.Or(name, "the JSON-RPC server"))
		}
	})
	return c, err
}

func startLog(o *options, out io.Writer) error {
	var level slog.Level
	if err := level.UnmarshalText([]byte(cmp.Or(o.logLevel, os.Getenv("YOI_LOG_LEVEL"), "warn"))); err != nil {
		return fmt.Errorf("the log level must be debug, info, warn or error: %w", err)
	}
	if path := cmp.Or(o.logFile, os.Getenv("YOI_LOG_FILE")); path != "" {
		var err error
		if out, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
			return err
		}
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level})))
	return nil
}

// withCore runs f with a Core whose client is the terminal.
func withCore(o *options, f func(*core.Core, *terminal) error) error {
	t := newTerminal()
	c, err := core.New(o.model, t)
	if err != nil {
		return err
	}
	defer c.Shutdown()
	return f(c, t)
}
