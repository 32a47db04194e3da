// What really ran under the name of an agent or a model, so that trials of two things are never added up.
import { isDeepStrictEqual } from 'node:util';
import { isCounted } from '../bundle/outcome.js';
import type { Bundle } from '../bundle/reader.js';
import type { PlannedTrial, RunRecord } from '../bundle/run-schema.js';
import { withholdCommands } from '../bundle/withheld.js';
import { sha256 } from '../common/text.js';
import { describeChange, modelChange } from '../models/identity.js';
import type { ServerFacts } from '../models/server-facts.js';
import { sectionOf } from './config-section.js';

type Run = Pick<Bundle, 'run' | 'trials'>;

/** A model, as one machine saw it. */
export interface Sighting {
  facts: ServerFacts;
  host: string;
}

/** These settings say where an agent or model is found, and not what it is. Another seed only gives other samples. */
const INCIDENTAL = [
  ...['seed', 'url', 'serve', 'apiKeyEnv', 'startTimeout', 'clearance', 'price'],
  ...['kit', 'module', 'instructions', 'files', 'skills'],
];

/** The distinct sightings of the model in counted trials, oldest first. With none, the one from the run's start. */
export function sightingsOf({ run, trials }: Run, key: string): Sighting[] {
  const seen = trials
    .filter(({ model, outcome }) => model === key && isCounted(outcome))
    .sort((a, b) => a.startedAt.localeCompare(b.startedAt))
    .flatMap(({ server, host }) => (server ? [{ facts: server, host }] : []));
  if (seen.length > 0) return [...new Map(seen.map((one) => [JSON.stringify(one), one])).values()];
  const facts = run.models.find((model) => model.key === key)?.server;
  return facts ? [{ facts, host: run.host.name }] : [];
}

/** How any of `later` differs from any of `earlier`. */
export function changeBetween(earlier: readonly Sighting[], later: readonly Sighting[]): string | null {
  const changes = earlier.flatMap((a) => later.map((b) => modelChange(a.facts, b.facts, a.host === b.host)));
  return changes.find((change) => change !== null) ?? null;
}

/** One sentence for each model whose counted trials were not all of one model. */
export function mixedModels(bundle: Run): string[] {
  return bundle.run.models.flatMap(({ key }) => {
    const seen = sightingsOf(bundle, key);
    const change = changeBetween(seen, seen);
    return change ? [`The run ${bundle.run.id} holds trials of two models under one name: "${key}" ${change}.`] : [];
  });
}

type Section = 'agents' | 'models';

/** An encrypted run has only digests of its commands, and must compare with a plain one. */
const entryOf = ({ config }: RunRecord, section: Section, name: string): Record<string, unknown> =>
  sectionOf(sectionOf(withholdCommands(config), section), name);

const settingsOf = (run: RunRecord, section: Section, name: string): Record<string, unknown> =>
  Object.fromEntries(Object.entries(entryOf(run, section, name)).filter(([key]) => !INCIDENTAL.includes(key)));

function changedSettings(a: RunRecord, b: RunRecord, section: Section, name: string): string | null {
  const [before, after] = [settingsOf(a, section, name), settingsOf(b, section, name)];
  const keys = Object.keys({ ...before, ...after }).filter((key) => !isDeepStrictEqual(before[key], after[key]));
  return keys.length > 0 ? `has other settings (${keys.join(', ')})` : null;
}

function agentChange({ run: a }: Run, { run: b }: Run, name: string): string | null {
  const [before, after] = [a, b].map(({ agents }) => agents.find((agent) => agent.name === name));
  if (before?.version && after?.version && before.version !== after.version)
    return describeChange(before.version, after.version);
  if (before?.kitDigest && after?.kitDigest && before.kitDigest !== after.kitDigest) return 'has another kit';
  if (before && after && before.variantDigest !== after.variantDigest) return 'has other instructions or files';
  return changedSettings(a, b, 'agents', name);
}

/** Such as `the agent "mine" has another kit`, for the first of these trials' agents and models that differs. */
export function setupChange(a: Run, b: Run, inA: readonly PlannedTrial[], inB: readonly PlannedTrial[]): string | null {
  const shared = (part: 'agent' | 'model'): string[] => {
    const others = new Set(inB.map((trial) => trial[part]));
    return [...new Set(inA.flatMap((trial) => trial[part] ?? []))].filter((name) => others.has(name));
  };
  for (const name of shared('agent')) {
    const change = agentChange(a, b, name);
    if (change) return `the agent "${name}" ${change}`;
  }
  for (const key of shared('model')) {
    const change =
      changeBetween(sightingsOf(a, key), sightingsOf(b, key)) ?? changedSettings(a.run, b.run, 'models', key);
    if (change) return `the model "${key}" ${change}`;
  }
  return null;
}

/**
 * A change in how the model is served. `setupChange` ignores it, but a race must not take over trials across it. A
 * model that either run has not seen counts as changed.
 */
export function servingChange(a: Run, b: Run, key: string): string | null {
  const [before, after] = [a, b].map((bundle) => {
    const { serve } = entryOf(bundle.run, 'models', key);
    const seen = sightingsOf(bundle, key).map(({ facts }) => JSON.stringify([facts.version, facts.servedContext]));
    return { serve, seen: new Set(seen) };
  });
  if (!before?.seen.size || !after?.seen.size) return `the model "${key}" could not be looked at`;
  return isDeepStrictEqual(before, after) ? null : `the model "${key}" has another serve command, server or context`;
}

/** Two runs give the same digest only if they agree in all that they know of the setup. */
export function setupDigest(bundle: Run, { agent, model }: Pick<PlannedTrial, 'agent' | 'model'>): string {
  const { run } = bundle;
  const { version, kitDigest, variantDigest } = run.agents.find(({ name }) => name === agent) ?? {};
  const served = (model === null ? [] : sightingsOf(bundle, model)).map(
    ({ facts }) =>
      facts.modelDigest ??
      [
        facts.modelFile ?? facts.reportedModel,
        facts.quantization,
        facts.modelBytes,
        JSON.stringify({ ...facts.sampling, seed: 0 }),
      ].join(),
  );
  const settings = [settingsOf(run, 'agents', agent), settingsOf(run, 'models', model ?? '')];
  return sha256(
    JSON.stringify([version, kitDigest, settings, [...new Set(served)], ...(variantDigest ? [variantDigest] : [])]),
  ).slice(0, 12);
}
