import { join } from "node:path";
import * as vscode from "vscode";
import {
  type Announcement,
  type ApproveParams,
  type ApproveResult,
  type Exit,
  type GetResult,
  type Notification,
  type Session,
  type Settings,
  YoiError,
} from "yoi-client";
import { Allowance } from "./allowance";
import { readFile, writeFile } from "./buffers";
import { Connection, MissingServer } from "./connection";
import { Diffs } from "./diffs";
import { Draft } from "./draft";
import { fixesFor } from "./fixes";
import { Review, savedRule } from "./review";
import type { Screen } from "./screen";
import { Transcript } from "./transcript";
import { folder } from "./workspace";

export type Choices = Pick<Settings, "model" | "permissionMode">;

function isKind(error: unknown, ...kinds: YoiError["kind"][]): boolean {
  return error instanceof YoiError && kinds.includes(error.kind);
}

/** Which session the view shows, and its tie to the server. A new session is stored only with its first message. */
export class Chat {
  readonly transcript = new Transcript(() => this.screen.draw());
  readonly diffs = new Diffs();
  readonly review: Review;
  readonly draft: Draft;
  readonly connection = new Connection({
    readFile,
    writeFile,
    approve: (params, signal) => this.approve(params, signal),
    ask: (params, signal) => this.review.ask(params, signal),
    notification: (notification) => this.receive(notification),
    announcement: (announcement) => this.hear(announcement),
    crash: (exit) => this.crashed(exit),
  });
  readonly allowance = new Allowance(
    () => this.connection.get(),
    () => this.screen.draw(),
  );
  compacting = false;
  /** What the next new session starts with. The model holds for later ones too, and the mode does not. */
  choices: Choices = {};
  private readonly memory: vscode.Memento;
  private creating?: Promise<Session>;
  private pages = 1;
  /** While the history is read, the notifications that it may lack. */
  private missed?: Notification[];

  constructor(
    context: vscode.ExtensionContext,
    readonly screen: Screen,
  ) {
    this.memory = context.workspaceState;
    this.review = new Review(screen, this.diffs);
    this.draft = new Draft(join((context.storageUri ?? context.globalStorageUri).fsPath, "draft.json"), screen);
  }

  /** It is kept across a reload of the window. */
  get sessionId(): string | undefined {
    return this.memory.get("sessionId");
  }

  private set sessionId(id: string | undefined) {
    void this.memory.update("sessionId", id);
    this.pages = 1;
  }

  get busy(): boolean {
    return this.transcript.running || this.compacting;
  }

  /** Runs an action, and shows a failure with its fix. It returns whether the action succeeded. */
  async attempt(action: () => unknown): Promise<boolean> {
    try {
      await action();
      return true;
    } catch (error) {
      if (isKind(error, "server_exited")) return false; // The crash has its own note.
      if (isKind(error, "session_not_found")) {
        this.sessionId = undefined;
        await this.attempt(() => this.load());
      }
      const fixes = fixesFor(error instanceof YoiError ? error.kind : undefined);
      const settings = error instanceof MissingServer ? [{ label: "Open settings", command: "settings" } as const] : [];
      this.transcript.note("error", error instanceof Error ? error.message : String(error), [...fixes, ...settings]);
      return false;
    }
  }

  /** The stored session, if there is one yet. */
  async session(): Promise<Session | undefined> {
    const { sessionId } = this;
    return sessionId ? (await this.connection.get()).session(sessionId) : undefined;
  }

  async ensureSession(): Promise<Session> {
    const existing = this.creating ? undefined : await this.session();
    if (existing) return existing;
    this.creating ??= this.create().finally(() => {
      this.creating = undefined;
    });
    return this.creating;
  }

  /** Asks a session that is never stored, for what a new one would answer. */
  async probe<Answer>(ask: (session: Session) => Promise<Answer>, choices = this.choices): Promise<Answer> {
    const client = await this.connection.get();
    const session = await client.createSession({ ...choices, cwd: folder(), ephemeral: true });
    return ask(session).finally(() => session.close());
  }

  async configure(choices: Choices): Promise<void> {
    const session = await this.session();
    if (session) await session.configure({ ...choices, now: !choices.model });
    else await this.showDefaults({ ...this.choices, ...choices });
    this.choices = { ...this.choices, ...choices };
  }

  /** Goes to a stored session, or with no id a new one, unless the user would rather stay. */
  async open(id?: string): Promise<void> {
    const same = !!id && id === this.sessionId;
    if (!same && !(await this.leave())) return;
    await this.screen.focus(); // Before the loading, during which the user may move on.
    if (!same) await this.show(id);
  }

  /** Stops and unlocks the session. It returns false if the user wants its work to go on. */
  async leave(): Promise<boolean> {
    if (!(await this.mayStop("Leaving it", "Stop and Leave"))) return false;
    const session = await this.session();
    try {
      await session?.cancel();
      await session?.close();
    } catch (error) {
      if (!isKind(error, "session_not_found", "session_in_use")) throw error;
    }
    return true;
  }

  /** Takes the place of a session that has been left. */
  async show(id?: string): Promise<void> {
    this.sessionId = id;
    this.choices = { model: this.choices.model };
    this.transcript.reset([]);
    this.transcript.dismiss();
    await this.attempt(() => this.load());
  }

  async load(): Promise<void> {
    const missed: Notification[] = [];
    this.missed = missed;
    let seq = 0;
    try {
      const session = await this.session();
      const pages = session ? await this.read(session) : [];
      const jobs = (await this.connection.get()).supports("jobs/list") ? await session?.jobs() : [];
      if (this.missed !== missed) return; // A later load has taken over.
      this.transcript.reset(pages, jobs);
      seq = pages[0]?.seq ?? 0;
    } finally {
      if (this.missed === missed) {
        this.missed = undefined;
        for (const notification of missed) if (notification.params.seq > seq) this.transcript.apply(notification);
      }
    }
    this.allowance.readUsage();
    this.allowance.readProviders();
    if (!this.sessionId) await this.showDefaults(this.choices);
  }

  async loadOlder(): Promise<void> {
    this.pages++;
    await this.load();
  }

  async restart(): Promise<void> {
    if (!(await this.mayStop("Restarting the server", "Stop and Restart"))) return;
    await this.connection.close();
    this.draft.giveBack(this.draft.waiting);
    this.transcript.dismiss();
    await this.load();
  }

  /** Asks before something that would stop a turn or a job. */
  private async mayStop(cause: string, button: string): Promise<boolean> {
    const jobs = this.transcript.jobs.filter((job) => job.status === "running");
    const work = [...(this.busy ? ["The running turn"] : []), ...jobs.map((job) => job.command)];
    if (work.length === 0) return true;
    const options = { modal: true, detail: `${cause} stops:\n${work.join("\n")}` };
    return !!(await vscode.window.showWarningMessage("This session is still working.", options, button));
  }

  private async approve(params: ApproveParams, signal: AbortSignal): Promise<ApproveResult> {
    const answer = await this.review.approve(params, signal);
    const rule = savedRule(params, answer);
    if (rule) this.transcript.note("note", rule, fixesFor("config"));
    return answer;
  }

  private async read(session: Session): Promise<GetResult[]> {
    const pages: GetResult[] = [];
    do pages.push(await session.get({ cursor: pages.at(-1)?.nextCursor }));
    while (pages.length < this.pages && pages.at(-1)?.nextCursor);
    return pages;
  }

  private async showDefaults(choices: Choices): Promise<void> {
    const { model, permissionMode } = await this.probe((session) => session.get(), choices);
    if (!this.sessionId) this.transcript.update({ model, permissionMode });
  }

  private async create(): Promise<Session> {
    const session = await (await this.connection.get()).createSession({ ...this.choices, cwd: folder() });
    this.sessionId = session.id;
    await this.load();
    return session;
  }

  private receive(notification: Notification): void {
    if (notification.params.sessionId !== this.sessionId) return;
    this.draft.apply(notification);
    if (this.missed) this.missed.push(notification);
    else this.transcript.apply(notification);
    if (notification.method === "call/end" || notification.method === "turn/end") this.allowance.readUsage();
  }

  private hear({ method }: Announcement): void {
    // Another window's spending shows as a change to the sessions.
    this.allowance.readUsage();
    if (method !== "providers/changed") return;
    this.allowance.readProviders();
    if (this.sessionId) return;
    this.showDefaults(this.choices).catch(() => this.transcript.update({ model: undefined }));
  }

  private crashed({ signal, code }: Exit): void {
    this.transcript.interrupt();
    this.draft.giveBack(this.draft.waiting);
    const text = `The server ended unexpectedly (${signal ?? `status ${String(code)}`}). The session is saved.`;
    this.transcript.note("error", text, [{ label: "Restart", command: "restart" }]);
  }
}
