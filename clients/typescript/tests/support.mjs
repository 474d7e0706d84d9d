import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { connect } from "yoi-client";

export const hang = { text: "one two three", fault: "hang", after: 1 };

export const calls = (name, input = {}) => ({ toolCalls: [{ name, input: JSON.stringify(input) }] });

export async function firstLine(stream) {
  const [line] = await once(createInterface(stream), "line");
  return line;
}

/** Gives a test a fake provider with these replies, a work folder, and an environment with no other provider. */
export const setUp = (t, ...replies) => setUpWith([], t, ...replies);

export async function setUpWith(fakeFlags, t, ...replies) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "yoi-")));
  const [config, work] = [join(home, "config"), join(home, "work")];
  mkdirSync(work);
  const fake = spawn("fakeprovider", ["-exit-with-stdin", "-config-dir", config, "-window", "40000000", ...fakeFlags]);
  const clients = [];
  t.after(async () => {
    await Promise.all(clients.map((client) => client.close()));
    fake.stdin.end();
    rmSync(home, { recursive: true });
  });
  const url = await firstLine(fake.stdout);
  const response = await fetch(`${url}/script`, { method: "POST", body: JSON.stringify(replies) });
  if (!response.ok) throw new Error(await response.text());
  const env = { HOME: home, YOI_CONFIG_DIR: config, YOI_STATE_DIR: join(home, "state"), YOI_MODEL: "fake/model", OLLAMA_HOST: url };

  async function start(options = {}) {
    const client = await connect({ env, ...options });
    clients.push(client);
    return client;
  }
  async function open(options = {}, settings = {}) {
    const client = await start(options);
    return { client, session: await client.createSession(settings) };
  }
  return { env, url, work, start, open };
}
