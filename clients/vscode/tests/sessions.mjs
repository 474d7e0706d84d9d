// The picker of sessions.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { endless, serverPath } from "../../acp/world.js";
import { code, world } from "./setup.mjs";

async function press(title, name) {
  const row = code.rows.filter({ hasText: title }).first();
  await row.hover();
  await row.getByRole("button", { name }).click();
}

test("the picker searches messages, renames, forks and deletes, and a choice of mode makes no session", async () => {
  await world.script({ text: "The cormorant dives." });
  await code.say("Name a bird");
  await code.finish("cormorant");
  await code.newSession();
  await code.setMode("read_only");
  const listed = JSON.parse(execFileSync(serverPath, ["sessions", "--json"], { env: world.env }));
  assert.equal((listed.sessions ?? listed)[0].title, "Name a bird");

  await code.action("Open Session").click();
  await code.rows.first().waitFor();
  await code.box.fill("cormorant");
  await code.rows.nth(1).waitFor({ state: "detached" });
  await press("Name a bird", "Rename");
  await code.page.getByText("Rename the session").waitFor();
  await code.box.fill("Seabirds");
  await code.box.press("Enter");
  await press("Seabirds", "Fork");
  await code.see("The cormorant dives.");

  await code.action("Open Session").click();
  await press(/Seabirds \(fork\).*current/, "Delete");
  await code.confirm("Delete");
  await code.chat.locator("main:empty").waitFor();
  await code.rows.filter({ hasText: "Seabirds" }).waitFor();
  assert.equal(await code.rows.filter({ hasText: "(fork)" }).count(), 0);
  await code.box.press("Escape");
});

test("Fork during a turn asks at once", async () => {
  await world.script(endless);
  await code.say("Count the gulls");
  await code.see("Thinking it");
  await code.setMode("ask"); // Its note goes when the fork opens.
  await code.action("Open Session").click();
  await press("Count the gulls", "Fork");
  await code.dialog.getByText("Stop the running turn?").waitFor();
  await code.confirm("Stop");
  await code.button("Save as default").waitFor({ state: "detached" });
  await code.finish("Count the gulls");
  const fork = code.rows.filter({ hasText: /Count the gulls \(fork\).*current/ });
  await code.action("Open Session").click();
  await fork.waitFor();
  await code.box.press("Escape");
});
