// Which of a run's trials a list has, and in what order. A trial's view steps through the list that led to it.
import { reasonsAddress } from '../../addresses.js';
import type { ReasonsDocument, RunDocument, TrialRow } from '../../documents.js';
import { useDocument } from '../data.js';
import { formatScore, formatSpan, inWords, matchesSearch, trialName } from '../format.js';

export interface TrialList {
  tab: 'register' | 'trials';
  /** Its filters, search and order. */
  query: URLSearchParams;
}

export const FACETS: Record<string, (row: TrialRow) => string[]> = {
  outcome: ({ status, outcome, decision, findings }) => [
    status,
    outcome ?? status,
    ...(decision?.decision === 'exclude' ? ['excluded'] : []),
    ...(findings ? ['finding'] : []),
  ],
  setup: ({ setup }) => [setup],
  task: ({ task }) => [task],
  flag: ({ flags }) => flags ?? [],
  decision: ({ decision }) => [decision?.decision ?? 'undecided'],
};

const SORTS: Record<string, (row: TrialRow) => number> = {
  score: ({ score }) => score ?? -1,
  time: ({ agentMs }) => agentMs ?? -1,
};

/** The register lists the failures and exclusions, and each accepted trial that has a finding or was overruled. */
export const isInRegister = ({ status, outcome, decision, findings }: TrialRow): boolean =>
  status === 'accepted' || status === 'answered'
    ? findings !== undefined || (decision?.decision ?? 'accept') !== 'accept'
    : outcome !== undefined || status === 'damaged';

export const hiddenTestsOf = ({ hidden }: TrialRow): string =>
  hidden?.total ? `${hidden.passed}/${hidden.total}` : '-';

/** These two convert between a list and the `from` of a trial's address. */
export const fromOf = ({ tab, query }: TrialList): string => `${tab}?${query}`;
export function listOf(from: string | null): TrialList {
  const [tab, query] = from?.split('?') ?? [];
  return { tab: tab === 'register' ? tab : 'trials', query: new URLSearchParams(query) };
}

/** Loads nothing if `run` is null. */
export const useReasons = (run: RunDocument | null): ReasonsDocument | undefined =>
  useDocument<ReasonsDocument>(run && reasonsAddress(run.id), { version: run }).value;

export const reasonOf = ({ id, problem }: TrialRow, reasons: ReasonsDocument | undefined): string =>
  problem ?? (reasons && !reasons.gap && Object.hasOwn(reasons.value, id) ? reasons.value[id] : undefined) ?? '';

/** All that its row in the table shows. */
function textsOf(row: TrialRow, run: RunDocument, reasons: ReasonsDocument | undefined): string[] {
  const { id, setup, status, outcome, score, agentMs, flags = [], findings = [], decision } = row;
  return [
    id,
    trialName(row),
    setup,
    inWords(outcome ?? status),
    formatScore(score),
    hiddenTestsOf(row),
    formatSpan(agentMs),
    run.setups.some(({ name, scripted }) => scripted && name === setup) ? 'scripted' : '',
    (status === 'excluded' ? 'Excluded: ' : '') + reasonOf(row, reasons),
    ...flags.map(inWords),
    ...findings.map(({ inspection, reason }) => `Finding ${inspection}: ${reason}`),
    ...(decision ? [`Decided: ${decision.decision}`, `${decision.author}: ${decision.reason}`] : []),
  ];
}

/** `always` keeps its place even if it no longer matches, as when it has just been decided on. */
export function rowsOf(
  run: RunDocument,
  { tab, query }: TrialList,
  reasons: ReasonsDocument | undefined,
  always?: TrialRow,
): TrialRow[] {
  const [search, sort] = [query.get('search'), query.get('sort') ?? ''];
  const filters = Object.entries(FACETS).filter(([name]) => query.get(name));
  const isListed = (row: TrialRow): boolean =>
    (tab === 'trials' || isInRegister(row)) &&
    filters.every(([name, valuesOf]) => valuesOf(row).includes(query.get(name) ?? '')) &&
    (!search || matchesSearch(textsOf(row, run, reasons), search));
  const rows = run.trials.filter((row) => row === always || isListed(row));
  const rank = Object.entries(SORTS).find(([name]) => sort.endsWith(name))?.[1];
  return rank ? rows.sort((a, b) => (rank(a) - rank(b)) * (sort.startsWith('-') ? -1 : 1)) : rows;
}
