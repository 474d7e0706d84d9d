import * as vscode from "vscode";
import type { Chat } from "./chat";
import { Panel } from "./panel";
import { offerInTerminals } from "./program";

let active: Chat | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const panel = new Panel(context);
  const { chat } = panel;
  active = chat;
  offerInTerminals(context);

  context.subscriptions.push(
    ...chat.diffs.register(),
    ...Object.entries(panel.commands).map(([name, run]) =>
      vscode.commands.registerCommand(`yoi.${name}`, async (first: unknown, second: unknown) => {
        if (!(await chat.attempt(() => run(first, second)))) panel.reveal();
      }),
    ),
    vscode.window.registerWebviewViewProvider("yoi.chat", panel, { webviewOptions: { retainContextWhenHidden: true } }),
    vscode.workspace.onDidSaveTextDocument(() => panel.draw()), // An approval names the unsaved files.
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("yoi.serverPath")) void chat.attempt(() => chat.restart());
    }),
  );
  void chat.attempt(() => chat.load());
}

export async function deactivate(): Promise<void> {
  active?.draft.save();
  await active?.connection.close();
}
