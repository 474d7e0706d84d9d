package wire

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"yoi/llm"
)

// Failure classifies an error that came inside a successful response. The body is JSON or plain text.
func Failure(body []byte) *llm.Error { return classify(0, nil, body) }

func httpFailure(status int, header http.Header, body io.Reader) *llm.Error {
	data, err := io.ReadAll(io.LimitReader(body, maxErrorBody))
	if err != nil {
		failure := readFailure(err)
		failure.Status = status
		return failure
	}
	return classify(status, header, data)
}

// One classifier serves every scheme, since gateways pass on the errors of providers that speak another format.
func classify(status int, header http.Header, body []byte) *llm.Error {
	c := readComplaint(body)
	words := strings.Join(c.messages, "; ")
	text := evidence(strings.ToLower(words + " " + strings.Join(c.codes, " ")))
	meant := cmp.Or(status, c.status, text.impliedStatus())

	e := &llm.Error{Status: status, ResetsAt: c.resetsAt}
	e.RetryAfter = max(cmp.Or(retryAfter(header), c.wait, text.wait()), 0)
	e.Kind = cmp.Or(text.kind(meant), kindOfStatus(meant))
	switch {
	case status == http.StatusForbidden && isWebPage(header, body):
		e.Kind, e.Final = llm.KindNetwork, true // the API never saw the key
	case meant == http.StatusPaymentRequired && header.Get("Retry-After") != "":
		e.Kind = llm.KindRateLimit // credit is only held by calls in flight
	case text.has("request too large") && text.has("tokens per min"):
		e.Kind, e.Final = llm.KindRateLimit, true // more than a whole minute's allowance
	case meant/100 != 5 && text.badReasoning():
		e.Kind, e.BadReasoning = llm.KindRejected, true
	case header.Get("X-Should-Retry") == "false":
		e.Final = true
	case header.Get("X-Should-Retry") == "true" && !e.Passing():
		e.Kind = llm.KindOverloaded
	}
	e.NoVision = e.Kind == llm.KindRejected && text.noVision()
	e.BadImage = e.NoVision || e.Kind == llm.KindRejected && text.has("image")
	e.BadRoleOrder = text.has("roles must alternate")
	e.Allowance = text.allowance()
	e.Message = describe(e, excerpt(words))
	return e
}

// evidence is an error's messages and codes, in lower case.
type evidence string

func (t evidence) has(fragments ...string) bool {
	return slices.ContainsFunc(fragments, func(f string) bool { return strings.Contains(string(t), f) })
}

// kind finds the failures that a status does not tell, or tells wrongly.
func (t evidence) kind(status int) llm.ErrorKind {
	throttled := status == http.StatusTooManyRequests
	switch {
	case t.has("insufficient_quota", "usage_limit_reached", "usage_limit_exceeded", "usage_not_included",
		"spend_limit_", "credit_balance_exhausted", "credit balance is too low", "reached your specified",
		"billing_error", "used all available credits", "blocked_api_access", "spending limit", "is suspended",
		"need positive balance", "insufficient balance", "credits are depleted", "budget_exceeded", "more credits"),
		throttled && t.has("usage limit", "perday", "trial key"):
		return llm.KindQuota
	case !throttled && t.has("context_length_exceeded", "exceeds the context", "maximum context length",
		"maximum allowed input length", "maximum prompt length", "reduce the length of the messages",
		"longer than the model's context", "prompt is too long", "prompt too long", "too large for model with",
		"too many tokens", "contextwindowexceeded", "exceed_context_size", "context size has been exceeded",
		"greater than the context length", "exceed context limit", "prompt exceeds max length", "longer than the context length",
		"context window exceeds limit", "exceeded model token limit", "input is too long", "exceeds the available context",
		"context_window_exceeded", "range of input length", "tokens + `max_new_tokens`"),
		!throttled && t.has("prompt token count") && t.has("exceeds the limit"),
		!throttled && t.has("input token count") && t.has("exceeds the maximum"):
		return llm.KindContextOverflow
	case t.has("api key not valid", "api_key_invalid", "incorrect api key", "invalid_api_key"):
		return llm.KindAuth
	case t.noVision(), t.has("roles must alternate"):
		return llm.KindRejected // these come as a 404 or a 500 too
	case t.has("does not support tools", "that support tool use"):
		return llm.KindUnsupported
	case t.has("model_not_found", "not supported when using codex", "not a valid model", "invalid_model", "model not exist"),
		status == http.StatusNotFound && t.has("model", "not_found", "no endpoints found"):
		return llm.KindModelNotFound
	case t.has("invalid_prompt", "cyber_policy", "bio_policy", "policy_violation", "requires moderation", "route_not_supported"):
		return llm.KindRejected
	case t.has("tool_use_failed"):
		return llm.KindStream // the model wrote a bad call, and may do better next time
	case t.has("websocket_connection_limit_reached", "previous_response_not_found"):
		return llm.KindStream // only the connection is at fault
	case status == http.StatusBadGateway && t.has("dial "):
		return llm.KindNetwork
	}
	return ""
}

func (t evidence) noVision() bool {
	return t.has("support image input", "image input is not supported", "does not support images", "not a multimodal model",
		"missing data required for image input", "unknown variant `image_url`", "image_url is only supported by certain models",
		"content must be a string")
}

func isWebPage(header http.Header, body []byte) bool {
	return strings.HasPrefix(header.Get("Content-Type"), "text/html") || strings.HasPrefix(http.DetectContentType(body), "text/html")
}

func (t evidence) badReasoning() bool {
	return t.has("invalid_encrypted_content", "bound to a different conversation", "thought signature", "thought_signature") ||
		t.has("thinking") && t.has("cannot be modified", "signature", "invalid `data`") ||
		t.has("encrypted content", "encrypted_content") && t.has("decrypt", "verif") ||
		t.has("item with id") && t.has("not found") ||
		t.has("'reasoning'") && t.has("without its required")
}

// impliedStatus is the status that goes with an error's name, for errors inside a stream.
func (t evidence) impliedStatus() int {
	switch {
	case t.has("rate_limit", "slow_down", "resource_exhausted"):
		return http.StatusTooManyRequests
	case t.has("overloaded", "api_error", "server_error", "unavailable"):
		return http.StatusServiceUnavailable
	case t.has("timeout_error"):
		return http.StatusGatewayTimeout
	case t.has("authentication_error", "permission_error", "sharing_invalid_user"):
		return http.StatusUnauthorized
	case t.has("user_not_eligible"):
		return http.StatusForbidden
	case t.has("not_found_error"):
		return http.StatusNotFound
	case t.has("invalid_request", "request_too_large", "unsupported_capability"):
		return http.StatusBadRequest
	}
	return 0
}

func kindOfStatus(status int) llm.ErrorKind {
	switch status {
	case 0:
		return llm.KindStream
	case http.StatusUnauthorized, http.StatusForbidden:
		return llm.KindAuth
	case http.StatusPaymentRequired:
		return llm.KindQuota
	case http.StatusNotFound:
		return llm.KindConfig // a missing model would have been named
	case http.StatusTooManyRequests:
		return llm.KindRateLimit
	case http.StatusRequestTimeout, http.StatusGatewayTimeout:
		return llm.KindTimeout
	}
	if status >= 500 || status == http.StatusConflict {
		return llm.KindOverloaded
	}
	return llm.KindRejected
}

func describe(e *llm.Error, words string) string {
	message := map[llm.ErrorKind]string{
		llm.KindAuth:            "access was refused; check the key or login",
		llm.KindQuota:           "the quota or credit is exhausted",
		llm.KindRateLimit:       "the rate limit was reached",
		llm.KindOverloaded:      "the provider is failing or overloaded",
		llm.KindContextOverflow: "the request does not fit the model's context window",
		llm.KindModelNotFound:   "the provider does not offer this model",
		llm.KindConfig:          "nothing is served at this address; check the base URL",
		llm.KindTimeout:         "the provider timed out",
		llm.KindNetwork:         "the provider could not reach its upstream",
		llm.KindStream:          "the reply failed",
	}[e.Kind]
	message = cmp.Or(message, "the provider refused the request")
	if e.Kind == llm.KindNetwork && e.Status == http.StatusForbidden {
		message = "a web page blocked the request, so this region, network or proxy is probably not admitted"
	}
	if e.Status != 0 {
		message += fmt.Sprintf(" (HTTP %d)", e.Status)
	}
	return message + ": " + cmp.Or(words, http.StatusText(e.Status), "no reason was given")
}

func retryAfter(header http.Header) time.Duration {
	if ms, err := strconv.ParseFloat(header.Get("Retry-After-Ms"), 64); err == nil {
		return duration(ms, time.Millisecond)
	}
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil {
		return duration(seconds, time.Second)
	}
	if date, err := http.ParseTime(value); err == nil {
		return time.Until(date)
	}
	return 0
}

// wait reads a delay out of a sentence such as "Please try again in 1.5s."
func (t evidence) wait() time.Duration {
	_, rest, _ := strings.Cut(string(t), "try again in ")
	word, _, _ := strings.Cut(strings.Replace(rest, " second", "s ", 1), " ")
	wait, _ := time.ParseDuration(strings.TrimRight(word, ".,;"))
	return wait
}

// duration converts a provider's number, which may be absurd, without overflowing.
func duration(count float64, unit time.Duration) time.Duration {
	const year = 365 * 24 * time.Hour
	if count > 0 {
		return time.Duration(min(count*float64(unit), float64(year)))
	}
	return 0
}
