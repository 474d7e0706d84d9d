package wire

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

// A complaint is what an error body says, whichever of the many shapes it has.
type complaint struct {
	// messages are the provider's words, and codes its names for the failure.
	messages, codes []string
	// status is the HTTP status that the body itself gives.
	status   int
	wait     time.Duration
	resetsAt time.Time
}

func readComplaint(body []byte) *complaint {
	c := new(complaint)
	var tree any
	if Unmarshal(body, &tree) == nil {
		c.gather(tree)
	}
	if len(c.messages) == 0 {
		c.messages = []string{string(body)}
	}
	return c
}

// gather looks only at members that describe the failure. Others may echo the prompt, whose words
// must not decide the kind.
func (c *complaint) gather(node any) {
	switch node := node.(type) {
	case string:
		if node != "" && !slices.Contains(c.messages, node) {
			c.messages = append(c.messages, node)
		}
	case []any:
		for _, element := range node {
			c.gather(element)
		}
	case map[string]any:
		c.gatherFacts(node)
		for _, name := range []string{"message", "msg", "error", "detail", "details", "violations", "metadata", "raw", "signin_url"} {
			c.gather(node[name])
		}
		// The message of this code does not say what is unsupported.
		code, _ := node["code"].(string)
		if param, _ := node["param"].(string); param != "" && strings.HasSuffix(code, "unsupported_capability") {
			c.gather("the parameter is " + param)
		}
	}
}

func (c *complaint) gatherFacts(object map[string]any) {
	for _, name := range []string{"type", "code", "status", "status_code", "error_code", "error_type", "reason", "quotaId"} {
		switch value := object[name].(type) {
		case string:
			c.codes = append(c.codes, value)
		case float64:
			if value >= 400 && value < 600 {
				c.status = cmp.Or(c.status, int(value))
			}
		}
	}
	if delay, ok := object["retryDelay"].(string); ok {
		c.wait, _ = time.ParseDuration(delay)
	}
	if seconds, ok := object["resets_in_seconds"].(float64); ok {
		c.resetsAt = time.Now().Add(duration(seconds, time.Second)).UTC()
	}
	if unix, ok := object["resets_at"].(float64); ok {
		c.resetsAt = time.Unix(int64(unix), 0).UTC()
	}
}

// errorMember returns the "error" of a JSON object, or of the first in an array, or nil.
func errorMember(body []byte) jsontext.Value {
	var bodies []struct {
		Error jsontext.Value `json:"error"`
	}
	if jsontext.Value(body).Kind() == '{' {
		body = slices.Concat([]byte("["), body, []byte("]"))
	}
	if Unmarshal(body, &bodies) != nil || len(bodies) == 0 || !Present(bodies[0].Error) {
		return nil
	}
	return bodies[0].Error
}

// excerpt makes a provider's words fit for a message. A web page is known by its title.
func excerpt(text string) string {
	const limit = 2000
	text = strings.TrimSpace(text)
	if _, rest, ok := strings.Cut(text, "<title>"); ok && strings.HasPrefix(text, "<") {
		text, _, _ = strings.Cut(rest, "</title>")
	}
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
