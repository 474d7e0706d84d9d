import * as vscode from "vscode";
import type { Model, PermissionMode, Provider } from "yoi-client";
import { type Chat, folder } from "./chat";
import { modes } from "./messages";

type Choice<Value> = vscode.QuickPickItem & { value?: Value };

function billing({ billing, price }: Model): string {
  return price ? `${billing} · $${price.input} in, $${price.output} out per million tokens` : billing;
}

/** A provider's models, or its fix if it is first class and has none. */
function group(provider: Provider, models: Model[], current?: string): Choice<string>[] {
  const choices: Choice<string>[] = models
    .filter((model) => model.available && model.provider === provider.id)
    .map((model) => ({
      value: model.id,
      label: model.id,
      description: billing(model) + (model.id === current ? " · current" : ""),
    }));
  if (provider.hint && (provider.tier === "first_class" || choices.length > 0)) {
    choices.push({ label: `$(info) ${provider.id}: ${provider.status.replace("_", " ")}`, detail: provider.hint });
  }
  return choices.length > 0 ? [{ label: provider.name, kind: vscode.QuickPickItemKind.Separator }, ...choices] : [];
}

export async function pickModel(chat: Chat): Promise<void> {
  const client = await chat.connection.get();
  const choices = Promise.all([client.request("providers/list"), client.request("models/list")]).then(
    ([{ providers }, { models }]) => providers.flatMap((p) => group(p, models, chat.transcript.status.model)),
  );
  const choice = await vscode.window.showQuickPick(choices, { placeHolder: "Pick a model", matchOnDescription: true });
  if (choice?.value) await chat.configure({ model: choice.value });
  else if (choice?.detail) chat.transcript.note("note", choice.detail);
}

export async function pickMode(chat: Chat): Promise<void> {
  const choices = Object.entries(modes).map(([value, mode]) => ({ ...mode, value: value as PermissionMode }));
  const choice = await vscode.window.showQuickPick(choices, { placeHolder: "Choose what needs your approval" });
  if (choice) await chat.configure({ permissionMode: choice.value });
}

export async function pickSession(chat: Chat): Promise<void> {
  const client = await chat.connection.get();
  const { sessions } = await client.request("session/list", { cwd: folder(), limit: 500 });
  const choices = sessions.map(({ sessionId, title, model, updatedAt }) => ({
    sessionId,
    label: title || "(empty)",
    description: `${new Date(updatedAt).toLocaleString()} · ${model}`,
  }));
  const placeHolder = choices.length > 0 ? "Pick a session" : "This folder has no sessions yet";
  const choice = await vscode.window.showQuickPick(choices, { placeHolder });
  if (choice) await chat.open(choice.sessionId);
}
