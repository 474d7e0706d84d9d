// What each of the extension's commands does.
import * as vscode from "vscode";
import { fromMenu } from "./attachments";
import { saveFiles } from "./buffers";
import type { Chat } from "./chat";
import { pickFile } from "./files";
import type { Command } from "./messages";
import { openServerSetting } from "./program";
import { pickSession } from "./sessions";
import { openConfig, pickMode, pickModel, saveMode, saveModel } from "./settings";
import { signIn, signOut } from "./signin";
import { changeCap, showUsage } from "./spending";
import { compact, oneAtATime, retry, stop } from "./turns";
import { showChanges, Undo } from "./undo";

/** A menu passes what it was opened on, and a slash command or a button passes its argument. */
export type Commands = Record<Command, (first?: unknown, second?: unknown) => unknown>;

const word = (argument: unknown) => (typeof argument === "string" ? argument : undefined);
const proposal = (argument: unknown) => (argument instanceof vscode.Uri ? argument.query : undefined);

export function commandsFor(chat: Chat): Commands {
  const undo = new Undo(chat);
  return {
    focus: () => chat.screen.focus(),
    new: () => chat.open(),
    history: () => pickSession(chat),
    older: () => chat.loadOlder(),
    restart: () => chat.restart(),

    attach: async (target, selected) => {
      chat.draft.attach(await fromMenu(target, selected));
      await chat.screen.focus();
    },
    attachFile: () => pickFile(chat),
    saveFiles,

    stop: () => stop(chat),
    retry: oneAtATime((turnId) => retry(chat, word(turnId))),
    compact: oneAtATime(() => compact(chat)),
    allow: (target) => chat.review.decide({ decision: "allow" }, proposal(target)),
    deny: (target) => chat.review.decide({ decision: "deny" }, proposal(target)),

    changes: () => showChanges(chat),
    undo: oneAtATime(() => undo.undo()),
    redo: oneAtATime(() => undo.redo()),

    model: (name) => pickModel(chat, word(name)),
    mode: (name) => pickMode(chat, word(name)),
    saveModel: () => saveModel(chat),
    saveMode: () => saveMode(chat),
    config: () => openConfig(chat),
    settings: openServerSetting,

    login: () => signIn(chat),
    logout: () => signOut(chat),
    usage: () => showUsage(chat),
    budget: () => changeCap(chat),
  };
}
