package main

import (
	"strings"
	"testing"
)

// A client writes Params, Tool and Answer. The server writes Result, Question, Event and Error. Both write Part.
const released = `{"type":"object","properties":{
"methods":{"properties":{
	"stop":{},
	"send":{"properties":{"params":{"$ref":"#/$defs/Params"},"result":{"$ref":"#/$defs/Result"}}}}},
"clientMethods":{"properties":{
	"read":{},
	"ask":{"properties":{"params":{"$ref":"#/$defs/Question"},"result":{"$ref":"#/$defs/Answer"}}}}},
"notifications":{"properties":{"ping":{},"event":{"$ref":"#/$defs/Event"}}},
"error":{"$ref":"#/$defs/Error"}},
"$defs":{
"Unused":{"type":"object","properties":{"spare":{"type":"string"}}},
"Params":{"type":"object","required":["id"],"properties":{
	"id":{"type":"string"},"limit":{"type":"integer"},"mode":{"$ref":"#/$defs/Mode"},
	"tools":{"anyOf":[{"type":"array","items":{"$ref":"#/$defs/Tool"}},{"type":"null"}]},
	"env":{"type":"object","additionalProperties":{"type":"string"}},"part":{"$ref":"#/$defs/Part"}}},
"Tool":{"type":"object","required":["name"],"properties":{"name":{"type":"string"},"hint":{"type":"string"}}},
"Mode":{"type":"string","enum":["ask","full"]},
"Result":{"type":"object","required":["text"],"properties":{
	"text":{"type":"string"},"count":{"type":"integer"},"at":{"type":"string","format":"date-time"},
	"cost":{"anyOf":[{"type":"number"},{"type":"null"}]},"parts":{"type":"array","items":{"$ref":"#/$defs/Part"}}}},
"Part":{"anyOf":[{"$ref":"#/$defs/Text"},{"$ref":"#/$defs/Group"}]},
"Text":{"type":"object","required":["type"],"properties":{"type":{"type":"string","enum":["text"]},"body":{"type":"string"}}},
"Group":{"type":"object","properties":{"type":{"type":"string","enum":["group"]},"first":{"$ref":"#/$defs/Part"}}},
"Question":{"type":"object","required":["title"],"properties":{"title":{"type":"string"},"diff":{"type":"string"}}},
"Answer":{"type":"object","required":["ok"],"properties":{"ok":{"type":"boolean"},"why":{"type":"string"}}},
"Event":{"type":"object","required":["seq"],"properties":{"seq":{"type":"integer"}}},
"Error":{"type":"object","required":["code"],"properties":{"code":{"type":"integer"}}}}}`

// A change replaces one piece of the released schema.
type change struct{ name, from, to, want string }

func check(t *testing.T, changes []change) {
	for _, c := range changes {
		t.Run(c.name, func(t *testing.T) {
			if n := strings.Count(released, c.from); n != 1 {
				t.Fatalf("%s is in the schema %d times", c.from, n)
			}
			found := breaks(mustParse(t, released), mustParse(t, strings.Replace(released, c.from, c.to, 1)))
			if got := strings.Join(found, "; "); got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}

func mustParse(t *testing.T, text string) *schema {
	t.Helper()
	root, err := parse([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return root
}

func TestALostNameIsABreak(t *testing.T) {
	check(t, []change{
		{"method", `"stop":{},`, ``, "methods.stop: removed"},
		{"client method", `"read":{},`, ``, "clientMethods.read: removed"},
		{"notification", `"ping":{},`, ``, "notifications.ping: removed"},
		{"type", `"Unused"`, `"Renamed"`, "$defs.Unused: removed"},
		{"member of an unused type", `"spare"`, `"other"`, "$defs.Unused.spare: removed"},
		{"param", `"limit"`, `"max"`, "$defs.Params.limit: removed"},
		{"member of a result", `"count"`, `"total"`, "$defs.Result.count: removed"},
		{"member in a union", `"body"`, `"words"`, "$defs.Text.body: removed"},
		{"enum value", `"ask","full"`, `"ask"`, `$defs.Mode: the value "full" is removed`},
		{"member behind another $ref", `"event":{"$ref":"#/$defs/Event"}`, `"event":{"$ref":"#/$defs/Error"}`, "notifications.event.seq: removed"},
		{"$ref to nothing", `#/$defs/Mode`, `#/$defs/None`, "$defs.Params.mode: can no longer be string"},
		{"choice of a union", `,{"$ref":"#/$defs/Group"}`, ``,
			`$defs.Group.first: can no longer be object of type "group"; $defs.Params.part: can no longer be object of type "group"; ` +
				`$defs.Part: can no longer be object of type "group"; $defs.Result.parts[]: can no longer be object of type "group"`},
	})
}

func TestAskingMoreOfAClientIsABreak(t *testing.T) {
	check(t, []change{
		{"required param", `["id"]`, `["id","limit"]`, "$defs.Params.limit: a client must now send it"},
		{"new required param", `["id"],"properties":{`, `["id","key"],"properties":{"key":{},`, "$defs.Params.key: a client must now send it"},
		{"nested param", `["name"]`, `["name","hint"]`, "$defs.Tool.hint: a client must now send it"},
		{"param in a union", `["type"]`, `["type","body"]`, "$defs.Text.body: a client must now send it"},
		{"answer", `["ok"]`, `["ok","why"]`, "$defs.Answer.why: a client must now send it"},
		{"type", `"limit":{"type":"integer"}`, `"limit":{"type":"string"}`, "$defs.Params.limit: can no longer be integer"},
		{"type in a map", `"additionalProperties":{"type":"string"}`, `"additionalProperties":{"type":"boolean"}`, "$defs.Params.env.*: can no longer be string"},
		{"null refused", `Tool"}},{"type":"null"}`, `Tool"}}`, "$defs.Params.tools: can no longer be null"},
		{"new enum", `"id":{`, `"id":{"enum":["a"],`, `$defs.Params.id: a client may now send only ["a"]`},
		{"new format", `"id":{`, `"id":{"format":"uuid",`, `$defs.Params.id: the format changed from "" to "uuid"`},
	})
}

func TestPromisingLessToAClientIsABreak(t *testing.T) {
	check(t, []change{
		{"optional in a result", `"required":["text"],`, ``, "$defs.Result.text: the server may now leave it out"},
		{"optional in a request", `["title"]`, `[]`, "$defs.Question.title: the server may now leave it out"},
		{"optional in a notification", `["seq"]`, `[]`, "$defs.Event.seq: the server may now leave it out"},
		{"optional in an error", `["code"]`, `[]`, "$defs.Error.code: the server may now leave it out"},
		{"optional in a union", `["type"]`, `[]`, "$defs.Text.type: the server may now leave it out"},
		{"nullable", `"text":{"type":"string"}`, `"text":{"anyOf":[{"type":"string"},{"type":"null"}]}`, "$defs.Result.text: the server may now send null"},
		{"wider type", `"count":{"type":"integer"}`, `"count":{"type":"number"}`,
			"$defs.Result.count: can no longer be integer; $defs.Result.count: the server may now send number"},
		{"any type", `"count":{"type":"integer"}`, `"count":{}`,
			"$defs.Result.count: can no longer be integer; $defs.Result.count: the server may now send any value"},
		{"lost format", `,"format":"date-time"`, ``, `$defs.Result.at: the format changed from "date-time" to ""`},
	})
}

func TestAdditionsPass(t *testing.T) {
	check(t, []change{
		{name: "method", from: `"stop":{},`, to: `"stop":{},"go":{"properties":{"params":{"$ref":"#/$defs/Tool"}}},`},
		{name: "notification", from: `"ping":{},`, to: `"ping":{},"pong":{},`},
		{name: "type", from: `"Unused":`, to: `"New":{},"Unused":`},
		{name: "description", from: `"id":{`, to: `"id":{"description":"Names it.",`},
		{name: "optional param", from: `"limit":`, to: `"more":{"type":"string"},"limit":`},
		{name: "required member of a new optional param", from: `"limit":`, to: `"more":{"$ref":"#/$defs/Event"},"limit":`},
		{name: "param becomes optional", from: `["id"]`, to: `[]`},
		{name: "param takes null", from: `"id":{"type":"string"}`, to: `"id":{"anyOf":[{"type":"null"},{"type":"string"}]}`},
		{name: "param takes fractions", from: `"limit":{"type":"integer"}`, to: `"limit":{"type":"number"}`},
		{name: "param takes anything", from: `"limit":{"type":"integer"}`, to: `"limit":{}`},
		{name: "enum value", from: `"ask","full"`, to: `"full","new","ask"`},
		{name: "type written in place", from: `{"$ref":"#/$defs/Mode"}`, to: `{"type":"string","enum":["ask","full"]}`},
		{name: "choice of a union", from: `{"$ref":"#/$defs/Text"}`, to: `{"$ref":"#/$defs/Event"},{"$ref":"#/$defs/Text"}`},
		{name: "result always has more", from: `["text"],"properties":{`, to: `["text","count","new"],"properties":{"new":{},`},
		{name: "request always has more", from: `["title"]`, to: `["title","diff"]`},
		{name: "result is never null", from: `{"anyOf":[{"type":"number"},{"type":"null"}]}`, to: `{"type":"number"}`},
	})
}

func TestWhatCannotBeComparedIsRefused(t *testing.T) {
	for _, text := range []string{``, `{}`, strings.Replace(released, `"id":{`, `"id":{"maxLength":8,`, 1)} {
		if _, err := parse([]byte(text)); err == nil {
			t.Errorf("parsed %.40q", text)
		}
	}
}
