import type { Chip, Command, FromWebview } from "../messages";

declare function acquireVsCodeApi(): { postMessage(message: FromWebview): void };

export const extension = acquireVsCodeApi();

export type Child = Node | string | false | undefined;

export function find(selector: string): HTMLElement {
  return document.querySelector(selector) as HTMLElement;
}

/** Strings among the children stay text. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  className: string,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children.filter((child): child is Node | string => !!child));
  return made;
}

/** Makes a click send a message. It is an attribute and not a listener, so that a patch keeps it current. */
export function sending<Made extends HTMLElement>(made: Made, message: FromWebview): Made {
  made.dataset.message = JSON.stringify(message);
  return made;
}

export function button(className: string, label: Child, message: FromWebview | Command, title = ""): HTMLButtonElement {
  const made = Object.assign(element("button", className, label), { title });
  return sending(made, typeof message === "string" ? { type: "command", command: message } : message);
}

export function chip({ label, image }: Chip): HTMLElement {
  if (!image) return element("span", "chip", label);
  const src = `data:${image.mediaType ?? ""};base64,${image.data}`;
  return Object.assign(element("img", "thumbnail"), { src, alt: label });
}

/** Says whether a key belongs to an input method. Safari ends the composition first, and leaves only the code. */
export function composing(event: KeyboardEvent): boolean {
  // eslint-disable-next-line @typescript-eslint/no-deprecated
  return event.isComposing || event.keyCode === 229;
}
