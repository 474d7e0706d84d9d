package instructions

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"yoi/internal/text"
)

// maxAgentListBytes bounds the list of agents in the system prompt.
const maxAgentListBytes = 8 << 10

// An Agent is a kind of subagent.
type Agent struct {
	Name, Description, Prompt string
	// Tools names those that it may use, or is nil for all of its parent's. Denied names those that it may not.
	Tools, Denied []string
	ReadOnly      bool
	// MaxSteps is 0 for no limit of its own.
	MaxSteps int
	// Model is empty unless the file names one. The user's own choice of it is sure only if Trusted is set.
	Model   string
	Trusted bool
	// Path is empty for a built-in agent.
	Path string

	tooLong bool
}

func builtinAgents() []Agent {
	return []Agent{
		{Name: "general"},
		{
			Name: "explorer", Tools: []string{"read", "glob", "grep"},
			Prompt: "You can only search and read. Find what is asked, and report it with path:line references and the few lines that matter.",
		},
	}
}

// agents returns those of the files, the nearest first. Of two with one name, the nearer counts.
func (s Sources) agents() (agents []Agent) {
	for _, file := range s.promptFiles("agents") {
		stem := strings.TrimSuffix(filepath.Base(file.path), filepath.Ext(file.path))
		agent := Agent{
			Name: CommandName(cmp.Or(file.Text("name"), stem)), Description: text.OneLine(file.Text("description"), maxDescriptionLength),
			Prompt: strings.TrimSpace(file.Body), Denied: file.Names("disallowedtools"), Model: file.Text("model"),
			ReadOnly: slices.Contains([]string{"plan", "read_only"}, strings.ToLower(file.Text("permissionmode"))),
			Trusted:  file.inConfig, Path: file.path, tooLong: file.tooLong,
		}
		if file.Has("tools") {
			agent.Tools = append([]string{}, file.Names("tools")...)
		}
		if steps, err := strconv.Atoi(file.Text("maxturns")); err == nil {
			agent.MaxSteps = max(steps, 0)
		}
		if !strings.EqualFold(stem, "readme") && !slices.ContainsFunc(agents, agent.sameName) {
			agents = append(agents, agent)
		}
	}
	return agents
}

func (a Agent) sameName(other Agent) bool { return strings.EqualFold(a.Name, other.Name) }

// Agent returns the one with a name, or the general one for "". A file may take the place of a built-in agent.
func (s Sources) Agent(name string) (Agent, error) {
	agents := append(s.agents(), builtinAgents()...)
	name = strings.TrimSpace(name)
	elsewhere := map[string]string{"": "general", "general-purpose": "general", "explore": "explorer"}
	for _, name := range []string{name, elsewhere[strings.ToLower(name)]} {
		if i := slices.IndexFunc(agents, Agent{Name: name}.sameName); i >= 0 && agents[i].tooLong {
			return Agent{}, errTooLong(agents[i].Path)
		} else if i >= 0 {
			return agents[i], nil
		}
	}
	var names []string
	for _, agent := range agents {
		names = append(names, agent.Name)
	}
	slices.Sort(names)
	return Agent{}, fmt.Errorf("there is no agent %.80q; the agents are: %.2000s", name, strings.Join(slices.Compact(names), ", "))
}

func errTooLong(path string) error {
	return fmt.Errorf("%s is longer than the limit of %d KiB", path, maxPromptBytes>>10)
}

// AgentList tells the model of the agents that files define, or is empty if there are none.
func (s Sources) AgentList() string {
	agents := s.agents()
	if len(agents) == 0 {
		return ""
	}
	list := "More agents, if you have the task tool:"
	for _, agent := range agents {
		list += "\n- " + agent.Name
		if room := maxAgentListBytes/len(agents) - len(agent.Name); agent.Description != "" && room > 20 {
			list += ": " + text.Head(agent.Description, room)
		}
	}
	return list
}
