import type { Item, Note, Tool } from "../messages";
import { approval, diffLinks, questions } from "./cards";
import { button, chip, element, extension } from "./dom";
import { markdown } from "./markdown";
import { output } from "./output";

const statuses: Record<Tool["status"], string> = {
  waiting: "…",
  running: "running…",
  ok: "✓",
  error: "failed",
  denied: "denied",
  cancelled: "cancelled",
};

/** The server's messages are plain text, with commands between backticks. */
function note({ kind, text, fixes = [] }: Note): HTMLElement {
  const parts = text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));
  const buttons = fixes.map(({ label, command, argument }) =>
    button("", label, { type: "command", command, argument }),
  );
  return element("div", `notice ${kind}`, ...parts, element("div", "buttons", ...buttons));
}

function tool(id: string, { title, status, text, diffs, hint }: Tool): HTMLElement {
  const head = [element("code", "title", title), ...diffLinks(id, diffs), element("span", "status", statuses[status])];
  const open = !!text && (status === "running" || status === "error");
  const details = element(
    "details",
    open ? `${status} unfolds` : status,
    element("summary", "", ...head),
    output(text),
  );
  return element("div", `tool ${status}`, Object.assign(details, { open }), element("div", "hint", hint));
}

export function render(item: Item): HTMLElement {
  switch (item.kind) {
    case "older":
      return button("older", "Show older messages", "older");
    case "user":
      return element(
        "div",
        item.waiting ? "user waiting" : "user",
        element("div", "", item.text),
        ...item.chips.map(chip),
        item.waiting && element("div", "dim", "Not yet sent to the model"),
      );
    case "text":
      return markdown(item.text, item.files);
    case "thinking":
      return element("details", "thinking", element("summary", "", "Thinking"), markdown(item.text));
    case "byline":
      return element(
        "div",
        "byline",
        element("span", "", item.model),
        item.changesOf && button("link", "Changes", { type: "changes", turnId: item.changesOf }),
      );
    case "tool":
      return tool(item.id, item);
    case "approval":
      return approval(item.id, item);
    case "questions":
      return questions(item.title, item.questions, (answers) =>
        extension.postMessage({ type: "answer", id: item.id, answers }),
      );
    default:
      return note(item);
  }
}
