import type { PartInput, Command as Prompt, Session } from "yoi-client";
import type { Chat } from "./chat";
import type { Command, Suggestion } from "./messages";

const builtIn = new Map<string, { command: Command; detail: string; takesArgument?: true }>([
  ["model", { command: "model", detail: "Pick a model", takesArgument: true }],
  ["mode", { command: "mode", detail: "Choose what needs your approval", takesArgument: true }],
  ["new", { command: "new", detail: "Start a new session" }],
  ["resume", { command: "history", detail: "Open an earlier session" }],
  ["changes", { command: "changes", detail: "Show what the last turn changed" }],
  ["undo", { command: "undo", detail: "Take back the last turn" }],
  ["redo", { command: "redo", detail: "Bring back an undone turn" }],
  ["retry", { command: "retry", detail: "Go on after a failure or a stop" }],
  ["compact", { command: "compact", detail: "Have the model summarise the session" }],
  ["usage", { command: "usage", detail: "Show spending, quotas and caps" }],
  ["login", { command: "login", detail: "Sign in, or store an API key" }],
]);

/** A path such as /etc/hosts is not a command. */
function parse(text: string): { name: string; rest: string } | undefined {
  const [, name, rest = ""] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(text) ?? [];
  return name ? { name: name.toLowerCase(), rest: rest.trim() } : undefined;
}

/** Returns the extension's own command that a message names, with its argument. */
export function builtInCommand(text: string): [Command, string?] | undefined {
  const { name = "", rest } = parse(text) ?? {};
  const found = builtIn.get(name);
  if (found && rest && !found.takesArgument) throw new Error(`/${name} takes no arguments.`);
  return found && [found.command, rest || undefined];
}

/** The messages that start with a slash: the extension's commands, and the prompts that the server lists. */
export class Slash {
  private prompts?: Promise<Prompt[]>;

  constructor(private readonly chat: Chat) {}

  async suggest(word: string): Promise<Suggestion[]> {
    // Listing starts the MCP servers, so it is done once for each slash, not for each key.
    if (word === "/" || !this.prompts) this.prompts = this.list().catch(() => []);
    const all = [
      ...[...builtIn].map(([name, { detail }]) => ({ word: `/${name}`, detail })),
      ...(await this.prompts)
        .filter(({ name }) => !builtIn.has(name.toLowerCase()))
        .map(({ name, hint, description }) => ({
          word: `/${name}`,
          detail: hint ? `${hint} ${description}` : description,
        })),
    ];
    return all.filter((suggestion) => suggestion.word.toLowerCase().startsWith(word.toLowerCase()));
  }

  /** A mistyped command is refused, so that it is not paid for as a message. */
  async partsOf(text: string): Promise<PartInput[]> {
    const named = parse(text);
    if (!named) return text.trim() ? [{ type: "text", text }] : [];
    const find = (prompts: Prompt[] = []) => prompts.find(({ name }) => name.toLowerCase() === named.name);
    const prompt = find(await this.prompts) ?? find(await this.list());
    if (!prompt) throw new Error(`There is no command /${named.name}. To send this as text, put a space before it.`);
    return [{ type: "command", name: prompt.name, arguments: named.rest }];
  }

  private async list(): Promise<Prompt[]> {
    const ask = (session: Session) => session.commands();
    // A busy session would answer only after its turn.
    const session = this.chat.busy ? undefined : await this.chat.session();
    return session ? ask(session) : this.chat.probe(ask, { model: this.chat.transcript.status.model });
  }
}
