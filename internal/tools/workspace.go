package tools

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"yoi/internal/text"
	"yoi/internal/tools/jobs"
	"yoi/internal/tools/output"
	"yoi/worker"
)

// A Workspace is the built-in tools of one session, under one configuration. It is safe for concurrent use.
type Workspace struct {
	cwd     string
	config  Config
	host    Host
	gate    *Gate
	shell   func() shell
	seen    seenLines
	buffers *bufferMemory
	// lastPage is the page that fetch is paging through.
	lastPage atomic.Pointer[page]

	// These outlast a change of the configuration.
	outputs *output.Store
	jobs    *jobs.Table
	network *network
}

// Open returns the tools for a folder. It touches nothing until a tool is used.
func Open(cwd string, config Config, host Host) *Workspace {
	w := &Workspace{
		cwd: cwd, host: host, buffers: &bufferMemory{host: host}, outputs: &output.Store{Parent: config.OutputDir()},
		jobs: &jobs.Table{Updated: host.JobUpdated}, network: &network{questions: make(chan hostQuestion)},
	}
	return w.under(config, w.host)
}

// Reconfigure returns the Workspace that takes this one's place, and its jobs. This one needs no Close.
func (w *Workspace) Reconfigure(config Config) *Workspace {
	w.gate.recorder.close()
	return w.under(config, w.host)
}

func (w *Workspace) under(config Config, host Host) *Workspace {
	return &Workspace{
		cwd: w.cwd, config: config, host: host, buffers: w.buffers, outputs: w.outputs, jobs: w.jobs, network: w.network,
		gate:  newGate(w.cwd, config, host, w.buffers),
		seen:  seenLines{host: host, files: map[string]seenFile{}},
		shell: sync.OnceValue(func() shell { return findShell(config.Shell) }),
	}
}

// Close ends the jobs, and removes the long outputs that were saved.
func (w *Workspace) Close() {
	w.jobs.Close()
	w.network.close()
	w.gate.recorder.close()
	w.outputs.Close()
}

// Jobs returns the session's background jobs.
func (w *Workspace) Jobs() *jobs.Table { return w.jobs }

func (w *Workspace) places() *places { return w.gate.places() }

// Tools returns the named tools, always in the order of Names.
func (w *Workspace) Tools(names []string) []worker.Tool {
	var offered []worker.Tool
	for _, tool := range builtins {
		if !slices.Contains(names, tool.name) {
			continue
		}
		offered = append(offered, w.Bind(Tool{
			Tool:   worker.Tool{Tool: tool.declaration(), Parallel: tool.parallel, Aliases: tool.aliases.names, Adapt: tool.aliases.adapt},
			Plan:   func(ctx context.Context, call worker.ToolCall) (Action, error) { return tool.plan(w, ctx, call) },
			common: tool.common,
		}))
	}
	return offered
}

func succeed(message string) (worker.ToolResult, error) {
	return worker.TextResult(worker.ToolOK, text.Valid(message)), nil
}
