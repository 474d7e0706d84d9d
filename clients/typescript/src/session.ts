import { randomUUID } from "node:crypto";
import type { Client, RequestOptions } from "./client.js";
import type * as protocol from "./protocol.js";
import { type ClientTool, declare } from "./tool.js";
import { TurnStream } from "./turn.js";

/** Params whose tools come with their functions. */
export type WithTools<Params> = Omit<Params, "tools"> & { tools?: readonly ClientTool[] };

export interface SendOptions extends RequestOptions {
  responseFormat?: protocol.ResponseFormat;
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
  ) {}

  /** Starts a turn, or queues it behind the running one. */
  send(content: protocol.ContentInput, { signal, responseFormat }: SendOptions = {}): TurnStream {
    const turnId = randomUUID();
    const params = { sessionId: this.id, turnId, content, responseFormat };
    const stream = new TurnStream(turnId, (own) =>
      this.client
        .request("session/send", params, { signal: signal ? AbortSignal.any([signal, own]) : own })
        .finally(() => this.turns.delete(turnId)),
    );
    this.turns.set(turnId, { stream, tool: (name) => this.tools.find((tool) => tool.name === name) });
    return stream;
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

  /** Frees the session for other processes. */
  async close(): Promise<void> {
    await this.client.request("session/close", { sessionId: this.id });
  }
}
