import { randomUUID } from "node:crypto";
import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { Client, RequestOptions } from "./client.js";
import { Logins, type OpenUrl } from "./login.js";
import { prepare } from "./output.js";
import type * as protocol from "./protocol.js";
import { type ClientTool, declare } from "./tool.js";
import { TurnStream } from "./turn.js";

/** Params whose tools come with their functions. */
export type WithTools<Params> = Omit<Params, "tools"> & { tools?: readonly ClientTool[] };

export interface SendOptions extends RequestOptions {
  responseFormat?: protocol.ResponseFormat;
}

export interface TypedSendOptions<Output = unknown> extends RequestOptions {
  /** With a Standard Schema, such as one of zod's, the result's `output` is what that schema makes of the answer. */
  responseFormat?: StandardSchemaV1<unknown, Output> | protocol.ResponseFormat;
}

/** The turns that await their reply, by id. */
export type RunningTurns = Map<string, { stream: TurnStream; tool: (name: string) => ClientTool | undefined }>;

/** A conversation. Client.request has the methods that are not here. */
export class Session {
  constructor(
    private readonly client: Client,
    private readonly turns: RunningTurns,
    readonly id: string,
    private tools: readonly ClientTool[],
    private readonly logins = new Logins(),
  ) {}

  /** Starts a turn, or queues it behind the running one. */
  send<Output = unknown>(content: protocol.ContentInput, options: TypedSendOptions<Output> = {}): TurnStream<Output> {
    return this.startTurn("session/send", { content }, options);
  }

  /** Goes on after a turn that failed or was stopped, without a new message. Give its format again. */
  retry<Output = unknown>(options: TypedSendOptions<Output> & Pick<protocol.RetryParams, "retries"> = {}): TurnStream<Output> {
    return this.startTurn("session/retry", { retries: options.retries }, options);
  }

  /** Adds to the running turn. It returns false if there is none. */
  async steer(content: protocol.ContentInput): Promise<boolean> {
    return (await this.client.request("session/steer", { sessionId: this.id, content })).accepted;
  }

  /** Ends the running turn and those that are queued. */
  async cancel(): Promise<void> {
    await this.client.request("session/cancel", { sessionId: this.id });
  }

  /** Changes settings: absent keeps, and null resets. It returns those in force. */
  async configure(changes: WithTools<Omit<protocol.ConfigureParams, "sessionId">>): Promise<protocol.Settings> {
    const params = { ...changes, sessionId: this.id, tools: changes.tools?.map(declare) };
    const settings = await this.client.request("session/configure", params);
    this.tools = changes.tools ?? this.tools;
    return settings;
  }

  /** Reads the settings and the newest page of the history. */
  get(page: Omit<protocol.GetParams, "sessionId"> = {}): Promise<protocol.GetResult> {
    return this.client.request("session/get", { ...page, sessionId: this.id });
  }

  /** Returns the session, and its files if asked, to just before a turn. The default is the last turn. */
  rewind(options: Omit<protocol.RewindParams, "sessionId"> = {}): Promise<protocol.RewindResult> {
    return this.client.request("session/rewind", { ...options, sessionId: this.id });
  }

  /** Takes back the last rewind. */
  redo(): Promise<protocol.RedoResult> {
    return this.client.request("session/redo", { sessionId: this.id });
  }

  /** Shows how a turn changed files. The default is the last turn. */
  changes(turnId?: string): Promise<protocol.ChangesResult> {
    return this.client.request("session/changes", { sessionId: this.id, turnId });
  }

  /** Lists the commands that the model started in the background. */
  async jobs(): Promise<protocol.Job[]> {
    return (await this.client.request("jobs/list", { sessionId: this.id })).jobs;
  }

  /** Ends one of those, and lists them. */
  async stopJob(jobId: string): Promise<protocol.Job[]> {
    return (await this.client.request("jobs/stop", { sessionId: this.id, jobId })).jobs;
  }

  /** Lists what a user can send by name, in a content part of the type "command". */
  async commands(): Promise<protocol.Command[]> {
    return (await this.client.request("commands/list", { sessionId: this.id })).commands;
  }

  /** Shows the state of the session's MCP servers. */
  async mcpServers(): Promise<protocol.MCPState[]> {
    return (await this.client.request("mcp/list", { sessionId: this.id })).servers;
  }

  /** Signs in to one of those, as the client's login() does to a provider. */
  mcpLogin(name: string, options: RequestOptions & { openUrl: OpenUrl }): Promise<protocol.MCPState[]> {
    return this.logins.run({ mcpServer: name }, options, async (signal) => {
      const { servers } = await this.client.request("mcp/login", { sessionId: this.id, name }, { signal });
      signal.throwIfAborted(); // Unlike auth/login, it has a result after a cancel.
      return servers;
    });
  }

  /** Frees the session for other processes. */
  async close(): Promise<void> {
    await this.client.request("session/close", { sessionId: this.id });
  }

  private startTurn<Output>(
    method: "session/send" | "session/retry",
    message: { content?: protocol.ContentInput; retries?: string },
    { signal, responseFormat: wanted }: TypedSendOptions<Output>,
  ): TurnStream<Output> {
    const turnId = randomUUID();
    const { responseFormat, withOutput } = prepare(wanted);
    const params = { ...message, sessionId: this.id, turnId, responseFormat };
    const stream = new TurnStream(turnId, (own) =>
      this.client
        .request(method, params, { signal: signal ? AbortSignal.any([signal, own]) : own })
        .finally(() => this.turns.delete(turnId))
        .then(withOutput),
    );
    this.turns.set(turnId, { stream, tool: (name) => this.tools.find((tool) => tool.name === name) });
    return stream;
  }
}
