// The list of messages, and where it is scrolled to.
import type { Item, Status } from "../messages";
import { extension, find } from "./dom";
import { Follower } from "./follower";
import { render } from "./items";
import { patch } from "./patch";

const log = find("main");
const follower = new Follower(log);
const outputs = new WeakMap<Element, Follower>();
const shown = new Map<string, HTMLElement>();

const topOf = (node: Element) => node.getBoundingClientRect().top;
const card = () => log.querySelector(".asking");

new ResizeObserver(() => {
  if (follower.following) card()?.scrollIntoView({ block: "nearest" });
  scroll(card());
}).observe(log);

export function showEnd(): void {
  follower.following = true;
  follower.follow();
}

/** Answers an approval, unless its button is disabled. The extension chooses which, as it does for the key in a diff. */
export function press(name: "allow" | "deny"): void {
  if (log.querySelector(`.${name}:enabled`)) extension.postMessage({ type: "command", command: name });
}

export function drawLog(order: string[], changed: Item[], { busy, settling }: Status): void {
  follower.look();
  const asked = card();
  const fromEnd = log.scrollHeight - log.scrollTop;
  const firstMessage = () => log.querySelector(":scope > :not(.older)");
  const paged = !!log.querySelector(".older") && firstMessage();

  place(order, changed);
  log.ariaBusy = String(busy && !card());
  for (const allow of log.querySelectorAll<HTMLButtonElement>(".allow")) allow.disabled = settling;

  if (paged && paged !== firstMessage()) log.scrollTop = log.scrollHeight - fromEnd;
  if ((asked && !card()) || order.length === 0) follower.following = true;
  scroll(asked);
}

function place(order: string[], changed: Item[]): void {
  const kept = new Set(order);
  for (const [id, old] of shown) {
    if (kept.has(id)) continue;
    old.remove();
    shown.delete(id);
  }
  for (const item of changed) {
    const old = shown.get(item.id);
    if (old) outputOf(old)?.look();
    shown.set(item.id, old ? patch(old, render(item)) : render(item));
  }
  for (const [index, id] of order.entries()) {
    const wanted = shown.get(id);
    if (wanted && log.children[index] !== wanted) log.insertBefore(wanted, log.children[index] ?? null);
  }
  for (const { id } of changed) outputOf(shown.get(id))?.follow();
}

function outputOf(item: HTMLElement | undefined): Follower | undefined {
  const box = item?.querySelector<HTMLElement>("[open] > .output");
  if (box && !outputs.has(box)) outputs.set(box, new Follower(box));
  return box ? outputs.get(box) : undefined;
}

/** A tall card is read from its top, and then stays wherever the user puts it. */
function scroll(asked: Element | null): void {
  const now = card();
  if (now && now !== asked) log.scrollTop += topOf(now) - topOf(log);
  if (!now) follower.follow();
}
