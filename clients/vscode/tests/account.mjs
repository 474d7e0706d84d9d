// Models, spending and signing in.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { callCount, code, getConfig, setConfig, tap, world, writeLauncher } from "./setup.mjs";

test("a fallback, its cost and a reached cap are explained after a reload, and the cap can be raised", async () => {
  setConfig('model = "plan/model"\nfallback = ["fake/model"]\nbudget.daily_usd = 1000');
  const header = { "x-codex-primary-used-percent": "40", "x-codex-primary-window-minutes": "300" };
  const limit = { type: "usage_limit_reached", resets_at: Math.round(Date.now() / 1000) + 3600 };
  const quota = { error: { status: 429, body: JSON.stringify({ error: limit }) } };
  await world.script({ text: "Included.", header }, quota, {
    text: "Paid for.",
    usage: { input: 100, output: 50_000 },
  });
  await code.say("One");
  await code.finish("Included.");
  await code.see("60% of 5 h quota left");
  await code.say("Two");
  await code.finish("Paid for.");
  await code.say("/usage");
  await code.rows.filter({ hasText: "Daily cap" }).click();
  await code.page.getByText("Daily cap, in US dollars").waitFor();
  await code.box.fill("0.5");
  await code.box.press("Enter");
  await code.see("$0.00 of $0.50 left today");
  await code.say("Three");
  await code.button("Raise the cap").waitFor();

  await code.reload();
  await code.button("Raise the cap").waitFor();
  assert.deepEqual(await code.chat.locator(".byline").allInnerTexts(), ["plan/model", "fake/model"]);
  for (const text of [
    "Trying fake/model",
    "last answer by fake/model",
    "$0.75",
    "no quota left",
    "$0.00 of $0.50 left today",
  ])
    await code.see(text);
  await code.gallery("budget");
  const calls = await callCount();
  await code.button("Raise the cap").click();
  await code.page.getByText("Daily cap, in US dollars").waitFor();
  await code.box.fill("lots");
  await code.page.getByText("Type a number").first().waitFor();
  await code.box.fill("50");
  await code.box.press("Enter");
  await code.see("of $50.00 left today");
  await world.script({ text: "At last." });
  await code.button("Retry").dblclick();
  await code.finish("At last.");
  assert.equal(await callCount(), calls + 1);
});

test("a picked model holds for the next session, and both choices can be saved", async () => {
  await code.button("fake/model").click();
  await code.rows.filter({ hasText: "metered · $3 in, $15 out" }).waitFor();
  assert.match(await code.rows.first().innerText(), /ollama\/.*local/s);
  await code.pick("ollama/");
  await code.button("Save as default").waitFor();
  await code.newSession();
  await world.script({ text: "Cheaply." });
  await code.say("Who answers?");
  await code.finish("Cheaply.");
  const model = await code.chat.locator(".byline").innerText();
  assert.match(model, /^ollama\//);
  await code.button(model).waitFor();

  await code.say(`/model ${model}`);
  await code.button("Save as default").click();
  await code.see("Saved model");
  await code.button("Ask").click();
  await code.page.getByPlaceholder("Choose what").waitFor();
  await code.pick("Read only");
  await code.button("Save as default").click();
  await code.see("Saved permission_mode");
  for (const line of [/model = "ollama\//, /permission_mode = "read_only"/]) assert.match(getConfig(), line);
});

test("with no provider, a key and a browser sign-in are given in the editor", async (t) => {
  const config = join(world.home, "locked");
  const flags = ["-config-dir", config, "-key", "right", "-sign-in", "-exit-with-stdin"];
  const fake = spawn(join(process.env.YOI_TEST_BIN, "fakeprovider"), flags);
  t.after(() => fake.stdin.end());
  await once(createInterface(fake.stdout), "line");
  fs.rmSync(join(config, "config.toml"));
  writeLauncher(`export YOI_CONFIG_DIR=${config} OLLAMA_HOST=${tap.url}`);
  t.after(() => writeLauncher());
  await code.command("Yoi: Restart Server");
  await code.button("No model").waitFor();

  await code.button("Sign in").click();
  await code.page.getByPlaceholder("Pick a provider").waitFor();
  await code.pick(/fake.*API key/i, "fake");
  await code.page.getByText(/API key for/).waitFor();
  await code.box.fill("wrong");
  await code.box.press("Enter");
  await code.page.locator(".quick-input-box .monaco-inputbox.error").waitFor();
  await code.box.fill("right");
  await code.box.press("Enter");
  await code.see(/fake.* is ready/i);

  await code.say("/login");
  await code.page.getByPlaceholder("Pick a provider").waitFor();
  const [browser] = await Promise.all([code.page.context().waitForEvent("page"), code.pick("Continue with ChatGPT")]);
  await browser.close();
  // code-server cuts the path off a local address that it opens, so the test plays the browser with the copied one.
  await code.page.getByRole("button", { name: "Copy the sign-in page" }).click();
  const page = await fetch(await code.clipboard("authorize"), { redirect: "manual" });
  const address = page.headers.get("location");
  await code.box.fill(address);
  await code.box.press("Enter");
  await code.see("You are signed in as");
  await code.chat.getByRole("button", { name: /^chatgpt\// }).waitFor();

  await code.command("Yoi: Sign Out");
  await code.rows.filter({ hasText: "ChatGPT" }).click();
  await code.button("No model").waitFor();
});
