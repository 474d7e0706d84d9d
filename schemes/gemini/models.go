package gemini

import (
	"net/url"
	"slices"
	"strings"

	"yoi/llm"
	"yoi/schemes/internal/wire"
)

func (*scheme) ModelsPage(cursor string) llm.Encoded {
	path := "/v1beta/models?pageSize=1000"
	if cursor != "" {
		path += "&pageToken=" + url.QueryEscape(cursor)
	}
	return wire.Get(path)
}

func (*scheme) DecodeModels(body []byte) (models []llm.Listed, next string, err error) {
	var page struct {
		Models []struct {
			Name        string   `json:"name"`
			DisplayName string   `json:"displayName"`
			InputLimit  int      `json:"inputTokenLimit"`
			OutputLimit int      `json:"outputTokenLimit"`
			Methods     []string `json:"supportedGenerationMethods"`
		} `json:"models"`
		Next string `json:"nextPageToken"`
	}
	if err := wire.UnmarshalModels(body, &page); err != nil {
		return nil, "", err
	}
	for _, m := range page.Models {
		if slices.Contains(m.Methods, "generateContent") {
			models = append(models, llm.Listed{
				ID: strings.TrimPrefix(m.Name, "models/"), Name: m.DisplayName,
				ContextWindow: m.InputLimit, MaxOutputTokens: m.OutputLimit,
			})
		}
	}
	return models, page.Next, nil
}
