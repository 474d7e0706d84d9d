import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import {
  CancellationTokenSource,
  createMessageConnection,
  ErrorCodes,
  type MessageConnection,
  type NotificationMessage,
  ResponseError,
} from "vscode-jsonrpc/node";
import { bundledServer } from "./bundled.js";
import { type Exit, YoiError } from "./error.js";
import { LineReader, LineWriter } from "./lines.js";
import type { ErrorData } from "./protocol.js";

/** How to start the server. */
export interface ServerOptions {
  /** The default is $YOI_SERVER, then the server that came with this package, then yoi-server on the PATH. */
  command?: string;
  args?: readonly string[];
  cwd?: string;
  /** Added to this process's environment. */
  env?: NodeJS.ProcessEnv;
}

const stderrKept = 4000;
const drainMs = 1000;
const shutdownMs = 10_000;
/** A notification of our own, which the connection handles after the server's last. */
const endOfOutput = "$/endOfOutput";

/** The server's process, and the JSON-RPC connection to it. */
export class Server {
  readonly connection: MessageConnection;
  readonly writer: LineWriter;
  readonly exited: Promise<Exit>;
  private stderr = "";
  private closing = false;
  private pending = 0;

  static async start(options: ServerOptions): Promise<Server> {
    const env = { ...process.env, ...options.env };
    const command = options.command || env.YOI_SERVER || bundledServer() || "yoi-server";
    // In a process group of its own, Ctrl-C is this program's to handle. The server still ends when its pipes do.
    const detached = process.platform !== "win32";
    const child = spawn(command, options.args ?? [], { cwd: options.cwd, env, detached, windowsHide: true });
    await once(child, "spawn").catch((error: unknown) => {
      const fix = "put yoi-server on the PATH, or name it in YOI_SERVER or the option `command`";
      const where = options.cwd === undefined ? "" : ` in ${options.cwd}`;
      throw new YoiError("server_exited", `cannot start ${command}${where} (${(error as Error).message}); ${fix}`);
    });
    return new Server(child);
  }

  private constructor(readonly child: ChildProcessWithoutNullStreams) {
    const keep = (text: string): void => {
      this.stderr = (this.stderr + text).slice(-stderrKept);
    };
    child.stderr.setEncoding("utf8").on("data", keep);
    const reader = new LineReader(child.stdout, keep);
    this.writer = new LineWriter(child.stdin);
    this.connection = createMessageConnection(reader, this.writer);

    // A process that inherited the pipes must not hold back the news.
    child.once("exit", () => setTimeout(() => [child.stdout.destroy(), child.stderr.destroy()], drainMs).unref());
    child.once("close", () => reader.deliver({ jsonrpc: "2.0", method: endOfOutput } as NotificationMessage));
    this.exited = new Promise((resolve) => {
      this.connection.onNotification(endOfOutput, () => {
        resolve({ code: child.exitCode, signal: child.signalCode, stderr: this.stderr, expected: this.closing });
        this.connection.dispose();
      });
    });
    this.connection.listen();
  }

  async request(method: string, params: unknown, signal?: AbortSignal): Promise<unknown> {
    signal?.throwIfAborted();
    const source = new CancellationTokenSource();
    const cancel = (): void => source.cancel();
    signal?.addEventListener("abort", cancel);
    this.hold(1);
    try {
      return await this.connection.sendRequest(method, params ?? {}, source.token);
    } catch (error) {
      if (error instanceof ResponseError && error.code !== ErrorCodes.PendingResponseRejected) {
        throw YoiError.from(error as ResponseError<ErrorData>);
      }
      throw exitError(await this.exited);
    } finally {
      signal?.removeEventListener("abort", cancel);
      this.hold(-1);
    }
  }

  async close(): Promise<void> {
    if (!this.closing) {
      this.closing = true;
      this.hold(1);
      const timer = setTimeout(() => this.child.kill("SIGKILL"), shutdownMs);
      void this.exited.then(() => clearTimeout(timer));
      await this.request("shutdown", {}).catch(() => undefined); // It may be gone already.
      this.writer.end();
    }
    await this.exited;
  }

  /** Keeps Node.js running only while a reply is due, so that a program which forgets to close still ends. */
  private hold(change: 1 | -1): void {
    this.pending += change;
    for (const handle of [this.child, ...(this.child.stdio as unknown as Socket[])]) {
      if (this.pending > 0) handle.ref();
      else handle.unref();
    }
  }
}

function exitError({ code, signal, stderr, expected }: Exit): YoiError {
  if (expected) return new YoiError("server_exited", "the client is closed");
  const how = signal ? `was killed by ${signal}` : `exited with status ${String(code)}`;
  return new YoiError("server_exited", `yoi-server ${how}\n${stderr}`.trimEnd());
}
