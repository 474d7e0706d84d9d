// The requests that call a model, and stopping them.
import * as vscode from "vscode";
import type { PartInput, TurnStream } from "yoi-client";
import type { Chat } from "./chat";
import { mentionedIn } from "./files";
import type { Slash } from "./slash";

/** Starts a turn, or joins the running one. A message that is not stored goes back to the input. */
export async function send(chat: Chat, slash: Slash, text: string): Promise<void> {
  const message = chat.draft.submit(text);
  try {
    const content: PartInput[] = [...(await slash.partsOf(text)), ...message.attached, ...(await mentionedIn(message))];
    const session = await chat.ensureSession();
    message.steers = chat.transcript.running;
    if (message.steers && (await session.steer(content))) return;
    const turn = session.send(content);
    Object.assign(message, { steers: false, turnId: turn.id });
    await finish(turn);
  } catch (error) {
    chat.draft.giveBack([message]);
    throw error;
  }
  chat.draft.giveBack([message]); // It still waits if it was stopped in the queue.
}

/** Wraps an action that a double click must not start twice. */
export function oneAtATime(action: (argument?: unknown) => Promise<void>): (argument?: unknown) => Promise<void> {
  let running = false;
  return async (argument) => {
    if (running) return;
    running = true;
    await action(argument).finally(() => {
      running = false;
    });
  };
}

/** Unless the turn is named, the server refuses after a message that it did not store. */
export async function retry(chat: Chat, turnId?: string): Promise<void> {
  const session = await chat.session();
  if (!session) throw new Error("There is no turn to retry.");
  if (!chat.busy) await finish(session.retry({ retries: turnId }));
}

export async function compact(chat: Chat): Promise<void> {
  const { sessionId } = chat;
  if (!sessionId) throw new Error("There is nothing to compact yet.");
  const client = await chat.connection.get();
  chat.compacting = true;
  chat.screen.draw();
  const { compacted } = await client.request("session/compact", { sessionId }).finally(() => {
    chat.compacting = false;
    chat.screen.draw();
  });
  chat.transcript.note(
    "note",
    compacted ? "The model now sees a summary of the messages above." : "Nothing was compacted.",
  );
}

export async function stop(chat: Chat): Promise<void> {
  await (await chat.session())?.cancel();
}

/** Stops a running turn, if the user agrees. It returns false if the turn is to go on. */
export async function stopFirst(chat: Chat, question: string): Promise<boolean> {
  if (!chat.busy) return true;
  if (!(await vscode.window.showWarningMessage(question, { modal: true }, "Stop"))) return false;
  await stop(chat);
  return true;
}

async function finish(turn: TurnStream): Promise<void> {
  await turn.result.catch((error: unknown) => {
    if (!turn.view.end) throw error; // Otherwise the turn shows its own failure.
  });
}
