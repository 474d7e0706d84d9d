import { randomUUID } from "node:crypto";
import { basename } from "node:path";
import type { Diff, FilePartInput, Message, Notification, Part, StopReason, ToolEnd } from "yoi-client";
import type { Fix, Item, Status, Tool } from "./messages";

/** How much of a running command's output is kept. */
const liveOutput = 20_000;

const stops: Partial<Record<StopReason, string>> = {
  cancelled: "Stopped.",
  length: "The reply reached the model's output limit.",
  content_filter: "The provider's content filter stopped the reply.",
  max_steps: "The turn reached its limit of calls. Send a message to go on.",
  budget: "The budget is spent.",
};

export function fileLabel({ path, startLine, endLine }: FilePartInput): string {
  return basename(path) + (startLine ? `:${startLine}-${endLine ?? startLine}` : "");
}

export function textOf(content: Part[]): string {
  return content.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
}

/** A session as the chat shows it. An item is replaced whenever it changes, so identity tells what to redraw. */
export class Transcript {
  /** By the id of their block or tool call, in order. */
  readonly items = new Map<string, Item>();
  readonly diffs = new Map<string, Diff>();
  status: Status = {};

  constructor(private readonly changed: () => void) {}

  reset(messages: Message[], status: Status): void {
    this.items.clear();
    this.diffs.clear();
    this.status = status;
    for (const { role, content } of messages) {
      if (role === "user") this.user(content);
      else for (const part of content) this.stored(part);
    }
    this.changed();
  }

  note(kind: "note" | "error", text: string, fixes?: Fix[]): void {
    this.put({ id: randomUUID(), kind, text, fixes });
  }

  update(news: Status): void {
    const quota = news.model && news.model !== this.status.model ? undefined : this.status.quota;
    this.status = { ...this.status, ...news, quota: news.quota ?? quota };
    this.changed();
  }

  tool(id: string, change: Partial<Tool>): void {
    const tool = this.items.get(id);
    if (tool?.kind === "tool") this.put({ ...tool, ...change });
  }

  /** Ends what a cut reply or a dead server left unfinished. */
  abandonTools(): void {
    for (const item of this.items.values()) {
      if (item.kind === "tool" && ["waiting", "asking", "running"].includes(item.status)) {
        this.tool(item.id, { status: "cancelled" });
      }
    }
  }

  apply({ method, params }: Notification): void {
    switch (method) {
      case "turn/start":
      case "turn/steered":
        this.user(params.content);
        this.update({ busy: true });
        break;
      case "block/start":
        if (params.type !== "tool_use") this.put({ id: params.blockId, kind: params.type, text: "" });
        else this.announce(params.toolCallId ?? params.blockId, params.name);
        break;
      case "block/delta":
        if (params.type !== "input_json") this.append(params.blockId, params.delta, Infinity);
        break;
      case "tool/start":
        this.tool(params.toolCallId, { status: "running", title: params.title });
        break;
      case "tool/output":
        this.append(params.toolCallId, params.delta, liveOutput);
        break;
      case "tool/end":
        this.result(params);
        break;
      case "call/start":
      case "call/end":
      case "session/compacted":
      case "session/updated":
        this.update(params);
        break;
      case "call/retry":
        for (const id of params.discardedBlockIds) this.items.delete(id);
        this.abandonTools();
        this.note("note", `${params.message.replace(/\.$/, "")}. Trying ${params.model}.`);
        break;
      case "session/warning":
        this.note("note", params.message);
        break;
      case "turn/end":
        this.end(stops[params.stopReason]);
    }
  }

  end(reason?: string): void {
    if (reason) this.note("note", reason);
    this.abandonTools();
    this.update({ busy: false });
  }

  private put(item: Item): void {
    this.items.set(item.id, item);
    this.changed();
  }

  private append(id: string, delta: string, limit: number): void {
    const item = this.items.get(id);
    if (item) this.put({ ...item, text: (item.text + delta).slice(-limit) });
  }

  private user(content: Part[]): void {
    const text = textOf(content);
    const files = content.flatMap((p) => (p.type === "file" ? [fileLabel(p)] : p.type === "image" ? ["image"] : []));
    if (text || files.length > 0) this.put({ id: randomUUID(), kind: "user", text, files });
  }

  private announce(id: string, title = "tool"): void {
    this.put({ id, kind: "tool", title, status: "waiting", text: "" });
  }

  private result({
    toolCallId,
    status,
    content,
    diff,
  }: Pick<ToolEnd, "toolCallId" | "status" | "content" | "diff">): void {
    if (diff) this.diffs.set(toolCallId, diff);
    this.tool(toolCallId, { status, text: textOf(content), hasDiff: !!diff });
  }

  private stored(part: Part): void {
    if (part.type === "tool_use") this.announce(part.toolCallId, part.title);
    else if (part.type === "tool_result")
      this.result({ ...part, status: part.status ?? (part.isError ? "error" : "ok") });
    else if (part.type === "text" || part.type === "thinking")
      this.put({ id: randomUUID(), kind: part.type, text: part.text });
  }
}
