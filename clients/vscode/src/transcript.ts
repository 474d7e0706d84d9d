import { type Diff, type GetResult, type Job, type Notification, TurnView } from "yoi-client";
import { unsavedHint } from "./buffers";
import { diffsOf } from "./diffs";
import { itemsOf, type Surroundings, toolItemId } from "./items";
import type { Fix, Item, Note, SessionStatus } from "./messages";

/** What is known of the session that the view shows. */
export class Transcript {
  turns: TurnView[] = [];
  status: SessionStatus = {};
  jobs: Job[] = [];
  private hasOlder = false;
  /** The extension's own remarks. They stand at the end, until the next turn. */
  private notes: Note[] = [];
  private readonly hints = new Map<string, string>();

  constructor(private readonly changed: () => void) {}

  get running(): boolean {
    const last = this.turns.at(-1);
    return !!last && !last.stopReason;
  }

  /** Shows pages of session/get, the newest first. */
  reset(pages: GetResult[], jobs: Job[] = []): void {
    const [newest] = pages;
    const all = pages.toReversed();
    const history = { messages: all.flatMap((page) => page.messages), turns: all.flatMap((page) => page.turns) };
    this.turns = newest ? TurnView.ofHistory({ ...newest, ...history }) : [];
    this.hasOlder = !!all[0]?.nextCursor;
    this.jobs = jobs;
    this.status = {};
    this.update(newest ?? {});
  }

  note(kind: Note["kind"], text: string, fixes?: Fix[]): void {
    this.notes = [...this.notes.filter((note) => note.text !== text), { kind, text, fixes }];
    this.changed();
  }

  /** Shows a note for as long as some work takes. */
  async noteDuring(text: string, work: Promise<void>): Promise<void> {
    this.note("note", text);
    await work.finally(() => {
      this.notes = this.notes.filter((note) => note.text !== text);
      this.changed();
    });
  }

  /** Removes the notes that offer a command, or all of them. */
  dismiss(command?: Fix["command"]): void {
    this.notes = this.notes.filter(({ fixes }) => command && !fixes?.some((fix) => fix.command === command));
    this.changed();
  }

  update(news: SessionStatus): void {
    const { model, permissionMode, sessionCostUsd, unpricedCalls, context, plan } = { ...this.status, ...news };
    this.status = { model, permissionMode, sessionCostUsd, unpricedCalls, context, plan };
    this.changed();
  }

  apply(notification: Notification): void {
    const { method, params } = notification;
    this.turns = TurnView.follow(this.turns, notification);
    if (method === "turn/start") this.dismiss();
    if (method === "session/warning" && !params.turnId) this.note("note", params.message);
    // This takes back the note that a rule was added.
    if (method === "session/warning" && params.code === "grant_not_saved") this.dismiss("config");

    const hint = unsavedHint(notification);
    if (hint && "toolCallId" in params) this.hints.set(params.toolCallId ?? "", hint);

    if (method === "session/updated" || method === "session/compacted") this.update(params);
    else if (method === "call/end") this.update({ ...params, model: this.status.model });
    else if (method === "tool/end") this.update(params.spending ?? {});
    else if (method === "plan/updated") this.update({ plan: params.steps });
    else if (method === "job/updated") this.jobs = [...this.jobs.filter((job) => job.jobId !== params.jobId), params];
    else if (method === "turn/end") this.turns.at(-1)?.abandon();
    this.changed();
  }

  /** Ends what a dead server left unfinished. */
  interrupt(): void {
    const last = this.turns.at(-1);
    last?.abandon();
    if (last) last.stopReason ??= "interrupted";
    this.jobs = [];
    this.changed();
  }

  items(isAskingAbout: Surroundings["isAskingAbout"]): Item[] {
    const { turns, hints } = this;
    return [
      ...(this.hasOlder ? [{ id: "older", kind: "older" } as const] : []),
      ...turns.flatMap((turn) => itemsOf(turn, { last: turn === turns.at(-1), hints, isAskingAbout })),
      ...this.notes.map((note) => ({ id: `note/${note.text}`, ...note })),
    ];
  }

  diffsOfItem(id: string): Diff[] {
    return this.turns.flatMap((turn) =>
      turn.blocks.flatMap(({ tool }) => (tool && toolItemId(turn, tool) === id ? diffsOf(tool) : [])),
    );
  }
}
