import type { Suggestion } from "../messages";
import { element, extension, find } from "./dom";

/** The list that completes @file and /command in the input. */
export class Suggestions {
  private readonly list = find("#suggestions");
  private rows: Suggestion[] = [];
  private index = 0;
  /** The word whose suggestions are wanted. */
  private word?: string;

  constructor(private readonly input: HTMLTextAreaElement) {
    input.addEventListener("input", () => this.ask());
    input.addEventListener("blur", () => this.close());
    this.list.addEventListener("mousedown", (event) => event.preventDefault()); // The input keeps the focus.
  }

  show(word: string, rows: Suggestion[]): void {
    if (word !== this.word) return;
    this.rows = rows;
    this.select(0);
  }

  close(): void {
    this.word = undefined;
    this.rows = [];
    this.select(0);
  }

  /** Returns whether the key was the list's. */
  handle({ key, shiftKey, altKey }: KeyboardEvent): boolean {
    const row = this.rows[this.index];
    if (!row || shiftKey || altKey || this.word !== this.wordAtCaret()) return false;
    const count = this.rows.length;
    if (key === "ArrowDown") this.select((this.index + 1) % count);
    else if (key === "ArrowUp") this.select((this.index + count - 1) % count);
    else if (key === "Escape") this.close();
    // Enter sends a command that is typed in full.
    else if (key === "Enter" && this.word?.startsWith("/") && this.rows.some(({ word }) => word === this.word))
      return false;
    else if (key === "Enter" || key === "Tab") this.accept(row);
    else return false;
    return true;
  }

  private wordAtCaret(): string | undefined {
    // An @ inside a word is that of an address, but Japanese has no space before it.
    return /^\/[^\s/]*$|(?<![\w.@])@[^\s@]*$/.exec(this.input.value.slice(0, this.input.selectionStart))?.[0];
  }

  private ask(): void {
    this.word = this.wordAtCaret();
    if (this.word) extension.postMessage({ type: "suggest", word: this.word });
    else this.close();
  }

  private accept({ word }: Suggestion): void {
    const end = this.input.selectionStart;
    this.input.setRangeText(`${word} `, end - (this.wordAtCaret()?.length ?? 0), end, "end");
    this.input.dispatchEvent(new Event("input"));
    if (word.startsWith("@")) extension.postMessage({ type: "mention", path: word.slice(1) });
  }

  private select(index: number): void {
    this.index = index;
    const options = this.rows.map((row, at) =>
      Object.assign(element("div", "", row.word, element("span", "dim", row.detail)), {
        role: "option",
        ariaSelected: String(at === index),
        onclick: () => this.accept(row),
      }),
    );
    this.list.replaceChildren(...options);
    this.input.ariaActiveDescendantElement = options[index] ?? null;
    options[index]?.scrollIntoView({ block: "nearest" });
  }
}
