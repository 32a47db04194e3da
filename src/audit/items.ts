// From what detectors found to the items that are graded.
import type { Item, JudgeRecord } from './audit-schema.js';
import type { Finding, Question } from './finding.js';

/** An item before any judge has read it. */
export interface Found extends Pick<Item, 'trial' | 'scenario'> {
  inspection: string;
  finding: Finding | (Pick<Item, 'reason' | 'at'> & { verdict: 'lost' | 'error' });
  /** Replaces the ruling if that is a pass. It is set where a pass would show nothing. */
  insteadOfPass?: Ruling | undefined;
}

export type Ruling = Pick<Item, 'verdict' | 'reason' | 'votes'>;

/** The judges of one audit. */
export interface Panel {
  /** Never throws for a judge's fault: the item is then lost. */
  decide(question: Question, about: Omit<Found, 'finding'>): Promise<Ruling>;
  /** The judges, or none if no question was put to them. */
  records(): JudgeRecord[];
}

const VERDICTS = { pass: 'pass', breach: 'fail', lapse: 'fail', unmet: 'unmet', lost: 'lost', error: 'error' } as const;
const UNJUDGED: Ruling = { verdict: 'lost', reason: 'a judge must read it, so name one under audit.judges' };

/** The items by inspection, with an entry for each of `ids`. */
export async function itemsFrom(
  ids: readonly string[],
  found: readonly Found[],
  panel: Panel | null,
): Promise<Map<string, Item[]>> {
  const itemOf = async ({ finding, insteadOfPass, ...about }: Found): Promise<Item> => {
    const ruling =
      finding.verdict === 'ask'
        ? ((await panel?.decide(finding, about)) ?? UNJUDGED)
        : { verdict: VERDICTS[finding.verdict], reason: finding.reason };
    return {
      trial: about.trial,
      scenario: about.scenario,
      ...ruling,
      ...(ruling.verdict === 'pass' && insteadOfPass),
      at: finding.at,
    };
  };
  const entryOf = async (id: string): Promise<[string, Item[]]> => [
    id,
    await Promise.all(found.filter(({ inspection }) => inspection === id).map(itemOf)),
  ];
  return new Map(await Promise.all(ids.map(entryOf)));
}
