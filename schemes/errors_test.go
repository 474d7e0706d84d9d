package schemes_test

import (
	"fmt"
	"io"
	"net/http"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"yoi/llm"
)

// Each row is a status, what it must be taken for, and a body or the message for the usual body.
const errorTable = `
400 context_overflow prompt is too long: 9 tokens > 8 maximum
400 context_overflow {"error":"prompt too long; exceeded max context length by 3 tokens"}
400 context_overflow {"error":"the input length exceeds the context length"}
400 context_overflow {"error":{"code":"context_length_exceeded"}}
400 context_overflow Your input exceeds the context window
400 context_overflow This endpoint's maximum context length is 8 tokens
400 context_overflow Input exceeds the maximum allowed input length
400 context_overflow {"code":"x","error":"This model's maximum prompt length is 8"}
400 context_overflow Please reduce the length of the messages
400 context_overflow The input is longer than the model's context length
400 context_overflow {"object":"error","message":"Prompt contains 9 tokens, too large for model with 8"}
400 context_overflow too many tokens
400 context_overflow [{"error":{"message":"The input token count (9) exceeds the maximum"}}]
400 context_overflow litellm.ContextWindowExceededError
400 context_overflow {"error":{"type":"exceed_context_size_error","n_ctx":8}}
400 context_overflow {"error":"tokens to keep is greater than the context length"}
400 quota Your credit balance is too low
400 quota You have reached your specified API usage limits
400 quota {"error":{"code":"blocked_api_access"}}
402 quota {"error":{"type":"billing_error"}}
402 quota This request requires more credits, or fewer max_tokens
402 quota spending limit
402 quota {"detail":{"error":"You need positive balance"}}
402 quota Insufficient Balance
402 quota pay
403 quota Your team has used all available credits
412 quota Account x is suspended
422 quota {"error":{"type":"budget_exceeded"}}
429 quota {"error":{"type":"rate_limit_error","details":{"error_code":"enforced_spend_limit_reached"}}}
429 quota {"error":{"details":{"error_code":"contract_spend_limit_reached"}}}
429 quota {"error":{"type":"usage_limit_reached"}}
429 quota {"error":{"type":"usage_not_included"}}
429 quota {"error":{"type":"insufficient_quota"}}
429 quota {"error":{"code":"credit_balance_exhausted"}}
429 quota {"error":{"code":"project_spend_limit_exceeded"}}
429 quota {"error":{"code":"organization_usage_limit_exceeded"}}
429 quota {"error":"you have reached your weekly usage limit"}
429 quota You are using a Trial key
429 quota Your prepayment credits are depleted
429 quota {"error":{"details":[{"violations":[{"quotaId":"RequestsPerDayPerProject"}]},{"retryDelay":"3s"}]}}
429 rate_limit {"error":{"message":"You exceeded your current quota, check billing","details":[{"violations":[{"quotaId":"PerMinute"}]}]}}
429 rate_limit {"error":{"details":{"error_code":"ramp_limit_exceeded"}}}
429 rate_limit Too many tokens, please wait
413 rate_limit,final Request too large for model on tokens per minute (TPM)
429 rate_limit,final Request too large for gpt on tokens per min (TPM)
400 auth API key not valid
401 auth {"error":"unauthorized"}
403 auth {"error":"ollama cloud is disabled: remote model"}
403 auth this model requires a subscription
404 model_not_found model 'x' not found
400 model_not_found {"detail":"The 'x' model is not supported when using Codex with a ChatGPT account."}
404 config 404 page not found
400 unsupported smol does not support tools
400 rejected {"detail":"Unsupported parameter: temperature"}
400 rejected reasoning_content must be passed back
403 rejected {"error":{"code":"cyber_policy"}}
400 rejected {"error":{"code":"invalid_prompt"}}
413 rejected {"error":{"type":"request_too_large"}}
422 rejected {"message":{"detail":[{"type":"extra_forbidden","msg":"no","input":"prompt is too long"}]}}
400 rejected,reasoning messages.1.content.0: Invalid signature in thinking block
400 rejected,reasoning thinking blocks in the latest assistant message cannot be modified
400 rejected,reasoning messages.1.content.0 is bound to a different conversation
400 rejected,reasoning Corrupted thought signature.
400 rejected,reasoning Function call is missing a thought_signature
400 rejected,reasoning {"error":{"code":"invalid_encrypted_content"}}
404 rejected,reasoning Item with id 'rs_1' not found.
408 timeout slow
504 timeout {"error":{"type":"timeout_error"}}
409 overloaded conflict
500 overloaded {"error":{"type":"api_error"}}
503 overloaded {"error":{"code":"server_is_overloaded"}}
529 overloaded {"error":{"type":"overloaded_error"}}
502 network {"error":"dial tcp: no such host"}
`

func failure(t *testing.T, status int, body string, header ...string) reply {
	h := http.Header{}
	for i := 0; i < len(header); i += 2 {
		h.Set(header[i], header[i+1])
	}
	return decode(t, responses, status, h, strings.NewReader(body))
}

func TestErrorKinds(t *testing.T) {
	for row := range strings.Lines(strings.TrimSpace(errorTable)) {
		fields := strings.SplitN(strings.TrimSpace(row), " ", 3)
		status, body := must(strconv.Atoi(fields[0])), fields[2]
		if !strings.Contains(body, "{") {
			body = fmt.Sprintf(`{"error":{"message":%q}}`, body)
		}
		for name, s := range schemes {
			err := decode(t, s, status, nil, strings.NewReader(body)).err
			got := string(err.Kind) + map[bool]string{true: ",final"}[err.Final] + map[bool]string{true: ",reasoning"}[err.BadReasoning]
			if got != fields[1] || err.Status != status {
				t.Errorf("%s: got %s with status %d for %s", name, got, err.Status, row)
			}
		}
	}
}

func TestWaits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for want, got := range map[time.Duration]reply{
			2 * time.Second:         failure(t, 429, "", "Retry-After", "2"),
			50 * time.Millisecond:   failure(t, 429, "", "Retry-After", "2", "Retry-After-Ms", "50"),
			time.Minute:             failure(t, 503, "", "Retry-After", time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)),
			0:                       failure(t, 429, "", "Retry-After", "NaN"),
			365 * 24 * time.Hour:    failure(t, 429, "", "Retry-After", "1e30"),
			3 * time.Second:         failure(t, 402, "more credits", "Retry-After", "3"),
			1500 * time.Millisecond: failure(t, 429, `{"error":{"message":"Please try again in 1.5s. Thanks"}}`),
			20 * time.Millisecond:   failure(t, 429, `{"error":{"message":"Try again in 20ms."}}`),
			7250 * time.Millisecond: failure(t, 429, `[{"error":{"details":[{"retryDelay":"7.25s"}]}}]`),
		} {
			if got.err.RetryAfter != want || !got.err.Passing() {
				t.Errorf("want a wait of %v in %+v", want, *got.err)
			}
		}
	})
	if failure(t, 500, "", "X-Should-Retry", "false").err.Passing() || !failure(t, 400, "", "X-Should-Retry", "true").err.Passing() {
		t.Error("x-should-retry did not override the status")
	}
}

func TestErrorMessages(t *testing.T) {
	contains(t, failure(t, 502, "").err.Message, "HTTP 502", "Bad Gateway")
	if got := failure(t, 503, "<html>\n<title>Back soon</title><body>…").err.Message; !strings.HasSuffix(got, "(HTTP 503): Back soon") {
		t.Error(got)
	}
	contains(t, decodeText(t, chat, "<html><title>Sign in</title>").err.Message, "event stream: Sign in")
	endless := io.MultiReader(strings.NewReader(strings.Repeat("x", 1<<20)), tripwire{t})
	if got := decode(t, chat, 500, nil, endless).err.Message; len(got) > 2100 {
		t.Errorf("the message has %d bytes", len(got))
	}
}

func TestQuota(t *testing.T) {
	header := []string{"x-codex-secondary-used-percent", "100.0", "x-codex-secondary-window-minutes", "300", "x-codex-secondary-reset-at", "1000"}
	want := &llm.Quota{Windows: []llm.QuotaWindow{{UsedPercent: 100, Minutes: 300, Label: "5 h", ResetsAt: time.Unix(1000, 0).UTC()}}}
	if got := failure(t, 200, stream(responsesEnd), header...); !reflect.DeepEqual(got.Quota, want) {
		t.Errorf("got %+v", got.Quota)
	}
	for extra, reset := range map[string]int64{`,"resets_at":2000`: 2000, "": 1000} {
		got := failure(t, 429, `{"error":{"type":"usage_limit_reached"`+extra+`}}`, header...)
		if !reflect.DeepEqual(got.Quota, want) || got.err.ResetsAt.Unix() != reset {
			t.Errorf("got %+v and %+v", got.Quota, *got.err)
		}
	}
}
