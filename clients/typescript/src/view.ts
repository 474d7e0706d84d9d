import type * as protocol from "./protocol.js";

/** A test of `method` narrows the type of `params`. */
export type Notification = {
  [M in keyof protocol.Notifications]: { method: M; params: protocol.Notifications[M] };
}[keyof protocol.Notifications];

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
}

/** A turn assembled from its notifications: what a screen should show. */
export class TurnView {
  /** In the order of their start, without those of calls that failed. */
  blocks: BlockView[] = [];
  /** The model of the latest call. */
  model?: string;
  /** Present from a failure until the next call starts. */
  retry?: protocol.CallRetry;
  readonly warnings: protocol.SessionWarning[] = [];
  /** Present once the turn is over. */
  end?: protocol.TurnEnd;
  /** How many of the blocks belong to earlier calls. */
  private settled = 0;

  /** To join a turn, pass `running` from session/get, and apply the notifications after that result's `seq`. */
  constructor(running?: protocol.Running) {
    for (const block of running?.blocks ?? []) {
      this.open(block, block.text, block.done ? "stopped" : "open");
      if (block.aborted) this.withBlock(block, abort);
    }
  }

  /** The text blocks, with a blank line between them. */
  get text(): string {
    return this.blocks.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
  }

  apply({ method, params }: Notification): void {
    switch (method) {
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
        this.withBlock(params, (block) => (block.state = "stopped"));
        break;
      case "block/abort":
        this.withBlock(params, abort);
        break;
      case "call/end":
        // The history lacks a failed call's blocks, whether or not a retry follows.
        if (params.finishReason === "error") this.blocks = this.blocks.slice(0, this.settled);
        this.settled = this.blocks.length;
        break;
      case "call/retry":
        this.blocks = this.blocks.filter((block) => !params.discardedBlockIds.includes(block.blockId));
        this.settled = this.blocks.length;
        this.retry = params;
        break;
      case "tool/start":
        this.withTool(params, (tool) => Object.assign(tool, { status: "running", title: params.title, input: params.input }));
        break;
      case "tool/output":
        this.withTool(params, (tool) => (tool.output += params.delta));
        break;
      case "tool/end":
        this.withTool(params, (tool) => Object.assign(tool, { status: params.status, content: params.content, diff: params.diff }));
        break;
      case "session/warning":
        this.warnings.push(params);
        break;
      case "turn/end":
        this.retry = undefined;
        this.end = params;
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
