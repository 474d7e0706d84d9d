// Unsaved documents. The server reads and writes any other file itself, and so keeps its encoding.
import * as vscode from "vscode";
import type { Notification, ReadParams, WriteParams } from "yoi-client";
import { diffsOf } from "./diffs";
import { shortPath } from "./workspace";

function unsaved(path: string): vscode.TextDocument | undefined {
  const wanted = vscode.Uri.file(path).toString();
  return vscode.workspace.textDocuments.find((document) => document.isDirty && document.uri.toString() === wanted);
}

function unsavedInWorkspace(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(
    ({ isDirty, uri }) => isDirty && uri.scheme === "file" && vscode.workspace.getWorkspaceFolder(uri),
  );
}

export function readFile({ path }: ReadParams): string | undefined {
  return unsaved(path)?.getText();
}

export async function writeFile({ path, text }: WriteParams): Promise<boolean> {
  const document = unsaved(path);
  if (!document) return false;
  const edit = new vscode.WorkspaceEdit();
  edit.replace(document.uri, new vscode.Range(0, 0, document.lineCount, 0), text);
  if (!(await vscode.workspace.applyEdit(edit))) throw new Error("the document changed meanwhile");
  return true;
}

/** Names the files whose latest text the commands of this tool do not see. */
export function unseenBy(tool: string): string[] {
  return tool === "shell" || tool === "task" ? unsavedInWorkspace().map(({ fileName }) => shortPath(fileName)) : [];
}

export async function saveFiles(): Promise<void> {
  await Promise.all(unsavedInWorkspace().map((document) => document.save()));
}

/** Warns of a tool call for which the editor and the disk differ. */
export function unsavedHint({ method, params }: Notification): string | undefined {
  if (method === "tool/start") {
    const names = unseenBy(params.name).join(", ");
    if (names && params.name === "task") return `A subagent's commands do not see the unsaved changes in ${names}.`;
    if (names) return `This ran without the unsaved changes in ${names}.`;
  } else if (method === "tool/end") {
    const names = diffsOf(params).flatMap(({ path }) => (unsaved(path) ? [shortPath(path)] : []));
    if (names.length > 0) return `Commands see this edit only once you save ${names.join(", ")}.`;
  }
  return undefined;
}
