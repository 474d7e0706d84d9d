import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Notification } from "yoi-client";
import { type Attachment, attachmentsOf, textOf } from "./attachments";
import { withoutPrepended } from "./messages";
import type { Screen } from "./screen";

export interface Message {
  text: string;
  attached: Attachment[];
}

export interface Waiting extends Message {
  id: string;
  /** The turn that it starts. */
  turnId?: string;
  /** Says that it is offered to the running turn. */
  steers?: boolean;
}

/** Makes one message of several, each starting on a new line. */
export function joined(messages: Message[]): Message {
  const texts = messages.map(({ text }) => text).filter(Boolean);
  return { text: texts.join("\n"), attached: messages.flatMap(({ attached }) => attached) };
}

const saveMs = 300;

/** All that the user wrote and the server has not stored. It is kept in a file, to outlive the window. */
export class Draft implements Message {
  text = "";
  attached: Attachment[] = [];
  /** Sent, and not yet in the history. */
  waiting: Waiting[] = [];
  private saving?: NodeJS.Timeout;

  constructor(
    private readonly file: string,
    private readonly screen: Screen,
  ) {
    try {
      this.merge(JSON.parse(readFileSync(file, "utf8")) as Message[]);
    } catch {
      // There is no draft yet.
    }
  }

  type(text: string): void {
    this.text = text;
    this.saveSoon();
  }

  attach(parts: Attachment[]): void {
    const fresh = parts.filter((part) => !this.attached.some((other) => isDeepStrictEqual(part, other)));
    this.attached = [...this.attached, ...fresh];
    this.changed();
  }

  detach(index: number): void {
    this.attached = this.attached.toSpliced(index, 1);
    this.changed();
  }

  /** Makes a waiting message of the text and the attachments. */
  submit(text: string): Waiting {
    const message = { id: randomUUID(), text, attached: this.attached };
    this.waiting.push(message);
    this.attached = [];
    this.changed();
    return message;
  }

  /** Returns those of the messages that still wait to the input. */
  giveBack(messages: Waiting[]): void {
    const unsent = this.waiting.filter((message) => messages.includes(message));
    this.forget(unsent);
    this.restore(unsent);
  }

  restore(messages: Message[]): void {
    this.screen.post({ type: "prepend", text: this.merge(messages) });
    this.changed();
  }

  /** Takes a restored message out again, unless the user has changed it. */
  withdraw({ text, attached }: Message): void {
    const rest = withoutPrepended(this.text, text);
    if (rest === undefined) return;
    this.text = rest;
    this.attached = this.attached.filter((part) => !attached.includes(part));
    this.screen.post({ type: "withdraw", text });
    this.changed();
  }

  /** Learns what became of the waiting messages. The server takes steers in the order of their sending. */
  apply({ method, params }: Notification): void {
    const steers = this.waiting.filter((message) => message.steers);
    if (method === "turn/start") this.forget(this.waiting.filter(({ turnId }) => turnId === params.turnId));
    else if (method === "turn/end") this.giveBack(steers.slice(0, params.unsent.length));
    else if (method === "turn/steered" && (textOf(params.content) || attachmentsOf(params.content).length > 0)) {
      this.forget(steers.slice(0, 1));
    }
  }

  save(): void {
    clearTimeout(this.saving);
    this.saving = undefined;
    const messages = [...this.waiting, this].map(({ text, attached }) => ({ text, attached }));
    mkdirSync(dirname(this.file), { recursive: true });
    writeFileSync(this.file, JSON.stringify(messages), { mode: 0o600 });
  }

  /** Puts messages before the draft, and returns their text. */
  private merge(messages: Message[]): string {
    Object.assign(this, joined([...messages, this]));
    return joined(messages).text;
  }

  private forget(messages: Waiting[]): void {
    this.waiting = this.waiting.filter((message) => !messages.includes(message));
    this.changed();
  }

  private changed(): void {
    this.screen.draw();
    this.saveSoon();
  }

  private saveSoon(): void {
    this.saving ??= setTimeout(() => this.save(), saveMs);
  }
}
