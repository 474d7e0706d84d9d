import * as vscode from "vscode";
import { type Client, type FilePartInput, type Notification, type Settings, YoiError } from "yoi-client";
import { readFile, writeFile } from "./buffers";
import { Connection, MissingServer } from "./connection";
import type { Fix } from "./messages";
import { Review } from "./review";
import { Transcript, textOf } from "./transcript";

export interface Screen {
  readonly focused: boolean;
  draw(): void;
  reveal(): void;
  focus(text?: string): void;
}

export function folder(): string | undefined {
  return vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
}

function fixesFor(error: unknown): Fix[] {
  if (error instanceof MissingServer) return [{ label: "Open settings", command: "settings" }];
  if (!(error instanceof YoiError) || !["auth", "model_not_found", "quota"].includes(error.kind)) return [];
  return [
    { label: "Pick a model", command: "model" },
    { label: "Sign in", command: "login" },
  ];
}

/** The session that the view shows, and what the user can do to it. */
export class Chat {
  readonly transcript = new Transcript(() => this.screen.draw());
  readonly review = new Review(this.transcript);
  readonly connection = new Connection({
    readFile,
    writeFile,
    approve: (question, signal) => {
      this.screen.reveal();
      const answer = this.review.ask(question, signal);
      // A diff would cover the editor in which the user may be typing.
      if (this.screen.focused) void this.attempt(() => this.review.show(question.toolCallId));
      return answer;
    },
    notification: (notification) => this.receive(notification),
    crash: ({ signal, code }) => {
      this.transcript.end();
      const text = `The server ended unexpectedly (${signal ?? `status ${code}`}). The session is saved.`;
      this.transcript.note("error", text, [{ label: "Restart", command: "restart" }]);
    },
  });
  /** What goes with the next message. */
  attached: FilePartInput[] = [];
  private creating?: Promise<string>;

  constructor(
    private readonly memory: vscode.Memento,
    private readonly screen: Screen,
  ) {}

  /** It is kept across a reload of the window. */
  private get sessionId(): string | undefined {
    return this.memory.get("sessionId");
  }

  private set sessionId(id: string | undefined) {
    void this.memory.update("sessionId", id);
  }

  /** Runs what the user asked for, and shows a failure with its fix. */
  async attempt(action: () => unknown): Promise<void> {
    try {
      await action();
    } catch (error) {
      if (error instanceof YoiError && error.kind === "server_exited") return; // The crash has its own note.
      if (error instanceof YoiError && error.kind === "session_not_found") this.sessionId = undefined;
      this.transcript.note("error", error instanceof Error ? error.message : String(error), fixesFor(error));
      this.screen.reveal();
    }
  }

  /** Starts a turn, or joins the one that is running. A message that was not stored goes back to the input. */
  async send(text: string): Promise<void> {
    const files = this.attached.splice(0);
    const content = [{ type: "text", text } as const, ...files];
    let stored = () => false;
    try {
      const client = await this.connection.get();
      const session = client.session(await this.ensureSession(client));
      if (this.transcript.status.busy && (await session.steer(content))) {
        this.transcript.note("note", "Your message joins this turn at its next call.");
        return;
      }
      const turn = session.send(content);
      stored = () => !!(turn.view.model ?? turn.view.end);
      await turn.result;
    } catch (error) {
      if (!stored()) {
        this.attached.unshift(...files);
        this.screen.focus(text);
      }
      throw error;
    } finally {
      this.screen.draw();
    }
  }

  async configure(settings: Pick<Settings, "model" | "permissionMode">): Promise<void> {
    const client = await this.connection.get();
    const sessionId = await this.ensureSession(client, settings);
    await client.request("session/configure", { sessionId, ...settings, now: !settings.model });
  }

  async stop(): Promise<void> {
    const { sessionId } = this;
    if (sessionId) await (await this.connection.get()).session(sessionId).cancel();
  }

  async undo(): Promise<void> {
    const { sessionId } = this;
    const said = [...this.transcript.items.values()].some((item) => item.kind === "user");
    if (!sessionId || !said) {
      this.transcript.note("note", "There is no turn to undo.");
      return;
    }
    await this.stop();
    const client = await this.connection.get();
    const { conflicts, left } = await client.request("session/rewind", { sessionId, files: true });
    await this.load();
    this.transcript.note("note", "The last turn and its edits are undone. The effects of commands stay.");
    for (const path of conflicts) this.transcript.note("error", `${path} has changed since, and is left as it is.`);
    if (left.length) this.transcript.note("error", `Commands changed these, and they stay: ${left.join(", ")}`);
  }

  /** Shows a stored session, or with no id a new one. */
  async open(id?: string): Promise<void> {
    const old = this.sessionId;
    if (id && id === old) {
      this.screen.focus();
      return;
    }
    this.sessionId = id;
    await this.load();
    this.screen.focus();
    if (!old) return;
    const session = (await this.connection.get()).session(old);
    await session.cancel();
    await session.close();
  }

  async load(): Promise<void> {
    const { sessionId } = this;
    if (!sessionId) {
      this.transcript.reset([], {});
      return;
    }
    const { messages, running, nextCursor, ...page } = await (await this.connection.get()).session(sessionId).get();
    this.transcript.reset(messages, { ...page, busy: !!running });
    if (nextCursor) {
      this.transcript.note(
        "note",
        `Older messages are left out. For all, run: yoi-server sessions --export ${sessionId}`,
      );
    }
  }

  async restart(): Promise<void> {
    await this.connection.close();
    await this.load();
  }

  private async ensureSession(client: Client, settings: Settings = {}): Promise<string> {
    if (this.sessionId && !this.creating) return this.sessionId;
    this.creating ??= this.create(client, settings).finally(() => {
      this.creating = undefined;
    });
    return this.creating;
  }

  private async create(client: Client, settings: Settings): Promise<string> {
    const { sessionId } = await client.request("session/create", { ...settings, cwd: folder() });
    this.sessionId = sessionId;
    await this.load();
    return sessionId;
  }

  private receive(notification: Notification): void {
    if (notification.params.sessionId !== this.sessionId) return;
    this.transcript.apply(notification);
    if (notification.method !== "turn/end") return;
    for (const content of notification.params.unsent) this.screen.focus(textOf(content));
  }
}
