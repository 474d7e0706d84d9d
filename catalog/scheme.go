package catalog

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/internal/strictjson"
	"yoi/internal/tomlfile"
	"yoi/llm"
	"yoi/schemes/anthropic"
	"yoi/schemes/gemini"
	"yoi/schemes/openaichat"
	"yoi/schemes/openairesponses"
)

// A format is a scheme's constructor, with the model defaults that follow from its API.
type format struct {
	build          func(options []jsontext.Value) (llm.Scheme, error)
	toolIDPattern  string
	maxOutput      int // for an API that requires a limit
	maxTemperature float64
}

const plainID = `^[a-zA-Z0-9_-]{1,64}$`

var schemes = map[string]format{
	"anthropic":        {build: builder(anthropic.New), toolIDPattern: plainID, maxOutput: 8192, maxTemperature: 1},
	"openai_responses": {build: builder(openairesponses.New), toolIDPattern: plainID, maxTemperature: 2},
	"openai_chat":      {build: builder(openaichat.New), maxTemperature: 2},
	"gemini":           {build: builder(gemini.New), maxTemperature: 2},
}

// builder lays tables of options over each other and makes the scheme.
func builder[Options any](construct func(Options) (llm.Scheme, error)) func([]jsontext.Value) (llm.Scheme, error) {
	return func(tables []jsontext.Value) (llm.Scheme, error) {
		var options Options
		if err := strictjson.Under(overlay(&options, tables), "options"); err != nil {
			return nil, err
		}
		scheme, err := construct(options)
		if err != nil {
			key, problem, _ := strings.Cut(err.Error(), " ")
			return nil, strictjson.Mistakef("options/"+strings.TrimSuffix(key, ":"), "%s", problem)
		}
		return scheme, nil
	}
}

func overlay(v any, tables []jsontext.Value) error {
	for _, table := range tables {
		if table != nil {
			if err := strictjson.Unmarshal(table, v, tomlfile.Loose); err != nil {
				return err
			}
		}
	}
	return nil
}
