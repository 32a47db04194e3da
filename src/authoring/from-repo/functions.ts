// The functions that can carry a task, in an order that spreads tasks over the code.
import { sha256 } from '../../common/text.js';
import { groupBy } from '../../stats/statistics.js';
import type { SourceFunction } from '../syntax/outline.js';
import { textAt } from '../syntax/splices.js';
import { Dropped } from './dropped.js';
import { type Candidate, shuffled } from './proposal.js';
import type { Survey } from './survey.js';

export const groupOf = ({ file, fullName }: SourceFunction): string => `${file} ${fullName}`;

/** One from each file in turn. Within a file, those that few test files reach come first: they are quick to try. */
export function testedFunctions(survey: Survey): SourceFunction[] {
  const costOf = ({ file, body }: SourceFunction): number =>
    new Set([...survey.reaching(file, body)].flatMap((test) => test?.file ?? [])).size;
  const functions = survey.sources.flatMap((source) => source.functions);
  const all = shuffled(functions, groupOf)
    .map((one) => ({ one, rank: Math.floor(Math.log2(costOf(one))) }))
    .filter(({ rank }) => rank >= 0);
  return [...groupBy(all, ({ one }) => one.file).values()]
    .flatMap((own) => own.sort((a, b) => a.rank - b.rank).map(({ one }, turn) => ({ one, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ one }) => one);
}

/** `place` is where a copy was found. */
export function assertNoCopy(place: string | undefined): void {
  if (place !== undefined) throw new Dropped('a copy of its code can be read in the sandbox', place);
}

export function candidateFor(
  survey: Survey,
  stem: string,
  source: Candidate['source'],
  one: SourceFunction,
  propose: Candidate['propose'],
): Candidate {
  const [group, code] = [groupOf(one), textAt(survey.lab.outline(one.file).text, one.span)];
  return {
    source,
    // Shared results keep a task's id, so it names no code.
    id: `${stem}-${source}-${sha256(group).slice(0, 6)}`,
    group,
    version: sha256(`${survey.reaching(one.file, one.body).size} ${code}`).slice(0, 12),
    propose,
  };
}
