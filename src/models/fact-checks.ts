import { HostError } from '../common/errors.js';
import type { ServerFacts, ServerWarning } from './server-facts.js';
import { curesFor } from './servers/index.js';

export function assertContext(key: string, declared: number | undefined, { kind, servedContext }: ServerFacts): void {
  if (declared === undefined || servedContext === null || servedContext >= declared) return;
  throw new HostError(
    `Model "${key}" is declared with a context of ${declared} tokens, but its server gives it only ${servedContext}.`,
    `${curesFor(kind).context(declared)} If that cannot be done, lower models.${key}.context to ${servedContext}.`,
  );
}

function checkOffload(key: string, { kind, cpuOffload }: ServerFacts): ServerWarning[] {
  if (cpuOffload !== true) return [];
  const problem = `Model "${key}" runs partly or wholly on the CPU, so its times and energy are not the GPU's.`;
  return [{ code: 'cpu_offload', message: `${problem} ${curesFor(kind).offload}` }];
}

/** These two servers answer to any name, so a request that works does not show that the right model is loaded. */
function checkName(key: string, name: string, { kind, modelFile, reportedModel }: ServerFacts): ServerWarning[] {
  if ((kind !== 'llama.cpp' && kind !== 'lm-studio') || reportedModel === null) return [];
  const squash = (text: string): string => text.toLowerCase().replace(/[^\p{L}\p{N}]/gu, '');
  if ([reportedModel, modelFile ?? ''].some((served) => squash(served).includes(squash(name)))) return [];
  const message =
    `Model "${key}" is named "${name}", but the server answers as "${reportedModel}". ` +
    `Load the model that you meant, or set models.${key}.name to the server's name for it.`;
  return [{ code: 'model_mismatch', message }];
}

/** What is wrong with a server before the first trial. */
export function checkFacts(key: string, name: string, facts: ServerFacts): ServerWarning[] {
  return [...checkName(key, name, facts), ...checkOffload(key, facts)];
}

/** Warns of a smaller context than `first` had, and of a move to the CPU. `ModelWatch` notices another model. */
export function checkDrift(key: string, first: ServerFacts, latest: ServerFacts): ServerWarning[] {
  const warnings: ServerWarning[] = [];
  const [before, after] = [first.servedContext, latest.servedContext];
  if (before !== null && after !== null && after < before) {
    const problem = `The context of model "${key}" shrank during the run, from ${before} to ${after} tokens.`;
    warnings.push({ code: 'context_shrunk', message: `${problem} ${curesFor(first.kind).context(before)}` });
  }
  return [...warnings, ...checkOffload(key, latest)];
}
