// The input, and what is attached to it.
import { type Chip, withoutPrepended } from "../messages";
import { button, chip, composing, extension, find } from "./dom";
import { showEnd } from "./log";
import { Suggestions } from "./suggestions";

export const input = find("textarea") as HTMLTextAreaElement;
export const suggestions = new Suggestions(input);
const attached = find("#attached");

const tellText = () => extension.postMessage({ type: "typed", text: input.value });

export function submit(): void {
  if (!input.value.trim() && attached.childElementCount === 0) return;
  extension.postMessage({ type: "send", text: input.value });
  input.value = "";
  suggestions.close();
  showEnd();
}

export function prepend(text: string): void {
  if (!text) return;
  input.setRangeText(input.value ? `${text}\n` : text, 0, 0, input.value ? "preserve" : "end");
  tellText();
}

export function withdraw(text: string): void {
  input.value = withoutPrepended(input.value, text) ?? input.value;
  tellText();
}

export function drawAttached(chips: Chip[]): void {
  const removable = (shown: Chip, index: number) =>
    button("attachment", chip(shown), { type: "detach", index }, `Remove ${shown.label}`);
  attached.replaceChildren(...chips.map(removable));
}

input.addEventListener("input", tellText);

input.addEventListener("keydown", (event) => {
  if (composing(event)) return;
  if (suggestions.handle(event)) event.preventDefault();
  else if (event.key === "Escape") document.querySelector<HTMLElement>(".stop")?.click();
  else if (event.key === "Enter" && !event.shiftKey && !event.altKey) {
    event.preventDefault();
    submit();
  }
});

input.addEventListener("paste", ({ clipboardData }) => {
  // A spreadsheet offers a picture of the cells beside their text.
  if (clipboardData?.types.includes("text/html") && clipboardData.getData("text/plain")) return;
  for (const file of clipboardData?.files ?? []) {
    const reader = new FileReader();
    reader.onload = () => {
      const url = reader.result as string;
      extension.postMessage({
        type: "paste",
        name: file.name,
        mediaType: file.type,
        data: url.slice(url.indexOf(",") + 1),
      });
    };
    reader.readAsDataURL(file);
  }
});
