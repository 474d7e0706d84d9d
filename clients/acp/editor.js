// A scripted editor. Every line that the agent writes to it is checked against the schema.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";
import { check } from "./schema.js";
import { serverPath, startWorld } from "./world.js";

export class Editor extends EventEmitter {
  messages = [];
  /** Answers to the agent's requests, by method. */
  handlers = {};
  #asked = [];

  constructor(world) {
    super();
    this.cwd = world.cwd;
    this.child = spawn(serverPath, ["acp"], { env: world.env, stdio: ["pipe", "pipe", "inherit"] });
    this.closed = once(this.child, "close");
    createInterface(this.child.stdout).on("line", (line) => this.#receive(JSON.parse(line)));
  }

  async #receive(message) {
    this.messages.push(message);
    this.emit("message");
    if (!message.method || message.id === undefined) return;
    try {
      this.write({ id: message.id, result: await this.handlers[message.method](message.params) });
    } catch (error) {
      this.write({ id: message.id, error: { code: error.code ?? -32603, message: error.message } });
    }
  }

  write(message) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
  }

  async until(wanted) {
    while (!this.messages.some(wanted)) await once(this, "message");
    return this.messages.find(wanted);
  }

  async ask(method, params) {
    const id = this.#asked.push(method) - 1;
    this.write({ id, method, params });
    const reply = await this.until((m) => m.id === id && !m.method);
    if (reply.error) throw Object.assign(new Error(), reply.error);
    return reply.result;
  }

  async open(method = "session/new", params = {}) {
    const result = await this.ask(method, { cwd: this.cwd, mcpServers: [], ...params });
    this.sessionId = result.sessionId ?? params.sessionId;
    return result;
  }

  async prompt(...blocks) {
    const prompt = blocks.map((block) => (typeof block === "string" ? { type: "text", text: block } : block));
    return (await this.ask("session/prompt", { sessionId: this.sessionId, prompt })).stopReason;
  }

  cancel() {
    this.write({ method: "session/cancel", params: { sessionId: this.sessionId } });
  }

  set(configId, value) {
    return this.ask("session/set_config_option", { sessionId: this.sessionId, configId, value });
  }

  /** Answers each request for permission with the option of this kind. */
  choose(kind) {
    this.handlers["session/request_permission"] = ({ options }) => ({
      outcome: { outcome: "selected", optionId: options.find((option) => option.kind === kind).optionId },
    });
  }

  sent(method) {
    return this.messages.filter((m) => m.method === method).map((m) => m.params);
  }

  updates(kind) {
    return this.sent("session/update").flatMap(({ update }) => (update.sessionUpdate === kind ? [update] : []));
  }

  text(kind = "agent_message_chunk") {
    return this.updates(kind)
      .map((update) => update.content.text)
      .join("");
  }

  speaking() {
    return this.until((m) => m.params?.update?.sessionUpdate === "agent_message_chunk");
  }

  async stop() {
    this.child.kill();
    await this.closed;
    for (const message of this.messages) check(message, this.#asked[message.id]);
  }
}

export async function start(t, clientCapabilities = {}, fakeFlags = []) {
  const world = await startWorld(fakeFlags);
  const editors = [];
  t.after(() => Promise.all(editors.map((editor) => editor.stop())).finally(world.stop));
  const connect = async () => {
    const editor = new Editor(world);
    editors.push(editor);
    editor.hello = await editor.ask("initialize", { protocolVersion: 1, clientCapabilities });
    return editor;
  };
  return { world, connect, editor: await connect() };
}

export async function startSession(t, clientCapabilities) {
  const started = await start(t, clientCapabilities);
  return { ...started, session: await started.editor.open() };
}
