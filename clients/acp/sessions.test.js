import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import test from "node:test";
import { start, startSession } from "./editor.js";
import { check } from "./schema.js";
import { edit, endless, serverPath } from "./world.js";

const option = (result, id) => result.configOptions.find((o) => o.id === id);

function native(world, ...requests) {
  const input = requests.map(([method, params], id) => JSON.stringify({ jsonrpc: "2.0", id, method, params }));
  const lines = execFileSync(serverPath, { env: world.env, input: input.join("\n"), encoding: "utf8" });
  return JSON.parse(lines.trim().split("\n").at(-1)).result;
}

test("the schema check refuses a wrong message", () => {
  const params = { sessionId: "s", update: { sessionUpdate: "agent_message_chunk" } };
  assert.throws(() => check({ jsonrpc: "2.0", method: "session/update", params }));
  assert.throws(() => check({ jsonrpc: "2.0", id: 1, result: {} }, "session/prompt"));
});

test("the handshake answers 1, and offers a terminal only to those that take one", async (t) => {
  const { editor } = await start(t);
  const kinds = (hello) => hello.authMethods.map((method) => method.type ?? "agent");
  const hello = (clientCapabilities) => editor.ask("initialize", { protocolVersion: 1, clientCapabilities });
  assert.deepEqual(kinds(editor.hello), ["agent", "agent"]);
  assert.deepEqual(kinds(await hello({ auth: { terminal: true } })), ["agent", "terminal", "agent"]);
  assert.deepEqual((await hello({ _meta: { "terminal-auth": true } })).authMethods[1]._meta["terminal-auth"].args, [
    "login",
  ]);
  const next = await editor.ask("initialize", { protocolVersion: 2, info: { name: "x" }, capabilities: {} });
  assert.equal(next.protocolVersion, 1);
  await editor.ask("authenticate", { methodId: editor.hello.authMethods[0].id });
  assert.deepEqual((await editor.ask("session/list", {})).sessions, []);
});

test("a sign-in's page goes to an editor that can open it", async (t) => {
  const { editor } = await start(t, { elicitation: { url: {} } }, ["-sign-in"]);
  editor.handlers["elicitation/create"] = async ({ url }) => {
    await fetch(url);
    return { action: "accept" };
  };
  await editor.ask("authenticate", { methodId: "chatgpt" });
  assert.equal(
    editor.sent("elicitation/complete")[0].elicitationId,
    editor.sent("elicitation/create")[0].elicitationId,
  );
});

test("with no model named, a metered one is not chosen and the login is offered", async (t) => {
  const { world, connect } = await start(t);
  const ollama = createServer((_, response) => response.end('{"models":[]}')).listen(0, "127.0.0.1");
  t.after(() => ollama.close());
  await once(ollama, "listening");
  world.env.OLLAMA_HOST = `127.0.0.1:${ollama.address().port}`;
  writeFileSync(join(world.config, "config.toml"), "");
  const editor = await connect();
  await assert.rejects(editor.open(), { code: -32000, message: /model = "fake\/model"/ });
  for (const name of ["providers.toml", "models.toml"]) writeFileSync(join(world.config, name), "");
  await assert.rejects(editor.open(), { code: -32000, message: /yoi-server login/ });
  await assert.rejects(editor.ask("authenticate", { methodId: "existing" }), { code: -32000 });
});

test("bad input is refused and the agent goes on", async (t) => {
  const { editor } = await startSession(t);
  for (const cwd of [null, 7, "relative", join(editor.cwd, "absent")]) {
    await assert.rejects(editor.open("session/new", { cwd }), { code: -32602, message: /cwd/ });
  }
  const prompt = [{ type: "text", text: "Hi" }];
  await assert.rejects(editor.ask("session/prompt", { sessionId: "absent", prompt }), { code: -32002 });
  await assert.rejects(editor.ask("session/prompt", { sessionId: 7, prompt }), { code: -32602 });
  await assert.rejects(editor.open("session/load", { sessionId: "absent" }), { code: -32002 });
  await assert.rejects(editor.prompt(), { code: -32602, message: /empty/ });
  await assert.rejects(editor.prompt({ type: "audio", data: "", mimeType: "audio/wav" }), { code: -32602 });
  await assert.rejects(editor.set("mode", "reckless"), { code: -32602, message: /read_only/ });
  await assert.rejects(editor.set("colour", "red"), { code: -32602 });
  await assert.rejects(editor.ask("session/fork", {}), { code: -32601 });
  editor.child.stdin.write("{not JSON\n");
  await editor.until((m) => m.error?.code === -32700);
  assert.equal(await editor.prompt("Hi"), "end_turn");
});

test("the commands follow the reply that names the session", async (t) => {
  const { editor } = await startSession(t);
  const offer = await editor.until((m) => m.params?.update?.availableCommands);
  assert(editor.messages.indexOf(offer) > editor.messages.findIndex((m) => m.result?.sessionId));
  assert.deepEqual(
    offer.params.update.availableCommands.map((c) => c.name),
    ["compact", "undo", "redo", "retry", "usage"],
  );
});

test("the pickers set the model, the reasoning and the mode", async (t) => {
  const { world, editor } = await start(t);
  world.configure("models.toml", '[[model]]\nprovider = "fake"\nid = "deep"\nmax_output_tokens = 32000');
  world.configure("models.toml", 'capability = { reasoning = { kind = "adaptive", efforts = ["low", "high"] } }');
  const session = await editor.open();
  const models = option(session, "model");
  assert.equal(models.currentValue, "fake/model");
  assert.match(models.options[0].value, /^ollama\//);
  assert.match(models.options.find((o) => o.value === "fake/model").description, /metered: \$3 in, \$15 out/);
  const levels = option(await editor.set("model", "fake/deep"), "reasoning").options;
  assert.deepEqual(
    levels.map((o) => o.value),
    ["default", "low", "high"],
  );
  assert.equal(option(await editor.set("reasoning", "high"), "reasoning").currentValue, "high");
  await editor.prompt("Hi");
  assert.match((await world.requests())[0], /"deep".*"high"/);

  await editor.set("mode", "full");
  assert.equal(editor.updates("current_mode_update")[0].currentModeId, "full");
  await editor.ask("session/set_mode", { sessionId: editor.sessionId, modeId: "read_only" });
  assert.equal(option(editor.updates("config_option_update")[0], "mode").currentValue, "read_only");
});

test("a session begun natively is listed, replayed and carried on", async (t) => {
  const { world, editor } = await start(t);
  world.write("a.txt", "old\n");
  await world.script({ thinking: "Easy.", ...edit("a.txt", "old", "new") }, { text: "Done." });
  const sessionId = "native";
  native(
    world,
    ["session/create", { sessionId, cwd: world.cwd, permissionMode: "full" }],
    ["session/send", { sessionId, content: "Mend it" }],
  );
  assert.equal((await editor.ask("session/list", { cwd: world.cwd })).sessions[0].title, "Mend it");
  assert.deepEqual((await editor.ask("session/list", { cwd: world.home })).sessions, []);
  assert.equal((await editor.open("session/load", { sessionId })).modes.currentModeId, "full");
  assert.deepEqual(
    [editor.text("user_message_chunk"), editor.text("agent_thought_chunk"), editor.text()],
    ["Mend it", "Easy.", "Done."],
  );
  const [call] = editor.updates("tool_call");
  assert.deepEqual([call.title, call.status, call.content[0].newText], ["edit a.txt", "completed", "new\n"]);
  await editor.prompt("And now?");
  assert.match((await world.requests())[2], /Mend it.*And now\?/);
});

test("a closed session goes on natively, resumes without a replay, and can be deleted", async (t) => {
  const { world, editor, connect } = await startSession(t);
  const { sessionId } = editor;
  const second = await connect();
  await world.script(endless);
  const turn = editor.prompt("First");
  await editor.speaking();
  await assert.rejects(second.open("session/resume", { sessionId }), { message: /close it there, or begin a new/ });
  await assert.rejects(second.open("session/load", { sessionId: "none" }), { message: /create one with session\/new/ });
  await editor.ask("session/close", { sessionId });
  assert.equal(await turn, "cancelled");

  assert.equal(native(world, ["session/send", { sessionId, content: "Second" }]).stopReason, "stop");
  assert.match((await world.requests())[1], /First.*Second/);
  await second.open("session/resume", { sessionId });
  assert.equal(second.text(), "");
  await second.ask("session/delete", { sessionId });
  assert.deepEqual((await second.ask("session/list", {})).sessions, []);
});
