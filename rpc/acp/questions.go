package acp

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"yoi/internal/protocol"
)

// Ask puts the questions as one form. A field with options takes no other answer, so one for free text follows it.
func (e editor) Ask(ctx context.Context, p protocol.AskParams) (result protocol.AskResult, err error) {
	form := &sdk.CreateElicitationForm{
		Mode: "form", Message: cmp.Or(p.Title, "The model asks:"), Session: &sdk.ElicitationSessionScope{SessionId: sdk.SessionId(p.SessionID)},
		RequestedSchema: sdk.ElicitationSchema{Type: "object", Properties: map[string]sdk.ElicitationPropertySchema{}},
	}
	if p.ToolCallID != "" {
		form.Session.ToolCallId = new(sdk.ToolCallId(p.ToolCallID))
	}
	add := func(key, title string, options []string) {
		form.RequestedSchema.Properties[key] = sdk.ElicitationPropertySchema{String: &sdk.ElicitationPropertySchemaString{Type: "string", Title: &title, Enum: options}}
	}
	for i, q := range p.Questions {
		if add(fieldName(i), q.Text, q.Options); len(q.Options) > 0 {
			add(fieldName(i)+otherSuffix, "Or another answer", nil)
		}
	}
	answer, err := ask[sdk.CreateElicitationResponse](ctx, e.conn, "elicitation/create", sdk.CreateElicitationRequest{Form: form})
	if answer.Accept == nil {
		return result, err
	}
	given := func(key string) string {
		return strings.TrimSpace(string(*cmp.Or(answer.Accept.Content[key].String, new(sdk.ElicitationContentValueString))))
	}
	for i := range p.Questions {
		result.Answers = append(result.Answers, cmp.Or(given(fieldName(i)+otherSuffix), given(fieldName(i))))
	}
	return result, nil
}

const otherSuffix = "_other"

// fieldName sorts as the questions do.
func fieldName(question int) string { return fmt.Sprintf("q%02d", question+1) }
