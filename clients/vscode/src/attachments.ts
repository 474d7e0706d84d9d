// What can go with a message, and how it is shown.
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { basename, extname } from "node:path";
import * as vscode from "vscode";
import type { FilePartInput, ImagePartInput, Part } from "yoi-client";
import type { Chip } from "./messages";

export type Attachment = FilePartInput | ImagePartInput;

const imageTypes: Partial<Record<string, string>> = {
  ".png": "image/png",
  ".jpg": "image/jpeg",
  ".jpeg": "image/jpeg",
  ".gif": "image/gif",
  ".webp": "image/webp",
};

export function chipOf(part: Attachment): Chip {
  if (part.type === "image") return { label: "Image", image: part };
  const { path, startLine, endLine } = part;
  return { label: basename(path) + (startLine ? `:${startLine}-${endLine ?? startLine}` : "") };
}

export function textOf(content: Part[]): string {
  return content.flatMap((part) => (part.type === "text" && !part.synthetic ? [part.text] : [])).join("\n");
}

export function attachmentsOf(content: Part[]): Attachment[] {
  return content.filter((part) => part.type === "file" || part.type === "image");
}

/** Drops the stored text of a whole file, so that sending it again reads the file as it is then. */
export function refreshed(part: Attachment): Attachment {
  return part.type === "file" && !part.startLine && existsSync(part.path) ? { type: "file", path: part.path } : part;
}

/** A whole file, or a folder. */
export async function fromPath(path: string): Promise<Attachment> {
  const mediaType = imageTypes[extname(path).toLowerCase()];
  return mediaType ? { type: "image", mediaType, data: await readFile(path, "base64") } : { type: "file", path };
}

export function fromClipboard(name: string, mediaType: string, data: string): Attachment {
  if (Object.values(imageTypes).includes(mediaType)) return { type: "image", mediaType, data };
  throw new Error(`${name} is not a PNG, JPEG, GIF or WebP image. To attach another kind of file, type @.`);
}

/** The active editor's selection, or else its whole file. */
export function fromEditor(): FilePartInput | undefined {
  const editor = vscode.window.activeTextEditor;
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

/** What a menu or a key means to attach. Only the Explorer passes a list, and it always means whole files. */
export async function fromMenu(target: unknown, selected: unknown): Promise<Attachment[]> {
  const uris = Array.isArray(selected) ? selected.filter((uri) => uri instanceof vscode.Uri) : [];
  const active = vscode.window.activeTextEditor?.document.uri.toString();
  if (uris.length === 0 && target instanceof vscode.Uri && target.toString() !== active) uris.push(target);
  if (uris.length > 0) return Promise.all(uris.map((uri) => fromPath(uri.fsPath)));
  const part = fromEditor();
  if (!part) throw new Error("Open a file to attach it, or a selection in it.");
  return [part];
}
