import { chmodSync, statSync } from "node:fs";
import { delimiter, join } from "node:path";
import * as vscode from "vscode";

// The extension runs where the workspace is, so in a remote window this is the remote machine's file.
const bundled = join(__dirname, process.platform === "win32" ? "yoi-server.exe" : "yoi-server");

/** The server to start: the one that the user named, or else the extension's own, or else the one on the PATH. */
export function serverPath(): string {
  const named = vscode.workspace.getConfiguration("yoi").get("serverPath", "").trim();
  return named || (runnable(bundled) ? bundled : "yoi-server");
}

/** Makes the commands that the server's messages suggest work in a terminal. One that the user installed comes first. */
export function offerInTerminals(context: vscode.ExtensionContext): void {
  const variables = context.environmentVariableCollection;
  variables.persistent = false; // The folder changes with each version.
  if (runnable(bundled)) variables.append("PATH", delimiter + __dirname);
}

export async function openServerSetting(): Promise<void> {
  // In a remote window, a machine's setting is listed only among the remote ones.
  const command = vscode.env.remoteName ? "openRemoteSettings" : "openSettings";
  await vscode.commands.executeCommand(`workbench.action.${command}`, { query: "yoi.serverPath" });
}

/** Restores the executable bit, which not every tool that copies or unpacks an extension keeps. */
function runnable(path: string): boolean {
  try {
    if ((statSync(path).mode & 0o111) === 0 && process.platform !== "win32") chmodSync(path, 0o755);
    return true;
  } catch {
    return false; // This build holds no server, or its folder is read-only.
  }
}
