import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import type { ApproveParams, ApproveResult, AskParams, OptionID } from "yoi-client";
import { unseenBy } from "./buffers";
import { type Diffs, diffsOf } from "./diffs";
import type { Item } from "./messages";
import type { Screen } from "./screen";
import { shortPath } from "./workspace";

/** For this long after the approvals change, a yes was probably meant for the one before. */
const settleMs = 750;

const ruleKeys: Record<OptionID, string> = {
  prefix: "permissions.allow_commands",
  edits: "permissions.allow_paths",
  folder: "permissions.allow_read_paths",
  host: "sandbox.allow_hosts",
};

/** Says what an answer adds to config.toml, if anything. */
export function savedRule({ options = [] }: ApproveParams, { option, save }: ApproveResult): string | undefined {
  const chosen = save ? options.find(({ id }) => id === option) : undefined;
  return chosen && `Added to \`${ruleKeys[chosen.id]}\` in config.toml, for all sessions: ${chosen.label}`;
}

interface Open<Params, Answer> {
  params: Params;
  resolve: (answer: Answer) => void;
}

/** The approvals and questions that wait for the user. They have ids of their own, as one tool call may raise several. */
export class Review {
  settling = false;
  private readonly approvals = new Map<string, Open<ApproveParams, ApproveResult>>();
  private readonly questions = new Map<string, Open<AskParams, string[] | undefined>>();
  private timer?: NodeJS.Timeout;

  constructor(
    private readonly screen: Screen,
    private readonly diffs: Diffs,
  ) {}

  get items(): Item[] {
    const approvals = [...this.approvals].map(([id, { params }]): Item => {
      const { title, reason, subagent, name, options = [] } = params;
      const diffs = diffsOf(params).map(({ path }) => shortPath(path));
      return { id, kind: "approval", title, reason, agent: subagent?.agent, diffs, options, unsaved: unseenBy(name) };
    });
    const questions = [...this.questions].map(([id, { params }]): Item => {
      return { id, kind: "questions", title: params.title, questions: params.questions };
    });
    return [...approvals, ...questions];
  }

  isAskingAbout(toolCallId: string): boolean {
    return [...this.approvals.values(), ...this.questions.values()].some(
      ({ params }) => params.toolCallId === toolCallId,
    );
  }

  async approve(params: ApproveParams, signal: AbortSignal): Promise<ApproveResult> {
    const id = randomUUID();
    const answered = new Promise<ApproveResult>((resolve) => this.approvals.set(id, { params, resolve }));
    signal.addEventListener("abort", () => this.decide({ decision: "deny" }, id));
    this.settle();
    this.screen.beckon("Yoi needs your approval.");
    if (this.approvals.size === 1) this.offerDiff();
    const answer = await answered;
    const inDiff = !signal.aborted && this.diffs.activeProposal === id;
    await this.diffs.closeProposal(id);
    // The focus would fall to some other editor, where neither the keys nor the next diff could follow.
    if (inDiff && !this.screen.focused) await this.screen.focus();
    this.offerDiff();
    return answer;
  }

  /** Answers an approval: the given one, or else the one in the active tab, or else the oldest. */
  decide(answer: ApproveResult, id = this.diffs.activeProposal ?? this.oldest): void {
    const approval = this.approvals.get(id);
    if (!approval || (answer.decision !== "deny" && this.settling)) return;
    this.approvals.delete(id);
    this.settle();
    approval.resolve(answer);
  }

  ask(params: AskParams, signal: AbortSignal): Promise<string[] | undefined> {
    const id = randomUUID();
    signal.addEventListener("abort", () => this.answer(id));
    this.screen.draw();
    this.screen.beckon("Yoi has a question.");
    return new Promise((resolve) => this.questions.set(id, { params, resolve }));
  }

  answer(id: string, answers?: string[]): void {
    this.questions.get(id)?.resolve(answers);
    this.questions.delete(id);
    this.screen.draw();
  }

  async showDiff(id: string, index: number): Promise<void> {
    const diff = diffsOf(this.approvals.get(id)?.params ?? {})[index];
    if (diff) await this.diffs.show(id, diff, "proposed");
  }

  private get oldest(): string {
    return this.approvals.keys().next().value ?? "";
  }

  private offerDiff(): void {
    // Otherwise it would cover the editor in which the user may be typing.
    if (this.screen.focused) void this.showDiff(this.oldest, 0);
  }

  private settle(): void {
    void vscode.commands.executeCommand("setContext", "yoi.asking", this.approvals.size > 0);
    clearTimeout(this.timer);
    this.settling = true;
    this.screen.draw();
    this.timer = setTimeout(() => {
      this.settling = false;
      this.screen.draw();
    }, settleMs);
  }
}
