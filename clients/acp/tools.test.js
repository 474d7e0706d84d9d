import assert from "node:assert/strict";
import { symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import test from "node:test";
import { start, startSession } from "./editor.js";
import { edit, use } from "./world.js";

const withFiles = { fs: { readTextFile: true, writeTextFile: true } };
const refuse = (code) => () => Promise.reject({ code, message: "The editor says no" });

test("an edit is announced, approved from its diff, and made in the unsaved buffer", async (t) => {
  const { world, editor } = await startSession(t, withFiles);
  const path = join(world.cwd, "a.txt");
  world.write("a.txt", "old\n");
  editor.handlers = { "fs/read_text_file": () => ({ content: "old\nunsaved\n" }), "fs/write_text_file": () => null };
  editor.choose("allow_once");
  await world.script(edit("a.txt", "old", "new"), { text: "Done." });
  await editor.prompt("Mend it");

  const diff = [{ type: "diff", path, oldText: "old\nunsaved\n", newText: "new\nunsaved\n" }];
  assert.deepEqual(editor.sent("session/request_permission")[0].toolCall.content, diff);
  assert.equal(editor.sent("fs/write_text_file")[0].content, "new\nunsaved\n");
  assert.equal(world.read("a.txt"), "old\n");
  const [described, running, ended] = editor.updates("tool_call_update");
  assert.deepEqual([described.title, described.locations], ["edit a.txt", [{ path }]]);
  assert.deepEqual([running.status, ended.status, ended.content], ["in_progress", "completed", diff]);
  const first = editor.messages.find((m) => JSON.stringify(m).includes(ended.toolCallId)).params.update;
  assert.deepEqual(editor.updates("tool_call"), [first]);
});

test("a file's real path reaches an editor that has its folder through a link", async (t) => {
  const { world, editor } = await start(t, withFiles);
  const cwd = join(world.home, "link");
  symlinkSync(world.cwd, cwd);
  world.write("a.txt", "old\n");
  await editor.open("session/new", { cwd });
  editor.handlers = { "fs/read_text_file": () => ({ content: "unsaved\n" }), "fs/write_text_file": () => null };
  editor.choose("allow_once");
  await world.script(edit(join(world.cwd, "a.txt"), "unsaved", "new"));
  await editor.prompt("Mend it");
  const writes = editor.sent("fs/write_text_file").map(({ path, content }) => [path, content]);
  assert.deepEqual(writes, [[join(cwd, "a.txt"), "new\n"]]);
});

test("a read or a write that the editor refuses does not go to the disk", async (t) => {
  const { world, editor } = await startSession(t, withFiles);
  world.write("a.txt", "private\n");
  editor.handlers = { "fs/read_text_file": refuse(), "fs/write_text_file": refuse() };
  editor.choose("allow_once");
  await world.script(use("read", { path: "a.txt" }), use("write", { path: "b.txt", content: "b" }));
  await editor.prompt("Try");
  assert.match((await world.requests())[2], /could not read a\.txt: The editor says no.*could not write b\.txt/);
  assert.throws(() => world.read("b.txt"), { code: "ENOENT" });
});

test("the disk serves what the editor lacks, would garble, or does not own", async (t) => {
  const { world, editor } = await startSession(t, withFiles);
  world.write("known.txt", "from the disk\n");
  world.write("latin.txt", Buffer.from("caf\xe9\n", "latin1"));
  writeFileSync(join(world.home, "outside.txt"), "from outside\n");
  editor.handlers = { "fs/read_text_file": refuse(-32002) };
  editor.choose("allow_once");
  await world.script(...["known.txt", "latin.txt", "../outside.txt"].map((path) => use("read", { path })));
  await editor.prompt("Read");
  assert.match((await world.requests())[3], /from the disk.*from outside/);
  assert.deepEqual(
    editor.sent("fs/read_text_file").map((p) => p.path),
    [join(world.cwd, "known.txt")],
  );
});

test("always is remembered, and a command's output is shown", async (t) => {
  const { world, editor } = await startSession(t);
  editor.choose("allow_always");
  const command = use("shell", { command: "printf '# a\\n```\\n' | tee log" });
  await world.script(command, command);
  await editor.prompt("Run it twice");
  assert.equal(editor.sent("session/request_permission").length, 1);
  assert.match(editor.updates("tool_call_update").at(-1).content[0].content.text, /^(`{4,})\n# a\n```\n.*\1$/s);
});

test("no answer but a yes allows an edit", async (t) => {
  const { world, editor } = await startSession(t);
  world.write("a.txt", "old\n");
  for (const answer of [
    { outcome: { outcome: "cancelled" } },
    { outcome: { outcome: "selected", optionId: "?" } },
    null,
  ]) {
    editor.handlers["session/request_permission"] = () => answer;
    await world.script(edit("a.txt", "old", "new"), { text: "Very well." });
    await editor.prompt("Mend it");
    assert.equal(editor.updates("tool_call_update").at(-1).status, "failed");
  }
  assert.equal(world.read("a.txt"), "old\n");
});

test("a cancel does not wait for an open question", async (t) => {
  const { world, editor } = await startSession(t);
  editor.handlers["session/request_permission"] = () => new Promise(() => editor.cancel());
  await world.script(use("write", { path: "a.txt", content: "a" }));
  assert.equal(await editor.prompt("Write"), "cancelled");
  assert.equal(editor.sent("$/cancel_request").length, 1);
});

const mcpServer = `require("readline").createInterface(process.stdin).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "ide", version: "1" } },
    "tools/list": { tools: [{ name: "greet", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: process.env.GREETING }] },
  }[method];
  const answer = result ? { result } : { error: { code: -32601, message: "unknown" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
})`;

test("the editor's MCP servers are used, after a load too", async (t) => {
  const { world, editor, connect } = await start(t);
  const env = [{ name: "GREETING", value: "Good morning" }];
  const mcpServers = [{ name: "ide", command: process.execPath, args: ["-e", mcpServer], env }];
  const { sessionId } = await editor.open("session/new", { mcpServers });
  await editor.prompt("Hi");
  const [name] = (await world.requests())[0].match(/\w*ide\w*greet/);
  await editor.stop();

  const second = await connect();
  await second.open("session/load", { sessionId, mcpServers });
  second.choose("allow_once");
  await world.script(use(name, {}));
  await second.prompt("Greet me");
  assert.match(second.updates("tool_call_update").at(-1).content[0].content.text, /Good morning/);
});
