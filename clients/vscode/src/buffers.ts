// Unsaved documents. The server reads and writes any other file itself, and so keeps its encoding.
import * as vscode from "vscode";
import type { FilePartInput, ReadParams, WriteParams } from "yoi-client";

function unsaved(path: string): vscode.TextDocument | undefined {
  const wanted = vscode.Uri.file(path).toString();
  return vscode.workspace.textDocuments.find((document) => document.isDirty && document.uri.toString() === wanted);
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

/** Returns the active editor's selection, or else a whole file. */
export function attachment(uri?: vscode.Uri): FilePartInput | undefined {
  const editor = vscode.window.activeTextEditor;
  if (uri && uri.toString() !== editor?.document.uri.toString()) return { type: "file", path: uri.fsPath };
  if (!editor) return undefined;
  const { document, selection } = editor;
  const file = { type: "file", path: document.fileName } as const;
  // A side of a diff has a file's name, but neither its text nor its line numbers.
  const inDiff = vscode.window.tabGroups.activeTabGroup.activeTab?.input instanceof vscode.TabInputTextDiff;
  if (inDiff && document.uri.scheme !== "file" && !document.isUntitled) return file;
  if (selection.isEmpty) return document.uri.scheme === "file" ? file : { ...file, text: document.getText() };
  const endLine = selection.end.line + (selection.end.character > 0 ? 1 : 0);
  return { ...file, text: document.getText(selection), startLine: selection.start.line + 1, endLine };
}
