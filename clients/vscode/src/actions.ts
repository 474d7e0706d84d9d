import * as vscode from "vscode";
import { fromClipboard } from "./attachments";
import type { Chat } from "./chat";
import type { Commands } from "./commands";
import { attachPath, findFiles } from "./files";
import type { FromWebview, Suggestion } from "./messages";
import { builtInCommand, Slash } from "./slash";
import { send } from "./turns";
import { showChanges } from "./undo";
import { openReference } from "./workspace";

export type Action = Exclude<FromWebview, { type: "ready" | "focused" }>;

/** Carries out what the user does in the webview. */
export class Actions {
  private readonly slash: Slash;

  constructor(
    private readonly chat: Chat,
    private readonly commands: Commands,
  ) {
    this.slash = new Slash(chat);
  }

  run(action: Action): unknown {
    const { chat } = this;
    switch (action.type) {
      case "typed":
        chat.draft.type(action.text);
        return;
      case "send":
        return this.submit(action.text);
      case "suggest":
        return this.suggest(action.word);
      case "mention":
        return attachPath(chat, action.path);
      case "paste":
        chat.draft.attach([fromClipboard(action.name, action.mediaType, action.data)]);
        return;
      case "detach":
        chat.draft.detach(action.index);
        return;
      case "command":
        return this.commands[action.command](action.argument);
      case "decide":
        chat.review.decide(action.answer, action.id);
        return;
      case "answer":
        chat.review.answer(action.id, action.answers);
        return;
      case "diff":
        return this.showDiff(action.id, action.index);
      case "changes":
        return showChanges(chat, action.turnId);
      case "open":
        return openReference(action.reference);
      case "copy":
        return vscode.env.clipboard.writeText(action.text);
      case "stopJob":
        return chat.session().then((session) => session?.stopJob(action.jobId));
    }
  }

  private async submit(text: string): Promise<void> {
    this.chat.draft.type("");
    try {
      const [command, argument] = builtInCommand(text) ?? [];
      if (command) {
        await this.commands[command](argument);
        return;
      }
    } catch (error) {
      this.chat.draft.restore([{ text, attached: [] }]);
      throw error;
    }
    await send(this.chat, this.slash, text);
  }

  private async suggest(word: string): Promise<void> {
    const suggestions: Suggestion[] = word.startsWith("/")
      ? await this.slash.suggest(word)
      : (await findFiles(this.chat, word.slice(1))).map((path) => ({ word: `@${path}` }));
    this.chat.screen.post({ type: "suggestions", word, suggestions });
  }

  private showDiff(id: string, index: number): Promise<void> {
    const made = this.chat.transcript.diffsOfItem(id)[index];
    return made ? this.chat.diffs.show(id, made, "edited") : this.chat.review.showDiff(id, index);
  }
}
