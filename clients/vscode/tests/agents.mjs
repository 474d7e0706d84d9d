// Plans, questions, subagents and background jobs.
import assert from "node:assert/strict";
import { test } from "node:test";
import { edit, use } from "../../acp/world.js";
import { code, lastRequest, world } from "./setup.mjs";

test("the plan is shown, and a question takes a suggested answer and a typed one", async () => {
  const steps = [
    { text: "Read", status: "completed" },
    { text: "Decide", status: "in_progress" },
  ];
  const questions = [
    { text: "Which database?", options: ["SQLite", "Postgres"] },
    { text: "Which name?", options: ["app", "main"] },
  ];
  await world.script(use("plan", { steps }), use("question", { questions }), { text: "Settled." });
  await code.say("Plan it");
  await code.see("Plan 1/2 · Decide");
  await code.button("Postgres").click();
  await code.gallery("question");
  await code.chat.getByRole("textbox", { name: "Which database?" }).press("Enter");
  await code.page.keyboard.type("heron");
  await code.button("Answer").click();
  await code.finish("Settled.");
  assert.match(await lastRequest(), /tool_result.*tool_result.*Postgres.*heron/);
});

test("a subagent's approval says who asks, and its edit has a diff", async () => {
  await world.script(
    use("task", { prompt: "Reword" }),
    edit("stats.py", "extremes", "ends"),
    { text: "Done." },
    { text: "Reworded." },
  );
  await code.say("Delegate");
  await code.question("The subagent general asks");
  await code.button("Allow").click();
  await code.finish("Reworded.");
  await code.button("View diff").waitFor();
  assert.match(world.read("stats.py"), /the ends/);
});

test("a background job is listed until it is stopped", async () => {
  await code.setMode("full");
  await world.script(use("shell", { command: "tail -f stats.py", background: true }), { text: "Started." });
  await code.say("Watch the file");
  await code.finish("Started.");
  await code.chat.locator(".job", { hasText: "tail -f" }).waitFor();
  await code.action("New Session").click();
  await code.dialog.getByText("tail -f").waitFor();
  await code.confirm("Cancel");
  await code.button("Stop job").click();
  await code.chat.locator(".job").waitFor({ state: "detached" });
});
