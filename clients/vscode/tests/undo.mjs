// Changes, undo and redo.
import assert from "node:assert/strict";
import { test } from "node:test";
import { edit, use } from "../../acp/world.js";
import { code, exists, source, world } from "./setup.mjs";

test("a double click on Undo asks once and lists the files, and Redo brings the turn back", async () => {
  await code.setMode("full");
  await world.script(
    { text: "One." },
    edit("stats.py", "extremes", "ends"),
    use("shell", { command: "echo x >made.txt" }),
    { text: "Two." },
  );
  await code.say("First");
  await code.finish("One.");
  await code.say("Second");
  await code.finish("Two.");
  await code.button("Changes").click();
  await code.page.locator(".multiDiffEntry", { hasText: "made.txt" }).waitFor();
  await code.page.locator(".multiDiffEntry", { hasText: "stats.py" }).waitFor();

  await code.action("Undo Last Turn").dblclick();
  await code.dialog.waitFor();
  const question = await code.dialog.innerText();
  for (const part of ["Second", "stats.py", "made.txt"]) assert(question.includes(part), question);
  assert(exists("made.txt"));
  await code.screenshot("undo");
  await code.confirm("Undo");
  await code.see("The turn is undone");
  await code.holds("Second");
  await code.see("One.");
  assert.deepEqual([world.read("stats.py"), exists("made.txt"), await code.dialog.count()], [source, false, 0]);

  await code.button("Redo").click();
  await code.see("Two.");
  await code.holds("");
  assert.equal(world.read("made.txt"), "x\n");

  world.write("made.txt", "mine\n");
  world.write("stats.py", "mine\n");
  await code.say("/undo");
  await code.confirm("Undo");
  await code.see(/No file was restored.*has changed since.*stats.py/s);
  assert.equal(world.read("stats.py"), "mine\n");
});

test("a reopened session with a long last turn loads its older messages, and can be undone", async () => {
  const calls = Array.from({ length: 100 }, (_, n) => use("glob", { pattern: `none${n}` }));
  await world.script(...calls);
  await code.say("Search everywhere");
  await code.finish("reached its limit of calls");
  await code.newSession();
  await code.say("/resume");
  await code.rows.filter({ hasText: "Search everywhere" }).click();
  await code.button("Show older messages").waitFor();
  assert.equal(await code.chat.locator(".user").count(), 0);
  await code.say("/undo");
  await code.dialog.getByText("Search everywhere").waitFor();
  await code.confirm("Cancel");
  await code.button("Show older messages").click();
  await code.see("Search everywhere");
  assert.equal(await code.chat.locator(".tool.ok").count(), 100);
});

test("Undo returns every message of a turn, and two Redos take two turns' messages out again", async () => {
  await world.script({ text: "One." }, use("shell", { command: "touch never" }), { text: "Two." });
  await code.say("First");
  await code.finish("One.");
  await code.say("Second");
  await code.question("touch never");
  await code.say("See @stats.py too");
  await code.chat.locator(".waiting", { hasText: "too" }).waitFor();
  await code.button("Deny").click();
  await code.see("Two.");
  await code.chat.locator(".waiting").waitFor({ state: "detached" });
  await code.button("Send").waitFor();

  await code.action("Undo Last Turn").click();
  await code.dialog.getByText(/returns to the input.*Second.*See @stats.py too/s).waitFor();
  await code.confirm("Undo");
  await code.holds("Second\nSee @stats.py too");
  const attached = code.chat.locator("#attached .attachment", { hasText: "stats.py" });
  await attached.waitFor();
  await code.see("The turn is undone");
  await code.action("Undo Last Turn").click();
  await code.confirm("Undo");
  await code.holds("First\nSecond\nSee @stats.py too");
  await code.chat.locator(".user").waitFor({ state: "detached" });

  await code.button("Redo").click();
  await code.see("The turn is back");
  await code.holds("Second\nSee @stats.py too");
  await code.button("Redo").click();
  await code.see("Two.");
  await code.holds("");
  await attached.waitFor({ state: "detached" });
  await code.button("Redo").waitFor({ state: "detached" });
});
