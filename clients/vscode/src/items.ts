// Lays out the client library's view of a turn as entries of the log.
import type { BlockView, Notice, StopReason, ToolView, TurnView } from "yoi-client";
import { attachmentsOf, chipOf, textOf } from "./attachments";
import { diffsOf } from "./diffs";
import { fixesFor } from "./fixes";
import type { Fix, Item, Note } from "./messages";
import { shortPath } from "./workspace";

/** How much of a running command's output is shown. */
const liveOutput = 20_000;

const stops: Partial<Record<StopReason, string>> = {
  cancelled: "Stopped.",
  length: "The reply reached the model's output limit.",
  content_filter: "The provider's content filter stopped the reply.",
  max_steps: "The turn reached its limit of calls.",
  budget: "The turn stopped at a spending cap.",
  interrupted: "The server ended during this turn.",
  error: "The turn failed.",
};

export interface Surroundings {
  last: boolean;
  /** By tool call. */
  hints: ReadonlyMap<string, string>;
  isAskingAbout: (toolCallId: string) => boolean;
}

export function toolItemId(turn: TurnView, { toolCallId }: ToolView): string {
  return `${turn.id ?? ""}/tool/${toolCallId}`;
}

/** The ids are the same for a turn that is watched and one that is read later, so a reload redraws little. */
export function itemsOf(turn: TurnView, around: Surroundings): Item[] {
  const items: Item[] = [];
  const id = (kind: string, index = 0) => `${turn.id ?? ""}/${kind}/${index}`;
  let notices = 0;
  let blocks = 0;
  let author: string | undefined;

  const addBlocks = (added: BlockView[]) => {
    for (const { type, text, tool } of added) {
      const own = id("block", blocks++);
      if (tool) items.push(...toolItems(toolItemId(turn, tool), tool, around));
      else if (type !== "tool_use" && text.trim()) items.push({ id: own, kind: type, text });
    }
  };
  const addNotices = (until: number) => {
    for (const notice of turn.notices.slice(notices)) {
      if (Date.parse(notice.createdAt) > until) return;
      if (notice.type === "fallback") sign();
      items.push({ id: id("notice", notices++), kind: "note", text: noticeText(notice) });
    }
  };
  const sign = (changesOf?: string) => {
    if (author) items.push({ id: id("byline", blocks), kind: "byline", model: author, changesOf });
    author = undefined;
  };

  for (const [index, message] of turn.messages.entries()) {
    if (index > 0 || message.role !== "user") addNotices(Date.parse(message.createdAt ?? ""));
    if (message.role === "user") {
      const { content } = message;
      items.push({
        id: id("user", index),
        kind: "user",
        text: textOf(content),
        chips: attachmentsOf(content).map(chipOf),
      });
      continue;
    }
    if (message.model !== author) sign();
    author = message.model;
    addBlocks(message.blocks);
  }
  if (!turn.stopReason) {
    addNotices(Infinity);
    // These belong to the call in flight. If the server dies, the history will lack them.
    addBlocks(turn.blocks.slice(blocks));
    return items;
  }
  sign(turn.blocks.some(mayChangeFiles) ? turn.id : undefined);
  addNotices(Infinity);
  const end = ending(turn, turn.stopReason, around.last);
  return end ? [...items, { id: id("end"), ...end }] : items;
}

function toolItems(id: string, tool: ToolView, { hints, isAskingAbout }: Surroundings): Item[] {
  const { toolCallId, name, title = name, status, content, output } = tool;
  // The card that asks stands in for it.
  if ((status === "waiting" || name === "question") && isAskingAbout(toolCallId)) return [];
  const text = content ? textOf(content) : output.slice(-liveOutput);
  const diffs = diffsOf(tool).map(({ path }) => shortPath(path));
  return [{ id, kind: "tool", title, status, text, diffs, hint: hints.get(toolCallId) }];
}

function mayChangeFiles({ tool }: BlockView): boolean {
  const writers = ["edit", "write", "apply_patch", "shell", "task"];
  return !!tool && tool.status !== "denied" && writers.includes(tool.name);
}

function noticeText({ type, message, model = "" }: Notice): string {
  return type === "warning" ? message : `${message.replace(/\.$/, "")}. Trying ${model}.`;
}

function ending({ id, error }: TurnView, reason: StopReason, last: boolean): Note | undefined {
  const text = error?.message ?? stops[reason];
  if (!text) return undefined;
  const retry: Fix = { label: "Retry", command: "retry", argument: id };
  const fixes = last ? [...fixesFor(reason === "budget" ? reason : error?.data?.kind), retry] : [];
  return { kind: reason === "cancelled" ? "note" : "error", text, fixes };
}
