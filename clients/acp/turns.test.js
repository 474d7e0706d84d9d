import assert from "node:assert/strict";
import test from "node:test";
import { pathToFileURL } from "node:url";
import { start, startSession } from "./editor.js";
import { edit, endless } from "./world.js";

test("turns stream thoughts, text, a title and the running cost, all before their replies", async (t) => {
  const { world, editor } = await startSession(t);
  const usage = { input: 1000, output: 100 };
  await world.script({ thinking: "Let me see.", text: "One <two> 三.", usage }, { text: " Four.", usage });
  assert.deepEqual(await Promise.all([editor.prompt("Count"), editor.prompt("More")]), ["end_turn", "end_turn"]);
  assert.equal(editor.messages.at(-1).result.stopReason, "end_turn");
  assert.deepEqual([editor.text("agent_thought_chunk"), editor.text()], ["Let me see.", "One <two> 三. Four."]);
  assert.equal(editor.updates("session_info_update")[0].title, "Count");
  const { used, size, cost } = editor.updates("usage_update").at(-1);
  assert.deepEqual([used, size, cost.amount.toFixed(4)], [1100, 200000, "0.0090"]);
});

test("a prompt may have links, selections and embedded text", async (t) => {
  const { world, editor } = await startSession(t);
  world.write("a b.txt", "first\nsecond\nthird\n");
  const link = (uri) => ({ type: "resource_link", name: "link", uri });
  await editor.prompt(
    "Compare",
    link(`${pathToFileURL(`${world.cwd}/a b.txt`)}#L2:2`),
    link(`${pathToFileURL(world.cwd)}`),
    { type: "resource", resource: { uri: "untitled:1", text: "unsaved words" } },
  );
  const [request] = await world.requests();
  assert.match(request, /Compare.*second.*unsaved words/);
  assert.doesNotMatch(request, /third/);
});

test("a cancel ends a busy turn, is harmless when idle, and spares the next prompt", async (t) => {
  const { world, editor } = await startSession(t);
  await world.script(endless, { text: "Again." });
  editor.cancel();
  const busy = editor.prompt("Think");
  await editor.speaking();
  editor.cancel();
  assert.deepEqual(await Promise.all([busy, editor.prompt("Go on")]), ["cancelled", "end_turn"]);
});

test("a retry and a fallback are told, and a cut tool call is ended", async (t) => {
  const { world, editor } = await start(t);
  world.configure("config.toml", 'fallback = ["fake/spare"]\n[retry]\nattempts = 2');
  await editor.open();
  const cut = { text: "Half", ...edit("a", "b", "c"), fault: "drop", after: 2 };
  await world.script(cut, { error: { name: "overloaded" } }, { text: "Whole" });
  assert.equal(await editor.prompt("Hi"), "end_turn");
  assert.match(editor.text(), /^Half\n\n> .*discarded\. Trying fake\/model.*Trying fake\/spare.*Whole$/s);
  assert.equal(editor.updates("tool_call_update").at(-1).status, "failed");
});

test("only a failed login has the code that asks for one", async (t) => {
  const { world, editor } = await startSession(t);
  await world.script({ error: { status: 400, message: "No such luck" } }, { error: { name: "auth" } });
  await assert.rejects(editor.prompt("Hi"), { code: -32603, message: /No such luck/ });
  await assert.rejects(editor.prompt("Hi"), { code: -32000 });
});

test("a refused turn leaves the history, and a cut one says so", async (t) => {
  const { world, editor } = await startSession(t);
  await world.script({ text: "No", finish: "content_filter" }, { text: "So", finish: "length" });
  assert.deepEqual([await editor.prompt("Forbidden"), await editor.prompt("Long")], ["refusal", "max_tokens"]);
  assert.doesNotMatch((await world.requests())[1], /Forbidden/);
});

test("a spent budget is told", async (t) => {
  const { world, editor } = await startSession(t);
  world.configure("config.toml", "[budget]\ndaily_usd = 0.0");
  await editor.prompt("Hi");
  assert.match(editor.text(), /budget/);
  assert.deepEqual(await world.requests(), []);
});

test("/undo, /usage and /compact", async (t) => {
  const { world, editor } = await startSession(t);
  await editor.prompt("/undo");
  assert.match(editor.text(), /no turn to undo/);
  world.write("a.txt", "old\n");
  editor.choose("allow_once");
  await world.script(
    { text: "Long. ", repeat: 500 },
    edit("a.txt", "old", "new"),
    { text: "Done." },
    { text: "Brief." },
  );
  await editor.prompt("Talk");
  await editor.prompt("Mend it");
  await editor.prompt("/undo ");
  assert.equal(world.read("a.txt"), "old\n");
  await editor.prompt("/usage");
  await editor.prompt("/compact");
  assert.match(editor.text(), /Restored `.*a\.txt`.*Cost: \$0\.0\d+.*The context now has \d+ tokens/s);
  await editor.prompt("/usr/bin is a folder");
  assert.match((await world.requests()).at(-1), /Brief\..*\/usr\/bin/);
});

test("a command refuses arguments, and tells of attachments that it leaves out", async (t) => {
  const { world, editor } = await startSession(t);
  await editor.prompt("/compact keep the notes");
  await editor.prompt("/undo", "and then do this");
  await editor.prompt("/usage", " ", { type: "resource_link", name: "link", uri: "untitled:1" });
  assert.match(editor.text(), /compact` takes no arguments.*undo` takes no arguments.*were not sent.*Cost/s);
  assert.deepEqual(await world.requests(), []);
});

test("a file that cannot be attached is mentioned", async (t) => {
  const { world, editor } = await startSession(t);
  const pdf = Buffer.from("%PDF-1.7\n\xe2\xe3\0", "latin1");
  world.write("a.pdf", pdf);
  world.write("big.log", "x".repeat((8 << 20) + 1));
  world.write("wide.txt", Buffer.from("\ufeffwide words", "utf16le"));
  const uri = (name) => `${pathToFileURL(`${world.cwd}/${name}`)}`;
  const links = ["a.pdf", "big.log", "wide.txt"].map((name) => ({ type: "resource_link", name, uri: uri(name) }));
  await editor.prompt(...links, { type: "resource", resource: { uri: uri("b.pdf"), blob: pdf.toString("base64") } });
  assert.match((await world.requests())[0], /a\.pdf.*big\.log.*wide words.*b\.pdf/);
});
