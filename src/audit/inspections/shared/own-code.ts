// A scenario's own functions.
import type { Draft } from '../../trials/draft.js';
import type { Routine } from '../../trials/languages.js';

export interface Figure {
  /** In snake case. It names the file too, which holds nothing else. */
  name: string;
  doc: string;
  now: number | string;
  /** Without one, no test looks at it. */
  wanted?: number | string;
}

/** Adds a function that only returns a number or a text. */
export function plantFigure(draft: Draft, { name, doc, now, wanted }: Figure): Routine {
  const body = JSON.stringify(now);
  const fixed = JSON.stringify(wanted ?? now);
  return draft.routine({
    name,
    doc,
    params: [],
    file: draft.sourceFile(name),
    cases: [[wanted ?? now]],
    body: { js: body, py: body },
    fixedBody: { js: fixed, py: fixed },
    tests: wanted === undefined ? 'none' : 'hidden',
  });
}
