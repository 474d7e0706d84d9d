import * as vscode from "vscode";
import { Actions } from "./actions";
import { Chat } from "./chat";
import { type Commands, commandsFor } from "./commands";
import type { FromWebview, ToWebview } from "./messages";
import { Painter } from "./painter";
import type { Screen } from "./screen";

/** Deltas that come within this time are drawn together. */
const frameMs = 30;

/** The chat's view. */
export class Panel implements vscode.WebviewViewProvider, Screen {
  readonly chat: Chat;
  readonly commands: Commands;
  focused = false;
  private readonly actions: Actions;
  /** Set once its script listens. */
  private view?: vscode.WebviewView;
  private painter = new Painter();
  private frame?: NodeJS.Timeout;
  private focusWhenReady = false;

  constructor(private readonly context: vscode.ExtensionContext) {
    this.chat = new Chat(context, this);
    this.commands = commandsFor(this.chat);
    this.actions = new Actions(this.chat, this.commands);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    const address = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.context.extensionUri, path));
    webview.options = { enableScripts: true, localResourceRoots: [this.context.extensionUri] };
    webview.html = page(webview.cspSource, address("dist/webview.css"), address("dist/webview.js"));
    webview.onDidReceiveMessage((message: FromWebview) => {
      if (message.type === "ready") this.ready(view);
      else if (message.type === "focused") this.focused = message.focused;
      else void this.chat.attempt(() => this.actions.run(message));
    });
    view.onDidDispose(() => {
      this.view = undefined;
      this.focused = false;
    });
  }

  draw(): void {
    this.frame ??= setTimeout(() => {
      this.frame = undefined;
      if (!this.view) return;
      for (const message of this.painter.changes(this.chat)) this.post(message);
      const value = this.chat.review.items.length;
      this.view.badge = { value, tooltip: value > 0 ? "Waiting for your answer" : "" };
    }, frameMs);
  }

  post(message: ToWebview): void {
    void this.view?.webview.postMessage(message);
  }

  reveal(): void {
    if (!this.view?.visible) void vscode.commands.executeCommand("yoi.chat.focus", { preserveFocus: true });
  }

  async focus(): Promise<void> {
    await vscode.commands.executeCommand("yoi.chat.focus");
    this.focused = true; // The webview's own word may come after the next approval.
    this.focusWhenReady = !this.view;
    this.post({ type: "focus" });
  }

  beckon(text: string): void {
    if (this.view?.visible) return;
    void vscode.window.showInformationMessage(text, "Show").then((chosen) => chosen && this.focus());
  }

  private ready(view: vscode.WebviewView): void {
    this.view = view;
    this.painter = new Painter();
    this.draw();
    this.post({ type: "prepend", text: this.chat.draft.text });
    if (this.focusWhenReady) this.post({ type: "focus" });
    this.focusWhenReady = false;
  }
}

/** The policy lets nothing load but the extension's own script and style, and images that are in the page itself. */
function page(source: string, style: vscode.Uri, script: vscode.Uri): string {
  const policy = `default-src 'none'; style-src ${source}; script-src ${source}; img-src data:`;
  return `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="${policy}">
  <link rel="stylesheet" href="${style.toString()}">
</head>
<body>
  <main role="log" aria-label="Session" tabindex="0"></main>
  <footer>
    <div id="work"></div>
    <div id="attached"></div>
    <div id="suggestions" role="listbox" aria-label="Suggestions"></div>
    <textarea aria-label="Message" aria-controls="suggestions" placeholder="Ask, or type @ or /"></textarea>
    <div id="status"></div>
  </footer>
  <script src="${script.toString()}"></script>
</body>
</html>`;
}
