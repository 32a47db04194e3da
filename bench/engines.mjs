import { openEngine } from '../dist/sandbox/engines.js';
import { Unavailable } from './rounds.mjs';

/** The version of each engine that a row has opened. No other daemon is asked for anything. */
export const engineVersions = new Map();

/** @type {(name: string) => Promise<import('../dist/sandbox/engine.js').Engine>} */
export async function needEngine(name) {
  const engine = await openEngine(name).catch((error) => {
    throw new Unavailable(error.message.replace(/\s*\n\s*/g, ' '));
  });
  engineVersions.set(engine.name, engine.version);
  return engine;
}

/**
 * Builds it if need be, as a run would.
 * @type {() => Promise<string>}
 */
export async function defaultImageOnDocker() {
  const engine = await needEngine('docker');
  return (await engine.image(undefined, console.error)).name;
}
