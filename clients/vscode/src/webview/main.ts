import { modes, type Status, type ToWebview } from "../messages";
import { button, element, extension } from "./dom";
import { redraw, render } from "./items";

const find = (selector: string) => document.querySelector(selector) as HTMLElement;
const topOf = (node: Element) => node.getBoundingClientRect().top;
const log = find("main");
const input = find("textarea") as HTMLTextAreaElement;
const shown = new Map<string, HTMLElement>();

const model = button("quiet picker model", "", { type: "command", command: "model" }, "Pick a model");
const mode = button("quiet picker", "", { type: "command", command: "mode" }, "Choose what needs your approval");
const attach = button("quiet", "Attach", { type: "command", command: "attach" }, "Attach the selection or the file");
const stop = button("last", "Stop", { type: "command", command: "stop" }, "Stop (Escape)");
const send = Object.assign(element("button", "primary last", "Send"), { title: "Send (Enter)", onclick: submit });
find("#controls").append(attach, mode, stop, send);
find("#status").prepend(model);

function submit(): void {
  if (!input.value.trim()) return;
  extension.postMessage({ type: "send", text: input.value });
  input.value = "";
  log.scrollTop = log.scrollHeight;
}

function meters({ sessionCostUsd, unpricedCalls, context, quota }: Status): string[] {
  const parts = [];
  if (sessionCostUsd !== undefined) parts.push(`$${sessionCostUsd.toFixed(4)}${unpricedCalls ? " + unknown" : ""}`);
  if (context?.windowTokens) parts.push(`context ${Math.round((100 * context.usedTokens) / context.windowTokens)}%`);
  for (const { label, usedPercent } of quota?.windows ?? []) parts.push(`${label} quota ${Math.round(usedPercent)}%`);
  return parts;
}

function drawFooter(status: Status, attached: string[]): void {
  model.textContent = status.model ?? "Default model";
  mode.textContent = status.permissionMode ? modes[status.permissionMode].label : "Permissions";
  stop.hidden = !status.busy;
  send.hidden = !!status.busy;
  log.ariaBusy = String(!!status.busy && !log.querySelector(".asking"));
  find("#meters").textContent = meters(status).join(" · ");
  const chips = attached.map((label, index) => button("chip", `${label} ×`, { type: "detach", index }, "Remove"));
  find("#attached").replaceChildren(...chips);
}

function draw({ order, changed, status, attached }: ToWebview & { type: "draw" }): void {
  const following = log.scrollHeight - log.scrollTop - log.clientHeight < 40;
  const asked = log.querySelector(".asking");
  const kept = new Set(order);
  for (const [id, old] of shown) {
    if (kept.has(id)) continue;
    old.remove();
    shown.delete(id);
  }
  for (const item of changed) {
    const old = shown.get(item.id);
    shown.set(item.id, old ? redraw(old, render(item)) : render(item));
  }
  for (const [index, id] of order.entries()) {
    const wanted = shown.get(id);
    if (wanted && log.children[index] !== wanted) log.insertBefore(wanted, log.children[index] ?? null);
  }
  drawFooter(status, attached);
  for (const allow of log.querySelectorAll<HTMLButtonElement>(".allow")) allow.disabled = !!status.settling;
  // A tall question is read from its top.
  const question = log.querySelector(".asking");
  if (question && question !== asked) log.scrollTop += topOf(question) - topOf(log);
  if (!question && (following || asked)) log.scrollTop = log.scrollHeight;
}

window.addEventListener("keydown", ({ key, altKey, ctrlKey, metaKey, repeat }) => {
  if (!altKey || !(ctrlKey || metaKey) || repeat) return;
  if (key === "Enter") log.querySelector<HTMLElement>(".allow")?.click();
  if (key === "Backspace") log.querySelector<HTMLElement>(".deny")?.click();
});

const tellFocus = () => extension.postMessage({ type: "focused", focused: document.hasFocus() });
window.addEventListener("focus", tellFocus);
window.addEventListener("blur", tellFocus);

input.addEventListener("keydown", (event) => {
  if (event.isComposing) return;
  if (event.key === "Escape" && !stop.hidden) stop.click();
  if (event.key === "Enter" && !event.shiftKey && !event.altKey) {
    event.preventDefault();
    submit();
  }
});

window.addEventListener("message", ({ data }: MessageEvent<ToWebview>) => {
  if (data.type === "draw") {
    draw(data);
    return;
  }
  input.value = [data.text, input.value].filter(Boolean).join("\n");
  input.focus();
});

extension.postMessage({ type: "ready" });
tellFocus();
