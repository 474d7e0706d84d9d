// The picker of stored sessions.
import * as vscode from "vscode";
import type { SessionInfo } from "yoi-client";
import type { Chat } from "./chat";
import { search } from "./search";
import { stopFirst } from "./turns";
import { folder } from "./workspace";

const actions = [
  { tooltip: "Rename", iconPath: new vscode.ThemeIcon("edit"), run: rename },
  { tooltip: "Fork", iconPath: new vscode.ThemeIcon("repo-forked"), run: fork },
  { tooltip: "Delete", iconPath: new vscode.ThemeIcon("trash"), run: erase },
];

export async function pickSession(chat: Chat): Promise<void> {
  const client = await chat.connection.get();
  const found = await search("Search the titles and messages of this folder's sessions", async (query) => {
    const { sessions } = await client.request("session/list", {
      cwd: folder(),
      query: query.trim() || undefined,
      limit: 200,
    });
    // A session that began with only an image has no title.
    return sessions
      .map((session) => ({ ...session, title: session.title || "Untitled" }))
      .map((session) => ({ session, label: session.title, description: describe(chat, session), buttons: actions }));
  });
  if (!found) return;
  const { session } = found.row;
  const action = actions.find((action) => action === found.button);
  await (action ? action.run(chat, session) : chat.open(session.sessionId));
}

function describe(chat: Chat, { sessionId, state, updatedAt, model }: SessionInfo): string {
  const where = sessionId === chat.sessionId ? ["current"] : state === "in_use" ? ["open elsewhere"] : [];
  const time = new Date(updatedAt).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
  return [...where, time, model].join(" · ");
}

async function rename(chat: Chat, { sessionId, title: value }: SessionInfo): Promise<void> {
  const validateInput = (title: string) => (title.trim() ? undefined : "A title cannot be empty.");
  const title = await vscode.window.showInputBox({ title: "Rename the session", value, validateInput });
  if (title) {
    const session = (await chat.connection.get()).session(sessionId);
    await session.configure({ title: title.trim(), now: true });
    if (sessionId !== chat.sessionId) await session.close(); // Configuring has locked it.
  }
  await pickSession(chat);
}

async function fork(chat: Chat, { sessionId, title }: SessionInfo): Promise<void> {
  // The server would copy a busy session only after its turn, when the user has moved on.
  if (!(await stopFirst(chat, "Stop the running turn? The fork then opens in this session's place."))) return;
  const client = await chat.connection.get();
  const copy = await client.request("session/fork", { sessionId });
  await client.session(copy.sessionId).configure({ title: `${title} (fork)` });
  await chat.open(copy.sessionId);
}

async function erase(chat: Chat, { sessionId, title }: SessionInfo): Promise<void> {
  const options = { modal: true, detail: "This cannot be undone. Your files stay as they are." };
  if (await vscode.window.showWarningMessage(`Delete “${title}”?`, options, "Delete")) {
    if (sessionId === chat.sessionId) {
      if (!(await chat.leave())) return;
      await chat.show();
    }
    await (await chat.connection.get()).request("session/delete", { sessionId });
  }
  await pickSession(chat);
}
