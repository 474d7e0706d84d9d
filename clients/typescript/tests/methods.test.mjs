import assert from "node:assert/strict";
import { on, once } from "node:events";
import { appendFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { tool, TurnView } from "yoi-client";
import * as z from "zod";
import { calls, hang, setUp } from "./support.mjs";

const secondModel = `
[[model]]
provider = "fake"
id = "second"
context_window = 100000
price = { input = 1.0, output = 1.0 }
`;

/** What a live view and a stored one must agree on. */
function story({ id, text, stopReason, error, retries, messages, notices }) {
  const said = messages.map(({ role, model, content, blocks }) => [role, model, content, blocks.map((b) => [b.type, b.tool?.status])]);
  return [id, text, stopReason, error, retries, said, notices.map((notice) => ({ ...notice, createdAt: null }))];
}

test("settings, files and announcements", async (t) => {
  const { start, work } = await setUp(t);
  const client = await start({ serverEvents: true });
  const [heard, notified] = [on(client, "announcement"), []];
  client.on("notification", ({ params }) => notified.push(params));
  assert.equal((await client.setConfig({ "budget.daily_usd": 5 })).values["budget.daily_usd"], 5);
  assert.deepEqual((await heard.next()).value, [{ method: "providers/changed", params: {} }]);
  await client.setConfig({ "budget.daily_usd": null });
  assert.equal((await client.getConfig()).values["budget.daily_usd"], undefined);
  await (await client.createSession()).send("Hi").result;
  for await (const [{ method }] of heard) if (method === "sessions/changed") break;
  assert.ok(notified.every((params) => "seq" in params));

  for (const name of ["alpha.txt", "almost.txt", "beta.txt"]) writeFileSync(join(work, name), "");
  assert.deepEqual((await client.searchFiles(work, "al")).paths.sort(), ["almost.txt", "alpha.txt"]);
  assert.equal((await client.searchFiles(work, "al", { limit: 1 })).paths.length, 1);
});

test("a reopened session tells the same story", async (t) => {
  const [refused, cut] = [{ error: { name: "auth" } }, { text: "a b", fault: "cut", after: 1 }];
  const { env, open, start } = await setUp(t, refused, refused, calls("add"), cut, { text: "no" }, { error: { name: "quota" } }, { text: "[1]" });
  appendFileSync(join(env.YOI_CONFIG_DIR, "models.toml"), secondModel);
  const { session } = await open({}, { tools: [tool(() => 1, { name: "add" })], fallback: ["fake/second"] });
  const turns = [session.send("Add."), session.retry(), session.retry({ responseFormat: z.array(z.number()) })];
  assert.deepEqual((await turns[2].result).output, [1]);

  const last = turns[2].view;
  assert.equal(last.retries, turns[1].id);
  assert.deepEqual(last.notices.map(({ type }) => type), ["retry", "warning", "fallback"]);
  assert.deepEqual(last.messages.map(({ model }) => model), ["fake/model", "fake/model", "fake/second"]);
  const stored = TurnView.ofHistory(await (await start()).session(session.id).get());
  assert.deepEqual(stored.map(story), turns.map((turn) => story(turn.view)));
  for (const view of [last, stored[2]]) assert.ok(Date.parse(view.messages[0].createdAt) > 0);
});

test("the history has imported messages and the running turn", async (t) => {
  const messages = [{ role: "user", content: "Hi" }, { role: "assistant", content: "Hello" }];
  const { session } = await (await setUp(t, hang)).open({}, { messages });
  await session.send("Count.").text().next();
  const views = TurnView.ofHistory(await session.get());
  assert.deepEqual(views.map((view) => [view.text, view.messages.length]), [["Hello", 2], ["one ", 1]]);
});

test("changes, rewind and redo", async (t) => {
  const [steps, done] = [[{ text: "Write", status: "in_progress" }], { text: "Done." }];
  const writes = ["b", "c"].map((path) => calls("write", { path, content: "" }));
  const { open, work } = await setUp(t, calls("plan", { steps }), calls("shell", { command: "echo a > a" }), done, ...writes, done);
  const [asked, rewinds] = [[], []];
  const approve = ({ options }) => (asked.push(options[0].id), { decision: "allow", option: options[0].id });
  const { client, session } = await open({ approve }, { cwd: work, permissionMode: "full" });
  client.on("notification", ({ method, params }) => method === "session/rewound" && rewinds.push(params.turnIds));
  const turn = session.send("Write.");
  await turn.result;
  assert.deepEqual(turn.view.plan, steps);
  assert.deepEqual((await session.changes(turn.id)).diffs.map((diff) => diff.newText), ["a\n"]);
  assert.deepEqual((await session.rewind({ commands: true, dryRun: true })).restored, [join(work, "a")]);
  assert.deepEqual(readdirSync(work), ["a"]);
  await session.rewind({ turnId: turn.id, commands: true });
  assert.deepEqual(readdirSync(work), []);
  assert.equal((await session.redo()).turnId, turn.id);

  await session.configure({ permissionMode: "ask" });
  await session.send("More.").result;
  assert.deepEqual([asked, readdirSync(work), rewinds], [["edits"], ["a", "b", "c"], [[turn.id], [turn.id]]]);
});

test("jobs and commands", async (t) => {
  const { env, open, work } = await setUp(t, calls("shell", { command: "tail -f /dev/null", background: true }), { text: "Started." });
  mkdirSync(join(env.YOI_CONFIG_DIR, "commands"));
  writeFileSync(join(env.YOI_CONFIG_DIR, "commands", "serve.md"), "Start the server.");
  const { session } = await open({}, { cwd: work, permissionMode: "full" });
  assert.deepEqual((await session.commands()).map(({ name }) => name), ["serve"]);
  await session.send([{ type: "command", name: "serve" }]).result;
  const [job] = await session.jobs();
  assert.deepEqual([job.status, (await session.stopJob(job.jobId))[0].status], ["running", "stopped"]);
});

test("an older server is named with what it lacks", async (t) => {
  const { open } = await setUp(t);
  const warned = once(process, "warning");
  const { client, session } = await open({ command: process.env.YOI_TEST_RELEASE, serverEvents: true });
  assert.match((await warned)[0].message, /0\.1\.0 lacks the feature capabilities\.serverEvents/);
  assert.equal((await session.send("Hi").result).text, "Hi");
  for (const [feature, work] of Object.entries({
    "auth/login": () => client.login("fake", { apiKey: "a" }),
    "config/get": () => client.getConfig(),
    "session/retry": () => session.retry().result,
    "session/rewind.dryRun": () => session.rewind({ dryRun: true }),
    "budget.pool": () => client.createSession({ budget: { pool: "a" } }),
    "content.command": () => session.send([{ type: "command", name: "a" }]).result,
  })) {
    const message = `yoi-server 0.1.0 lacks the feature ${feature}; install a newer server`;
    await assert.rejects(work, { kind: "server_too_old", message });
    assert.equal(client.supports(feature), false);
  }
  await assert.rejects(client.createSession({ modle: "a" }), { kind: "invalid_request", message: /modle/ });
  assert.deepEqual(TurnView.ofHistory(await session.get()).map((view) => view.text), ["Hi"]);
  assert.ok(client.supports("session/rewind"));
  await session.rewind({ dryRun: undefined });
  assert.deepEqual((await session.get()).messages, []);
});
