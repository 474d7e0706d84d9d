// The words for modes and amounts, which the webview and the pickers share.
import type { BudgetState, PermissionMode, QuotaWindow } from "yoi-client";

export const modes: Record<PermissionMode, { label: string; detail: string }> = {
  read_only: { label: "Read only", detail: "Reads the project and changes nothing" },
  ask: { label: "Ask", detail: "Asks before each edit and command" },
  workspace: { label: "Workspace", detail: "Edits the project and runs sandboxed commands without asking" },
  full: { label: "Full access", detail: "Never asks" },
};

export function dollars(amount: number): string {
  return `$${amount.toFixed(amount > 0 && amount < 0.1 ? 4 : 2)}`;
}

export function budgetLeft({ period, limitUsd, remainingUsd }: BudgetState): string {
  return `${dollars(Math.max(0, remainingUsd))} of ${dollars(limitUsd)} left ${period === "day" ? "today" : "this month"}`;
}

export function quotaLeft({ label, family, usedPercent }: QuotaWindow): string {
  return `${Math.max(0, Math.round(100 - usedPercent))}% of ${family ? `${family} ` : ""}${label} quota left`;
}
