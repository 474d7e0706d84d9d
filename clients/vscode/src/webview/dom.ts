import type { FromWebview } from "../messages";

declare function acquireVsCodeApi(): { postMessage(message: FromWebview): void };

export const extension = acquireVsCodeApi();

/** Strings among the children stay text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: (Node | string)[]
): HTMLElementTagNameMap[Tag] {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function button(className: string, label: string, message: FromWebview, title = ""): HTMLButtonElement {
  return Object.assign(element("button", className, label), { title, onclick: () => extension.postMessage(message) });
}
