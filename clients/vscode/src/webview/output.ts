import Anser from "anser";
import { element } from "./dom";

/** A tool's output, with its terminal colours. Of a line that was drawn over, as by a progress bar, the last stays. */
export function output(text: string): HTMLElement {
  const lines = text.split("\n").map((line) => line.split("\r").findLast(Boolean) ?? "");
  const runs = Anser.ansiToJson(lines.join("\n"), { use_classes: true, remove_empty: true });
  const spans = runs.map(({ content, fg, decorations }) =>
    element("span", [fg, ...decorations.map((name) => `ansi-${name}`)].filter(Boolean).join(" "), content),
  );
  return element("pre", "output", ...spans);
}
