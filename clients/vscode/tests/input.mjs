// Writing a message: attachments, commands, and not losing any of it.
import assert from "node:assert/strict";
import fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { edit, endless } from "../../acp/world.js";
import { callCount, code, lastRequest, setConfig, world } from "./setup.mjs";

const attached = (text) => code.chat.locator("#attached .attachment", { hasText: text });

async function mention(typed, name) {
  await code.input.pressSequentially(typed);
  await code.chat.getByRole("option", { name, selected: true }).waitFor();
  await code.input.press("Enter");
  await attached(name).waitFor();
}

function paste(name, type) {
  return code.input.evaluate(
    async (input, [name, type]) => {
      const { OffscreenCanvas, DataTransfer, ClipboardEvent } = globalThis;
      const canvas = new OffscreenCanvas(64, 40);
      Object.assign(canvas.getContext("2d"), { fillStyle: "teal" }).fillRect(0, 0, 64, 40);
      const clipboardData = new DataTransfer();
      clipboardData.items.add(new File([await canvas.convertToBlob()], name, { type }));
      input.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    },
    [name, type],
  );
}

test("a waiting message is shown, and comes back with its attachment after Stop and after New Session", async () => {
  await world.script(endless, endless, { text: "Read." });
  await code.say("Ponder");
  await code.see("Thinking it");
  await mention("See @stat", "stats.py");
  await code.input.press("Enter");
  const waiting = code.chat.locator(".waiting", { hasText: "See @stats.py" }).locator(".chip");
  await waiting.waitFor();
  await code.input.press("Escape");
  await code.finish("Stopped.");
  await code.holds("See @stats.py ");
  await attached("stats.py").waitFor();

  setConfig("model = ");
  await code.input.press("Enter");
  await code.button("Open config.toml").waitFor();
  await code.holds("See @stats.py ");
  setConfig('model = "fake/model"');
  await code.button("Retry").click();
  await code.chat.getByText("Thinking it").nth(1).waitFor();
  await code.input.press("Enter");
  await waiting.waitFor();
  await code.action("New Session").click();
  await code.confirm("Cancel");
  assert(await code.button("Stop").isVisible());
  await code.action("New Session").click();
  await code.confirm("Stop and Leave");
  await code.chat.locator("main:empty").waitFor();
  await code.holds("See @stats.py ");
  await code.input.press("Enter");
  await code.finish("Read.");
  assert.equal((await lastRequest()).match(/def spread/g).length, 1);
});

test("a typed @path is attached without taking a suggestion", async () => {
  await world.script({ text: "It divides wrongly." });
  await code.say(
    "Why does @stats.py, or @./stats.py, fail? Not me@notes.txt, @notes.txt.bak, @../launch or @nobody here",
  );
  await code.finish("It divides wrongly.");
  assert.deepEqual(await code.chat.locator(".user .chip").allInnerTexts(), ["stats.py"]);
  assert.match(await lastRequest(), /def spread/);
});

test("a session that begins with only an image is listed", async () => {
  await paste("image.png", "image/png");
  await code.chat.locator("#attached img").waitFor();
  await world.script({ text: "A teal box." });
  await code.input.press("Enter");
  await code.finish("A teal box.");
  await code.newSession();
  await code.action("Open Session").click();
  await code.rows.filter({ hasText: "Untitled" }).first().click();
  await code.see("A teal box.");
});

test("the Explorer attaches every selected file whole, whatever is selected in the editor", async () => {
  world.write("notes.txt", "a note of note\n");
  await code.open("stats.py");
  for (const key of ["Control+Home", "Control+d"]) await code.page.keyboard.press(key);
  await code.page.getByRole("tab", { name: /^Explorer/ }).click();
  const row = (name) => code.page.locator(".explorer-folders-view").getByRole("treeitem", { name });
  await row("stats.py").click();
  await row("notes.txt").click({ modifiers: ["Control"] });
  await row("stats.py").click({ button: "right" });
  await code.page.getByRole("menuitem", { name: "Attach to Yoi Chat" }).hover();
  await code.page.keyboard.press("Enter");
  await attached("notes.txt").waitFor();
  await world.script({ text: "Both read." });
  await code.say("Compare");
  await code.finish("Both read.");
  for (const text of [/def spread/, /a note of note/]) assert.match(await lastRequest(), text);
});

test("a pasted image gets a thumbnail and is sent, and the picker finds a file", async () => {
  await paste("report.pdf", "application/pdf");
  await code.see("report.pdf is not a PNG");
  await paste("image.png", "image/png");
  await code.chat.locator("#attached img").waitFor();
  await code.button("Attach").click();
  await code.page.getByPlaceholder("Search for a file").waitFor();
  await code.pick("stats.py", "stpy");
  await attached("stats.py").waitFor();
  await world.script({ text: "It is teal." });
  await code.say("What colour?");
  await code.finish("It is teal.");
  assert.equal(await code.chat.locator(".user img").evaluate((image) => image.naturalWidth), 64);
  assert.match(await lastRequest(), /image\/png.*def spread/);
});

test("a slash offers commands, and a mistyped one is not paid for", async () => {
  fs.mkdirSync(join(world.cwd, ".agents/commands"), { recursive: true });
  world.write(".agents/commands/explain.md", "---\ndescription: Explain a file\n---\nTell a newcomer of $ARGUMENTS.");
  const calls = await callCount();
  await code.say("/explore it");
  await code.see("There is no command /explore");
  await code.holds("/explore it");
  await code.say("/mode fast");
  await code.see("There is no mode fast");
  await code.holds("/mode fast");
  assert.equal(await callCount(), calls);

  await code.input.clear();
  await code.input.pressSequentially("/ex");
  await code.chat.getByRole("option", { name: "Explain a file" }).click();
  await world.script({ text: "Explained." }, { text: "A summary." });
  await code.page.keyboard.type("stats.py\n");
  await code.finish("Explained.");
  assert.match(await lastRequest(), /Tell a newcomer of stats.py/);
  await code.say("/compact");
  await code.finish("now sees a summary");
});

test("the Enter that ends a composition does not send", async () => {
  await code.input.fill("にほん");
  await code.input.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await code.input.dispatchEvent("keydown", { key: "Enter", keyCode: 229 });
  assert.equal(await code.input.inputValue(), "にほん");
});

test("a reload keeps the session, the draft and a waiting message", async () => {
  await code.setMode("full");
  await world.script(edit("stats.py", "extremes", "ends"), endless, { text: "Back again." });
  await code.say("I will reload");
  await code.see("Thinking it");
  await code.say("Waiting words");
  await code.chat.locator(".waiting", { hasText: "Waiting words" }).waitFor();
  await mention("Half of @stat", "stats.py");
  await code.reload();
  await code.holds("Waiting words\nHalf of @stats.py ");
  await attached("stats.py").waitFor();
  await code.finish("I will reload");
  await code.input.press("Enter");
  await code.finish("Back again.");
  await code.button("View diff").click();
  await code.page.locator(".tab.active", { hasText: "stats.py (edited)" }).waitFor();
});
