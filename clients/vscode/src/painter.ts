import { isDeepStrictEqual } from "node:util";
import { type Attachment, chipOf } from "./attachments";
import type { Chat } from "./chat";
import type { Item, Status, ToWebview } from "./messages";
import { filesNamedIn } from "./workspace";

function itemsOf({ transcript, review, draft }: Chat): Item[] {
  const waiting = draft.waiting.map(({ id, text, attached }): Item => {
    return { id, kind: "user", text, chips: attached.map(chipOf), waiting: true };
  });
  return [...transcript.items((id) => review.isAskingAbout(id)), ...waiting, ...review.items];
}

function statusOf({ transcript, review, allowance, busy }: Chat): Status {
  const { model } = transcript.status;
  const latest = transcript.turns.flatMap((turn) => turn.messages).findLast((message) => message.model)?.model;
  return {
    ...transcript.status,
    busy,
    settling: review.settling,
    answeredBy: latest === model ? undefined : latest,
    jobs: transcript.jobs.filter((job) => job.status === "running"),
    ...allowance.of(model),
  };
}

/** Remembers what one webview shows, so that it is sent only what has changed. */
export class Painter {
  private items = new Map<string, Item>();
  private attached?: Attachment[];

  changes(chat: Chat): ToWebview[] {
    const items = itemsOf(chat);
    const changed = items
      .filter((item) => !isDeepStrictEqual(item, this.items.get(item.id)))
      .map((item) => (item.kind === "text" ? { ...item, files: filesNamedIn(item.text) } : item));
    this.items = new Map(items.map((item) => [item.id, item]));
    const messages: ToWebview[] = [{ type: "draw", order: [...this.items.keys()], changed, status: statusOf(chat) }];

    const { attached } = chat.draft;
    if (attached !== this.attached) messages.push({ type: "attached", chips: attached.map(chipOf) });
    this.attached = attached;
    return messages;
  }
}
