import type { FromWebview, ToWebview } from "../messages";
import { drawAttached, input, prepend, submit, suggestions, withdraw } from "./composer";
import { extension } from "./dom";
import { drawFooter } from "./footer";
import { drawLog, press } from "./log";

window.addEventListener("message", ({ data }: MessageEvent<ToWebview>) => {
  switch (data.type) {
    case "draw":
      drawFooter(data.status);
      drawLog(data.order, data.changed, data.status);
      break;
    case "attached":
      drawAttached(data.chips);
      break;
    case "suggestions":
      suggestions.show(data.word, data.suggestions);
      break;
    case "focus":
      input.focus();
      break;
    case "prepend":
      prepend(data.text);
      break;
    case "withdraw":
      withdraw(data.text);
  }
});

document.addEventListener("click", (event) => {
  const target = (event.target as Element).closest<HTMLElement>("button, a");
  if (target?.dataset.message) {
    event.preventDefault();
    // The second click of a double click would hit whatever took the button's place, as Stop does that of Send.
    if (event.detail < 2) extension.postMessage(JSON.parse(target.dataset.message) as FromWebview);
  } else if (target?.matches(".send")) {
    if (event.detail < 2) submit();
  } else if (target?.matches(".copy")) {
    extension.postMessage({ type: "copy", text: target.nextElementSibling?.textContent.replace(/\n$/, "") ?? "" });
    target.textContent = "Copied";
    target.onblur = () => target.replaceChildren("Copy");
  }
});

window.addEventListener("keydown", ({ key, altKey, ctrlKey, metaKey, repeat }) => {
  if (!altKey || !(ctrlKey || metaKey) || repeat) return;
  if (key === "Enter") press("allow");
  if (key === "Backspace") press("deny");
});

const tellFocus = () => extension.postMessage({ type: "focused", focused: document.hasFocus() });
window.addEventListener("focus", tellFocus);
window.addEventListener("blur", tellFocus);

extension.postMessage({ type: "ready" });
tellFocus();
