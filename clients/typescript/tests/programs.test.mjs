// Whole programs, bundled as an editor's extension would be.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createReadStream, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { buildSync } from "esbuild";
import { calls, firstLine, hang, setUp } from "./support.mjs";

function start({ env, work }, source) {
  const outfile = join(work, "program.mjs");
  const banner = { js: 'const require = (await import("node:module")).createRequire(import.meta.url);' };
  const stdin = { contents: source, loader: "ts", resolveDir: process.cwd() };
  buildSync({ stdin, outfile, banner, bundle: true, platform: "node", format: "esm", target: "node20" });
  return spawn(process.execPath, [outfile], { env: { ...process.env, ...env }, stdio: ["pipe", "pipe", "inherit"] });
}

async function outputOf(program, input = "") {
  program.stdin.end(input);
  const [output, [status]] = await Promise.all([text(program.stdout), once(program, "exit")]);
  assert.equal(status, 0);
  return output;
}

const unclosed = `import { connect } from "yoi-client";
  const session = await (await connect()).createSession();
  for await (const text of session.send("Hello").text()) console.log(text);`;

test("the README", async (t) => {
  const mountain = { text: '{"name": "Fuji", "metres": 3776}' };
  const world = await setUp(t, { text: "3,776 metres." }, calls("weather", { place: "Fuji" }), { text: "Yes." }, mountain);
  const [stream, tool, typed] = readFileSync("README.md", "utf8").matchAll(/```ts\n(.*?)```/gs);
  assert.equal(await outputOf(start(world, stream[1])), "3,776 metres.");
  assert.equal(await outputOf(start(world, tool[1])), "Yes.\n");
  assert.match(await outputOf(start(world, typed[1])), /3776/);
});

test("a bundle that lacks valibot's converter says what to do", async (t) => {
  const source = `import { tool } from "yoi-client"; import * as v from "valibot";
    try { tool(() => "", { inputSchema: v.object({}) }); } catch (error) { console.log(error.message); }`;
  assert.match(await outputOf(start(await setUp(t), source)), /@valibot\/to-json-schema.*toStandardJsonSchema/);
});

test("the chat", async (t) => {
  const world = await setUp(t, { text: "Hello \x1b[2Jthere." }, { error: { name: "auth" } });
  const output = await outputOf(start(world, readFileSync("../../examples/chat.mts", "utf8")), "Hi\nAgain\n\nBye\n");
  assert.match(output, /^Session .+\n> Hello \[2Jthere\.\n\[stop, \d+ tokens\]\n> \[auth: .+\]\n> > .*Bye\n\[stop/s);
});

test("a program that forgets to close still ends", async (t) => {
  assert.equal(await outputOf(start(await setUp(t), unclosed)), "Hello\n");
});

test("the server ends with a killed client", async (t) => {
  const world = await setUp(t, hang);
  // The server holds a FIFO open, so the end of that is the end of the server.
  const [fifo, wrapper] = [join(world.work, "fifo"), join(world.work, "server")];
  execFileSync("mkfifo", [fifo]);
  writeFileSync(wrapper, `#!/bin/sh\nexec yoi-server 3>'${fifo}'\n`, { mode: 0o700 });
  world.env.YOI_SERVER = wrapper;
  const [program, alive] = [start(world, unclosed), createReadStream(fifo).resume()];
  assert.equal(await firstLine(program.stdout), "one ");
  assert.equal(alive.readableEnded, false);
  program.kill("SIGKILL");
  await once(alive, "end");
});
