// Finding a file of the project to attach.
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { type Attachment, chipOf, fromEditor, fromPath } from "./attachments";
import type { Chat } from "./chat";
import type { Message } from "./draft";
import { search } from "./search";
import { filesMentionedIn, folder } from "./workspace";

export async function findFiles(chat: Chat, query: string): Promise<string[]> {
  const cwd = folder();
  return cwd ? (await (await chat.connection.get()).searchFiles(cwd, query, { limit: 30 })).paths : [];
}

export async function attachPath(chat: Chat, path: string): Promise<void> {
  chat.draft.attach([await fromPath(join(folder() ?? "", path))]);
}

/** The files that a message names with an @, and does not have attached yet. */
export async function mentionedIn({ text, attached }: Message): Promise<Attachment[]> {
  const parts = await Promise.all(filesMentionedIn(text).map(fromPath));
  return parts.filter((part) => !attached.some((other) => isDeepStrictEqual(part, other)));
}

export async function pickFile(chat: Chat): Promise<void> {
  const open = fromEditor();
  const found = await search("Search for a file or folder to attach", async (query) => [
    ...(open && !query ? [{ label: chipOf(open).label, description: "in the editor", path: undefined }] : []),
    ...(await findFiles(chat, query)).map((path) => ({ label: path, path })),
  ]);
  if (!found) return;
  if (found.row.path) await attachPath(chat, found.row.path);
  else if (open) chat.draft.attach([open]);
  await chat.screen.focus();
}
