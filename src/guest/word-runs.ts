// Tells a copy of a function by the words that follow its name. Layout, quotes, comments and types may differ.

export interface SoughtFunction {
  id: string;
  name: string;
  /** Its own file, from the root of the repo. */
  file: string;
  /** With no comments. */
  body: string;
}

export interface CopySearch {
  /** Of the files to read outside the repo and its dependencies. */
  extensions: string[];
  functions: SoughtFunction[];
}

const RUN = 3;
const LONG_WORD = /[A-Za-z_]{5,}/g;
/** Fewer runs than this agree by chance. */
const FEWEST_RUNS = 3;
const SHARE = 0.6;
/** Room for parameters and documents between a name and its body. */
const LEAD = 3000;

/** With no digits, since a bundler tells names apart with a number at their end. */
const wordsIn = (code: string): string[] => code.match(/[A-Za-z_]+/g) ?? [];

function runsOf(code: string): Set<string> {
  const words = wordsIn(code);
  return new Set(words.slice(RUN - 1).map((_, at) => words.slice(at, at + RUN).join(' ')));
}

const hasMost = (all: readonly string[], there: ReadonlySet<string>): boolean =>
  all.filter((one) => there.has(one)).length >= SHARE * all.length;

export function holdsMostOf(text: string, body: string): boolean {
  const runs = [...runsOf(body)];
  return runs.length >= FEWEST_RUNS && hasMost(runs, runsOf(text));
}

/** Returns a function that gives those of `functions` that a text holds. */
export function findCopiesIn(functions: readonly SoughtFunction[]): (text: string) => SoughtFunction[] {
  const sought = new Map<string, (SoughtFunction & { words: string[]; runs: string[] })[]>();
  for (const one of functions) {
    const [words, runs] = [[...new Set(one.body.match(LONG_WORD))], [...runsOf(one.body)]];
    if (runs.length >= FEWEST_RUNS && /^\w+$/.test(one.name))
      sought.set(one.name, [...(sought.get(one.name) ?? []), { ...one, words, runs }]);
  }
  // Where a function may be defined, which a call of a member is not.
  const names = new RegExp(
    String.raw`\b(${[...sought.keys()].join('|') || '(?!)'})(?:\$\d+)?(?: ?=|(?<!\.\w+) ?[(<[])`,
    'g',
  );
  return (text) => {
    const places = new Map<string, number[]>();
    for (const { 1: name = '', index } of text.matchAll(names)) {
      const starts = places.get(name) ?? [];
      starts.push(index);
      places.set(name, starts);
    }
    // A common name is in thousands of files, and the longer words of a body rule out nearly all of them.
    const inFile = new Set(places.size > 0 ? text.match(LONG_WORD) : []);
    return [...places].flatMap(([name, starts]) =>
      (sought.get(name) ?? []).filter(
        ({ words, runs, body }) =>
          hasMost(words, inFile) &&
          starts.some((at) => hasMost(runs, runsOf(text.slice(at, at + LEAD + 2 * body.length)))),
      ),
    );
  };
}
