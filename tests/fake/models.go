package fake

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// What listings say of a model that has no limits of its own.
const (
	defaultWindow    = 200_000
	defaultMaxOutput = 32_000
)

// A Model is one entry of every listing.
type Model struct {
	ID string
	// Window replaces Options.Window. To Ollama's API it is the window loaded, which may be below the trained one.
	Window int
	// MaxOutput is the highest output limit that a call may ask for. Zero is no limit.
	MaxOutput int
	// Capabilities are in Ollama's words. By default: completion, tools, thinking and vision.
	Capabilities []string
	// RemoteHost is where Ollama forwards the model's calls, if anywhere.
	RemoteHost string
}

// models returns a copy of the listed models, with the limits to advertise.
func (o Options) models() []Model {
	models := slices.Clone(o.Models)
	if models == nil {
		models = []Model{{ID: "model"}}
	}
	for i, m := range models {
		models[i].Window, models[i].MaxOutput = cmp.Or(m.Window, o.Window, defaultWindow), cmp.Or(m.MaxOutput, defaultMaxOutput)
	}
	return models
}

// find returns a model with the limits to enforce.
func (o Options) find(id string) (model Model, listed bool) {
	i := slices.IndexFunc(o.models(), func(m Model) bool { return tagged(m.ID) == tagged(id) })
	switch {
	case i < 0:
		return Model{ID: id}, false
	case o.Models == nil:
		return Model{ID: o.models()[i].ID}, true
	}
	return o.Models[i], true
}

func describe(models []Model, entry func(Model) object) []object {
	entries := make([]object, len(models))
	for i, m := range models {
		entries[i] = entry(m)
	}
	return entries
}

func (s *Server) routeListings() {
	s.route("GET /v1/models", Chat, func(ctx context.Context, w http.ResponseWriter, r *Request) {
		list := s.listOpenAI
		if r.Header.Get("Anthropic-Version") != "" {
			r.Format, list = Anthropic, s.listAnthropic
		}
		s.other(list)(ctx, w, r)
	})
	s.route("GET "+CodexPath+"/models", Responses, s.other(s.listCodex))
	s.route("GET "+PlanPath+"/models", Responses, s.other(s.listPlan))
	s.route("GET /v1beta/models", Gemini, s.other(s.listGemini))
	s.route("GET /api/tags", Ollama, s.other(s.listPulled))
	s.route("GET /api/ps", Ollama, s.other(s.listLoaded))
	s.route("POST /api/show", Ollama, s.other(s.withModel(showModel)))
	s.route("GET /api/version", Ollama, s.other(func(Request) (int, any) { return http.StatusOK, object{"version": "0.24.0"} }))
}

func (r Request) query(name string) string {
	_, text, _ := strings.Cut(r.Path, "?")
	values, _ := url.ParseQuery(text)
	return values.Get(name)
}

// page returns the models after the one with an id, and the id to go on from, if there are more.
func (s *Server) page(after string) (models []Model, next string) {
	options := s.settings()
	models = options.models()
	models = models[slices.IndexFunc(models, func(m Model) bool { return m.ID == after })+1:]
	if size := options.PageSize; size > 0 && len(models) > size {
		return models[:size], models[size-1].ID
	}
	return models, ""
}

func (s *Server) listAnthropic(r Request) (int, any) {
	models, next := s.page(r.query("after_id"))
	page := object{"has_more": next != "", "data": describe(models, func(m Model) object {
		return object{"type": "model", "id": m.ID, "display_name": m.ID, "max_input_tokens": m.Window, "max_tokens": m.MaxOutput, "lifecycle": "active"}
	})}
	if len(models) > 0 {
		page["first_id"], page["last_id"] = models[0].ID, models[len(models)-1].ID
	}
	return http.StatusOK, page
}

// listOpenAI has pages only if PageSize asks for them, as some gateways do.
func (s *Server) listOpenAI(r Request) (int, any) {
	models, next := s.page(r.query("after"))
	page := object{"object": "list", "data": describe(models, func(m Model) object {
		return object{"object": "model", "id": m.ID, "created": 1, "owned_by": "fake", "context_length": m.Window}
	})}
	if next != "" {
		page["has_more"], page["last_id"] = true, next
	}
	return http.StatusOK, page
}

func (s *Server) listGemini(r Request) (int, any) {
	models, next := s.page(r.query("pageToken"))
	return http.StatusOK, object{"nextPageToken": next, "models": describe(models, func(m Model) object {
		return object{
			"name": "models/" + m.ID, "displayName": m.ID, "inputTokenLimit": m.Window, "outputTokenLimit": m.MaxOutput,
			"thinking": true, "supportedGenerationMethods": []string{"generateContent"},
		}
	})}
}

func (s *Server) listCodex(r Request) (int, any) {
	if r.query("client_version") == "" {
		return http.StatusBadRequest, object{"detail": "client_version is required"}
	}
	return http.StatusOK, object{"models": s.accountModels()}
}

func (s *Server) accountModels() []object {
	return describe(s.settings().models(), func(m Model) object {
		return object{
			"slug": m.ID, "display_name": m.ID, "visibility": "list", "priority": 1, "context_window": m.Window,
			"default_reasoning_level": "medium", "default_verbosity": "high", "input_modalities": []string{"text", "image"}, "supports_parallel_tool_calls": true,
			"supported_reasoning_levels": []object{{"effort": "low"}, {"effort": "medium"}, {"effort": "high"}},
		}
	})
}
