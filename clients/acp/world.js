// A scratch home and project with a fake provider, for any editor's tests.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";

assert(process.env.YOI_TEST_BIN, "run the tests through the script named test");
export const serverPath = join(process.env.YOI_TEST_BIN, "yoi-server");

export async function startWorld(fakeFlags = []) {
  const home = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "yoi-")));
  const [cwd, config] = [join(home, "project"), join(home, "config")];
  fs.mkdirSync(cwd);
  const flags = ["-config-dir", config, "-exit-with-stdin", ...fakeFlags];
  const fake = spawn(join(process.env.YOI_TEST_BIN, "fakeprovider"), flags);
  const [url] = await once(createInterface(fake.stdout), "line");
  return {
    home,
    cwd,
    config,
    env: { PATH: process.env.PATH, HOME: home, YOI_CONFIG_DIR: config, OLLAMA_HOST: url },
    write: (name, text) => fs.writeFileSync(join(cwd, name), text),
    read: (name) => fs.readFileSync(join(cwd, name), "utf8"),
    configure: (name, text) => fs.appendFileSync(join(config, name), `${text}\n`),
    async script(...replies) {
      const response = await fetch(`${url}/script`, { method: "POST", body: JSON.stringify(replies) });
      assert(response.ok, await response.text());
    },
    /** The bodies of the calls so far. */
    requests: async () => (await (await fetch(`${url}/requests`)).json()).map((call) => call.body),
    stop() {
      fake.stdin.end();
      fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

export const use = (name, input) => ({ toolCalls: [{ name, input: JSON.stringify(input) }] });
export const edit = (path, from, to) => use("edit", { path, old_text: from, new_text: to });
export const endless = { text: "Thinking it over", fault: "hang", after: 2 };
