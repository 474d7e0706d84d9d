package history

import "yoi/internal/protocol"

// A Plan is the model's list of steps.
type Plan []protocol.PlanStep

// Plan returns the newest one, or nil if that has no steps.
func (l *Log) Plan() Plan {
	if plan := Latest(l, func(r *Record) *Plan { return r.Plan }); plan != nil && len(*plan) > 0 {
		return *plan
	}
	return nil
}

// planBefore tells a model of the plan that was in force before an entry, since a summary may have lost some of it.
func (l *Log) planBefore(entry int) (text string) {
	for _, step := range (&Log{Entries: l.Entries[:min(entry, len(l.Entries))]}).Plan() {
		text += "\n- [" + string(step.Status) + "] " + step.Text
	}
	if text == "" {
		return ""
	}
	return "\n\nYour plan at that point:" + text
}
