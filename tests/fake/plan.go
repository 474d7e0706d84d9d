package fake

import (
	"net/http"
	"slices"
)

// planCodes are the names that the route of Sign in with ChatGPT has for an Error.
var planCodes = map[string]string{
	Quota: "subscription_sharing_usage_limit_exceeded", Overloaded: "subscription_sharing_usage_unavailable", Auth: "subscription_sharing_invalid_user",
}

// checkPlan applies the limits of that route.
func (b *responsesBody) checkPlan(c *checker) {
	c.require(b.Store != nil && !*b.Store, "Store must be set to false")
	c.require(b.MaxOutput == nil, "Unsupported parameter: max_output_tokens")
	for _, name := range []string{
		"background", "conversation", "max_tool_calls", "metadata", "moderation", "multi_agent", "prompt", "prompt_cache_retention",
		"safety_identifier", "temperature", "top_logprobs", "top_p", "truncation", "user",
	} {
		c.require(b.Rest[name] == nil, "Unsupported parameter: %s", name)
	}
	for _, tool := range b.Tools {
		c.require(tool.Type == "namespace", "The tool %s must be inside a namespace.", tool.Name)
	}
	for _, item := range b.Input {
		c.require(item.Role != "system", "System messages are not allowed")
		if oneOf(item.Type, "function_call", "custom_tool_call") && slices.Contains(c.Tools, item.Name) {
			c.require(item.Namespace == c.namespace, "Missing namespace for the call %s.", item.CallID)
		}
	}
}

func (s *Server) listPlan(Request) (int, any) {
	return http.StatusOK, object{"models": append([]object{{"slug": "hidden", "display_name": "Hidden", "visibility": "hide"}}, s.accountModels()...)}
}
