// What stands around the input: the plan and the jobs above it, and the controls and meters below.
import type { Job, PlanStep } from "yoi-client";
import { budgetLeft, dollars, modes, quotaLeft } from "../labels";
import type { Status } from "../messages";
import { button, element, find } from "./dom";
import { patchChildren } from "./patch";

const marks = { pending: "○", in_progress: "◐", completed: "✓" };

function plan(steps: PlanStep[]): HTMLElement {
  const done = steps.filter((step) => step.status === "completed").length;
  const current = steps.find((step) => step.status === "in_progress");
  const summary = element("summary", "", `Plan ${done}/${steps.length}`, current && ` · ${current.text}`);
  const rows = steps.map(({ text, status }) => element("div", status, `${marks[status]} ${text}`));
  return Object.assign(element("details", "plan", summary, ...rows), { hidden: steps.length === 0 });
}

function job({ jobId, command, ports }: Job): HTMLElement {
  const links = ports.map((port) => Object.assign(element("a", "", `:${port}`), { href: `http://127.0.0.1:${port}/` }));
  const name = Object.assign(element("code", "title", command), { title: command });
  return element("div", "job", name, ...links, button("link", "Stop job", { type: "stopJob", jobId }));
}

function meters({
  sessionCostUsd,
  unpricedCalls,
  context,
  answeredBy,
  quota,
  exhausted,
  budgets,
}: Status): HTMLElement {
  const parts = [
    answeredBy && `last answer by ${answeredBy}`,
    sessionCostUsd !== undefined && `${dollars(sessionCostUsd)}${unpricedCalls ? " + unknown" : ""}`,
    !!context?.windowTokens && `context ${Math.round((100 * context.usedTokens) / context.windowTokens)}%`,
    ...(exhausted ? ["no quota left"] : quota.map(quotaLeft)),
    ...budgets.map(budgetLeft),
  ];
  const made = button("quiet meters", undefined, "usage", "Show spending, quotas and caps");
  made.append(...parts.filter(Boolean).map((part) => element("span", "", part)));
  return made;
}

export function drawFooter(status: Status): void {
  const { model, permissionMode, busy } = status;
  patchChildren(find("#work"), [plan(status.plan ?? []), ...status.jobs.map(job)]);
  const controls = element(
    "div",
    "controls",
    button("quiet", "Attach", "attachFile", "Attach the selection, a file or a folder"),
    permissionMode && button("quiet picker", modes[permissionMode].label, "mode", "Choose what needs your approval"),
    busy ? button("last stop", "Stop", "stop", "Stop (Escape)") : element("button", "primary last send", "Send"),
  );
  const picker = button("quiet picker model", model ?? "No model", "model", "Pick a model");
  patchChildren(find("#status"), [controls, element("div", "figures", picker, meters(status))]);
}
