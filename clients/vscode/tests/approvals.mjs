// Allowing and denying, from the chat and from a diff.
import assert from "node:assert/strict";
import { test } from "node:test";
import { edit, use } from "../../acp/world.js";
import { code, exists, getConfig, lastRequest, source, world } from "./setup.mjs";

test("an edit is approved from its diff by keyboard, and shows in the editor", async () => {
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
    { text: "It is fixed:\n\n```python\nreturn total / len(values)\n```", usage },
  );
  await code.say("Why is the mean too high?");
  await code.page.locator(".monaco-diff-editor .line-insert").first().waitFor();
  await code.chat.locator("strong", { hasText: "one less" }).waitFor();
  assert.equal(await code.chat.getByText("First, its callers.").isVisible(), false);
  assert.match(await lastRequest(), /total = sum/);
  assert.doesNotMatch(await lastRequest(), /def spread/);
  assert.equal(world.read("stats.py"), source);

  await code.question();
  await code.gallery("approval");
  await code.input.press("Control+Alt+Enter");
  await code.finish("It is fixed");
  await code.editor("total / len(values)").waitFor();
  await code.see("$0.0801");
  await code.see("context 4%");
});

test("after allowing from a diff, the next diff opens and the keys go on working", async () => {
  await world.script(edit("stats.py", "extremes", "ends"), use("write", { path: "next.txt", content: "next" }), {
    text: "Both.",
  });
  await code.say("Make two edits");
  await code.question("stats.py");
  await code.page.locator(".monaco-diff-editor .modified .view-lines", { hasText: "spread" }).click();
  await code.page.keyboard.press("Control+Alt+Enter");
  await code.page.locator(".tab.active", { hasText: "next.txt (proposed)" }).waitFor();
  await code.question("next.txt");
  await code.page.keyboard.press("Control+Alt+Enter");
  await code.finish("Both.");
  assert.equal(world.read("next.txt"), "next");
});

test("of two approvals, the key in the chat answers the one whose diff is shown", async () => {
  const toolCalls = ["Left", "Right"].flatMap((prompt) => use("task", { prompt }).toolCalls);
  const writes = ["left.txt", "right.txt"].map((path) => use("write", { path, content: "x" }));
  await world.script({ toolCalls }, ...writes, { text: "Done." }, { text: "Done." }, { text: "One written." });
  await code.say("Write both");
  const cards = code.chat.locator(".asking:has(.allow:enabled)");
  await cards.nth(1).waitFor();
  const [first, second] = (await cards.locator(".title").allInnerTexts()).map((title) => title.match(/\w+\.txt/)[0]);
  await code.page.locator(".tab.active", { hasText: `${first} (proposed)` }).waitFor();
  await cards.nth(1).getByRole("button", { name: "View diff" }).click();
  await code.page.locator(".tab.active", { hasText: `${second} (proposed)` }).waitFor();
  await code.input.press("Control+Alt+Enter");
  await code.chat.locator(".asking").nth(1).waitFor({ state: "detached" });
  await code.button("Deny").click();
  await code.finish("One written.");
  assert.deepEqual([exists(first), exists(second)], [false, true]);
});

test("an edit goes into an unsaved document, and a command says that it does not see it", async () => {
  world.write("notes.txt", "old\n");
  await code.open("notes.txt");
  await code.editor("old").waitFor();
  await code.page.keyboard.type("mine");
  const show = (option) => use("shell", { command: `cat ${option} notes.txt` });
  await world.script(
    edit("notes.txt", "old", "new"),
    edit("notes.txt", "mine", "lost"),
    show("-u"),
    use("task", { prompt: "Show the notes" }),
    show("-n"),
    { text: "Shown." },
    { text: "As you wish." },
  );
  await code.say("Fix the notes");
  await code.question();
  await code.page
    .locator(".editor-actions")
    .getByRole("button", { name: /^Allow/ })
    .click();
  await code.see("only once you save notes.txt");
  await code.button("Deny").click();
  await code.question("will not see the unsaved changes in notes.txt");
  await code.button("Allow").click();
  await code.see("This ran without the unsaved changes in notes.txt");
  assert.equal(world.read("notes.txt"), "old\n");
  await code.question("cat -n");
  await code.see("A subagent's commands do not see the unsaved changes in notes.txt");
  await code.button("Save files").click();
  await code.button("Save files").waitFor({ state: "detached" });
  await code.button("Allow").click();
  await code.finish("As you wish.");
  assert.equal(world.read("notes.txt"), "new\nmine");
});

test("a tall command shows from its top, and a double press allows only one", async () => {
  const tall = use("shell", { command: `touch first${"\n".repeat(60)}ls` });
  await world.script(tall, use("shell", { command: "touch second" }), { text: "One ran." });
  await code.say("Run two");
  await code.question("touch first");
  const [card, log] = await Promise.all([".asking", "main"].map((part) => code.chat.locator(part).boundingBox()));
  assert(Math.abs(card.y - log.y) < 2, `the card is at ${card.y}, and the log at ${log.y}`);
  // The page itself makes the second press, at the moment when the next request is drawn.
  await code.chat.locator("main").evaluate((main) => {
    const { MutationObserver, KeyboardEvent } = globalThis;
    new MutationObserver((_, observer) => {
      if (!main.querySelector(".asking")?.textContent.includes("touch second")) return;
      observer.disconnect();
      globalThis.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true, altKey: true }));
    }).observe(main, { childList: true });
  });
  await code.page.keyboard.press("Control+Alt+Enter");
  await code.question("touch second");
  await code.page.keyboard.press("Control+Alt+Backspace");
  await code.finish("One ran.");
  assert.deepEqual([exists("first"), exists("second")], [true, false]);
});

test("an editor keeps its keys and its place during an approval, and Attach in a diff takes the real file", async () => {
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
  await code.page.keyboard.press("Control+s");

  await code.button("View diff").click();
  const proposal = code.page.locator(".monaco-diff-editor .modified .view-lines", { hasText: "spread" });
  await proposal.waitFor();
  await code.button("Attach").click();
  await code.rows.filter({ hasText: "in the editor" }).click();
  await code.chat.locator("#attached", { hasText: "stats.py" }).waitFor();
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

test("a wider answer covers later calls, and can be saved", async () => {
  await world.script(use("shell", { command: "mkdir one" }), use("shell", { command: "mkdir two" }), { text: "Made." });
  await code.say("Make folders");
  await code.question("mkdir one");
  await code.button("All sessions").click();
  await code.finish("Made.");
  assert(exists("two"));
  await code.see(/Added to permissions.allow_commands in config.toml.*mkdir/);
  assert.match(getConfig(), /allow_commands.*mkdir/s);
});

test("an approval leaves the side bar to someone who types in Search", async () => {
  await world.script(use("shell", { command: "touch a" }), use("shell", { command: "touch b" }), { text: "Neither." });
  await code.say("Touch them");
  await code.question("touch a");
  await code.page.getByRole("tab", { name: /^Search/ }).click();
  await code.command("Yoi: Deny");
  const toast = code.page.locator(".notification-toast", { hasText: "needs your approval" });
  await toast.waitFor();
  const field = code.page.locator(".search-view textarea").first();
  await code.page.keyboard.type("mean");
  assert.equal(await field.inputValue(), "mean");
  await toast.getByRole("button", { name: "Show" }).click();
  await code.question("touch b");
  await code.button("Deny").click();
  await code.finish("Neither.");
});
