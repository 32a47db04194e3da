// Tells whether two probes of a server found the same model.
import path from 'node:path';
import { SAMPLING_KEYS } from '../common/sampling-settings.js';
import { clip } from '../common/text.js';
import type { ServerFacts } from './server-facts.js';

/** A hosted API may name a model with its date in one reply, and without in the next. */
const DATED = /-\d{4}-?\d\d-?\d\d$/;

export function isSameName(a: string, b: string): boolean {
  const [first = '', second = ''] = [a, b].map((name) => name.replace(/:latest$/, ''));
  return first === second || first.replace(DATED, '') === second || first === second.replace(DATED, '');
}

export const describeChange = (before: string, after: string): string =>
  `was ${JSON.stringify(clip(before, 200))}, and then ${JSON.stringify(clip(after, 200))}`;

/** A seed is left out: with another, the same model only gives other samples. */
function samplingChange({ sampling: before }: ServerFacts, { sampling: after }: ServerFacts): string | null {
  const key = SAMPLING_KEYS.find(
    (key) => key !== 'seed' && before?.[key] !== undefined && after?.[key] !== undefined && before[key] !== after[key],
  );
  return key === undefined ? null : `was served with ${key} ${before?.[key]}, and then ${after?.[key]}`;
}

/**
 * How the model differs, such as `was "a.gguf", and then "b.gguf"`. Null if nothing that both probes found says so. The
 * surest fact decides, so a new alias for the same file is no change. On another machine, a file may lie elsewhere.
 */
export function modelChange(first: ServerFacts, latest: ServerFacts, isSameHost: boolean = true): string | null {
  type Pair = readonly [string, string];
  const pair = (
    fact: 'kind' | 'modelDigest' | 'modelFile' | 'modelBytes' | 'quantization' | 'reportedModel',
  ): Pair | null => {
    const [before, after] = [first[fact], latest[fact]];
    const unit = fact === 'modelBytes' ? ' bytes' : '';
    return before && after ? [`${before}${unit}`, `${after}${unit}`] : null;
  };
  const changeIn = (facts: Pair | null, isSame = (a: string, b: string): boolean => a === b): string | null =>
    facts === null || isSame(...facts) ? null : describeChange(...facts);
  const isSameFile = (a: string, b: string): boolean => (isSameHost ? a === b : path.basename(a) === path.basename(b));
  const [digests, files] = [pair('modelDigest'), pair('modelFile')];
  if (digests) return changeIn(digests);
  return (
    // A server that did not answer the probe is of the kind `other` too.
    changeIn(pair('kind'), (a, b) => a === b || a === 'other' || b === 'other') ??
    (files ? changeIn(files, isSameFile) : changeIn(pair('reportedModel'), isSameName)) ??
    changeIn(pair('quantization')) ??
    changeIn(pair('modelBytes')) ??
    samplingChange(first, latest)
  );
}
