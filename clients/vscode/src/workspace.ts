// The folder that sessions work in, and the files in it.
import { statSync } from "node:fs";
import { isAbsolute, relative, resolve, sep } from "node:path";
import * as vscode from "vscode";
import { candidates, mentions, placeOf } from "./references";

export function folder(): string | undefined {
  return vscode.workspace.workspaceFolders?.[0]?.uri.fsPath;
}

export function shortPath(path: string): string {
  return vscode.workspace.asRelativePath(path, false);
}

/** Resolves a path in a message. Nothing outside the folder is even looked at, as that could reach a network. */
function fileAt(path: string): string | undefined {
  const root = folder();
  if (!root) return undefined;
  const full = resolve(root, path);
  const inside = relative(root, full);
  if (isAbsolute(inside) || inside.split(sep)[0] === "..") return undefined;
  try {
    return statSync(full, { throwIfNoEntry: false })?.isFile() ? full : undefined;
  } catch {
    return undefined; // It leads through a file, or through a folder that is closed to us.
  }
}

export function filesNamedIn(text: string): string[] {
  return [...new Set(candidates(text).map(({ word }) => placeOf(word).path))].filter(fileAt);
}

/** Returns the full paths of the files that a text names with an @. */
export function filesMentionedIn(text: string): string[] {
  return [...new Set(mentions(text).flatMap((readings) => readings.map(fileAt).find(Boolean) ?? []))];
}

export async function openReference(reference: string): Promise<void> {
  const { path, line } = placeOf(reference);
  const file = fileAt(path);
  if (!file) throw new Error(`${path} is not a file in this folder.`);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  await vscode.commands.executeCommand("vscode.open", vscode.Uri.file(file), { selection });
}
