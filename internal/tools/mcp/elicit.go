package mcp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"yoi/internal/protocol"
	"yoi/internal/text"
)

const (
	maxFields = 50
	// maxAttempts bounds how often a form is put, if its answers do not fit.
	maxAttempts = 3
)

// A form is what a server asks for.
type form struct {
	Properties map[string]field `json:"properties"`
	Required   []string         `json:"required"`
}

type field struct {
	Type        string   `json:"type"`
	Title       string   `json:"title"`
	Description string   `json:"description"`
	Default     any      `json:"default"`
	Minimum     *float64 `json:"minimum"`
	Maximum     *float64 `json:"maximum"`
	Enum        []string `json:"enum"`
	EnumNames   []string `json:"enumNames"`
	OneOf       []choice `json:"oneOf"`
	AnyOf       []choice `json:"anyOf"`
	Items       *field   `json:"items"`
}

type choice struct {
	Value string `json:"const"`
	Title string `json:"title"`
}

func (f field) choices() (choices []choice) {
	switch {
	case f.Items != nil:
		return f.Items.choices()
	case f.Type == "boolean":
		return []choice{{"true", "yes"}, {"false", "no"}}
	}
	for i, value := range f.Enum {
		if choices = append(choices, choice{Value: value}); i < len(f.EnumNames) {
			choices[i].Title = f.EnumNames[i]
		}
	}
	return slices.Concat(choices, f.OneOf, f.AnyOf)
}

func (f field) question(name string, required bool) protocol.Question {
	q := protocol.Question{Text: text.OneLine(cmp.Or(f.Title, name), 200)}
	if f.Description != "" {
		q.Text += ": " + text.OneLine(f.Description, 1000)
	}
	switch {
	case f.Default != nil:
		q.Text += " (default: " + text.OneLine(fmt.Sprint(f.Default), 200) + ")"
	case !required:
		q.Text += " (optional)"
	}
	if f.Type == "array" {
		q.Text += " (separate several with commas)"
	}
	for _, c := range f.choices() {
		q.Options = append(q.Options, cmp.Or(c.Title, c.Value))
	}
	return q
}

// parse turns what the user wrote into a value of the field's type.
func (f field) parse(answer string) (any, error) {
	if f.Items != nil {
		values := []any{}
		for item := range strings.SplitSeq(answer, ",") {
			value, err := f.Items.parse(strings.TrimSpace(item))
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
		return values, nil
	}
	if choices := f.choices(); choices != nil {
		i := slices.IndexFunc(choices, func(c choice) bool { return strings.EqualFold(c.Title, answer) || strings.EqualFold(c.Value, answer) })
		if i < 0 {
			return nil, fmt.Errorf("%.80q is not one of the options", answer)
		}
		answer = choices[i].Value
	}
	switch f.Type {
	case "boolean":
		return answer == "true", nil
	case "number", "integer":
		n, err := strconv.ParseFloat(answer, 64)
		inRange := n >= *cmp.Or(f.Minimum, new(-math.MaxFloat64)) && n <= *cmp.Or(f.Maximum, new(math.MaxFloat64))
		if err != nil || !inRange || f.Type == "integer" && n != math.Trunc(n) {
			return nil, fmt.Errorf("%.80q is not a valid %s here", answer, f.Type)
		}
		return n, nil
	}
	return answer, nil
}

// names puts the required fields first. The server's own order is lost in the SDK.
func (f form) names() []string {
	rank := func(name string) uint { return uint(slices.Index(f.Required, name)) }
	return slices.SortedFunc(maps.Keys(f.Properties), func(a, b string) int { return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(a, b)) })
}

func (f form) fill(answers []string) (content map[string]any, err error) {
	content = map[string]any{}
	for i, name := range f.names() {
		switch field, answer := f.Properties[name], strings.TrimSpace(answers[i]); {
		case answer != "":
			if content[name], err = field.parse(answer); err != nil {
				return nil, fmt.Errorf("%s: %w", cmp.Or(field.Title, name), err)
			}
		case field.Default != nil:
			content[name] = field.Default
		case slices.Contains(f.Required, name):
			return nil, fmt.Errorf("%s needs an answer", cmp.Or(field.Title, name))
		}
	}
	return content, nil
}

// elicit puts a server's form to the user. It does so only while a request of ours is under way, and no longer.
func (c *client) elicit(ctx context.Context, conn *connection, p *sdk.ElicitParams) (*sdk.ElicitResult, error) {
	var f form
	if err := json.Unmarshal([]byte(encode(p.RequestedSchema)), &f); err != nil || p.URL != "" || len(f.Properties) > maxFields {
		return nil, fmt.Errorf("only a form of up to %d plain fields can be shown", maxFields)
	}
	ctx, done := conn.requests.asking(ctx)
	defer done()
	var questions []protocol.Question
	for _, name := range f.names() {
		questions = append(questions, f.Properties[name].question(name, slices.Contains(f.Required, name)))
	}
	if questions == nil {
		questions = []protocol.Question{{Text: "Do you agree?", Options: []string{"yes", "no"}}}
	}
	title, problem := fmt.Sprintf("The MCP server %s asks: %s", c.server.Name, text.Head(text.Valid(p.Message), maxDescriptionBytes)), ""
	for attempt := 0; attempt < maxAttempts && ctx.Err() == nil; attempt++ {
		answers, err := c.pool.host.AskFor(ctx, title+problem, questions)
		if err != nil {
			break
		}
		if answers == nil || len(f.Properties) == 0 && !strings.EqualFold(strings.TrimSpace(answers[0]), "yes") {
			return &sdk.ElicitResult{Action: "decline"}, nil
		}
		content, err := f.fill(answers)
		if err == nil {
			return &sdk.ElicitResult{Action: "accept", Content: content}, nil
		}
		problem = "\nPlease answer again. " + text.OneLine(err.Error(), 300)
	}
	return &sdk.ElicitResult{Action: "cancel"}, nil
}
