// A run goes on only with the agents and models that it began with.
import { hostname } from 'node:os';
import type { Bundle } from '../bundle/reader.js';
import { InputError } from '../common/errors.js';
import type { ReadyAgent, ReadyModel } from '../trial/context.js';
import type { RunObserver } from './observer.js';
import { changeBetween, sightingsOf } from '../stats/setup-identity.js';

export function assertSameModel(bundle: Bundle, { server }: ReadyModel, observer: RunObserver): void {
  const { key, facts } = server;
  const earlier = sightingsOf(bundle, key);
  // A trial names its machine as Slurm does.
  const names = [process.env.SLURMD_NODENAME, hostname()];
  const host = earlier.find((one) => names.includes(one.host))?.host ?? hostname();
  const change = changeBetween(earlier, [{ facts, host }]);
  if (change !== null) {
    throw new InputError(
      `The model "${key}" is not the one that the run began with: it ${change}.`,
      `Serve that one at ${server.url} again, or start a new run.`,
    );
  }
  for (const [fact, what] of [
    ['version', "server's version"],
    ['servedContext', 'context'],
  ] as const) {
    const before = earlier.at(-1)?.facts[fact];
    if (before && facts[fact] && before !== facts[fact])
      observer.onWarning(
        `The ${what} of the model "${key}" was ${before} earlier in the run, and is ${facts[fact]} now.`,
      );
  }
}

export function assertSameKit({ run }: Bundle, { agent, kit, variant }: ReadyAgent): void {
  const { kitDigest: before, variantDigest } = run.agents.find(({ name }) => name === agent.name) ?? {};
  if (variantDigest !== variant?.digest) {
    throw new InputError(
      `The instructions, files, skills or module of "${agent.name}" have changed since the run began.`,
      'Restore them, or start a new run.',
    );
  }
  if (!before || before === kit?.digest) return;
  throw agent.config.kit === undefined
    ? new InputError(
        `The kit of "${agent.name}" has been installed again since the run began, and has other packages now.`,
        'Start a new run.',
      )
    : new InputError(
        `${agent.config.kit} (agents.${agent.name}.kit) has changed since the run began, and the cache has no copy from then.`,
        'Restore it, or start a new run.',
      );
}
