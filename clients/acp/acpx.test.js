import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { createInterface } from "node:readline";
import test from "node:test";
import { check } from "./schema.js";
import { edit, endless, serverPath, startWorld } from "./world.js";

async function project(t, ...replies) {
  const world = await startWorld();
  t.after(world.stop);
  world.write("a.txt", "old\n");
  await world.script(...replies);
  return world;
}

/** Returns the exit status and the stop reason. acpx prints both directions of the wire. */
async function acpx(world, flags, onLine = () => {}) {
  const program = join(import.meta.dirname, "node_modules/.bin/acpx");
  const args = ["--agent", `${serverPath} acp`, "--format", "json", ...flags, "exec", "Mend it"];
  const child = spawn(program, args, { cwd: world.cwd, env: world.env, stdio: ["ignore", "pipe", "inherit"] });
  const closed = once(child, "close");
  const open = [];
  let stopReason;
  for await (const line of createInterface(child.stdout)) {
    const message = JSON.parse(line);
    const asked = message.method ? undefined : open.findLast((request) => request.id === message.id);
    if (asked) open.splice(open.indexOf(asked), 1);
    else if (message.method && "id" in message) open.push(message);
    if (asked || message.method) check(message, asked?.method);
    stopReason ??= message.result?.stopReason;
    onLine(line, child);
  }
  return [(await closed)[0], stopReason];
}

test("acpx approves an edit", async (t) => {
  const world = await project(t, edit("a.txt", "old", "new"), { text: "Done." });
  const lines = [];
  assert.deepEqual(await acpx(world, ["--approve-all"], (line) => lines.push(line)), [0, "end_turn"]);
  assert.equal(world.read("a.txt"), "new\n");
  assert.match(lines.join("\n"), /session\/request_permission.*fs\/write_text_file/s);
});

test("acpx denies an edit", async (t) => {
  const world = await project(t, edit("a.txt", "old", "new"), { text: "As you wish." });
  assert.deepEqual(await acpx(world, ["--deny-all", "--no-fs"]), [5, "end_turn"]);
  assert.equal(world.read("a.txt"), "old\n");
  assert.match((await world.requests())[1], /the user denied this/);
});

test("acpx cancels a turn", async (t) => {
  const world = await project(t, endless);
  const [, stopReason] = await acpx(world, [], (line, child) => {
    if (line.includes("agent_message_chunk") && !child.killed) child.kill("SIGINT");
  });
  assert.equal(stopReason, "cancelled");
});
