import { basename } from "node:path";
import * as vscode from "vscode";
import type { Diff } from "yoi-client";

/** Only a diff of the first scheme has buttons to allow and deny it. */
const schemes = { proposed: "yoi-proposal", edited: "yoi-edit" };

export function diffsOf({ diff, diffs }: { diff?: Diff; diffs?: Diff[] }): Diff[] {
  return diffs ?? (diff ? [diff] : []);
}

function proposalIn(tab: vscode.Tab | undefined): string | undefined {
  const uri = tab?.input instanceof vscode.TabInputTextDiff ? tab.input.modified : undefined;
  return uri?.scheme === schemes.proposed ? uri.query : undefined;
}

/** Shows changes in the editor's own diff views. An address has the id of the changes' owner as its query. */
export class Diffs implements vscode.TextDocumentContentProvider {
  private readonly texts = new Map<string, string>();

  register(): vscode.Disposable[] {
    return Object.values(schemes).map((scheme) => vscode.workspace.registerTextDocumentContentProvider(scheme, this));
  }

  provideTextDocumentContent(uri: vscode.Uri): string {
    return this.texts.get(uri.toString()) ?? "";
  }

  /** The approval whose diff is the active tab. */
  get activeProposal(): string | undefined {
    return proposalIn(vscode.window.tabGroups.activeTabGroup.activeTab);
  }

  async show(id: string, diff: Diff, state: keyof typeof schemes): Promise<void> {
    const title = `${basename(diff.path)} (${[state, diff.deleted && "deleted", diff.note].filter(Boolean).join(", ")})`;
    const options = { preserveFocus: true, preview: false };
    await vscode.commands.executeCommand("vscode.diff", ...this.sides(id, diff, schemes[state]), title, options);
  }

  async showAll(id: string, diffs: Diff[], title: string): Promise<void> {
    const rows = diffs.map((diff) => [vscode.Uri.file(diff.path), ...this.sides(id, diff, schemes.edited)]);
    await vscode.commands.executeCommand("vscode.changes", title, rows);
  }

  async closeProposal(id: string): Promise<void> {
    const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs).filter((tab) => proposalIn(tab) === id);
    await vscode.window.tabGroups.close(tabs, true);
    for (const address of this.texts.keys()) if (vscode.Uri.parse(address).query === id) this.texts.delete(address);
  }

  private sides(id: string, diff: Diff, scheme: string): vscode.Uri[] {
    return (["oldText", "newText"] as const).map((side) => {
      const uri = vscode.Uri.file(diff.path).with({ scheme, query: id, fragment: side });
      this.texts.set(uri.toString(), diff[side] ?? "");
      return uri;
    });
  }
}
