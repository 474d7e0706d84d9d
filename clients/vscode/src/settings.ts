// Choosing the model and the permission mode, for a session or as the default.
import { existsSync } from "node:fs";
import * as vscode from "vscode";
import type { Model, PermissionMode, Provider } from "yoi-client";
import type { Chat } from "./chat";
import { modes } from "./labels";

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

async function askForModel(chat: Chat): Promise<string | undefined> {
  const client = await chat.connection.get();
  const choices = Promise.all([client.request("providers/list"), client.request("models/list")]).then(
    ([{ providers }, { models }]) => providers.flatMap((p) => group(p, models, chat.transcript.status.model)),
  );
  const choice = await vscode.window.showQuickPick(choices, { placeHolder: "Pick a model", matchOnDescription: true });
  if (choice?.detail) chat.transcript.note("note", choice.detail, [{ label: "Sign in", command: "login" }]);
  return choice?.value;
}

export async function pickModel(chat: Chat, named?: string): Promise<void> {
  const model = named ?? (await askForModel(chat));
  if (!model) return;
  const configured = chat.configure({ model }); // The server answers only once the turn is over.
  await (chat.busy ? chat.transcript.noteDuring(`${model} takes over after this turn.`, configured) : configured);
  chat.transcript.dismiss("model");
  offerToSave(chat, "saveModel", `This window now uses ${model}.`);
}

export async function pickMode(chat: Chat, named?: string): Promise<void> {
  const choices = Object.entries(modes).map(([value, mode]) => ({ ...mode, value: value as PermissionMode }));
  const choice = named
    ? choices.find(({ value }) => value === named)
    : await vscode.window.showQuickPick(choices, { placeHolder: "Choose what needs your approval" });
  if (named && !choice) throw new Error(`There is no mode ${named}. The modes are ${Object.keys(modes).join(", ")}.`);
  if (!choice) return;
  await chat.configure({ permissionMode: choice.value });
  offerToSave(chat, "saveMode", `This session's mode is now “${choice.label}”.`);
}

function offerToSave(chat: Chat, command: "saveModel" | "saveMode", text: string): void {
  chat.transcript.dismiss(command);
  chat.transcript.note("note", text, [{ label: "Save as default", command }]);
}

export async function saveModel(chat: Chat): Promise<void> {
  await save(chat, "model", chat.transcript.status.model);
  chat.choices.model = undefined; // New sessions follow the file again.
  chat.transcript.dismiss("saveModel");
}

export async function saveMode(chat: Chat): Promise<void> {
  await save(chat, "permission_mode", chat.transcript.status.permissionMode);
  chat.transcript.dismiss("saveMode");
}

async function save(chat: Chat, key: string, value: string | undefined): Promise<void> {
  if (!value) throw new Error("Pick a model first.");
  const { notice } = await (await chat.connection.get()).setConfig({ [key]: value });
  chat.transcript.note("note", notice ?? `Saved \`${key} = "${value}"\` in config.toml.`);
}

export async function openConfig(chat: Chat): Promise<void> {
  const { paths } = await (await chat.connection.get()).getConfig();
  const uri = vscode.Uri.file(paths.config);
  await vscode.window.showTextDocument(existsSync(paths.config) ? uri : uri.with({ scheme: "untitled" }));
}
