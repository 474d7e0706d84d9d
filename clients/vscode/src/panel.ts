import * as vscode from "vscode";
import { Chat, type Screen } from "./chat";
import type { FromWebview, Item, ToWebview } from "./messages";
import { fileLabel } from "./transcript";

/** Deltas that come within this time are drawn together. */
const frameMs = 30;

/** The chat's view. */
export class Panel implements vscode.WebviewViewProvider, Screen {
  readonly chat: Chat;
  focused = false;
  /** Set once its script listens. */
  private view?: vscode.WebviewView;
  private drawn = new WeakSet<Item>();
  private frame?: NodeJS.Timeout;
  private waiting: ToWebview[] = [];

  constructor(private readonly context: vscode.ExtensionContext) {
    this.chat = new Chat(context.workspaceState, this);
  }

  resolveWebviewView(view: vscode.WebviewView): void {
    const { webview } = view;
    const address = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(this.context.extensionUri, path));
    webview.options = { enableScripts: true, localResourceRoots: [this.context.extensionUri] };
    webview.html = page(webview.cspSource, address("media/chat.css"), address("dist/webview.js"));
    webview.onDidReceiveMessage((message: FromWebview) => this.chat.attempt(() => this.receive(view, message)));
    view.onDidDispose(() => {
      this.view = undefined;
      this.focused = false;
    });
  }

  draw(): void {
    this.frame ??= setTimeout(() => {
      this.frame = undefined;
      const { items, status } = this.chat.transcript;
      const changed = [...items.values()].filter((item) => !this.drawn.has(item));
      for (const item of changed) this.drawn.add(item);
      const attached = this.chat.attached.map(fileLabel);
      const message: ToWebview = { type: "draw", order: [...items.keys()], changed, status, attached };
      void this.view?.webview.postMessage(message);
    }, frameMs);
  }

  reveal(): void {
    if (!this.view?.visible) void vscode.commands.executeCommand("yoi.chat.focus", { preserveFocus: true });
  }

  focus(text = ""): void {
    this.waiting.push({ type: "focus", text });
    void vscode.commands.executeCommand("yoi.chat.focus").then(() => this.flush());
  }

  private flush(): void {
    if (this.view) for (const message of this.waiting.splice(0)) void this.view.webview.postMessage(message);
  }

  private async receive(view: vscode.WebviewView, message: FromWebview): Promise<void> {
    switch (message.type) {
      case "ready":
        this.view = view;
        this.drawn = new WeakSet();
        this.draw();
        this.flush();
        return;
      case "focused":
        this.focused = message.focused;
        return;
      case "send":
        return this.chat.send(message.text);
      case "command":
        return vscode.commands.executeCommand(`yoi.${message.command}`);
      case "answer":
        this.chat.review.answer(message.decision, message.id);
        return;
      case "diff":
        return this.chat.review.show(message.id);
      case "detach":
        this.chat.attached.splice(message.index, 1);
        this.draw();
        return;
    }
  }
}

/** The policy lets nothing load but the extension's own script and style. */
function page(source: string, style: vscode.Uri, script: vscode.Uri): string {
  return `<!doctype html>
<html lang="en">
<head>
  <meta charset="utf-8">
  <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${source}; script-src ${source}">
  <link rel="stylesheet" href="${style.toString()}">
</head>
<body>
  <main role="log" aria-label="Session" tabindex="0"></main>
  <footer>
    <div id="attached"></div>
    <textarea aria-label="Message" placeholder="Ask, or describe a change"></textarea>
    <div id="controls"></div>
    <div id="status"><span id="meters"></span></div>
  </footer>
  <script src="${script.toString()}"></script>
</body>
</html>`;
}
