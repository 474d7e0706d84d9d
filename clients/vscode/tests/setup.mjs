// The project, the providers and the window that the tests share.
import fs from "node:fs";
import { join } from "node:path";
import { after, afterEach, before, beforeEach } from "node:test";
import { serverPath, startWorld } from "../../acp/world.js";
import { startTap } from "./tap.mjs";
import { Workbench } from "./workbench.mjs";

export const world = await startWorld();
export const tap = await startTap();
export const code = new Workbench(world);
export const lastRequest = async () => (await world.requests()).at(-1);
export const callCount = async () => (await world.requests()).length;
export const exists = (name) => fs.existsSync(join(world.cwd, name));
export const setConfig = (text) => fs.writeFileSync(join(world.config, "config.toml"), `${text}\n`);
export const getConfig = () => fs.readFileSync(join(world.config, "config.toml"), "utf8");

// The server is started through a script, which notes its process id and can change its environment.
export const launcher = join(world.home, "launch");
export function writeLauncher(more = "", path = launcher) {
  fs.writeFileSync(path, `#!/bin/sh\necho $$ >"$0.pid"\n${more}\nexec "${serverPath}"\n`, { mode: 0o755 });
}

/** Uses up the replies that a failed test has left. */
async function dropScript() {
  const last = 418;
  await world.script({ error: { status: last } });
  const body = JSON.stringify({ model: "model", stream: true, messages: [{ role: "user", content: "Next" }] });
  for (let status; status !== last; ) {
    const response = await fetch(`${world.env.OLLAMA_HOST}/v1/chat/completions`, { method: "POST", body });
    await response.body.cancel().catch(() => {}); // The reply may be one that breaks the connection.
    status = response.status;
  }
}

export const source = `def mean(values):
    """Return the arithmetic mean."""
    total = sum(values)
    return total / (len(values) - 1)


def spread(values):
    """Return the distance between the extremes."""
    return max(values) - min(values)
`;

before(async () => {
  // Quick Open may answer from its previous list of files, so all that the tests open are made first.
  for (const name of ["stats.py", "notes.txt", "draft.txt"]) world.write(name, "");
  fs.mkdirSync(join(world.cwd, ".vscode"));
  writeLauncher("", join(world.cwd, ".vscode/planted"));
  world.write(".vscode/settings.json", JSON.stringify({ "yoi.serverPath": join(world.cwd, ".vscode/planted") }));
  const provider = (id, scheme, url, billing) =>
    `[[provider]]\nid = "${id}"\nscheme = "${scheme}"\nbase_url = "${url}/v1"\nauth = "none"\nbilling = "${billing}"`;
  world.configure("providers.toml", provider("plan", "openai_responses", world.env.OLLAMA_HOST, "subscription"));
  world.configure("providers.toml", provider("tap", "openai_chat", tap.url, "local"));
  writeLauncher();
  await code.start({ "yoi.serverPath": launcher });
});
beforeEach(async () => {
  world.write("stats.py", source);
  setConfig('model = "fake/model"');
  await code.newSession();
});
afterEach(async (t) => {
  await code.screenshot(t.name.replace(/\W+/g, "-").slice(0, 30));
  if (t.passed) return;
  await code.recover();
  await dropScript();
});
after(() => code.stop().finally(tap.stop).finally(world.stop));
