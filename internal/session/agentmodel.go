package session

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"yoi/catalog"
	"yoi/internal/instructions"
	"yoi/llm"
	"yoi/providers"
)

// modelFor returns the model of a subagent: that of its file, else agents.model, else its parent's. If the user's
// choice cannot be had, that is an error, since the next in line may cost more.
func (t *turn) modelFor(ctx context.Context, agent instructions.Agent) (string, error) {
	setup, own := t.prompt.setup, t.prompt.settings.Model
	wanted := agent.Model
	if strings.EqualFold(wanted, "inherit") {
		wanted = own
	}
	if wanted != "" && agent.Trusted {
		return t.choose(ctx, wanted, agent.Path)
	}
	usual, err := t.choose(ctx, cmp.Or(setup.Agents.Model, own), "agents.model")
	if err != nil || wanted == "" {
		return usual, err
	}
	choice, err := setup.Registry.Choose(ctx, wanted)
	if err == nil && mayChoose(setup.Catalog, choice, own, usual) {
		return choice.ID, nil
	}
	why := "it may cost money or run elsewhere, and you have not named it. To allow it, move the file to the agents folder of your configuration"
	if err != nil {
		why = "there is no such model here"
	}
	t.journal.WarnOnce("model of "+agent.Path, "agent_model_ignored", fmt.Sprintf("the agent %s runs on %s, and not on %.80q as %s asks, because %s", agent.Name, usual, wanted, agent.Path, why))
	return usual, nil
}

func (t *turn) choose(ctx context.Context, name, namedBy string) (string, error) {
	choice, err := t.prompt.setup.Registry.Choose(ctx, name)
	if err != nil {
		return "", fmt.Errorf("no subagent was started, because the model that %s names cannot be used: %w", namedBy, err)
	}
	return choice.ID, nil
}

// mayChoose reports whether a file that the user may not have written can have a model: one that the user has
// named, a local one, or another of a subscription that the user is using already. A model that a local provider
// forwards to its cloud is none of these.
func mayChoose(entries *catalog.Catalog, choice providers.Choice, named ...string) bool {
	subscribed := choice.Billing == llm.BillingSubscription && entries.Provider(choice.Provider).Billing == llm.BillingSubscription
	sameProvider := func(name string) bool { return strings.HasPrefix(name, choice.Provider+"/") }
	return slices.Contains(named, choice.ID) || choice.Billing == llm.BillingLocal || subscribed && slices.ContainsFunc(named, sameProvider)
}
