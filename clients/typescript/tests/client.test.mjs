import assert from "node:assert/strict";
import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { connect, tool, TurnView } from "yoi-client";
import { calls, hang, setUp } from "./support.mjs";

async function collect(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

/** Returns the iterator, unfinished, so that the turn goes on. */
async function until(turn, method) {
  const events = turn[Symbol.asyncIterator]();
  while ((await events.next()).value.method !== method);
  return events;
}

const told = (block) => [block.tool.status, block.tool.content[0].text];

test("streams", async (t) => {
  const { open } = await setUp(t, { thinking: "Easy.", deltas: ["富士山\u2028", "is 🗻"] });
  const { client, session } = await open();
  const seen = [];
  client.on("notification", ({ params }) => seen.push(params.seq));
  const turn = session.send("How tall?");
  assert.equal((await collect(turn.text())).join(""), "富士山\u2028is 🗻");
  assert.equal((await turn.result).text, turn.view.text);
  assert.deepEqual(turn.view.blocks.map((b) => `${b.type} ${b.state}`), ["thinking stopped", "text stopped"]);
  assert.deepEqual(seen, Array.from({ length: turn.view.end.seq }, (_, i) => i + 1));
});

test("turns get their own notifications", async (t) => {
  const { client, session } = await (await setUp(t)).open();
  const sessions = [session, await client.createSession()];
  const texts = Array.from({ length: 10 }, (_, i) => `echo ${i}`);
  const turns = texts.map((text, i) => sessions[i % 2].send(text));
  await Promise.all(turns.map((turn) => turn.result));
  assert.deepEqual(turns.map((turn) => turn.view.text), texts);
});

test("tools", async (t) => {
  const { open } = await setUp(t, calls("add", { a: 1 }), { text: "3" }, calls("broken"), calls("silent"), { text: "Sorry." });
  const add = ({ a }) => ({ sum: a + 2 });
  const inputSchema = { type: "object", properties: { a: { type: "number" } } };
  const { session } = await open({}, { tools: [tool(add, { inputSchema })] });
  const first = session.send("Add.");
  await first.result;
  assert.deepEqual(told(first.view.blocks[0]), ["ok", '{"sum":3}']);

  const broken = () => Promise.reject(new Error("no luck"));
  await session.configure({ tools: [tool(broken), tool(() => {}, { name: "silent" })] });
  const second = session.send("Again.");
  await second.result;
  assert.match(told(second.view.blocks[0]).join(), /^error,.*no luck/);
  assert.equal(second.view.blocks[1].tool.status, "ok");
});

test("approval", async (t) => {
  const replies = [calls("shell", { command: "echo hi | tee a" }), calls("write", { path: "b", content: "no" }), { text: "Done." }];
  const { open, work } = await setUp(t, ...replies);
  const approve = ({ name }) => (name === "shell" ? "allow" : { decision: "deny", message: "Not that." });
  const { session } = await open({ approve }, { cwd: work });
  const turn = session.send("Write.");
  await turn.result;
  assert.equal(turn.view.blocks[0].tool.output, "hi\n");
  assert.match(told(turn.view.blocks[1]).join(), /^denied,.*Not that\./);
  assert.deepEqual(readdirSync(work), ["a"]);
});

test("questions", async (t) => {
  const question = calls("question", { questions: [{ text: "Which?", options: ["A", "B"] }] });
  const { open, work } = await setUp(t, question, question, { text: "Done." });
  const answers = [["B"], undefined];
  const { session } = await open({ ask: () => answers.shift() }, { cwd: work });
  const turn = session.send("Ask.");
  await turn.result;
  assert.match(told(turn.view.blocks[0]).join(), /^ok,[^]*A: B/);
  assert.match(told(turn.view.blocks[1]).join(), /^denied,/);
});

test("buffers", async (t) => {
  const edit = calls("edit", { path: "a", old_text: "unsaved", new_text: "new" });
  const { open, work } = await setUp(t, calls("read", { path: "a" }), edit, { text: "Done." });
  const file = join(work, "a");
  writeFileSync(file, "saved");
  const buffers = new Map([[file, "unsaved"]]);
  const options = { readFile: ({ path }) => buffers.get(path), writeFile: ({ path, text }) => !!buffers.set(path, text) };
  const { session } = await open(options, { cwd: work, permissionMode: "workspace" });
  await session.send("Edit.").result;
  assert.deepEqual([buffers.get(file), readFileSync(file, "utf8")], ["new", "saved"]);
});

test("retry", async (t) => {
  const { open } = await setUp(t, { text: "From here", fault: "cut", after: 1 }, { text: "From July." });
  const turn = (await open()).session.send("When?");
  assert.equal((await collect(turn.text())).join(""), "From \nFrom July.");
  assert.equal(turn.view.text, "From July.");
});

test("errors", async (t) => {
  const { client, session } = await (await setUp(t, { error: { name: "auth" } })).open();
  const data = { kind: "auth", provider: "fake", status: 401 };
  await assert.rejects(collect(session.send("Hi")), { name: "YoiError", kind: "auth", code: -32000, data });
  await assert.rejects(client.session("none").get(), { kind: "session_not_found" });
  await assert.rejects(session.configure({ temperature: 9 }), { kind: "invalid_request", message: /temperature/ });
});

test("a signal cancels the turn and its approval", async (t) => {
  const { open, work } = await setUp(t, calls("write", { path: "a", content: "a" }));
  const controller = new AbortController();
  let withdrawn;
  const approve = (_, signal) => {
    withdrawn = once(signal, "abort");
    controller.abort();
    return withdrawn.then(() => "allow");
  };
  const { session } = await open({ approve }, { cwd: work });
  const turn = session.send("Write.", { signal: controller.signal });
  assert.equal((await turn.result).stopReason, "cancelled");
  await withdrawn;
  assert.equal(turn.view.blocks[0].tool.status, "cancelled");
  assert.deepEqual(readdirSync(work), []);
  await assert.rejects(session.send("Again.", { signal: controller.signal }).result, { name: "AbortError" });
});

test("leaving the loop cancels that turn alone", async (t) => {
  const { session } = await (await setUp(t, hang)).open();
  const [turn, queued] = [session.send("Count."), session.send("next")];
  for await (const text of turn.text()) if (text === "one ") break;
  assert.equal((await turn.result).stopReason, "cancelled");
  assert.deepEqual(turn.view.blocks.map((block) => [block.text, block.state]), [["one ", "aborted"]]);
  assert.equal((await queued.result).text, "next");
});

test("a view joins a running turn", async (t) => {
  const { client, session } = await (await setUp(t, hang)).open();
  const turn = session.send("Count.");
  await until(turn, "block/delta");
  const view = new TurnView((await session.get()).running);
  client.on("notification", (notification) => view.apply(notification));
  await session.cancel();
  await turn.result;
  assert.deepEqual(view.blocks, turn.view.blocks);
});

test("a view joins after a block was aborted", () => {
  const block = { blockId: "b", type: "tool_use", toolCallId: "c", name: "read", text: "{", done: true, aborted: true };
  const [joined] = new TurnView({ turnId: "t", blocks: [block] }).blocks;
  assert.deepEqual([joined.state, joined.tool.status], ["aborted", "cancelled"]);
});

test("a second loop over a turn throws, and spares the first", async (t) => {
  const { session } = await (await setUp(t)).open();
  const turn = session.send("one two");
  const first = collect(turn.text());
  await assert.rejects(collect(turn), /only once/);
  assert.equal((await first).join(""), "one two");
});

test("20 MB each way", async (t) => {
  const { session } = await (await setUp(t, { deltas: Array(4000).fill("word ".repeat(1000)) })).open();
  const big = "word ".repeat(4_000_000);
  const turn = session.send(big);
  const [start] = await collect(turn);
  assert.ok([start.params.content[0].text, (await turn.result).text, turn.view.text].every((text) => text === big));
});

test("a message past the limit fails alone", async (t) => {
  const { open } = await setUp(t, calls("flood"), { text: "Too much." });
  const flood = () => "x".repeat(client.info.limits.messageBytes);
  const { client, session } = await open({}, { tools: [tool(flood)] });
  await assert.rejects(session.steer(flood()), { kind: "invalid_request", message: /the limit is/ });
  const turn = session.send("Go.");
  await turn.result;
  assert.match(told(turn.view.blocks[0]).join(), /^error,.*the limit is/);
});

test("a killed server fails everything", async (t) => {
  const { open } = await setUp(t, hang);
  const { client, session } = await open({ command: "sh", args: ["-c", "echo last words >&2; exec yoi-server"] });
  const [turn, queued] = [session.send("Count."), session.send("next")];
  const events = await until(turn, "block/delta");
  const exited = once(client, "exit");
  process.kill(client.pid, "SIGKILL");
  const error = { kind: "server_exited", message: "yoi-server was killed by SIGKILL\nlast words" };
  for (const work of [() => events.next(), () => queued.result, () => session.get()]) await assert.rejects(work, error);
  assert.deepEqual(await exited, [{ code: null, signal: "SIGKILL", stderr: "last words\n", expected: false }]);
  assert.equal(turn.view.blocks[0].state, "aborted");
});

test("a server that cannot start", async (t) => {
  const { env, work } = await setUp(t);
  await assert.rejects(connect({ env: { ...env, YOI_SERVER: join(work, "absent") } }), /cannot start .*absent.* PATH/);
  await assert.rejects(connect({ env, args: ["--nonsense"] }), /status 2\n.*nonsense/);
});

test("close saves the turn and ends the server", async (t) => {
  const { client, session } = await (await setUp(t, hang)).open();
  const turn = session.send("Count.");
  await until(turn, "block/delta");
  await client.close();
  assert.equal((await turn.result).stopReason, "cancelled");
  assert.throws(() => process.kill(client.pid, 0), { code: "ESRCH" });
  await assert.rejects(session.get(), /the client is closed/);
});
