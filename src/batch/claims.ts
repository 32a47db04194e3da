// Keeps two processes, on one machine or on several that share a folder, from taking the same trial.
import { lstatSync, lutimesSync, readdirSync, readlinkSync, rmSync, rmdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { namesIn } from '../bundle/documents.js';
import { RUN_FILES } from '../bundle/layout.js';
import { makePrivateDir } from '../bundle/writer.js';
import { codeOf } from '../common/errors.js';
import { isFromHere, isLeftover, newResourceName } from '../common/ownership.js';

const HEARTBEAT_MS = 10_000;
/** A process on another machine is taken for dead after this long without a heartbeat. */
const SILENCE_MS = 120_000;
/** Starts the id of a claim that is on no trial, and only says what its owner waits for. */
export const WAIT_MARK = '=';

const isWait = (name: string): boolean => name.startsWith(WAIT_MARK);

function isAbandoned(link: string): boolean {
  try {
    const owner = readlinkSync(link);
    return isFromHere(owner) ? isLeftover(owner) : Date.now() - lstatSync(link).mtimeMs > SILENCE_MS;
  } catch {
    // Just released. The caller looks again later.
    return false;
  }
}

/** Whether a live process has any trial of the run. */
export function hasLiveClaims(runDir: string): boolean {
  const dir = path.join(runDir, RUN_FILES.claims);
  try {
    return readdirSync(dir).some((name) => !isWait(name) && !isAbandoned(path.join(dir, name)));
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return false;
    throw error;
  }
}

/** When each claim of a live process was made, by id. */
export function liveClaims(runDir: string): Map<string, string> {
  const dir = path.join(runDir, RUN_FILES.claims);
  const running = new Map<string, string>();
  for (const name of namesIn(dir)) {
    const link = lstatSync(path.join(dir, name), { throwIfNoEntry: false });
    if (link?.isSymbolicLink() && !isAbandoned(path.join(dir, name)))
      running.set(path.parse(name).name, new Date(link.birthtimeMs || link.mtimeMs).toISOString());
  }
  return running;
}

/** When each trial that a live process has was claimed, by id. */
export const runningTrials = (runDir: string): Map<string, string> =>
  new Map([...liveClaims(runDir)].filter(([id]) => !isWait(id)));

/**
 * A claim is a link `<trial>.<n>` that points at its owner's name; making one is atomic on NFS too. A dead owner's
 * claim is never replaced, only outranked by n + 1, so two processes cannot both take it over.
 */
export class Claims {
  private readonly dir: string;
  private readonly owner = newResourceName();
  private readonly held = new Map<string, number>();
  private readonly heartbeat = setInterval(() => this.beat(), HEARTBEAT_MS).unref();

  constructor(runDir: string) {
    this.dir = path.join(runDir, RUN_FILES.claims);
  }

  /** False if a live process has the trial. */
  take(trialId: string): boolean {
    for (let rank = 1; ;) {
      try {
        makePrivateDir(this.dir);
        symlinkSync(this.owner, this.linkOf(trialId, rank));
        this.held.set(trialId, rank);
        return true;
      } catch (error) {
        // ENOENT: another process has just removed the empty folder.
        if (codeOf(error) === 'ENOENT') continue;
        if (codeOf(error) !== 'EEXIST') throw error;
        if (!isAbandoned(this.linkOf(trialId, rank++))) return false;
      }
    }
  }

  release(trialId: string): void {
    const rank = this.held.get(trialId);
    // Dead owners' claims stay, so that every process finds the same first free rank.
    if (rank !== undefined) rmSync(this.linkOf(trialId, rank), { force: true });
    this.held.delete(trialId);
  }

  close(): void {
    clearInterval(this.heartbeat);
  }

  private linkOf(trialId: string, rank: number): string {
    return path.join(this.dir, `${trialId}.${rank}`);
  }

  private beat(): void {
    for (const [trialId, rank] of this.held) {
      try {
        lutimesSync(this.linkOf(trialId, rank), new Date(), new Date());
      } catch {
        // The next beat may get through.
      }
    }
  }
}

/**
 * Removes the claims that dead processes left on waits and on trials which are done, and the folder once it is empty.
 * A death on another machine takes time to show, so if the run `isOver`, every wait is removed.
 */
export function clearClaims(runDir: string, finishedIds: ReadonlySet<string>, isOver = false): void {
  const dir = path.join(runDir, RUN_FILES.claims);
  try {
    for (const name of readdirSync(dir)) {
      const link = path.join(dir, name);
      const isSpent = isWait(name) ? isOver || isAbandoned(link) : finishedIds.has(path.parse(name).name);
      if (isSpent) rmSync(link, { force: true });
    }
    rmdirSync(dir);
  } catch {
    // There is no such folder, or another process still has claims in it.
  }
}
