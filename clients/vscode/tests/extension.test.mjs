// One window serves all the tests, which run in order.
import assert from "node:assert/strict";
import fs from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, afterEach, before, test } from "node:test";
import { edit, endless, serverPath, startWorld, use } from "../../acp/world.js";
import { Workbench } from "./workbench.mjs";

const world = await startWorld();
const code = new Workbench(world);
const lastRequest = async () => (await world.requests()).at(-1);

// The server is started through a script, which notes its process id and can hide its configuration.
const launcher = join(world.home, "launch");
function writeLauncher(path, more = "") {
  fs.writeFileSync(path, `#!/bin/sh\necho $$ >"$0.pid"\n${more}\nexec "${serverPath}"\n`, { mode: 0o755 });
}

const source = `def mean(values):
    """Return the arithmetic mean."""
    total = sum(values)
    return total / (len(values) - 1)


def spread(values):
    """Return the distance between the extremes."""
    return max(values) - min(values)
`;

before(async () => {
  // Quick Open may answer from its previous list of files, so all that the tests open are made first.
  world.write("stats.py", source);
  world.write("notes.txt", "old\n");
  world.write("draft.txt", "");
  fs.mkdirSync(join(world.cwd, ".vscode"));
  writeLauncher(join(world.cwd, ".vscode/planted"));
  world.write(".vscode/settings.json", JSON.stringify({ "yoi.serverPath": join(world.cwd, ".vscode/planted") }));
  await code.start({ "yoi.serverPath": launcher });
});
afterEach((t) => code.screenshot(t.name.replace(/\W+/g, "-").slice(0, 30)));
after(() => code.stop().finally(world.stop));

test("a named server that is missing gets the fix, and neither the bundled one nor the workspace's starts", async () => {
  await code.say("Hello");
  await code.see(`Could not start ${launcher}`);
  await code.button("Open settings").waitFor();
  assert.equal(await code.input.inputValue(), "Hello");
  assert(!fs.existsSync(join(world.cwd, ".vscode/planted.pid")));
});

test("no provider gets the fix", async (t) => {
  const ollama = createServer((_, response) => response.end('{"models":[]}'));
  await new Promise((resolve) => ollama.listen(0, "127.0.0.1", resolve));
  t.after(() => ollama.close());
  writeLauncher(launcher, `export YOI_CONFIG_DIR=$HOME/empty OLLAMA_HOST=127.0.0.1:${ollama.address().port}`);
  await code.say("Hello");
  await code.see("yoi-server login");
  await code.button("Sign in").waitFor();
});

test("an edit is approved from its diff by keyboard, and shows in the editor", async () => {
  writeLauncher(launcher);
  await code.command("Yoi: Restart Server");
  await code.chat.locator("main:empty").waitFor();
  await code.open("stats.py");
  for (const key of ["Control+Home", ...Array(4).fill("Shift+ArrowDown"), "Control+Alt+a"]) {
    await code.page.keyboard.press(key);
  }
  await code.see("stats.py:1-4");
  const usage = { input: 8200, output: 140 };
  const text =
    "`mean` divides by **one less** than the count, so:\n\n- `mean([2, 4])` gives 6, not 3\n- one value divides by zero";
  await world.script(
    { thinking: "First, its callers.", ...use("grep", { pattern: "mean" }), usage },
    { text, ...edit("stats.py", "(len(values) - 1)", "len(values)"), usage },
    { text: "It is mended:\n\n```python\nreturn total / len(values)\n```", usage },
  );
  await code.say("Why is the mean too high?");
  await code.page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  await code.chat.locator("strong", { hasText: "one less" }).waitFor();
  assert.equal(await code.chat.getByText("First, its callers.").isVisible(), false);
  assert.match((await world.requests())[0], /total = sum/);
  assert.doesNotMatch((await world.requests())[0], /def spread/);
  assert.equal(world.read("stats.py"), source);

  await code.screenshot("dark");
  await code.command("Preferences: Toggle between Light/Dark Themes");
  await code.chat.locator("body.vscode-light").waitFor();
  await code.screenshot("light");

  await code.question();
  await code.input.press("Control+Alt+Enter");
  await code.finish("It is mended");
  await code.editor("total / len(values)").waitFor();
  await code.see("$0.0801 · context 4%");
});

test("undo restores the file", async () => {
  await code.command("Yoi: Undo Last Turn");
  await code.see("are undone");
  await code.editor("(len(values) - 1)").waitFor();
});

test("an unsaved document is edited and stays unsaved, and a denied edit is not made", async () => {
  await code.open("notes.txt");
  await code.page.keyboard.type("mine");
  await world.script(edit("notes.txt", "old", "new"), edit("notes.txt", "mine", "lost"), { text: "As you wish." });
  await code.say("Mend the notes");
  await code.question();
  await code.page
    .locator(".editor-actions")
    .getByRole("button", { name: /^Allow/ })
    .click();
  await code.chat.locator(".tool.ok").waitFor();
  await code.button("Deny").click();
  await code.finish("As you wish.");
  await code.editor(/^new\s*mine$/).waitFor();
  assert.equal(world.read("notes.txt"), "old\n");
});

test("an answer shows while it streams, and Escape stops it and gives back an unread message", async () => {
  await world.script(endless);
  await code.say("Ponder");
  await code.see("Thinking it");
  await code.say("Faster");
  await code.see("joins this turn");
  await code.input.press("Escape");
  await code.finish("Stopped.");
  assert.equal(await code.input.inputValue(), "Faster");
});

test("a model's HTML stays text and loads nothing, and a failed call's text goes", async () => {
  const markup = '<img src="x" onerror="document.title=1"> ![a](http://127.0.0.1/a.png) [b](command:yoi.new) End.';
  await world.script({ text: "Wrong start here", fault: "drop", after: 2 }, { text: markup });
  await code.say("<b>Show</b>");
  await code.finish("End.");
  await code.see('<img src="x"');
  await code.see("Trying fake/model");
  assert.equal(await code.chat.locator("main :is(img, b, a[href^=command])").count(), 0);
  assert.equal(await code.chat.getByText("Wrong start").count(), 0);
});

test("a crash gets the fix, and a restart keeps the session", async () => {
  await world.script(endless, { text: "Still here." });
  await code.say("Remember the heron");
  await code.chat.locator(".user:has-text('heron') + .markdown").waitFor();
  process.kill(Number(fs.readFileSync(`${launcher}.pid`, "utf8")), "SIGKILL");
  await code.button("Restart").click();
  await code.button("Restart").waitFor({ state: "detached" });
  await code.say("And now?");
  await code.finish("Still here.");
  assert.match(await lastRequest(), /heron.*And now/);
});

test("the model picker puts first-class providers first and shows billing", async () => {
  await code.command("Yoi: New Session");
  await code.button("Default model").click();
  const rows = code.page.locator(".quick-input-list .monaco-list-row");
  await rows.filter({ hasText: "metered · $3 in, $15 out" }).waitFor();
  assert.match(await rows.first().innerText(), /ollama\/.*local/s);
  await code.screenshot("models");
  await code.pick("ollama/");
  await code.chat.getByRole("button", { name: /^ollama\// }).waitFor();
  await code.button("Ask").click();
  await code.page.getByPlaceholder("Choose what").waitFor();
  await code.pick("Read only");
  await code.button("Read only").waitFor();
});

test("an old session opens from the history, and outlives a reload of the window", async () => {
  await code.command("Yoi: Open Session");
  await code.page.getByPlaceholder("Pick a session").waitFor();
  await code.pick("Mend the notes"); // the first message that was not undone
  await code.see("Still here.");
  await world.script({ text: "Until then." }, { text: "Back again." });
  await code.say("I will reload");
  await code.finish("Until then.");
  await Promise.all([code.page.waitForEvent("load"), code.command("Developer: Reload Window")]);
  await code.see("Until then.");
  await code.say("Are you there?");
  await code.finish("Back again.");
  await code.button("View diff").click();
  await code.page.locator(".tab.active", { hasText: "notes.txt (edited)" }).waitFor();
});

const exists = (name) => fs.existsSync(join(world.cwd, name));

test("a tall command shows from its top, and a double press allows only one", async () => {
  await code.command("Yoi: New Session");
  await code.chat.locator("main:empty").waitFor();
  const tall = use("shell", { command: `touch first${"\n".repeat(60)}ls` });
  await world.script(tall, use("shell", { command: "touch second" }), { text: "One ran." });
  await code.say("Run two");
  await code.question("touch first");
  const [card, log] = await Promise.all([".asking", "main"].map((part) => code.chat.locator(part).boundingBox()));
  assert(Math.abs(card.y - log.y) < 2, `the card is at ${card.y}, and the log at ${log.y}`);
  await code.page.keyboard.press("Control+Alt+Enter", { delay: 250 });
  await code.page.keyboard.press("Control+Alt+Enter");
  await code.question("touch second");
  await code.page.keyboard.press("Control+Alt+Backspace");
  await code.finish("One ran.");
  assert.deepEqual([exists("first"), exists("second")], [true, false]);
});

test("an editor keeps its keys and its place during a question", async () => {
  await world.script(use("shell", { command: "touch ran" }), edit("stats.py", "extremes", "ends"), { text: "Over." });
  await code.say("Work on");
  await code.question("touch ran");
  await code.open("draft.txt");
  await code.page.keyboard.type("one ");
  await code.page.keyboard.press("Control+Alt+Enter");
  await code.command("Yoi: Deny");
  await code.question("stats.py");
  await code.page.keyboard.type("two");
  await code.editor(/one\stwo/).waitFor();
  assert.equal(exists("ran"), false);
});

test("Attach in a diff takes the real file, and the diff takes the key that allows it", async () => {
  await code.button("View diff").click();
  const proposal = code.page.locator(".monaco-diff-editor .modified .view-lines", { hasText: "spread" });
  await proposal.waitFor();
  await code.button("Attach").click();
  await code.button("stats.py ×").waitFor();
  await proposal.click();
  await code.page.keyboard.press("Control+Alt+Enter");
  await code.finish("Over.");
  assert.match(world.read("stats.py"), /the ends/);
  world.write("stats.py", "as it really is\n");
  await world.script({ text: "Seen." });
  await code.say("Look");
  await code.finish("Seen.");
  assert.match(await lastRequest(), /as it really is/);
});

test("a provider's quota is shown", async () => {
  const provider = `id = "plan"\nscheme = "openai_responses"\nbase_url = "${world.env.OLLAMA_HOST}/v1"\nauth = "none"`;
  world.configure("providers.toml", `[[provider]]\n${provider}\nbilling = "metered"`);
  fs.writeFileSync(join(world.config, "config.toml"), 'model = "plan/model"\n');
  await code.command("Yoi: New Session");
  await code.chat.locator("main:empty").waitFor();
  await world.script({ header: { "x-codex-primary-used-percent": "40", "x-codex-primary-window-minutes": "300" } });
  await code.say("How much is left?");
  await code.see("5 h quota 40%");
});

test("with no server named, the bundled one answers, and is a command in the terminal", async () => {
  fs.rmSync(launcher);
  await code.command("Yoi: Restart Server");
  await code.see(`Could not start ${launcher}`);
  code.settings("Machine", {});
  await code.chat.getByText("Could not start").waitFor({ state: "detached" });
  await world.script({ text: "From the bundle." });
  await code.say("Who is there?");
  await code.finish("From the bundle.");

  await code.command("Terminal: Create New Terminal");
  const terminal = code.page.locator(".terminal-wrapper.active .xterm-rows");
  await terminal.getByText("project").first().waitFor();
  await code.page.keyboard.type("yoi-server --version\n");
  await terminal.getByText("(commit").waitFor();
  await code.page.keyboard.type("exit\n"); // or it would write its history while the home is being removed
  await terminal.waitFor({ state: "detached" });
});
