// A model's text is untrusted: its HTML stays text, its images do not load, and its links lead only to the web or to
// files of the project.
import hljs from "highlight.js/lib/common";
import MarkdownIt from "markdown-it";
import cjkFriendly from "markdown-it-cjk-friendly";
import { candidates, placeOf } from "../references";
import { element, sending } from "./dom";

const web = /^https?:\/\//i;
/** Longer code is left plain, as it is coloured anew with each delta. */
const mostHighlighted = 30_000;

const parser = new MarkdownIt({
  html: false,
  linkify: true,
  highlight: (code, language) =>
    code.length < mostHighlighted && hljs.getLanguage(language) ? hljs.highlight(code, { language }).value : "",
})
  .disable("image")
  .use(cjkFriendly);
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false }); // To it, stats.py is a site in Paraguay.
parser.validateLink = (url) => web.test(url) || !placeOf(url).path.includes(":");

// The content security policy forbids the style attribute that aligns a cell.
parser.core.ruler.push("alignment", ({ tokens }) => {
  for (const token of tokens) {
    const style = token.attrGet("style");
    if (style) token.attrs = [["class", String(style).replace("text-align:", "align-")]];
  }
});

export function markdown(text: string, files: string[] = []): HTMLElement {
  const root = Object.assign(element("div", "markdown"), { innerHTML: parser.render(text) });
  const exists = (reference: string) => files.includes(placeOf(reference).path);
  for (const link of root.querySelectorAll("a")) {
    const target = link.getAttribute("href") ?? "";
    if (web.test(target)) link.title = target;
    else link.replaceWith(...(exists(target) ? [fileLink(target, ...link.childNodes)] : link.childNodes));
  }
  if (files.length > 0) linkFiles(root, exists);
  for (const table of root.querySelectorAll("table")) wrap(table, element("div", "table"));
  for (const code of root.querySelectorAll("pre"))
    wrap(code, element("div", "code", element("button", "copy", "Copy")));
  return root;
}

function wrap(inner: Element, outer: Element): void {
  inner.replaceWith(outer);
  outer.append(inner);
}

function fileLink(reference: string, ...label: (Node | string)[]): HTMLElement {
  const link = Object.assign(element("a", "", ...label), { href: "#", title: reference });
  return sending(link, { type: "open", reference });
}

function linkFiles(parent: Element, exists: (reference: string) => boolean): void {
  for (const node of [...parent.childNodes]) {
    if (node instanceof Element && !node.matches("a, pre")) linkFiles(node, exists);
    if (!(node instanceof Text)) continue;
    const named = candidates(node.data).filter(({ word }) => exists(word));
    const apart = named.filter(({ word, index }, at) =>
      named
        .slice(0, at)
        .every((other) => other.index >= index + word.length || other.index + other.word.length <= index),
    );
    for (const { word, index } of apart.sort((a, b) => b.index - a.index)) {
      const found = node.splitText(index);
      found.splitText(word.length);
      found.replaceWith(fileLink(word, word));
    }
  }
}
