import MarkdownIt from "markdown-it";
import type { Item, Tool } from "../messages";
import { button, element } from "./dom";

// A model's text is untrusted: its HTML stays text, its images do not load, and its links lead only to the web.
const parser = new MarkdownIt({ html: false }).disable("image");
parser.validateLink = (url) => /^https?:/i.test(url);

const statuses: Record<Tool["status"], string> = {
  waiting: "…",
  asking: "",
  running: "running…",
  ok: "✓",
  error: "failed",
  denied: "denied",
  cancelled: "cancelled",
};

function markdown(text: string): HTMLElement {
  return Object.assign(element("div", "markdown"), { innerHTML: parser.render(text) });
}

/** The server's messages are plain text, with commands between backticks. */
function withCode(text: string): (Node | string)[] {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));
}

function tool({ id, title, status, text, hasDiff }: Tool & { id: string }): HTMLElement {
  const diff = hasDiff ? [button("link", "View diff", { type: "diff", id })] : [];
  const head = [element("code", "title", title), ...diff];
  if (status !== "asking") {
    const summary = element("summary", "", ...head, element("span", "status", statuses[status]));
    return element("details", `tool ${status}`, summary, element("pre", "", text));
  }
  const answers = element(
    "div",
    "buttons",
    button("primary allow", "Allow", { type: "answer", id, decision: "allow" }),
    button(
      "allow",
      "Always",
      { type: "answer", id, decision: "allow_session" },
      "Allow the like for the rest of this session",
    ),
    button("deny", "Deny", { type: "answer", id, decision: "deny" }),
  );
  return element("div", "tool asking", element("div", "head", ...head), answers);
}

export function render(item: Item): HTMLElement {
  switch (item.kind) {
    case "user":
      return element(
        "div",
        "user",
        element("div", "", item.text),
        ...item.files.map((f) => element("span", "chip", f)),
      );
    case "text":
      return markdown(item.text);
    case "thinking":
      return element("details", "thinking", element("summary", "", "Thinking"), markdown(item.text));
    case "tool":
      return tool(item);
    default: {
      const fixes = (item.fixes ?? []).map(({ label, command }) => button("", label, { type: "command", command }));
      return element("div", `notice ${item.kind}`, ...withCode(item.text), element("div", "buttons", ...fixes));
    }
  }
}

/** Returns the element that now shows the item. A folding one is kept, with its state and the focus. */
export function redraw(old: HTMLElement, fresh: HTMLElement): HTMLElement {
  if (!(old instanceof HTMLDetailsElement && fresh instanceof HTMLDetailsElement)) {
    old.replaceWith(fresh);
    return fresh;
  }
  old.className = fresh.className;
  for (const [index, part] of [...fresh.children].entries()) old.children[index]?.replaceChildren(...part.childNodes);
  return old;
}
