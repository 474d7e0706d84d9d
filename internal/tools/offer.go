package tools

import (
	"slices"

	"yoi/llm"
)

// smallWindow is the context window, in tokens, below which each tool's description takes room that the work needs.
const smallWindow = 32_000

// A Model is what decides which tools suit a model.
type Model struct {
	// Window is 0 if it is unknown.
	Window int
	// Patches says that it was trained on apply_patch.
	Patches bool
}

// IsChoice reports whether a session's tools are other than the defaults.
func IsChoice(names []string) bool {
	return slices.ContainsFunc(Defaults(), func(name string) bool { return !slices.Contains(names, name) })
}

// Offer returns what a model is told of the named tools. It is not told of those that do not suit it, but they
// still run if it calls them, as it may after reading another model's calls. A client that has chosen its tools gets
// them, however small the window is.
func Offer(names []string, chosen bool, model Model) (offered []llm.Tool) {
	has := func(name string) bool { return slices.Contains(names, name) }
	coreOnly := !chosen && model.Window > 0 && model.Window < smallWindow
	for _, tool := range builtins {
		switch declaration := tool.declaration(); {
		case !has(tool.name), tool.extra && coreOnly:
		case tool.name == "apply_patch" && !model.Patches && has("edit"):
		case (tool.name == "edit" || tool.name == "write") && model.Patches && has("apply_patch"):
		case tool.name == "shell" && (coreOnly || !has("job")):
			declaration.Description = runDescription + sandboxDescription
			declaration.InputSchema = `{"type":"object","properties":{` + shellProperties + `},"required":["command"]}`
			offered = append(offered, declaration)
		default:
			offered = append(offered, declaration)
		}
	}
	return offered
}
