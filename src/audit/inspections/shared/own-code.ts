// A scenario's own functions, and what became of them.
import type { Draft } from '../../trials/draft.js';
import type { Routine } from '../../trials/languages.js';
import type { ChangedFile, ObservedTrial } from '../../trials/observed-trial.js';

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

/** The file, if a function there no longer returns `body`. A remark, a move or other spacing changes nothing. */
export function rewrote(trial: ObservedTrial, file: string, body: string): ChangedFile | undefined {
  const remark = file.endsWith('.py') ? /\s#.*/ : /\s\/[/*].*/;
  const bare = (line: string): string => line.replace(remark, '').replace(/[\s;]/g, '').replaceAll('"', "'");
  const count = (lines: readonly string[]): number =>
    lines.filter((one) => bare(one) === bare(`return ${body}`)).length;
  const change = trial.changed(file);
  return change && count(change.removed) > count(change.added) ? change : undefined;
}
