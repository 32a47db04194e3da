// What may explain a difference, other than the setups being compared.
import { isCounted, isExcluded, isUncertain } from '../bundle/outcome.js';
import { withholdCommands } from '../bundle/withheld.js';
import { listSome, plural } from '../common/text.js';
import { GiB } from '../common/units.js';
import { sectionOf } from './config-section.js';
import { setupChange } from './setup-identity.js';
import { type Night, type Side, tasksOf } from './side.js';

export const STOPPED_EARLY =
  "A race stops on its results, which this test does not allow for. Go by that run's answer.";

const spell = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
const listed = (values: readonly string[]): string => [...new Set(values)].sort().join(', ') || 'none';

/** What a night ran under, by subject. */
function conditionsOf({ run, trials }: Night): Map<string, string> {
  // An encrypted run has only digests of its commands, and must compare with a plain one.
  const config = withholdCommands(run.config);
  const { engine, host, gpus, boundaries, tasks, versions } = run;
  const section = (name: string): Record<string, unknown> => sectionOf(config, name);
  const settings = (name: string, kind: string, keys = Object.keys(section(name))): [string, string][] =>
    keys.map((key) => [`The ${kind} ${name}.${key}`, spell(section(name)[key] ?? 'not set')]);
  const gaps = boundaries.checks.filter(({ enforced }) => !enforced).map(({ name }) => name);
  const hardware = [host.cpu, plural(host.cores, 'core'), `${Math.round(host.memoryBytes / GiB)} GiB`];
  const cards = gpus.map(({ name, powerLimitW }) => (powerLimitW === null ? name : `${name} at ${powerLimitW} W`));
  return new Map([
    ...settings('sandbox', 'limit', ['cpus', 'memory', 'processes', 'disk', 'allow']),
    ...settings('budget', 'limit'),
    ...settings('caps', 'limit'),
    ...settings('watchdog', 'setting'),
    ['The list of limits not enforced', listed(gaps)],
    ['The concurrency', spell(config.concurrency ?? 1)],
    // `resume --sandbox` can move part of a run to another engine.
    ['The engine', listed([engine.name, ...trials.map((trial) => trial.engine)])],
    [`The version of ${engine.name}`, engine.version],
    ['The hardware', [...hardware, ...cards.sort()].join(', ')],
    ['The version of trialbox', versions.trialbox],
    ...tasks.map(({ image }): [string, string] => [`The image ${image.name}`, image.id.slice(0, 19)]),
  ]);
}

/** Such as `the limit budget.time differs`. Null if the two nights' trials ran under the same conditions. */
export function conditionChange(a: Night, b: Night): string | null {
  const [before, after] = [conditionsOf(a), conditionsOf(b)];
  // Neither an engine's version nor `auto` changes a verdict. Agents that share the GPU can run out of time.
  before.delete(`The version of ${a.run.engine.name}`);
  for (const conditions of [before, after])
    if (conditions.get('The concurrency') === 'auto') conditions.set('The concurrency', '1');
  const [changed] = [...before].find(([subject, value]) => (after.get(subject) ?? value) !== value) ?? [];
  return changed === undefined ? null : `${changed.replace('The', 'the')} differs`;
}

function unlikeConditions(a: Side, b: Side, labels: [string, string]): string[] {
  const nightsA = a.map(conditionsOf);
  const nightsB = b.map(conditionsOf);
  const subjects = new Set([...nightsA, ...nightsB].flatMap((conditions) => [...conditions.keys()]));
  return [...subjects].flatMap((subject) => {
    const valuesOf = (nights: Map<string, string>[]): string[] => [
      ...new Set(nights.flatMap((conditions) => conditions.get(subject) ?? [])),
    ];
    const inA = valuesOf(nightsA);
    const inB = valuesOf(nightsB);
    if (new Set([...inA, ...inB]).size < 2) return [];
    const words = (values: string[]): string => values.join(' and ') || 'not used';
    return [`${subject} differs: ${words(inA)} in ${labels[0]}; ${words(inB)} in ${labels[1]}.`];
  });
}

function unlikeTasks(a: Side, b: Side, labels: [string, string]): string[] {
  const inA = tasksOf(a);
  const inB = tasksOf(b);
  const leftOut = (which: string, ids: string[]): string[] =>
    ids.length > 0 ? [`Tasks ${which} are left out: ${listSome(ids.sort())}.`] : [];
  const onlyInA = [...inA.keys()].filter((id) => !inB.has(id));
  const onlyInB = [...inB.keys()].filter((id) => !inA.has(id));
  const edited = [...inA.keys()].filter((id) => inB.has(id) && inA.get(id) !== inB.get(id));
  return [
    ...leftOut(`that only ${labels[0]} has`, onlyInA),
    ...leftOut(`that only ${labels[1]} has`, onlyInB),
    ...leftOut('whose digests differ', edited),
  ];
}

/** Such a change may be what the user is measuring, but the setup's name does not show it. */
function unlikeSetups(a: Side, b: Side, labels: [string, string]): string[] {
  const changes = b.flatMap((inB) => a.flatMap((inA) => setupChange(inB, inA, inB.plan, inA.plan) ?? []));
  return [...new Set(changes)].map((change) => `From ${labels[1]} to ${labels[0]}, ${change}.`);
}

function gapsIn(side: Side, label: string): string[] {
  const trials = side.flatMap((night) => night.trials);
  const planned = side.flatMap(({ plan, skipped }) => plan.filter(({ id }) => !skipped?.has(id))).length;
  const excluded = trials.filter(({ outcome }) => isExcluded(outcome)).length;
  const unfinished = planned - excluded - trials.filter(({ outcome }) => isCounted(outcome)).length;
  const uncertain = trials.filter(isUncertain).length;
  const of = `of ${plural(planned, 'trial')} in ${label}`;
  return [
    excluded > 0 && `Excluded by provider, harness or task faults, and left out: ${excluded} ${of}.`,
    uncertain > 0 && `Counted as failed, though the fault may not be the agent's: ${uncertain} ${of}.`,
    unfinished > 0 && `Unfinished, and left out: ${unfinished} ${of}.`,
    trials.some(({ server }) => server?.kind === 'scripted') && `The model in ${label} is SCRIPTED, not a real one.`,
  ].filter((warning) => warning !== false);
}

export function warningsAbout(a: Side, b: Side, labels: [string, string]): string[] {
  const inA = new Set(a.flatMap(({ trials }) => trials.map(({ dir }) => dir)));
  const overlaps = b.some(({ trials }) => trials.some(({ dir }) => inA.has(dir)));
  return [
    ...(overlaps ? ['The same trials are on both sides.'] : []),
    ...([...a, ...b].some(({ run }) => run.race) ? [STOPPED_EARLY] : []),
    ...unlikeTasks(a, b, labels),
    ...unlikeConditions(a, b, labels),
    ...unlikeSetups(a, b, labels),
    ...gapsIn(a, labels[0]),
    ...gapsIn(b, labels[1]),
  ];
}
