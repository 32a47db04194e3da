/** Thrown by a row or a contender that cannot run on this machine. Its message says why. */
export class Unavailable extends Error {}

/**
 * @template T
 * @typedef {T[] | Unavailable} Samples One a round.
 */

/**
 * Runs each contender once to warm up, and then once a round. Each round starts one further down the list, so that
 * none always follows the same other. One whose warm-up throws `Unavailable` is left out of the rounds.
 * @template T
 * @param {Record<string, (turn: { warmUp: boolean }) => T | Promise<T>>} contenders
 * @param {number} rounds
 * @returns {Promise<Record<string, Samples<T>>>}
 */
export async function interleave(contenders, rounds) {
  const samples = {};
  for (const [name, contender] of Object.entries(contenders)) {
    try {
      await contender({ warmUp: true });
      samples[name] = [];
    } catch (error) {
      if (!(error instanceof Unavailable)) throw error;
      samples[name] = error;
    }
  }
  const names = Object.keys(samples).filter((name) => Array.isArray(samples[name]));
  for (let round = 0; round < rounds; round++) {
    for (const at of names.keys()) {
      const name = names[(at + round) % names.length];
      samples[name].push(await contenders[name]({ warmUp: false }));
    }
  }
  return samples;
}

/**
 * Combines the samples of each round. Unavailable if any of them is.
 * @template T
 * @param {Samples<any>[]} series
 * @param {(...samples: any[]) => T} combine
 * @returns {Samples<T>}
 */
export function eachRound(series, combine) {
  const missing = series.find((samples) => samples instanceof Unavailable);
  return missing ?? series[0].map((_, round) => combine(...series.map((samples) => samples[round])));
}
