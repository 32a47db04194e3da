// A function whose code can be read elsewhere in a sandbox makes no task: in a bundled dependency, a build or a document.
import path from 'node:path';
import { z } from 'zod';
import { shellLine } from '../../common/shell.js';
import { parseJson } from '../../common/text.js';
import { ECOSYSTEMS } from '../../ecosystems/ecosystems.js';
import { readSource } from '../../ecosystems/source-text.js';
import { GUEST } from '../../guest/protocol.js';
import type { CopySearch } from '../../guest/word-runs.js';
import { PORTABLE_NODE } from '../../sandbox/runtime.js';
import type { SourceFunction } from '../syntax/outline.js';
import { textAt } from '../syntax/splices.js';
import { Dropped } from './dropped.js';
import { groupOf } from './functions.js';
import { FIRST_RUN_MS, type Lab } from './lab.js';

/** It holds the code that is looked for, so the search skips it. */
const SEARCH_FILE = '.copy-search.json';
const foundSchema = z.record(z.string(), z.string());

/** Where each of the functions has a copy: in the repo, in its dependencies, and with `inImage` anywhere. */
export async function findCopies(
  lab: Lab,
  functions: readonly SourceFunction[],
  inImage: boolean,
): Promise<Map<SourceFunction, string>> {
  if (functions.length === 0) return new Map();
  const grammars = new Set(functions.map(({ file }) => lab.outline(file).grammar));
  const search: CopySearch = {
    extensions: ECOSYSTEMS.filter(({ grammar }) => inImage && grammar && grammars.has(grammar)).flatMap(
      ({ extensions }) => extensions,
    ),
    functions: functions.map(({ name, file, body }, at) => ({
      id: String(at),
      name,
      file,
      body: readSource({ path: file, text: textAt(lab.outline(file).text, body) }).bare,
    })),
  };
  const found = await lab.once(`copies ${JSON.stringify(search)}`, foundSchema, async () => {
    const program = shellLine([...PORTABLE_NODE, path.join(GUEST.code, 'find-copies.cjs'), SEARCH_FILE]);
    const commit = await lab.edit(new Map([[SEARCH_FILE, JSON.stringify(search)]]));
    const { report, log } = await lab.run(`${program} "$TRIALBOX_REPORT"`, commit, FIRST_RUN_MS);
    const { data } = foundSchema.safeParse(parseJson(report ?? ''));
    if (data === undefined) throw new Dropped('the search for copies of its code failed', log.toString().slice(-2000));
    return data;
  });
  return new Map(functions.flatMap((one, at) => (found[at] === undefined ? [] : [[one, found[at]]])));
}

/** `place` is where a copy was found. */
export function assertNoCopy(place: string | undefined): void {
  if (place !== undefined) throw new Dropped('a copy of its code can be read in the sandbox', place);
}

/** The image is too large to search for each past commit, so today's finds stand in, by the function's name. */
export const copiesOutsideRepo = (copies: ReadonlyMap<SourceFunction, string>): Map<string, string> =>
  new Map(
    [...copies].flatMap(([one, place]) => (place.startsWith(`${GUEST.workspace}/`) ? [] : [[groupOf(one), place]])),
  );
