// The functions that can carry a task, in an order that spreads tasks over the code.
import { sha256 } from '../../common/text.js';
import { groupBy } from '../../stats/statistics.js';
import type { SourceFunction } from '../syntax/outline.js';
import { textAt } from '../syntax/splices.js';
import type { Candidate } from './proposal.js';
import type { Survey } from './survey.js';

export const groupOf = ({ file, fullName }: SourceFunction): string => `${file} ${fullName}`;

/** The order is the same on every run, and has nothing to do with the order in the code. */
export const inHashOrder = <T>(items: readonly T[], keyOf: (item: T) => string): T[] =>
  items
    .map((item) => ({ item, key: sha256(keyOf(item)) }))
    .sort((a, b) => a.key.localeCompare(b.key))
    .map(({ item }) => item);

/** One from each file in turn. Within a file, those that few test files reach come first: they are quick to try. */
export function testedFunctions(survey: Survey): SourceFunction[] {
  const costOf = ({ file, body }: SourceFunction): number =>
    new Set([...survey.reaching(file, body)].flatMap((test) => test?.file ?? [])).size;
  const functions = survey.sources.flatMap((source) => source.functions);
  const all = inHashOrder(functions, groupOf)
    .map((one) => ({ one, rank: Math.floor(Math.log2(costOf(one))) }))
    .filter(({ rank }) => rank >= 0);
  return [...groupBy(all, ({ one }) => one.file).values()]
    .flatMap((own) => own.sort((a, b) => a.rank - b.rank).map(({ one }, turn) => ({ one, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ one }) => one);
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
    // A task's id shows in results that are shared, so it must not name the function.
    id: `${stem}-${source}-${sha256(group).slice(0, 6)}`,
    group,
    version: sha256(`${survey.reaching(one.file, one.body).size} ${code}`).slice(0, 12),
    propose,
  };
}
