// The cards that wait for the user: approvals, and questions.
import type { ApproveResult, Question } from "yoi-client";
import type { Approval } from "../messages";
import { button, composing, element } from "./dom";

export function diffLinks(id: string, names: string[]): HTMLElement[] {
  return names.map((name, index) =>
    button("link", names.length > 1 ? name : "View diff", { type: "diff", id, index }, `Show the diff of ${name}`),
  );
}

export function approval(id: string, { title, reason, agent, diffs, options, unsaved }: Approval): HTMLElement {
  const decide = (className: string, label: string, answer: ApproveResult, tip = "") =>
    button(className, label, { type: "decide", id, answer }, tip);
  const wider = options.map(({ id: option, label }) =>
    element(
      "div",
      "option",
      element("span", "", label),
      decide("link allow", "This session", { decision: "allow", option }),
      decide("link allow", "All sessions", { decision: "allow", option, save: true }, "Add this rule to config.toml"),
    ),
  );
  const warning = `Commands will not see the unsaved changes in ${unsaved.join(", ")}. `;
  return element(
    "div",
    "tool asking",
    agent && element("div", "dim", `The subagent ${agent} asks:`),
    element("div", "head", element("code", "title", title), ...diffLinks(id, diffs)),
    reason && element("div", "dim", `Why you are asked: ${reason}`),
    element("div", "hint", ...(unsaved.length > 0 ? [warning, button("link", "Save files", "saveFiles")] : [])),
    element(
      "div",
      "buttons",
      decide("primary allow", "Allow", { decision: "allow" }),
      decide("allow", "Always", { decision: "allow_session" }, "Allow the like for the rest of this session"),
      decide("deny", "Deny", { decision: "deny" }),
    ),
    ...wider,
  );
}

/** This card never changes, so unlike the others it can have listeners. */
export function questions(
  title: string | undefined,
  asked: Question[],
  answer: (answers?: string[]) => void,
): HTMLElement {
  const inputs: HTMLInputElement[] = [];
  const submit = () => answer(inputs.map((input) => input.value));
  const action = (className: string, label: string, onclick: () => void) =>
    Object.assign(element("button", className, label), { onclick });

  const fields = asked.map(({ text, options }) => {
    const input = Object.assign(element("input", ""), { ariaLabel: text, placeholder: "Your answer" });
    input.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || composing(event)) return;
      const at = inputs.indexOf(input);
      const empty = [...inputs.slice(at + 1), ...inputs.slice(0, at)].find(({ value }) => !value.trim());
      if (empty) empty.focus();
      else submit();
    });
    inputs.push(input);
    const choices = options.map((option) =>
      action("choice", option, () => {
        input.value = option;
        input.focus();
      }),
    );
    return element("div", "question", text, element("div", "buttons", ...choices), input);
  });
  const buttons = [action("primary", "Answer", submit), action("", "Skip", () => answer())];
  return element(
    "div",
    "tool asking",
    title && element("div", "dim", title),
    ...fields,
    element("div", "buttons", ...buttons),
  );
}
