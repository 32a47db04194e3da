// Why each setup's trials failed, where two setups differ, and where the GPU's time went.
import { auditPlanOf } from '../audit/read-audit.js';
import { isCounted, isExcluded } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import { InputError } from '../common/errors.js';
import { mean } from '../common/numbers.js';
import { spelledAs, suggest } from '../common/text.js';
import { groupBy } from '../stats/statistics.js';
import { type Setup, setupName, setupOf } from '../stats/setup-name.js';
import { summarizeSetups } from '../stats/summary.js';
import { CAUSES, CAUSE_CODES, type CauseCode, causeOf } from './causes.js';
import { adviceFor } from './cures.js';
import { type GpuTime, gpuTimeOf } from './gpu-time.js';
import { type Signs, signsReader } from './signs.js';

export interface Cause {
  code: CauseCode;
  count: number;
  /** Their ids. */
  trials: string[];
  /** Such as "ran out of context; their prompts reached 32k of 32k". */
  text: string;
  /** The keys of trialbox.yaml that bear on it. */
  settings: string[];
  cure: string | null;
}

export interface ExplainedSetup extends Setup {
  counted: number;
  accepted: number;
  /** No fault of the agent's, so they have no cause here. */
  excluded: number;
  /** The commonest first. */
  causes: Cause[];
  gpuTime: GpuTime | null;
}

export interface Difference {
  a: Setup;
  b: Setup;
  /** The number of tasks on which both have a counted trial. */
  tasks: number;
  /** Each one's share of trials with the cause, as a mean over those tasks. The widest gap comes first. */
  causes: { code: CauseCode; a: number; b: number }[];
  /** Tasks that one solved at least once, and the other never. */
  onlyA: string[];
  onlyB: string[];
}

export interface Explanation {
  runId: string;
  /** Best first. */
  setups: ExplainedSetup[];
  /** Between the first two setups that have a counted trial. */
  difference: Difference | null;
}

interface Judged {
  signs: Signs;
  /** Null for an accepted trial. */
  code: CauseCode | null;
}

function causesOf(judged: readonly Judged[], { run }: Pick<Bundle, 'run'>): Cause[] {
  const causes = CAUSE_CODES.flatMap((code): Cause[] => {
    const failures = judged.filter((one) => one.code === code).map(({ signs }) => signs);
    if (failures.length === 0) return [];
    const { detail, settings = [], cure = null } = adviceFor(code, failures, run);
    const trials = failures.map(({ trial }) => trial.id).sort();
    const text = CAUSES[code].words + (detail ? `; ${detail}` : '');
    return [{ code, count: trials.length, trials, text, settings, cure }];
  });
  return causes.sort((a, b) => b.count - a.count || (a.code < b.code ? -1 : 1));
}

function differenceOf(a: Setup, b: Setup, judgedOf: (setup: Setup) => Judged[]): Difference {
  const byTask = (setup: Setup): Map<string, Judged[]> => groupBy(judgedOf(setup), ({ signs }) => signs.trial.task);
  const [ofA, ofB] = [byTask(a), byTask(b)];
  const tasks = [...ofA.keys()].filter((task) => ofB.has(task)).sort();
  const shareOn = (side: typeof ofA, task: string, code: CauseCode | null): number =>
    mean((side.get(task) ?? []).map((one) => Number(one.code === code)));
  const share = (side: typeof ofA, code: CauseCode): number => mean(tasks.map((task) => shareOn(side, task, code)));
  const only = (one: typeof ofA, other: typeof ofA): string[] =>
    tasks.filter((task) => shareOn(one, task, null) > 0 && shareOn(other, task, null) === 0);
  const causes = CAUSE_CODES.map((code) => ({ code, a: share(ofA, code), b: share(ofB, code) }))
    .filter((cause) => Math.abs(cause.a - cause.b) > 1e-9)
    .sort((one, other) => Math.abs(other.a - other.b) - Math.abs(one.a - one.b));
  return { a: setupOf(a), b: setupOf(b), tasks: tasks.length, causes, onlyA: only(ofA, ofB), onlyB: only(ofB, ofA) };
}

/** Each name is AGENT/MODEL, or a part that stands for all of its setups. */
function pick(setups: readonly ExplainedSetup[], names: readonly string[]): ExplainedSetup[] {
  const namesOf = (setup: Setup): string[] => [
    setupName(setup),
    setup.agent,
    ...(setup.model === null ? [] : [setup.model]),
  ];
  const picked = names.flatMap((typed) => {
    const name = spelledAs(typed, setups.flatMap(namesOf));
    if (name === undefined)
      throw new InputError(`The run has no setup "${typed}".`, suggest(typed, setups.map(setupName)));
    return setups.filter((setup) => namesOf(setup).includes(name));
  });
  return [...new Set(names.length > 0 ? picked : setups)];
}

/** With `names`, only those setups, in that order. */
export function explain(bundle: Pick<Bundle, 'runDir' | 'run' | 'trials'>, names: readonly string[] = []): Explanation {
  const { run } = bundle;
  if (auditPlanOf(run))
    throw new InputError(
      `The run ${run.id} is an audit, whose tickets are no measure of work.`,
      `See its findings with: trialbox show ${run.id}`,
    );
  const [signsOf, recorded] = [signsReader(bundle), groupBy(bundle.trials, setupName)];
  const judged = new Map<string, Judged[]>();
  // In the table's order, where a setup that a race dropped comes last whatever its rate on its few tasks.
  const all = summarizeSetups(bundle).map(({ agent, model }): ExplainedSetup => {
    const name = setupName({ agent, model });
    const trials = recorded.get(name) ?? [];
    const counted = trials.filter(({ outcome }) => isCounted(outcome));
    const own = counted
      .map(signsOf)
      .map((signs) => ({ signs, code: signs.trial.outcome === 'accepted' ? null : causeOf(signs) }));
    judged.set(name, own);
    return {
      agent,
      model,
      counted: counted.length,
      accepted: own.filter(({ code }) => code === null).length,
      excluded: trials.filter(({ outcome }) => isExcluded(outcome)).length,
      causes: causesOf(own, bundle),
      gpuTime: gpuTimeOf(counted, run),
    };
  });
  const setups = pick(all, names);
  const [a, b] = setups.filter(({ counted }) => counted > 0);
  return {
    runId: run.id,
    setups,
    difference: a && b ? differenceOf(a, b, (setup) => judged.get(setupName(setup)) ?? []) : null,
  };
}
