import { basename } from "node:path";
import * as vscode from "vscode";
import type { ApproveParams, Decision } from "yoi-client";
import type { Transcript } from "./transcript";

type Side = "oldText" | "newText";

/** Only a diff of the first scheme has buttons to allow and deny it. */
const proposed = "yoi-proposal";
const made = "yoi-edit";

/** For this long after the questions change, a yes was probably meant for the one before. */
const settleMs = 750;

/** The open questions, and the diffs of edits in the editor's own diff view. */
export class Review implements vscode.TextDocumentContentProvider {
  private readonly questions = new Map<string, (decision: Decision) => void>();
  private settling?: NodeJS.Timeout;

  constructor(private readonly transcript: Transcript) {}

  register(): vscode.Disposable[] {
    return [proposed, made].map((scheme) => vscode.workspace.registerTextDocumentContentProvider(scheme, this));
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.transcript.diffs.get(uri.query)?.[uri.fragment as Side] ?? "";
  }

  async ask({ toolCallId: id, title, diff }: ApproveParams, signal: AbortSignal): Promise<Decision> {
    const answered = new Promise<Decision>((resolve) => this.questions.set(id, resolve));
    signal.addEventListener("abort", () => this.answer("deny", id));
    if (diff) this.transcript.diffs.set(id, diff);
    this.transcript.tool(id, { status: "asking", title, hasDiff: !!diff });
    this.announce();
    const decision = await answered;
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
    const own = tabs.filter(({ input }) => input instanceof vscode.TabInputTextDiff && input.modified.query === id);
    await vscode.window.tabGroups.close(own, true);
    return decision;
  }

  /** Answers the question about a tool call, or else the one in the active editor, or else the oldest. */
  answer(decision: Decision, id = this.current()): void {
    const resolve = this.questions.get(id);
    if (!resolve || (decision !== "deny" && this.transcript.status.settling)) return;
    this.questions.delete(id);
    this.announce();
    resolve(decision);
  }

  async show(id: string): Promise<void> {
    const diff = this.transcript.diffs.get(id);
    if (!diff) return;
    const scheme = this.questions.has(id) ? proposed : made;
    const side = (fragment: Side) => vscode.Uri.file(diff.path).with({ scheme, query: id, fragment });
    const title = `${basename(diff.path)} (${scheme === proposed ? "proposed" : "edited"})`;
    const options = { preserveFocus: true, preview: false };
    await vscode.commands.executeCommand("vscode.diff", side("oldText"), side("newText"), title, options);
  }

  private current(): string {
    const uri = vscode.window.activeTextEditor?.document.uri;
    return uri?.scheme === proposed ? uri.query : ([...this.questions.keys()][0] ?? "");
  }

  private announce(): void {
    void vscode.commands.executeCommand("setContext", "yoi.asking", this.questions.size > 0);
    clearTimeout(this.settling);
    this.transcript.update({ settling: true });
    this.settling = setTimeout(() => this.transcript.update({ settling: false }), settleMs);
  }
}
