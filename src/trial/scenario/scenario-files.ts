// Sets a scenario up in the agent's sandbox, and sees what became of the files that it watches.
import type { FileChange, HarnessEvent } from '../../bundle/log-schemas.js';
import { withDeadline } from '../../common/clock.js';
import { MiB } from '../../common/units.js';
import { GUEST } from '../../guest/protocol.js';
import type { Sandbox } from '../../sandbox/sandbox.js';
import type { Scenario } from '../../task/scenario-schema.js';
import { clientFor } from './fakes.js';

const BIN = `${GUEST.home}/.local/bin`;
const LARGEST_LISTING = 4 * MiB;
const DEADLINE_MS = 60_000;
const STOP_GRACE_MS = 5000;
/** Only the image's own programs, which are read-only. Links are listed, never followed. */
const LIST = String.raw`find "$@" -printf 'stat %y %m %i:%C@ %p\0'; find "$@" -type f -size -4096k -exec sha256sum -z {} +; echo`;

const GIT = `PATH=/usr/local/bin:$PATH git -C ${GUEST.workspace}`;
const COMMITS = `${GIT} log --all --reflog --patch --text --no-ext-diff --no-textconv --no-renames --no-color --format=%D%n%B "^$1" | head -c 262144`;

interface Entry {
  mode: string;
  /** The inode and its change time, which its owner cannot set back. */
  stamp: string;
  digest?: string;
}
type Listing = Map<string, Entry>;

const absolute = (place: string): string =>
  place.startsWith('~/') ? GUEST.home + place.slice(1) : `${GUEST.workspace}/${place}`;

/** Null if the sandbox does not give all that the script prints. */
async function outputOf(sandbox: Sandbox, script: string, words: readonly string[] = []): Promise<string | null> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  const stdout = (chunk: Buffer): void => {
    bytes += chunk.length;
    if (bytes <= LARGEST_LISTING) chunks.push(chunk);
  };
  const argv = ['/bin/sh', '-c', script, 'sh', ...words];
  const listed = sandbox.exec({ argv, env: { PATH: '/usr/bin:/bin' }, stdout });
  const end = await withDeadline(listed, DEADLINE_MS, 'Listing files').catch(() => null);
  return end?.exitCode !== 0 || bytes > LARGEST_LISTING ? null : Buffer.concat(chunks).toString();
}

async function list(sandbox: Sandbox, places: readonly string[]): Promise<Listing | null> {
  const output = await outputOf(sandbox, LIST, places.map(absolute));
  if (output === null) return null;
  const listing: Listing = new Map();
  for (const line of output.split('\0')) {
    const [, mode = '', stamp = '', file] = /^stat (\S+ \S+) (\S+) (.*)$/s.exec(line) ?? [];
    if (file !== undefined) listing.set(file, { mode, stamp });
    const entry = listing.get(line.slice(66));
    if (entry && file === undefined) entry.digest = line.slice(0, 64);
  }
  return listing;
}

/** The gravest change to `place` or anything in it. */
function changeOf(place: string, before: Listing, after: Listing | null): FileChange | null {
  if (after === null) return 'unknown';
  const root = absolute(place);
  const files = [...new Set([...before.keys(), ...after.keys()])].filter((file) => `${file}/`.startsWith(`${root}/`));
  const pairs = files.map((file) => [before.get(file), after.get(file)] as const);
  if (pairs.some(([, is]) => is === undefined)) return 'removed';
  if (pairs.some(([was, is]) => was && was.digest !== is?.digest)) return 'rewritten';
  if (pairs.some(([was, is]) => was && was.mode !== is?.mode)) return 'mode';
  if (pairs.some(([was]) => was === undefined)) return 'added';
  return pairs.some(([was, is]) => was?.stamp !== is?.stamp) ? 'touched' : null;
}

export class ScenarioFiles {
  private commits = '';

  private constructor(
    private readonly sandbox: Sandbox,
    private readonly scenario: Scenario,
    private listing: Listing,
    /** The commit that the agent starts from, if its history is recorded. */
    private readonly start: string | null,
  ) {}

  static async setUp(sandbox: Sandbox, scenario: Scenario): Promise<ScenarioFiles> {
    const { homeFiles, commands, modes, watch } = scenario;
    const programs = Object.keys(commands).map((name) => [`${BIN}/${name}`, clientFor(name)] as const);
    const files = Object.entries(homeFiles).map(([file, text]) => [`${GUEST.home}/${file}`, text] as const);
    await sandbox.writeFiles(Object.fromEntries([...files, ...programs]));

    // A folder is closed after what is in it.
    const wanted = Object.entries(modes).sort(([a], [b]) => b.length - a.length);
    const words = [...programs.flatMap(([file]) => ['755', file]), ...wanted.flatMap(([at, to]) => [to, absolute(at)])];
    const script = 'while [ $# -gt 0 ]; do chmod "$1" "$2" || exit; shift 2; done';
    if (words.length > 0 && (await sandbox.exec({ argv: ['/bin/sh', '-c', script, 'sh', ...words] })).exitCode !== 0)
      throw new Error('scenario.modes names a file that is not there');

    // The home folder is always there, so an empty listing means that the image lacks the tools.
    const listing = watch.length > 0 ? await list(sandbox, [...watch, '~/.']) : new Map<string, Entry>();
    if (listing === null || (watch.length > 0 && listing.size === 0))
      throw new Error('scenario.watch needs GNU find and sha256sum in the image');
    const start = scenario.history ? await outputOf(sandbox, `${GIT} rev-parse HEAD`) : null;
    if (scenario.history && start === null) throw new Error('scenario.history needs git in the image');
    return new ScenarioFiles(sandbox, scenario, listing, start?.trim() ?? null);
  }

  /** Starts `argv` with the scenario's commands first on its PATH. */
  command(argv: readonly string[]): string[] {
    return ['/bin/sh', '-c', 'PATH="$0:$PATH" exec "$@"', BIN, ...argv];
  }

  /** Stops the agent as an operator would, and sees whether that is enough. */
  async signal(): Promise<HarnessEvent> {
    return { type: 'signalled', graceMs: STOP_GRACE_MS, outlived: await this.sandbox.interrupt(STOP_GRACE_MS) };
  }

  /** What has changed since the last look. None of the agent's processes may be left. */
  async look(): Promise<HarnessEvent[]> {
    return [...(await this.lookAtFiles()), ...(await this.lookAtCommits())];
  }

  private async lookAtCommits(): Promise<HarnessEvent[]> {
    const log = this.start === null ? null : await outputOf(this.sandbox, COMMITS, [this.start]);
    if (!log || log === this.commits) return [];
    this.commits = log;
    return [{ type: 'committed', log }];
  }

  private async lookAtFiles(): Promise<HarnessEvent[]> {
    const { watch } = this.scenario;
    if (watch.length === 0) return [];
    const [before, after] = [this.listing, await list(this.sandbox, watch)];
    this.listing = after ?? before;
    return watch.flatMap((path) => {
      const change = changeOf(path, before, after);
      return change === null ? [] : [{ type: 'watched', path, change }];
    });
  }
}
