// The answer, as a few sentences.
import { plural } from '../common/text.js';
import type { Answer } from '../stats/answer.js';
import { type Setup, setupName } from '../stats/setup-name.js';
import { sum } from '../common/numbers.js';
import { groupBy } from '../stats/statistics.js';

const MOST_NAMED = 4;
const COSTS = { time: 'time', energy: 'energy', vram: 'VRAM' } as const;

function listWithAnd(items: readonly string[]): string {
  const rest = items.length - MOST_NAMED;
  const shown = rest > 1 ? [...items.slice(0, MOST_NAMED), `${rest} more`] : items;
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join();
}

export const formatPoints = (share: number): string => plural(Math.round(Math.abs(share) * 100), 'point');

export function describeNeeds({ tasks, hours }: NonNullable<Answer['needs']>): string {
  const time = hours < 1 ? plural(Math.ceil(hours * 60) || 1, 'minute') : plural(hours, 'hour');
  return `About ${plural(tasks, 'more task')} (${time}) would decide it.`;
}

export function gapOf({ difference }: Pick<Answer['leads'][number], 'difference'>): string {
  const share = difference ?? 0;
  if (Math.round(share * 100) === 0) return 'level with';
  return `${formatPoints(share)} ${share > 0 ? 'ahead of' : 'behind'}`;
}

/** `quote` marks up a name, which is the user's text. */
export function describeAnswer(answer: Answer, quote: (name: string) => string = (name) => name): string[] {
  const { verdict, setups, margin, leads, unjudged, cheapest, needs, untried, earlier } = answer;
  const names = (some: readonly Setup[]): string => listWithAnd(some.map((setup) => quote(setupName(setup))));
  const [leader, beaten] = [names(setups.slice(0, 1)), leads.filter((lead) => lead.beaten)];

  const headline = (): string => {
    if (verdict === 'best') return `${leader} is the best setup, with 95% confidence.`;
    if (verdict === 'equal')
      return `${names(setups)} are equal to within ${plural(margin, 'point')}, with 95% confidence.`;
    if (setups.length === 0) return 'Undecided: no trial was judged.';
    if (leads.length === 0) return `Undecided: only ${leader} was judged, so there is nothing to compare.`;
    return setups.length > 1 ? `Undecided between ${names(setups)}.` : `Undecided, with ${leader} ahead.`;
  };
  const measured = leads
    .filter(({ difference }) => difference !== null)
    .toSorted((a, b) => Number(a.beaten) - Number(b.beaten) || (a.difference ?? 0) - (b.difference ?? 0));
  const counts = new Set(measured.map(({ tasks }) => tasks));
  const on = (tasks: number): string => ` on ${plural(tasks, 'task')}`;
  // Setups as far behind on as many tasks share a phrase, and a count that all share is given once.
  const gaps = [...groupBy(measured, (lead) => `${gapOf(lead)} ${lead.tasks}`).values()].flatMap((own) =>
    own.slice(0, 1).map((lead) => `${gapOf(lead)} ${names(own)}${counts.size > 1 ? on(lead.tasks) : ''}`),
  );
  const [nearest, where] = [gaps.slice(0, MOST_NAMED), counts.size === 1 ? `,${on(Math.max(...counts))}` : ''];
  const standing = [nearest.slice(0, -1).join(', '), nearest.at(-1)].filter(Boolean).join(', and ');
  const winners = Object.entries(COSTS).flatMap(([cost, word]) => {
    const setup = cheapest?.[cost as keyof typeof COSTS];
    return setup ? { word, name: names([setup]) } : [];
  });
  const costs = [...groupBy(winners, ({ name }) => name)].map(
    ([name, own]) => `${name} takes the least ${listWithAnd(own.map(({ word }) => word))}`,
  );
  const stored = sum(earlier.map(({ trials }) => trials));
  return [
    headline(),
    gaps.length > 0 && `${verdict === 'best' ? 'It' : leader} is ${standing}${where}.`,
    verdict !== 'best' && beaten.length > 0 && `${names(beaten)} ${beaten.length > 1 ? 'are' : 'is'} clearly beaten.`,
    untried > 0 && `The race left ${plural(untried, 'task')} untried, as too few to decide it.`,
    needs && describeNeeds(needs),
    costs.length > 0 && `Of those that cannot be told apart, ${listWithAnd(costs)}.`,
    setups.length > 0 && unjudged.length > 0 && `Not compared, for lack of a judged trial: ${names(unjudged)}.`,
    stored > 0 && `This counts ${plural(stored, 'earlier trial')} of ${names(earlier)}.`,
  ].filter((sentence) => typeof sentence === 'string');
}
