package oracle

import (
	"fmt"
	"reflect"
	"strings"
	"testing"
)

// unknown lists the places where a decoded JSON value does not fit an SDK's type. The SDKs' own
// decoders cannot tell: they keep or drop unknown fields without a word.
func unknown(path string, value any, t reflect.Type) []string {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	if strings.HasPrefix(t.Name(), "Opt[") {
		field, _ := t.FieldByName("Value")
		t = field.Type
	}
	if variants := variantsOf(t); len(variants) > 0 {
		return unknownInUnion(path, value, variants)
	}
	if t.Kind() == reflect.Interface || value == nil {
		return nil
	}
	var problems []string
	fits := false
	switch value := value.(type) {
	case map[string]any:
		if t.Kind() == reflect.Struct {
			return unknownInStruct(path, value, t)
		}
		fits = t.Kind() == reflect.Map
	case []any:
		fits = t.Kind() == reflect.Slice
		for i := 0; fits && i < len(value); i++ {
			problems = append(problems, unknown(fmt.Sprintf("%s[%d]", path, i), value[i], t.Elem())...)
		}
	case string:
		fits = t.Kind() == reflect.String || t == reflect.TypeFor[[]byte]()
		if constant := reflect.Zero(t).MethodByName("Default"); constant.IsValid() {
			fits = constant.Call(nil)[0].String() == value
		}
	case float64:
		fits = reflect.Zero(t).CanInt() || reflect.Zero(t).CanFloat()
	case bool:
		fits = t.Kind() == reflect.Bool
	}
	if !fits {
		problems = append(problems, fmt.Sprintf("%s is not a %s", path, t))
	}
	return problems
}

func variantsOf(t reflect.Type) (variants []reflect.Type) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for field := range t.Fields() {
		if strings.HasPrefix(field.Name, "Of") && strings.HasSuffix(field.Tag.Get("json"), "inline") {
			variants = append(variants, field.Type)
		}
	}
	return variants
}

// unknownInUnion reports on the variant that fits best.
func unknownInUnion(path string, value any, variants []reflect.Type) (best []string) {
	for i, variant := range variants {
		if problems := unknown(path, value, variant); i == 0 || len(problems) < len(best) {
			best = problems
		}
	}
	return best
}

func unknownInStruct(path string, object map[string]any, t reflect.Type) (problems []string) {
	fields, open := map[string]reflect.Type{}, false
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		fields[name] = field.Type
		open = open || field.Tag.Get("api") == "extrafields"
	}
	for name, value := range object {
		if field, known := fields[name]; known {
			problems = append(problems, unknown(path+"."+name, value, field)...)
		} else if !open {
			problems = append(problems, path+"."+name+" is unknown")
		}
	}
	return problems
}

func TestAStrayFieldIsFoundAtDepth(t *testing.T) {
	for _, c := range []struct {
		sdk        reflect.Type
		body, want string
	}{
		{reflect.TypeFor[anthropicBody](), `{"messages":[{"role":"user","content":[{"type":"text","text":"x","stray":1}]}]}`, ".messages[0].content[0].stray is unknown"},
		{reflect.TypeFor[chatBody](), `{"messages":[{"role":"user","content":"x","stray":1}]}`, ".messages[0].stray is unknown"},
		{reflect.TypeFor[responsesBody](), `{"reasoning":{"stray":1}}`, ".reasoning.stray is unknown"},
		{reflect.TypeFor[geminiBody](), `{"generationConfig":{"maxOutputTokens":"9"}}`, ".generationConfig.maxOutputTokens is not a int32"},
	} {
		equal(t, unknown("", decode(t, []byte(c.body)), c.sdk), []string{c.want})
	}
}
