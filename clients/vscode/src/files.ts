// Finding a file of the project to attach.
import { join } from "node:path";
import { chipOf, fromEditor, fromPath } from "./attachments";
import type { Chat } from "./chat";
import { search } from "./search";
import { folder } from "./workspace";

export async function findFiles(chat: Chat, query: string): Promise<string[]> {
  const cwd = folder();
  return cwd ? (await (await chat.connection.get()).searchFiles(cwd, query, { limit: 30 })).paths : [];
}

export async function attachPath(chat: Chat, path: string): Promise<void> {
  chat.draft.attach([await fromPath(join(folder() ?? "", path))]);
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
