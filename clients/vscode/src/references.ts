// How a message names a place in a file: src/main.go, main.go:12, main.go:12:5 or main.go#L12-L20.

const wordsOf = (letters: string) => new RegExp(`[${letters}./@-]+(?:(?::|#L)\\d+(?:[:-]L?\\d+)?)?`, "gu");
/** Japanese has no spaces, so a name in ASCII also counts where other letters touch it. */
const patterns = [wordsOf("\\p{L}\\p{M}\\p{N}_"), wordsOf("\\w")];

export interface Place {
  path: string;
  line?: number;
}

export function placeOf(text: string): Place {
  const [, path = text, line] = /^(.*?)(?::|#L)(\d+)(?:[:-]L?\d+)?$/.exec(text) ?? [];
  return { path, line: line ? Number(line) : undefined };
}

/** Finds the words that could be references, each before any that is a part of it. Only the disk can tell stats.py from os.path. */
export function candidates(text: string): { word: string; index: number }[] {
  return patterns
    .flatMap((pattern) => [...text.matchAll(pattern)])
    .filter(([word]) => word.length < 300)
    .map(({ 0: word, index }) => ({ word: word.replace(/\.+$/, ""), index }))
    .filter(({ word }) => /[./]/.test(word));
}

/** Lists for each @ the paths that it could mean, the longest first, as punctuation or Japanese may follow the name. */
export function mentions(text: string): string[][] {
  return [...text.matchAll(/(?<![\w.@])@([^\s@]{1,300})/g)].map(([, word = ""]) =>
    Array.from({ length: word.length }, (_, cut) => word.length - cut)
      .filter((end) => !/^[./-]*\w/.test(word.slice(end)))
      .map((end) => word.slice(0, end)),
  );
}
