import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { RewindResult, Session, Message as Stored, Uncovered } from "yoi-client";
import { attachmentsOf, chipOf, refreshed, textOf } from "./attachments";
import type { Chat } from "./chat";
import { joined, type Message } from "./draft";
import { stopFirst } from "./turns";
import { shortPath } from "./workspace";

const listed = 12;

function list(heading: string, lines: string[]): string[] {
  if (lines.length === 0) return [];
  const more = lines.length > listed ? [`and ${lines.length - listed} more`] : [];
  return [[heading, ...lines.slice(0, listed), ...more].join("\n• ")];
}

function reasons(uncovered: Uncovered[]): string[] {
  return uncovered.map(({ path, reason }) => (path ? `${shortPath(path)}: ${reason}` : reason));
}

type Outcome = Pick<RewindResult, "restored" | "conflicts"> & Partial<RewindResult>;

function describe({ restored, conflicts, left = [], uncovered = [] }: Outcome, verb: "will be" | "was"): string[] {
  const unrestored = left.filter((path) => !conflicts.includes(path) && !uncovered.some((file) => file.path === path));
  return [
    ...(restored.length > 0 ? list(`This ${verb} restored:`, restored.map(shortPath)) : [`No file ${verb} restored.`]),
    ...list("This has changed since, and stays as it is:", conflicts.map(shortPath)),
    ...list("This stays as it is:", [...unrestored.map(shortPath), ...reasons(uncovered)]),
  ];
}

/** Reads what the user sent in a turn and in those after it, which may begin before the pages that are shown. */
async function sentSince(session: Session, turnId: string): Promise<Message[]> {
  const history: Stored[] = [];
  const start = () => history.findIndex((message) => message.turnId === turnId);
  let cursor: string | undefined;
  do {
    const page = await session.get({ cursor });
    history.unshift(...page.messages);
    cursor = page.nextCursor;
  } while (cursor && start() <= 0);
  return (start() < 0 ? [] : history.slice(start()))
    .filter(({ role }) => role === "user")
    .map(({ content }) => ({ text: textOf(content), attached: attachmentsOf(content).map(refreshed) }))
    .filter(({ text, attached }) => text || attached.length > 0);
}

function quote({ text, attached }: Message): string {
  const start = text.replace(/\s+/g, " ").replace(/^(.{100}).+/u, "$1…");
  return [...(start ? [`“${start}”`] : []), ...attached.map((part) => chipOf(part).label)].join(", ");
}

interface Undone {
  /** What went back to the input. */
  message: Message;
  /** The turn that was then the last. Whenever it is the last again, this one is the next to redo. */
  follows?: string;
}

/** Taking turns back, and bringing them back again. */
export class Undo {
  /** By turn. */
  private readonly undone = new Map<string, Undone>();

  constructor(private readonly chat: Chat) {}

  async undo(): Promise<void> {
    const { chat } = this;
    const session = await chat.session();
    if (!session || chat.transcript.turns.length === 0) throw new Error("There is no turn to undo.");
    if (!(await stopFirst(chat, "Stop the running turn? You can then see what undoing it restores."))) return;
    const plan = await session.rewind({ commands: true, dryRun: true });
    const sent = await sentSince(session, plan.turnId);
    const detail = [...list("This returns to the input:", sent.map(quote)), ...describe(plan, "will be")].join("\n\n");
    const answers = plan.restored.length > 0 ? ["Undo", "Undo, but Keep Files"] : ["Undo"];
    const answer = await vscode.window.showWarningMessage("Undo the last turn?", { modal: true, detail }, ...answers);
    if (!answer) return;

    chat.transcript.dismiss(); // An earlier Redo button is out of date from here on.
    const result = await session.rewind({ turnId: plan.turnId, commands: answer === "Undo" });
    const message = joined(sent);
    chat.draft.restore([message]);
    await this.reload();
    this.undone.set(result.turnId, { message, follows: chat.transcript.turns.at(-1)?.id });
    this.report(["The turn is undone.", ...describe(result, "was")], true);
  }

  async redo(): Promise<void> {
    const session = await this.chat.session();
    if (!session || this.chat.busy) throw new Error("There is no undone turn to bring back.");
    const result = await session.redo();
    const undone = this.undone.get(result.turnId);
    this.undone.delete(result.turnId);
    if (undone) this.chat.draft.withdraw(undone.message);
    await this.reload();
    const last = this.chat.transcript.turns.at(-1)?.id;
    const more = [...this.undone.values()].some(({ follows }) => follows === last);
    this.report(["The turn is back.", ...describe(result, "was")], more);
  }

  private async reload(): Promise<void> {
    await this.chat.screen.focus();
    await this.chat.load();
  }

  private report(lines: string[], canRedo: boolean): void {
    this.chat.transcript.dismiss();
    this.chat.transcript.note("note", lines.join("\n"), canRedo ? [{ label: "Redo", command: "redo" }] : []);
  }
}

/** Shows a turn's net change, by default the last one's. */
export async function showChanges(chat: Chat, turnId?: string): Promise<void> {
  const session = await chat.session();
  if (!session || chat.transcript.turns.length === 0) throw new Error("There is no turn yet.");
  const { diffs, uncovered } = await session.changes(turnId);
  const notes = diffs.flatMap(({ path, note }) => (note ? [{ path, reason: note }] : []));
  const [unshown] = list("The diff does not show this:", reasons([...notes, ...uncovered]));
  if (unshown ?? diffs.length === 0) chat.transcript.note("note", unshown ?? "That turn changed no file.");
  if (diffs.length > 0) await chat.diffs.showAll(randomUUID(), diffs, "Yoi's changes");
}
