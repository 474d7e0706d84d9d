// The view against the fixtures that every language shares. clients/fixtures/README.md explains them.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { TurnView } from "yoi-client";

const folder = new URL("../../fixtures/", import.meta.url);

const textOf = (parts) => parts.map((part) => (part.synthetic ? "" : (part.text ?? ""))).join("");

function* blockLines({ type, text, tool }) {
  if (!tool) return yield `${type}: ${text}`;
  yield `tool: ${tool.name} ${tool.status} (${Object.keys(JSON.parse(text)).sort().join(" ")})`;
  if (tool.content) yield `result: ${textOf(tool.content).split("\n")[0]}`;
  if (tool.diff) yield `diff: ${tool.diff.path}`;
}

function* linesOf(view) {
  yield `turn: ${view.id}${view.retries ? ` retries ${view.retries}` : ""}`;
  for (const message of view.messages) {
    yield message.role === "user" ? `user: ${textOf(message.content)}` : `reply: ${message.model}`;
    for (const block of message.blocks) yield* blockLines(block);
  }
  for (const block of view.blocks.slice(view.messages.flatMap((message) => message.blocks).length)) yield `streaming: ${block.text}`;
  for (const { type, code, model = "" } of view.notices) yield `${type}: ${code} ${model}`.trim();
  if (view.stopReason) yield `end: ${view.stopReason} ${view.error?.data.kind ?? ""}`.trim();
}

const shown = (views, plan = []) => [
  ...views.flatMap((view) => [...linesOf(view)]),
  ...plan.map((step) => `plan: ${step.text} ${step.status}`),
];

for (const name of readdirSync(folder).filter((name) => name.endsWith(".json"))) {
  test(`${name} looks the same live and stored`, () => {
    const { joined, shownOnJoining = [], events, history, shown: wanted } = JSON.parse(readFileSync(new URL(name, folder), "utf8"));
    let views = joined ? TurnView.ofHistory(joined) : [];
    assert.deepEqual(shown(views), shownOnJoining);
    for (const event of events) views = TurnView.follow(views, event);
    assert.deepEqual(shown(views, views.at(-1).plan), wanted);
    assert.deepEqual(shown(TurnView.ofHistory(history), history.plan), wanted);
  });
}
