// Finding, starting and losing the server.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { endless } from "../../acp/world.js";
import { code, exists, lastRequest, launcher, world, writeLauncher } from "./setup.mjs";

test("a named server that is missing gets the fix, and with none named the bundled one answers", async (t) => {
  t.after(() => writeLauncher());
  fs.rmSync(launcher);
  await code.command("Yoi: Restart Server");
  await code.see(`Could not start ${launcher}`);
  await code.say("Hello");
  await code.holds("Hello");
  await code.button("Open settings").click();
  await code.page.locator('.setting-item-contents[data-key="yoi.serverPath"]').waitFor();
  await code.page.getByRole("button", { name: /^Close Modal/ }).click();

  code.settings("Machine", {});
  await code.chat.getByText("Could not start").waitFor({ state: "detached" });
  await world.script({ text: "From the bundle." });
  await code.say("Who is there?");
  await code.finish("From the bundle.");
  assert(!exists(".vscode/planted.pid"), "the workspace chose the program");

  code.settings("Machine", { "yoi.serverPath": launcher });
  await code.see(`Could not start ${launcher}`);
  writeLauncher();
  await code.command("Yoi: Restart Server");
  await code.chat.getByText("Could not start").waitFor({ state: "detached" });
});

test("the bundled server is a command in the terminal", async () => {
  await code.command("Terminal: Create New Terminal");
  const terminal = code.page.locator(".terminal-wrapper.active .xterm-rows");
  await terminal.getByText("project").first().waitFor();
  await code.page.keyboard.type("yoi-server --version\n");
  await terminal.getByText("(commit").waitFor();
  await code.page.keyboard.type("exit\n"); // or it would write its history while the home is being removed
  await terminal.waitFor({ state: "detached" });
});

test("a crash gets the fix, drops the half answer, and keeps the session and a waiting message", async () => {
  await world.script(endless, { text: "Still here." });
  await code.say("Remember the heron");
  await code.see("Thinking it");
  await code.say("And now?");
  await code.chat.locator(".waiting", { hasText: "And now?" }).waitFor();
  process.kill(Number(fs.readFileSync(`${launcher}.pid`, "utf8")), "SIGKILL");
  await code.button("Restart").waitFor();
  assert.equal(await code.chat.getByText("Thinking it").count(), 0);
  await code.button("Restart").click();
  await code.button("Restart").waitFor({ state: "detached" });
  await code.holds("And now?");
  await code.input.press("Enter");
  await code.finish("Still here.");
  assert.match(await lastRequest(), /heron.*And now/);
});

test("a restart asks before it stops a turn, and the note of a waiting model ends with the turn", async () => {
  await world.script(endless, endless);
  await code.say("Ponder");
  await code.see("Thinking it");
  await code.command("Yoi: Restart Server");
  await code.confirm("Cancel");
  await code.say("/model fake/model");
  await code.see("takes over after this turn");
  await code.button("Stop").click();
  await code.finish("now uses fake/model");
  assert.equal(await code.chat.getByText("takes over").count(), 0);
  await code.button("Save as default").click(); // or the later tests' sessions would keep this model
  await code.see("Saved model");

  await code.button("Retry").click();
  await code.chat.getByText("Thinking it").nth(1).waitFor();
  await code.setMode("ask"); // Its note goes when the old server has ended.
  await code.command("Yoi: Restart Server");
  await code.confirm("Stop and Restart");
  await code.button("Save as default").waitFor({ state: "detached" });
  await code.button("Send").waitFor();
});
