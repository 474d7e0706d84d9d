package worker

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"

	"yoi/llm"
)

const everyShape = `{"type":"object","required":["id"],"additionalProperties":false,"properties":{
		"id":{"type":"integer"}, "name":{"type":"string"}, "on":{"type":"boolean"}, "maybe":{"type":["integer","null"]},
		"either":{"anyOf":[{"type":"integer"},{"type":"array"}]}, "tags":{"type":"array","items":{"type":"string"}},
		"sort_by":{"type":"string","enum":["new_first","old_first"]}, "nest":{"$ref":"#/$defs/nest"},
		"rows":{"type":"array","items":{"$ref":"#/$defs/row"}}},
		"$defs":{"row":{"type":"object","properties":{"n":{"type":"number"}}},"nest":{"type":"array","items":{"$ref":"#/$defs/nest"}}}}`

func FuzzRepair(f *testing.F) {
	f.Add(`{"ID":" 2 ","on":"True","tags":"[\"a\", 2]","rows":"{\"n\":\"1.5\"}","sortBy":"New-First","nest":1,"name":null}`)
	f.Add(`{"name":"7","id":1,"either":[[]],"maybe":null}`)
	tool := Tool{Tool: llm.Tool{InputSchema: everyShape}}
	schema, _ := compile(everyShape)
	f.Fuzz(func(t *testing.T, written string) {
		c, b, plain := &collector{}, &draft{tool: &tool}, &draft{}
		for _, d := range []*draft{b, plain} {
			d.text.WriteString(written)
			c.readInput(d)
		}
		if value := jsontext.Value(b.input); value.Kind() != '{' || !value.IsValid() || !shallow(value) {
			t.Fatalf("%q became %q, which cannot go into a request", written, b.input)
		}
		if validate(schema, plain.input) == nil && b.input != plain.input {
			t.Fatalf("%q was valid, and became %q", written, b.input)
		}
	})
}

func TestInputIsRepairedOnlyWhereItHasOneMeaning(t *testing.T) {
	tool := Tool{Tool: llm.Tool{InputSchema: everyShape}}
	for written, want := range map[string]string{
		`{"name":"7","id":1}`:                    "",
		`{"id":"9007199254740993"}`:              `{"id":9007199254740993}`,
		`{"id":" 2 ","on":"True","name":1.10}`:   `{"id":2,"name":"1.10","on":true}`,
		`{"id":1,"name":null,"maybe":null}`:      `{"id":1,"maybe":null}`,
		`{"id":1,"on":"","name":""}`:             `{"id":1,"name":""}`,
		`{"id":1,"tags":"a"}`:                    `{"id":1,"tags":["a"]}`,
		`{"id":1,"tags":"[\"a\", 2]"}`:           `{"id":1,"tags":["a","2"]}`,
		`{"id":1,"rows":"{\"n\":\"1.5\"}"}`:      `{"id":1,"rows":[{"n":1.5}]}`,
		`{"ID":1,"sortBy":"New-First"}`:          `{"id":1,"sort_by":"new_first"}`,
		`{"id":1,"nest":1}`:                      `{"id":1,"nest":[1]}`,
		`{"id":1,"tags":"None","sort_by":""}`:    `{"id":1}`,
		`{"id":1,"sort_by":"-new_first"}`:        "",
		`{"id":1,"_name":"a"}`:                   "",
		`{"id":1,"tags":"a\nb"}`:                 "",
		`{"id":null}`:                            "",
		`{"id":"2.5"}`:                           "",
		`{"id":"0x10"}`:                          "",
		`{"id":1,"ID":2}`:                        "",
		`{"id":1,"on":"yes"}`:                    "",
		`{"id":1,"on":1}`:                        "",
		`{"id":1,"either":"2"}`:                  "",
		`{"id":1,"tags":"a, b"}`:                 "",
		`{"id":1,"tags":"['a']"}`:                "",
		`{"id":1,"name":["rm","-r"],"other":""}`: "",
	} {
		if want == "" {
			want = written
		}
		if got := tool.repair(written); got != want {
			t.Errorf("%s became %s, want %s", written, got, want)
		}
	}
}

func TestAToolIsFoundByOneMeaningOfItsName(t *testing.T) {
	named := func(name string, aliases ...string) Tool { return Tool{Tool: llm.Tool{Name: name}, Aliases: aliases} }
	tools := []Tool{named("shell", "bash", "run"), named("run"), named("get_user"), named("getUser")}
	for name, want := range map[string]string{
		"Bash": "shell", "functions.shell": "shell", "shell<|channel|>commentary": "shell", "Run": "run", "getUser": "getUser", "GetUser": "", "sh": "", "": "",
	} {
		if got := findTool(tools, name); got == nil && want != "" || got != nil && got.Name != want {
			t.Errorf("%q gives %v, want %q", name, got, want)
		}
	}
}

func TestCallsAreFoundOnlyAtTheEndOfAText(t *testing.T) {
	const (
		qwen   = "<function=read><parameter=path>a</parameter></function>"
		hermes = `{"name":"read","arguments":{"path":"a"}}`
		call   = `{read {"path":"a"}}`
	)
	for text, want := range map[string]string{
		qwen: "[" + call + "]",
		"Look.\n<tool_call>\n<function=read>\n<parameter=path>\n a\n\n</parameter>\n</function>\n</tool_call>\n": `Look.[{read {"path":" a\n"}}]`,
		qwen + "\n</tool_call>\n" + qwen:            "[" + call + " " + call + "]",
		"I will look. " + qwen:                      "I will look.[" + call + "]",
		"> Look\n\n<pre>`a`</pre>\n" + qwen:         "> Look\n\n<pre>`a`</pre>[" + call + "]",
		"```\nx\n```\n" + qwen:                      "```\nx\n```[" + call + "]",
		`<function=read>{"path":"a"}</function>`:    "[" + call + "]",
		"<tool_call>\n" + hermes + "\n</tool_call>": "[" + call + "]",
		"<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a</arg_value>\n</tool_call>":                         "[" + call + "]",
		`<minimax:tool_call><invoke name="read"><parameter name="path">a</parameter></invoke></minimax:tool_call>`: "[" + call + "]",
		`[TOOL_CALLS]read[ARGS]{"path":"a"}`: "[" + call + "]",
		"[TOOL_CALLS][" + hermes + "]":       "[" + call + "]",
		hermes:                               "[" + call + "]",

		"<function=read>\n<parameter=path> a":                                                "broken",
		"<function=read><parameter=path>a<parameter=limit>2</parameter></function>":          "broken",
		"<function=read><parameter=path>\n" + qwen:                                           "broken",
		`<tool_call>{"name":"read","arguments":{"path":"Example: ` + qwen:                    "broken",
		"See <function=other><parameter=text>" + qwen:                                        "broken",
		"<function=cd><parameter=to>b</parameter></function>\n" + qwen:                       "broken",
		qwen + "\nAnd then:\n" + qwen:                                                        "broken",
		`<tool_call>{"name":"read","arguments":{"path":"a"}</tool_call>`:                     "broken",
		`[TOOL_CALLS]read{"path":"a"}`:                                                       "broken",
		`<|tool_call_begin|>functions.read:0<|tool_call_argument_begin|>{}<|tool_call_end|>`: "broken",
		"<｜tool▁call▁begin｜>read<｜tool▁sep｜>{}<｜tool▁call▁end｜>":                             "broken",
		`commentary to=functions.read json{"path":"a"}`:                                      "broken",

		"Example:\n\n    " + qwen:         "",
		"Write ``" + qwen:                 "",
		"- > " + qwen:                     "",
		"> The file says:\n" + qwen:       "",
		"1. ~~~\n" + qwen:                 "",
		"<!-- " + qwen:                    "",
		"<pre>\n" + qwen:                  "",
		"Well. <think>" + qwen:            "",
		"Use <tool_call> to read a file.": "",
		"```xml\n" + qwen + "\n```":       "",
		"```xml\n" + qwen:                 "",
		"````\n```\n" + qwen:              "",
		"- ```\n" + qwen:                  "",
		"~~~\n" + qwen:                    "",
		"Write `" + qwen + "`":            "",
		"The file says:\n> " + qwen:       "",
		qwen + " is how it is done.":      "",
		"Like this: " + hermes:            "",
		"<function=other></function>":     "",
		`{"name":"read"}`:                 "",
		`{"name":"read","description":"Reads","parameters":{}}`: "",
	} {
		got := ""
		if prose, calls, broken := findTextCalls(text, []Tool{{Tool: llm.Tool{Name: "read"}}}); broken {
			got = "broken"
		} else if calls != nil {
			got = prose + fmt.Sprint(calls)
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestThinkingIsSplitOffWhereverTheDeltasEnd(t *testing.T) {
	for text, want := range map[string]string{
		"\n<think>a < b</thin</think>\n\nYes <think>": "thinking(a < b</thin)text(Yes <think>)",
		"◁think▷é◁/think▷Yes":                         "thinking(é)text(Yes)",
		"<think>only</think>\n":                       "thinking(only)",
		"<think>cut</th":                              "thinking(cut</th)",
		"<thinking>mine</thinking>":                   "text(<thinking>mine</thinking>)",
		" <thi":                                       "text( <thi)",
	} {
		letters := strings.Split(text, "")
		for size := 1; size <= len(letters); size++ {
			got, open := "", -1
			s := thinkSplitter{emit: func(event llm.Event) {
				switch e := event.(type) {
				case llm.BlockStart:
					got, open = got+string(e.Type)+"(", open+1
				case llm.BlockDelta:
					got += e.Delta + strings.Repeat("?", open-e.Index)
				case llm.BlockStop:
					got += ")" + strings.Repeat("?", open-e.Index)
				}
			}}
			s.take(llm.BlockStart{Type: llm.BlockText})
			for i := 0; i < len(letters); i += size {
				s.take(llm.BlockDelta{Delta: strings.Join(letters[i:min(i+size, len(letters))], "")})
			}
			s.take(llm.BlockStop{})
			s.take(llm.BlockStart{Index: 1, Type: llm.BlockToolUse})
			s.take(llm.BlockStop{Index: 1})
			if got != want+"tool_use()" {
				t.Errorf("%q in deltas of %d gives %s, want %s", text, size, got, want)
			}
		}
	}
}
