import type * as protocol from "./protocol.js";

/** A test of `method` narrows the type of `params`. */
export type Notification = {
  [M in keyof protocol.Notifications]: { method: M; params: protocol.Notifications[M] };
}[keyof protocol.Notifications];

/** A notification that belongs to no session. */
export type Announcement = {
  [M in keyof protocol.Announcements]: { method: M; params: protocol.Announcements[M] };
}[keyof protocol.Announcements];

/** What the user said, or one reply of a model. */
export interface MessageView {
  readonly role: "user" | "assistant";
  /** In RFC 3339. It is absent for a message that version 0.1 stored. */
  readonly createdAt?: string;
  /** The user's parts. */
  readonly content: protocol.Part[];
  /** A reply's blocks. */
  readonly blocks: BlockView[];
  /** The model that wrote a reply. */
  readonly model?: string;
}

export interface BlockView {
  readonly blockId: string;
  readonly type: protocol.BlockStart["type"];
  /** Its deltas joined. For a tool use, that is the JSON of its input. */
  text: string;
  state: "open" | "stopped" | "aborted";
  /** Present on a tool use. */
  readonly tool?: ToolView;
}

export interface ToolView {
  readonly toolCallId: string;
  readonly name: string;
  /** It is "waiting" while its input streams, and for approval. */
  status: "waiting" | "running" | protocol.ToolStatus;
  title?: string;
  input?: Record<string, unknown>;
  /** A command's output so far. */
  output: string;
  /** The result. */
  content?: protocol.Part[];
  diff?: protocol.Diff;
  /** Each file that a patch or a subagent changed. */
  diffs?: protocol.Diff[];
}

/** A turn assembled from its notifications: what a screen should show. */
export class TurnView {
  id?: string;
  /** The user's message, the steers and the finished replies, in order. */
  readonly messages: MessageView[] = [];
  /** In the order of their start, without those of calls that failed. */
  blocks: BlockView[] = [];
  /** The model of the latest call. */
  model?: string;
  /** Present from a failure until the next call starts. */
  retry?: protocol.CallRetry;
  readonly warnings: protocol.SessionWarning[] = [];
  /** Its retries, fallbacks and warnings, oldest first. */
  notices: protocol.Notice[] = [];
  /** The turn that this one goes on from, after the session's retry(). */
  retries?: string;
  /** The latest plan that the model wrote in this turn. */
  plan?: protocol.PlanStep[];
  stopReason?: protocol.StopReason;
  error?: protocol.ErrorObject;
  /** The notification that ended the turn. A stored turn has none. */
  end?: protocol.TurnEnd;
  /** How many of the blocks belong to earlier calls. */
  private settled = 0;

  /** To join a turn, pass `running` from session/get, and apply the notifications after that result's `seq`. */
  constructor(running?: protocol.Running) {
    if (running) this.join(running);
  }

  /** Returns a view of each turn on a page of session/get, oldest first. The last may still be running. */
  static ofHistory({ messages, turns, running }: protocol.GetResult): TurnView[] {
    const views = new Map<string, TurnView>();
    const viewOf = (id: string): TurnView => {
      const view = views.get(id) ?? Object.assign(new TurnView(), { id });
      views.set(id, view);
      return view;
    };
    // A failed retry has no message, so only the list of turns knows its place.
    for (const { turnId, stopReason, error, retries, notices = [] } of turns) {
      Object.assign(viewOf(turnId), { stopReason, error, retries, notices: [...notices] });
    }
    for (const message of messages) viewOf(message.turnId).restore(message);
    for (const { turnId } of turns) viewOf(turnId).abandon();
    if (running) viewOf(running.turnId).join(running);
    return [...views.values()];
  }

  /** Returns a session's views after one of its notifications. After a redo, read the history again instead. */
  static follow(views: readonly TurnView[], notification: Notification): TurnView[] {
    const { method, params } = notification;
    if (method === "session/rewound" && !params.redo) return views.filter((view) => !params.turnIds.some((id) => id === view.id));
    if (method === "turn/start" && !params.parent) {
      const view = new TurnView();
      view.apply(notification);
      return [...views, view];
    }
    views.findLast((view) => view.id === params.turnId)?.apply(notification);
    return [...views];
  }

  /** The text blocks, with a blank line between them. */
  get text(): string {
    return this.blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
  }

  apply({ method, params }: Notification): void {
    switch (method) {
      case "turn/start":
        this.id = params.turnId;
        this.retries = params.retries;
        this.hear(params.content, now());
        break;
      case "turn/steered":
        this.hear(params.content, now());
        break;
      case "call/start":
        this.model = params.model;
        this.retry = undefined;
        break;
      case "block/start":
        this.open(params, "", "open");
        break;
      case "block/delta":
        this.withBlock(params, (block) => (block.text += params.delta));
        break;
      case "block/stop":
        this.withBlock(params, (block) => {
          block.state = "stopped";
          if (params.input) block.text = JSON.stringify(params.input); // The server has repaired it.
        });
        break;
      case "block/abort":
        this.withBlock(params, abort);
        break;
      case "call/end":
        // The history lacks a failed call's blocks, whether or not a retry follows.
        if (params.finishReason === "error") this.blocks = this.blocks.slice(0, this.settled);
        this.model = params.model;
        this.endReply(params.model, now());
        break;
      case "call/retry":
        this.blocks = this.blocks.filter((block) => !params.discardedBlockIds.includes(block.blockId));
        this.settled = this.blocks.length;
        this.notices.push({
          type: params.model === (this.retry ?? this).model ? "retry" : "fallback",
          code: params.reason,
          message: params.message,
          model: params.model,
          createdAt: now(),
        });
        this.retry = params;
        break;
      case "tool/start":
        this.withTool(params, (tool) => Object.assign(tool, { status: "running", title: params.title, input: params.input }));
        break;
      case "tool/output":
        this.withTool(params, (tool) => (tool.output += params.delta));
        break;
      case "tool/end": {
        const { status, content, diff, diffs } = params;
        this.withTool(params, (tool) => Object.assign(tool, { status, content, diff, diffs }));
        break;
      }
      case "plan/updated":
        this.plan = params.steps;
        break;
      case "session/warning":
        this.warnings.push(params);
        this.notices.push({ type: "warning", code: params.code, message: params.message, createdAt: now() });
        break;
      case "turn/end":
        this.retry = undefined;
        this.end = params;
        this.stopReason = params.stopReason;
        this.error = params.error;
        break;
    }
  }

  /** Closes whatever is still under way, for a turn whose server died. */
  abandon(): void {
    this.retry = undefined;
    for (const block of this.blocks) {
      if (block.state === "open") abort(block);
      if (block.tool?.status === "waiting" || block.tool?.status === "running") block.tool.status = "cancelled";
    }
  }

  private join({ turnId, blocks, notices = [] }: protocol.Running): void {
    this.id = turnId;
    this.notices = [...notices];
    for (const block of blocks) {
      this.open(block, block.text, block.done ? "stopped" : "open");
      if (block.aborted) this.withBlock(block, abort);
    }
  }

  private hear(content: protocol.Part[], createdAt?: string): void {
    // The server also writes to the model as the user.
    if (content.every((part) => part.type === "text" && part.synthetic)) return;
    this.messages.push({ role: "user", createdAt, content, blocks: [] });
  }

  private endReply(model?: string, createdAt?: string): void {
    const blocks = this.blocks.slice(this.settled);
    if (blocks.length > 0) this.messages.push({ role: "assistant", createdAt, content: [], blocks, model });
    this.settled = this.blocks.length;
  }

  private restore({ role, content, turnId, model, createdAt }: protocol.Message): void {
    if (role === "user") {
      this.hear(content, createdAt);
      return;
    }
    for (const part of content) {
      // The history keeps no ids of blocks.
      const block = { blockId: `${turnId}/${this.blocks.length}`, state: "stopped" } as const;
      if (part.type === "text" || part.type === "thinking") {
        this.blocks.push({ ...block, type: part.type, text: part.text });
      } else if (part.type === "tool_use") {
        const { toolCallId, name, title, input } = part;
        const tool: ToolView = { toolCallId, name, title, input, status: "waiting", output: "" };
        this.blocks.push({ ...block, type: part.type, text: JSON.stringify(input), tool });
      } else if (part.type === "tool_result") {
        const status = part.status ?? (part.isError ? "error" : "ok");
        this.withTool(part, (tool) => Object.assign(tool, { status, content: part.content, diff: part.diff }));
      }
    }
    this.model = model ?? this.model;
    this.endReply(model, createdAt);
  }

  private open(start: protocol.BlockStart | protocol.RunningBlock, text: string, state: BlockView["state"]): void {
    const { blockId, type, toolCallId, name = "" } = start;
    const tool: ToolView | undefined = toolCallId ? { toolCallId, name, status: "waiting", output: "" } : undefined;
    this.blocks.push({ blockId, type, text, state, tool });
  }

  private withBlock({ blockId }: { blockId: string }, change: (block: BlockView) => unknown): void {
    const block = this.blocks.findLast((block) => block.blockId === blockId);
    if (block) change(block);
  }

  private withTool({ toolCallId }: { toolCallId: string }, change: (tool: ToolView) => unknown): void {
    const tool = this.blocks.findLast((block) => block.tool?.toolCallId === toolCallId)?.tool;
    if (tool) change(tool);
  }
}

/** A tool use that was cut short never runs, and gets no tool/end. */
function abort(block: BlockView): void {
  block.state = "aborted";
  if (block.tool) block.tool.status = "cancelled";
}

function now(): string {
  return new Date().toISOString();
}
