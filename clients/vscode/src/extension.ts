import * as vscode from "vscode";
import { attachment } from "./buffers";
import type { Chat } from "./chat";
import { Panel } from "./panel";
import { pickMode, pickModel, pickSession } from "./pickers";
import { offerInTerminals, serverPath } from "./program";

let active: Chat | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const panel = new Panel(context);
  const { chat } = panel;
  active = chat;
  offerInTerminals(context);

  // A menu passes the resource that it was opened on.
  const commands: Record<string, (uri?: vscode.Uri) => unknown> = {
    focus: () => panel.focus(),
    new: () => chat.open(),
    history: () => pickSession(chat),
    model: () => pickModel(chat),
    mode: () => pickMode(chat),
    stop: () => chat.stop(),
    undo: () => chat.undo(),
    restart: () => chat.restart(),
    allow: (uri) => chat.review.answer("allow", uri?.query),
    deny: (uri) => chat.review.answer("deny", uri?.query),
    settings: () => vscode.commands.executeCommand("workbench.action.openSettings", "yoi.serverPath"),
    login: () => vscode.window.createTerminal("Yoi login", serverPath(), ["login"]).show(),
    attach: (uri) => {
      const file = attachment(uri);
      if (!file) throw new Error("Open a file to attach it, or a selection in it.");
      chat.attached.push(file);
      panel.draw();
      panel.focus();
    },
  };

  context.subscriptions.push(
    ...chat.review.register(),
    ...Object.entries(commands).map(([name, run]) =>
      vscode.commands.registerCommand(`yoi.${name}`, (argument: unknown) =>
        chat.attempt(() => run(argument instanceof vscode.Uri ? argument : undefined)),
      ),
    ),
    vscode.window.registerWebviewViewProvider("yoi.chat", panel, { webviewOptions: { retainContextWhenHidden: true } }),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("yoi.serverPath")) void chat.attempt(() => chat.restart());
    }),
  );
  void chat.attempt(() => chat.load());
}

export function deactivate(): Promise<void> | undefined {
  return active?.connection.close();
}
