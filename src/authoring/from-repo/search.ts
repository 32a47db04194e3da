// Tries candidates, a few at a time, until there are enough tasks.
import { sum } from '../../common/numbers.js';
import { ORIGIN_SOURCES } from '../../task/origin.js';
import { Dropped, PassedOver, PutOff } from './dropped.js';
import type { SearchLedger } from './ledger.js';
import type { Candidate, Claim } from './proposal.js';

/** Commits get less likely to work as they get older, and each may need a setup of its own. */
export const MOST_MISSES_IN_A_ROW = 25;

/** Functions wait for their runs most of the time, and the more of them wait, the more can share one. */
const FUNCTIONS_A_JOB = 12;

export interface SearchOptions {
  /** The candidates of one source are tried in this order. */
  candidates: readonly Candidate[];
  /** These are tried even if there are enough tasks. */
  isNew(candidate: Candidate): boolean;
  count: number;
  jobs: number;
  ledger: SearchLedger;
  /** The tasks that there are already. */
  present: readonly Candidate['source'][];
  /** Throws a Dropped if it gives no task. */
  make(candidate: Candidate, claim: Claim): Promise<void>;
  /** The ledger has its entry by then. `left` includes those that are under way. */
  onTried(candidate: Candidate, dropped: Dropped | null, left: number): void;
}

/** Gives the commits that it left untried after too many misses, where tasks are still lacking. */
export async function search(options: SearchOptions): Promise<Candidate[]> {
  const { ledger, count } = options;
  const used = new Set(Object.values(ledger.made).flatMap(({ groups }) => groups));
  const busy = new Set<string>();
  /** The source of each task, whether it is made or still under way. */
  const tasks = [...options.present];
  let queue = options.candidates.filter(
    ({ id, group, version }) => !used.has(group) && ledger.dropped[id]?.version !== version,
  );
  /** The attempts under way, each with its size. A commit has sandboxes of its own, and so takes a whole job. */
  const running = new Map<Promise<void>, number>();
  let misses = 0;
  const untried: Candidate[] = [];

  const next = (): Candidate | undefined => {
    const isGivenUp = ({ source }: Candidate): boolean => source === 'history' && misses >= MOST_MISSES_IN_A_ROW;
    untried.push(...queue.filter((one) => isGivenUp(one) && !ledger.dropped[one.id]));
    queue = queue.filter((one) => !used.has(one.group) && !isGivenUp(one));
    const free = queue.filter(({ group }) => !busy.has(group));
    if (tasks.length >= count) return free.find((one) => options.isNew(one));
    // Past commits come first, for up to half of the tasks. The other two sources take turns.
    const rank = (source: Candidate['source']): number => {
      const own = tasks.filter((one) => one === source).length;
      return source !== 'history' ? own : 2 * own < count ? -1 : Number.MAX_SAFE_INTEGER;
    };
    const sources = ORIGIN_SOURCES.toSorted((a, b) => rank(a) - rank(b));
    return sources.flatMap((source) => free.find((one) => one.source === source) ?? [])[0];
  };

  const attempt = async (candidate: Candidate): Promise<void> => {
    const { id, source, group, version } = candidate;
    const groups: string[] = [];
    const claim = (other: string): boolean =>
      !used.has(other) && !busy.has(other) && Boolean(busy.add(other) && groups.push(other));
    claim(group);
    queue = queue.filter((one) => one !== candidate);
    tasks.push(source);
    const dropped = await options.make(candidate, claim).then(
      () => null,
      (error: unknown) => {
        if (error instanceof Dropped) return error;
        throw error;
      },
    );
    for (const one of groups) busy.delete(one);
    if (source === 'history' && !(dropped instanceof PassedOver)) misses = dropped ? misses + 1 : 0;
    if (dropped) {
      tasks.splice(tasks.indexOf(source), 1);
      const tried = dropped instanceof PutOff ? `not ${version}` : version;
      ledger.dropped[id] = {
        source,
        group,
        version: tried,
        reason: dropped.message,
        detail: dropped.detail.slice(0, 2000),
      };
    } else {
      for (const one of groups) used.add(one);
      ledger.made[id] = { source, groups };
      delete ledger.dropped[id];
    }
    options.onTried(candidate, dropped, queue.length + running.size - 1);
  };

  try {
    for (;;) {
      const candidate = next();
      const size = candidate?.source === 'history' ? FUNCTIONS_A_JOB : 1;
      if (candidate && sum([...running.values()]) + size <= options.jobs * FUNCTIONS_A_JOB) {
        const job: Promise<void> = attempt(candidate).then(() => void running.delete(job));
        running.set(job, size);
      } else if (running.size === 0) return tasks.length < count ? untried : [];
      else await Promise.race(running.keys());
    }
  } finally {
    await Promise.allSettled(running.keys());
  }
}
