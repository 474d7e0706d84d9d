package tests

import (
	"strings"
	"testing"
)

const lookahead = `^(?=.{1,253}$)[a-z.]+$`

func answerIn(schema obj) obj {
	return about(obj{"content": "Go", "responseFormat": obj{"type": "json_schema", "schema": schema}})
}

func TestAnAnswersSchemaMayHaveALookahead(t *testing.T) {
	eachFormat(t, func(t *testing.T, w *world, model string) {
		schema := obj{"type": "object", "additionalProperties": false, "properties": obj{
			"host": obj{"type": "string", "pattern": lookahead}, "port": obj{"type": "string", "pattern": `^\d+$`},
		}}
		w.script(say(`{"host":"a.b","port":"http"}`), say(`{"host":"a.b","port":"80"}`), say(`{"other":1}`), say(`{"host":1}`))
		s := w.open(obj{"model": model})
		has(t, s.call("session/send", answerIn(schema)), "output.port", `"80"`, "calls.#", "2")
		contains(t, w.last().Body, "(?=")
		if strings.Contains(model, "openai") { // which would refuse the whole request
			lacks(t, w.last().Body, `"pattern":"^(?=`)
		}
		s.fail("invalid_output", "session/send", answerIn(schema))
	})
}

func TestAnUncheckedPatternNeverRefusesARightAnswer(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	foreign := obj{"pattern": `^(?!b)`}
	for _, c := range []struct {
		answer string
		schema obj
	}{
		{`"b"`, obj{"not": foreign}},
		{`"b"`, obj{"not": obj{"$ref": "#/$defs/a"}, "$defs": obj{"a": foreign}}},
		{`"b"`, obj{"oneOf": []obj{foreign, {"const": "b"}}}},
		{`"b"`, obj{"if": foreign, "then": false}},
		{`["a","b"]`, obj{"contains": foreign, "maxContains": 1}},
		{`{"a":1}`, obj{"patternProperties": obj{`^(?!b)`: true}, "additionalProperties": false}},
		{`"aab"`, obj{"allOf": []obj{{"pattern": `(?<=a)b`}, {"pattern": `(a)\1`}, {"pattern": `\u0061`}, {"pattern": `[^]`}, {"pattern": `a{1,2000}`}}}},
	} {
		w.script(say(c.answer))
		has(t, s.call("session/send", answerIn(c.schema)), "output", c.answer, "calls.#", "1")
	}
	contains(t, s.fail("", "session/send", answerIn(obj{"pattern": "(a"})).Raw, "responseFormat.schema", "missing closing )")
}

func TestTheRestOfAToolsSchemaIsCheckedBesideALookahead(t *testing.T) {
	w := newWorld(t)
	schema := obj{"type": "object", "required": []string{"host"}, "properties": obj{"host": obj{"type": "string", "pattern": lookahead}}}
	w.script(use("ping", `{}`), use("ping", `{"host":"a.b"}`), say("Done"))
	s := w.open(obj{"tools": []obj{{"name": "ping", "inputSchema": schema}}})
	s.answerTools("pong")
	s.send("Go")
	has(t, s.seen("tool/end"), "#.status", `["error","ok"]`)
	contains(t, s.seen("tool/end").Raw, "host is missing")
}

func TestAPatternIsCheckedOrRefusedOrNamed(t *testing.T) {
	w := newWorld(t)
	s := w.open()
	asking := func(pattern string) obj {
		return about(obj{"content": "Go", "responseFormat": obj{"type": "json_schema", "schema": obj{"type": "string", "pattern": pattern}}})
	}
	w.script(say(`"abc"`), say(`"ふじ"`), say(`"abc"`))
	has(t, s.call("session/send", asking(`^[\u3040-\u309f]+$`)), "output", `"ふじ"`)
	has(t, s.call("session/send", asking(`^(?!bad)\p{Emoji}{0,2000}`)), "output", `"abc"`)
	equal(t, s.warnings(), `["output_repair","pattern_unchecked"]`)
	contains(t, s.seen("session/warning").Raw, "(?!bad)")
	s.fail("", "session/send", asking(`[z-a]`))
	s.fail("", "session/send", asking(`a{5,2}`))
}
