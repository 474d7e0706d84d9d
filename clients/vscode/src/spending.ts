// What has been spent, and the caps.
import * as vscode from "vscode";
import type { BudgetState, UsageRow } from "yoi-client";
import type { Chat } from "./chat";
import { budgetLeft, dollars, quotaLeft } from "./labels";

type Period = BudgetState["period"];
type Row = vscode.QuickPickItem & { period?: Period };

const caps = {
  day: { name: "Daily cap", key: "budget.daily_usd" },
  month: { name: "Monthly cap", key: "budget.monthly_usd" },
};

const heading = (label: string): Row => ({ label, kind: vscode.QuickPickItemKind.Separator });
const resets = (time?: string) => (time ? `resets ${new Date(time).toLocaleString()}` : undefined);

function capRows(budgets: BudgetState[]): Row[] {
  return (["day", "month"] as const).map((period) => {
    const budget = budgets.find((budget) => budget.period === period);
    return { period, label: caps[period].name, description: budget ? budgetLeft(budget) : "none" };
  });
}

function usageRow({ day, model, calls, costUsd }: UsageRow): Row {
  const cost = costUsd === null ? "unknown cost" : dollars(costUsd);
  return { label: `${day} ${model}`, description: `${cost} · ${calls} ${calls === 1 ? "call" : "calls"}` };
}

export async function showUsage(chat: Chat): Promise<void> {
  const { budgets, quotas, rows } = await (await chat.connection.get()).request("usage/get");
  const windows = quotas.flatMap(({ provider, windows }) =>
    windows.map((window) => ({ label: provider, description: quotaLeft(window), detail: resets(window.resetsAt) })),
  );
  const all = [...capRows(budgets), heading("Quotas"), ...windows, heading("This month"), ...rows.map(usageRow)];
  const row = await vscode.window.showQuickPick<Row>(all, { placeHolder: "Pick a cap to change it" });
  if (row?.period) await askForCap(chat, row.period, budgets);
}

export async function changeCap(chat: Chat): Promise<void> {
  const { budgets } = await (await chat.connection.get()).request("usage/get");
  const placeHolder = "Pick a cap to change it";
  const cap = budgets.length === 1 ? budgets[0] : await vscode.window.showQuickPick(capRows(budgets), { placeHolder });
  if (cap?.period) await askForCap(chat, cap.period, budgets);
}

async function askForCap(chat: Chat, period: Period, budgets: BudgetState[]): Promise<void> {
  const budget = budgets.find((budget) => budget.period === period);
  const typed = await vscode.window.showInputBox({
    title: `${caps[period].name}, in US dollars`,
    prompt: `${budget ? `${dollars(budget.spentUsd)} is spent. ` : ""}Type "none" for no cap.`,
    value: budget ? String(budget.limitUsd) : "",
    validateInput: (text) =>
      /^(\d+\.?\d*|\.\d+|none)$/.test(text.trim()) ? undefined : 'Type a number such as 5 or 0.50, or "none".',
  });
  if (typed === undefined) return;
  await (await chat.connection.get()).setConfig({ [caps[period].key]: typed.trim() === "none" ? null : Number(typed) });
  chat.allowance.readUsage();
}
