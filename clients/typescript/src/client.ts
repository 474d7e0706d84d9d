import { EventEmitter } from "node:events";
import { type CancellationToken, ErrorCodes, ResponseError } from "vscode-jsonrpc/node";
import type { Exit } from "./error.js";
import { Features } from "./features.js";
import { type LoginOptions, Logins } from "./login.js";
import type * as protocol from "./protocol.js";
import { refuseStandardSchemas } from "./schema.js";
import { Server, type ServerOptions } from "./server.js";
import { type RunningTurns, Session, type WithTools } from "./session.js";
import { type ClientTool, declare } from "./tool.js";
import type { Announcement, Notification } from "./view.js";

/** Answers a request of the server's. The signal aborts when the answer is no longer wanted. */
type Callback<Params, Answer> = (params: Params, signal: AbortSignal) => Answer | Promise<Answer>;

export interface ClientOptions extends ServerOptions {
  clientInfo?: protocol.ProgramInfo;
  /** Asks the user. Without it, whatever needs approval is denied. */
  approve?: Callback<protocol.ApproveParams, protocol.Decision | protocol.ApproveResult>;
  /** Returns an answer to each question, or nothing if the user declines. Without it, the model cannot ask. */
  ask?: Callback<protocol.AskParams, string[] | null | undefined>;
  /** Returns the text of an unsaved buffer, or null to use the disk. */
  readFile?: Callback<protocol.ReadParams, string | null | undefined>;
  /** Writes through a buffer and returns true, or returns false to leave the write to the server. */
  writeFile?: Callback<protocol.WriteParams, boolean>;
  /** Asks for the announcements sessions/changed and providers/changed. */
  serverEvents?: boolean;
}

export interface RequestOptions {
  /** Cancels a send or a compaction, which then resolves with what it has. */
  signal?: AbortSignal;
}

export interface ClientEvents {
  /** Every notification of every session, in order. */
  notification: [Notification];
  /** Those that belong to no session. */
  announcement: [Announcement];
  /** The server's log. */
  stderr: [string];
  /** The server has ended, and all pending requests have failed. */
  exit: [Exit];
}

type Params<M extends keyof protocol.Methods> = protocol.Methods[M]["params"];
/** Params may be left out if none of their members is required. */
type Arguments<P> = protocol.Empty extends P
  ? [params?: P, options?: RequestOptions]
  : [params: P, options?: RequestOptions];

/** Starts a server and connects to it. */
export function connect(options: ClientOptions = {}): Promise<Client> {
  return Client.connect(options);
}

/** A connection to a server of its own. */
export class Client extends EventEmitter<ClientEvents> {
  /** The server's version, features and limits. */
  info!: protocol.InitializeResult;
  private readonly turns: RunningTurns = new Map();
  private readonly answering = new Set<AbortController>();
  private readonly logins = new Logins();
  private features?: Features;

  static async connect(options: ClientOptions = {}): Promise<Client> {
    const server = await Server.start(options);
    const client = new Client(server, options);
    const { approve, ask, readFile, writeFile, serverEvents } = options;
    const capabilities = { approvals: !!approve, questions: !!ask, fs: !!(readFile ?? writeFile), serverEvents };
    try {
      client.info = await client.request("initialize", { clientInfo: options.clientInfo, capabilities });
    } catch (error) {
      await client.close();
      throw error;
    }
    server.writer.maxBytes = client.info.limits.messageBytes;
    client.features = new Features(client.info);
    for (const message of client.features.ignored(capabilities)) process.emitWarning(message, "YoiWarning");
    return client;
  }

  private constructor(
    private readonly server: Server,
    { approve, ask, readFile, writeFile }: ClientOptions,
  ) {
    super();
    server.child.stderr.on("data", (text: string) => this.emit("stderr", text));
    server.connection.onNotification((method, params) => this.receive(method, params ?? {}));
    void server.exited.then((exit) => {
      for (const controller of this.answering) controller.abort();
      this.emit("exit", exit);
    });

    this.answer("tool/call", (params, signal) => {
      const tool = this.turns.get(params.turnId)?.tool(params.name);
      if (!tool) throw new Error(`this client has no function for the tool ${params.name}`);
      return tool.run(params.input, { ...params, signal });
    });
    this.answer("tool/approve", async (params, signal) => {
      const answer = (await approve?.(params, signal)) ?? "deny";
      return typeof answer === "string" ? { decision: answer } : answer;
    });
    this.answer("user/ask", async (params, signal) => ({ answers: (await ask?.(params, signal)) ?? [] }));
    this.answer("fs/read", async (params, signal) => ({ text: (await readFile?.(params, signal)) ?? null }));
    this.answer("fs/write", async (params, signal) => ({ written: (await writeFile?.(params, signal)) ?? false }));
  }

  /** The server's process id. */
  get pid(): number | undefined {
    return this.server.child.pid;
  }

  /** Calls any method of the protocol. */
  async request<M extends keyof protocol.Methods>(
    method: M,
    ...[params, options]: Arguments<Params<M>>
  ): Promise<protocol.Methods[M]["result"]> {
    const given: object = params ?? {};
    this.features?.require(method, given);
    refuseStandardSchemas(given);
    return this.server.request(method, params, options?.signal) as Promise<protocol.Methods[M]["result"]>;
  }

  /** Says whether the server has a method, or a param such as "session/rewind.dryRun". */
  supports(feature: string): boolean {
    return this.features?.has(feature) ?? false;
  }

  /** Stores a key, or has openUrl show a page and waits for the user. An abort rejects with the signal's reason. */
  async login(provider: string, options: LoginOptions): Promise<protocol.AuthResult> {
    const { apiKey, openUrl } = options;
    if (apiKey === undefined && !openUrl) throw new TypeError("login needs an apiKey, or an openUrl that shows a page");
    return this.logins.run({ provider }, apiKey === undefined ? options : { signal: options.signal }, (signal) =>
      this.request("auth/login", { provider, apiKey }, { signal }),
    );
  }

  /** Gives a waiting login the address at which a browser on another machine ended. */
  async completeLogin(url: string): Promise<void> {
    await this.request("auth/complete", { url });
  }

  /** Removes a provider's stored key or login. */
  logout(provider: string): Promise<protocol.AuthResult> {
    return this.request("auth/logout", { provider });
  }

  /** Reads the user's default model, fallbacks, permission mode and caps. */
  getConfig(): Promise<protocol.ConfigResult> {
    return this.request("config/get");
  }

  /** Saves values such as { "budget.daily_usd": 5 } for every session. Null removes one. */
  setConfig(values: protocol.ConfigParams["values"]): Promise<protocol.ConfigResult> {
    return this.request("config/set", { values });
  }

  /** Finds paths under a folder, best first, as for an @-mention. */
  searchFiles(cwd: string, query: string, { limit }: { limit?: number } = {}): Promise<protocol.FilesResult> {
    return this.request("files/search", { cwd, query, limit });
  }

  async createSession(options: WithTools<protocol.CreateParams> = {}): Promise<Session> {
    const { sessionId } = await this.request("session/create", { ...options, tools: options.tools?.map(declare) });
    return this.session(sessionId, options.tools);
  }

  /** Returns a stored session. It remembers its tools' declarations, and needs their functions again. */
  session(id: string, tools: readonly ClientTool[] = []): Session {
    return new Session(this, this.turns, id, tools, this.logins);
  }

  /** Cancels and saves the running turns, and waits for the server's end. */
  close(): Promise<void> {
    return this.server.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  private receive(method: string, params: object): void {
    if (!("sessionId" in params)) {
      const announcement = { method, params } as Announcement;
      if (announcement.method === "auth/open") this.logins.open(announcement.params);
      queueMicrotask(() => this.emit("announcement", announcement));
      return;
    }
    const notification = { method, params } as Notification;
    this.turns.get(notification.params.turnId ?? "")?.stream.receive(notification);
    // Outside the connection, which would swallow what a listener throws.
    queueMicrotask(() => this.emit("notification", notification));
  }

  private answer<M extends keyof protocol.ClientMethods>(
    method: M,
    callback: Callback<protocol.ClientMethods[M]["params"], protocol.ClientMethods[M]["result"]>,
  ): void {
    const handle = async (params: protocol.ClientMethods[M]["params"], token: CancellationToken): Promise<unknown> => {
      const controller = new AbortController();
      this.answering.add(controller);
      token.onCancellationRequested(() => controller.abort());
      try {
        return await callback(params, controller.signal);
      } catch (error) {
        throw new ResponseError(ErrorCodes.InternalError, error instanceof Error ? error.message : String(error));
      } finally {
        this.answering.delete(controller);
      }
    };
    this.server.connection.onRequest(method, handle);
  }
}
