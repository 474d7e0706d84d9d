package fake

import (
	"cmp"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// The names of an Error.
const (
	RateLimit    = "rate_limit"
	Quota        = "quota"
	Overloaded   = "overloaded"
	Overflow     = "overflow"
	Auth         = "auth"
	BadSignature = "bad_signature"
	NotFound     = "not_found"
)

// An Error is a provider's failure. A Name gives it the status and words of each format; without one it is a 400.
type Error struct {
	Name string `json:"name,omitzero"`
	// Status, Code, Message and Body, which is sent raw, replace what the name gives.
	Status  int    `json:"status,omitzero"`
	Code    string `json:"code,omitzero"`
	Message string `json:"message,omitzero"`
	Body    string `json:"body,omitzero"`
	// RetryAfter is in seconds.
	RetryAfter float64 `json:"retryAfter,omitzero"`
	// ResetsAt is when a Quota comes back, in Unix seconds; by default in three hours. Only the ChatGPT backend tells it.
	ResetsAt int64 `json:"resetsAt,omitzero"`

	where          string // of a BadSignature
	tokens, window int    // of an Overflow
}

func (e *Error) Error() string { return strings.TrimSpace(e.Name + " " + e.where + e.Message) }

// A wording is what one format says for an Error.
type wording struct {
	status        int
	code, message string
}

// A wireError is an Error as it is sent.
type wireError struct {
	wording
	body []byte
}

func (e *Error) write(w http.ResponseWriter, r *Request) {
	if e.RetryAfter > 0 && r.Format != Gemini {
		w.Header().Set("Retry-After", strconv.FormatFloat(e.RetryAfter, 'f', -1, 64))
	}
	wire := e.wire(r)
	writeJSON(w, wire.status, wire.body)
}

func (e *Error) wire(r *Request) wireError {
	w := wireError{wording: e.words(r.Format), body: []byte(e.Body)}
	if e.Name == "" && e.Status >= http.StatusInternalServerError {
		w.code = cmp.Or(map[string]string{Anthropic: "api_error", Gemini: "INTERNAL"}[r.Format], "server_error")
		w.message = "Internal server error"
	}
	if r.plan() {
		w.code = cmp.Or(planCodes[e.Name], w.code)
	}
	w.status, w.code, w.message = cmp.Or(e.Status, w.status), cmp.Or(e.Code, w.code), cmp.Or(e.Message, w.message)
	if e.Body == "" {
		w.body = encode(e.shape(r, w))
	}
	return w
}

func (e *Error) words(format string) wording {
	window := cmp.Or(e.window, defaultWindow)
	tokens := cmp.Or(e.tokens, window+1)
	var table map[string]wording
	switch format {
	case Anthropic:
		table = map[string]wording{
			"":           {400, "invalid_request_error", "Invalid request"},
			RateLimit:    {429, "rate_limit_error", "This request would exceed your rate limit."},
			Quota:        {429, "rate_limit_error", "You have reached your monthly spend limit."},
			Overloaded:   {529, "overloaded_error", "Overloaded"},
			Overflow:     {400, "invalid_request_error", fmt.Sprintf("prompt is too long: %d tokens > %d maximum", tokens, window)},
			Auth:         {401, "authentication_error", "invalid x-api-key"},
			BadSignature: {400, "invalid_request_error", cmp.Or(e.where, "messages.1.content.0") + ": Invalid `signature` in `thinking` block"},
			NotFound:     {404, "not_found_error", "model: not found"},
		}
	case Gemini:
		table = map[string]wording{
			"":           {400, "INVALID_ARGUMENT", "Request contains an invalid argument."},
			RateLimit:    {429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details."},
			Quota:        {429, "RESOURCE_EXHAUSTED", "You exceeded your current quota, please check your plan and billing details."},
			Overloaded:   {503, "UNAVAILABLE", "The model is overloaded."},
			Overflow:     {400, "INVALID_ARGUMENT", fmt.Sprintf("The input token count (%d) exceeds the maximum number of tokens allowed (%d).", tokens, window)},
			Auth:         {400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key."},
			BadSignature: {400, "INVALID_ARGUMENT", "Corrupted thought signature."},
			NotFound:     {404, "NOT_FOUND", "The model is not found."},
		}
	default:
		table = map[string]wording{
			"":           {400, "invalid_request_error", "Invalid request"},
			RateLimit:    {429, "rate_limit_exceeded", "Rate limit reached."},
			Quota:        {429, "insufficient_quota", "The usage limit has been reached"},
			Overloaded:   {503, "server_is_overloaded", "The server is overloaded."},
			Overflow:     {400, "context_length_exceeded", fmt.Sprintf("This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", window, tokens)},
			Auth:         {401, "invalid_api_key", "Incorrect API key provided."},
			BadSignature: {400, "invalid_encrypted_content", "The encrypted content could not be verified: invalid signature."},
			NotFound:     {404, "model_not_found", "The model does not exist."},
		}
	}
	return cmp.Or(table[e.Name], table[""])
}

func (e *Error) shape(r *Request, w wireError) object {
	switch {
	case r.Format == Anthropic:
		detail := object{"type": w.code, "message": w.message}
		if e.Name == Quota {
			detail["details"] = object{"error_code": "enforced_spend_limit_reached"}
		}
		return object{"type": "error", "error": detail, "request_id": "req_1"}
	case r.Format == Gemini:
		return object{"error": object{"code": w.status, "status": w.code, "message": w.message, "details": e.googleDetails()}}
	case r.Format == Ollama:
		return object{"error": w.message}
	case r.codex() && e.Name == Quota:
		resetsAt := cmp.Or(e.ResetsAt, time.Now().Add(3*time.Hour).Unix())
		return object{"error": object{"type": "usage_limit_reached", "message": w.message, "plan_type": "plus", "resets_at": resetsAt}}
	case r.codex() && e.Name == "":
		return object{"detail": w.message}
	}
	return object{"error": object{"type": w.code, "code": w.code, "message": w.message, "param": nil}}
}

func (e *Error) googleDetails() []object {
	const prefix = "type.googleapis.com/google.rpc."
	var details []object
	if period := map[string]string{RateLimit: "PerMinute", Quota: "PerDay"}[e.Name]; period != "" {
		details = append(details, object{"@type": prefix + "QuotaFailure", "violations": []object{{"quotaId": "GenerateRequests" + period + "PerProjectPerModel"}}})
	}
	if e.Name == Auth {
		details = append(details, object{"@type": prefix + "ErrorInfo", "reason": "API_KEY_INVALID"})
	}
	if e.RetryAfter > 0 {
		details = append(details, object{"@type": prefix + "RetryInfo", "retryDelay": fmt.Sprintf("%gs", e.RetryAfter)})
	}
	return details
}
