import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { RewindResult, Uncovered } from "yoi-client";
import { attachmentsOf, refreshed, textOf } from "./attachments";
import type { Chat } from "./chat";
import type { Message } from "./draft";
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

/** Taking turns back, and bringing them back again. */
export class Undo {
  /** The messages that undoing has put in the input, by their turn. */
  private readonly returned = new Map<string, Message>();

  constructor(private readonly chat: Chat) {}

  async undo(): Promise<void> {
    const { chat } = this;
    const session = await chat.session();
    if (!session || chat.transcript.turns.length === 0) throw new Error("There is no turn to undo.");
    if (chat.busy) {
      const question = "Stop the running turn? You can then see what undoing it restores.";
      if (!(await vscode.window.showWarningMessage(question, { modal: true }, "Stop"))) return;
      await session.cancel();
    }
    const plan = await session.rewind({ commands: true, dryRun: true });
    const quote = textOf(plan.content)
      .replace(/\s+/g, " ")
      .replace(/^(.{100}).+/u, "$1…");
    const detail = [...(quote ? [`“${quote}”`] : []), ...describe(plan, "will be")].join("\n\n");
    const answers = plan.restored.length > 0 ? ["Undo", "Undo, but Keep Files"] : ["Undo"];
    const answer = await vscode.window.showWarningMessage("Undo the last turn?", { modal: true, detail }, ...answers);
    if (!answer) return;

    const result = await session.rewind({ turnId: plan.turnId, commands: answer === "Undo" });
    const message = { text: textOf(result.content), attached: attachmentsOf(result.content).map(refreshed) };
    this.returned.set(result.turnId, message);
    chat.draft.restore([message]);
    await this.report(["The turn is undone.", ...describe(result, "was")], true);
  }

  async redo(): Promise<void> {
    const session = await this.chat.session();
    if (!session || this.chat.busy) throw new Error("There is no undone turn to bring back.");
    const result = await session.redo();
    const message = this.returned.get(result.turnId);
    if (message) this.chat.draft.withdraw(message);
    await this.report(["The turn is back.", ...describe(result, "was")], false);
  }

  private async report(lines: string[], undone: boolean): Promise<void> {
    await this.chat.screen.focus();
    await this.chat.load();
    this.chat.transcript.dismiss();
    this.chat.transcript.note("note", lines.join("\n"), undone ? [{ label: "Redo", command: "redo" }] : []);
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
