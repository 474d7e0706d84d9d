// Signing in to a provider, and out again.
import * as vscode from "vscode";
import type { AuthResult, Client, LoginMethod, Provider } from "yoi-client";
import type { Chat } from "./chat";

function label({ id, name }: Provider, method: LoginMethod): string {
  if (method === "api_key") return `${name}: API key`;
  return id === "chatgpt" ? "Continue with ChatGPT" : `${name}: sign in with the browser`; // OpenAI asks for these words.
}

export async function signIn(chat: Chat): Promise<void> {
  const client = await chat.connection.get();
  const ways = client.request("providers/list").then(({ providers }) =>
    providers.flatMap((provider) =>
      (provider.login ?? []).map((method) => {
        const description = `${provider.billing} · ${provider.status.replace("_", " ")}`;
        return { provider, method, label: label(provider, method), description };
      }),
    ),
  );
  const way = await vscode.window.showQuickPick(ways, { placeHolder: "Pick a provider to sign in to" });
  if (!way) return;
  const result = await (way.method === "browser" ? withBrowser : withKey)(client, way.provider);
  if (!result) return;
  chat.transcript.dismiss("login");
  const state = result.status === "ready" ? `${result.name} is ready.` : result.hint;
  chat.transcript.note("note", [state, result.notice].filter(Boolean).join("\n"), [
    { label: "Pick a model", command: "model" },
  ]);
  chat.screen.reveal();
}

export async function signOut(chat: Chat): Promise<void> {
  const client = await chat.connection.get();
  const rows = client
    .request("providers/list")
    .then(({ providers }) => providers.filter(({ login, status }) => login?.length && status !== "not_configured"))
    .then((providers) => providers.map(({ id, name }) => ({ id, label: name })));
  const row = await vscode.window.showQuickPick(rows, { placeHolder: "Pick a provider to sign out of" });
  if (!row) return;
  const { notice } = await client.logout(row.id);
  chat.transcript.note("note", notice ?? `You are signed out of ${row.label}.`);
  chat.screen.reveal();
}

function withKey(client: Client, { id, name }: Provider): Promise<AuthResult | undefined> {
  const box = inputBox(`API key for ${name}`, "It is checked with a free request, and stored by the server.");
  box.password = true;
  return new Promise<AuthResult | undefined>((resolve) => {
    onAccept(box, async (apiKey) => resolve(await client.login(id, { apiKey })));
    box.onDidHide(() => resolve(undefined));
    box.show();
  }).finally(() => box.dispose());
}

async function withBrowser(client: Client, { id, name }: Provider): Promise<AuthResult | undefined> {
  const box = inputBox(
    `Signing in to ${name}`,
    "Go on in your browser. If it ends at a page that does not load, paste that page's address here.",
  );
  const closed = new AbortController();
  box.onDidHide(() => closed.abort());
  onAccept(box, (url) => client.completeLogin(url));
  const openUrl = async (url: string) => {
    box.buttons = [{ iconPath: new vscode.ThemeIcon("copy"), tooltip: "Copy the sign-in page's address" }];
    box.onDidTriggerButton(() => vscode.env.clipboard.writeText(url));
    box.show();
    // As a string, since a Uri would encode the query anew.
    await vscode.commands.executeCommand("vscode.open", url);
  };
  try {
    return await client.login(id, { openUrl, signal: closed.signal });
  } catch (error) {
    if (closed.signal.aborted) return undefined;
    throw error;
  } finally {
    box.dispose();
  }
}

function inputBox(title: string, prompt: string): vscode.InputBox {
  return Object.assign(vscode.window.createInputBox(), { title, prompt, ignoreFocusOut: true });
}

/** A refusal is shown in the box, which keeps what was typed. */
function onAccept(box: vscode.InputBox, submit: (text: string) => Promise<void>): void {
  box.onDidChangeValue(() => {
    box.validationMessage = undefined;
  });
  box.onDidAccept(async () => {
    if (box.busy || !box.value.trim()) return;
    box.busy = true;
    await submit(box.value.trim()).catch((error: unknown) => {
      // The box would make links of Markdown in a provider's words, even links that run commands.
      box.validationMessage = (error instanceof Error ? error.message : String(error)).replaceAll("](", "] (");
    });
    box.busy = false;
  });
}
