// How an answer names a place in a file: src/main.go, main.go:12, main.go:12:5 or main.go#L12-L20.

const reference = /(?<![\w./@-])[\w./@-]+(?:(?::|#L)\d+(?:[:-]L?\d+)?)?/g;

export interface Place {
  path: string;
  line?: number;
}

export function placeOf(text: string): Place {
  const [, path = text, line] = /^(.*?)(?::|#L)(\d+)(?:[:-]L?\d+)?$/.exec(text) ?? [];
  return { path, line: line ? Number(line) : undefined };
}

/** Finds the words that could be references. Only the disk can tell stats.py from os.path. */
export function candidates(text: string): { word: string; index: number }[] {
  return [...text.matchAll(reference)]
    .filter(([word]) => word.length < 300)
    .map(({ 0: word, index }) => ({ word: word.replace(/\.+$/, ""), index }))
    .filter(({ word }) => /[./]/.test(word));
}
