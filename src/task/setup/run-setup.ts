// Runs a task's setup in a sandbox of its own, and copies out what is to be kept.
import { PassThrough } from 'node:stream';
import { rootCertificates } from 'node:tls';
import { stripVTControlCharacters } from 'node:util';
import picomatch from 'picomatch';
import { now } from '../../common/clock.js';
import { HostError, InputError, messageOf } from '../../common/errors.js';
import { SecretMask } from '../../common/secrets.js';
import { clip, listSome } from '../../common/text.js';
import { formatDuration, spellDuration } from '../../common/units.js';
import { type Variables, extend } from '../../config/variables.js';
import { TOOLS } from '../../ecosystems/ecosystems.js';
import { GUEST, type Leftovers, type Reads } from '../../guest/protocol.js';
import { writeWithBackpressure } from '../../guest/streams.js';
import type { FreshRepo } from '../../repo/fresh-repo.js';
import { assertBoundaries, probeBoundaries } from '../../sandbox/boundaries.js';
import { type CommandEnd, Sandbox, type SandboxSpec, baseEnv } from '../../sandbox/sandbox.js';
import type { SetupSpec } from '../environment-schema.js';
import type { TaskSource } from '../load.js';
import { patternsOf } from '../paths.js';
import { type Credentials, type Grantor, ownHosts } from './grants.js';
import { KeepError, type KeptTree, inWorkspace } from './kept-tree.js';
import { SetupNetwork } from './network.js';
import { spellingsOf } from './secret-scan.js';
import { SETUP_VARIABLES, caVariables } from './variables.js';

const CA_FILE = `${GUEST.tmp}/trialbox-ca.pem`;
const TRUST_STORES = TOOLS.flatMap(({ trustStore }, at) =>
  trustStore ? { ...trustStore, file: `${CA_FILE}.${at}` } : [],
);
const OUTPUT_CHARS = 4000;
const OUTPUT_LINES = 20;
const PROGRESS_EVERY_MS = 10_000;

export interface SetupJob extends Grantor {
  source: TaskSource;
  setup: SetupSpec;
  /** Holds the task's inputs, and no other file. */
  inputs: Pick<FreshRepo, 'files' | 'gitFolder'>;
  spec: SandboxSpec;
  credentials: Credentials;
  modelUrls: readonly string[];
  signal: AbortSignal;
  onStatus(line: string): void;
  /** Called when a command fails, with what the commands had read by then. */
  onFailure?: (error: unknown, reads: Reads) => void;
}

const REFUSALS: Record<string, string> = {
  not_listed: 'not listed: add it to setup.allow',
  private_address: 'a private address: list the host under setup.allow in trialbox.yaml',
  unresolved: 'not found: behind a proxy, set setup.proxy and setup.allow in trialbox.yaml',
  model_server: 'a model server',
  bad_target: 'no valid target',
};

function cureFor(output: string, { refused }: SetupNetwork): string {
  const hosts = [...refused].map(([host, reason]) => `${host} (${REFUSALS[reason] ?? reason})`);
  if (hosts.length > 0) return `It could not reach ${listSome(hosts, 5)}.`;
  if (/certificat|CERT_|UNABLE_TO_/i.test(output)) return "Name your company's CA under setup.caFile in trialbox.yaml.";
  if (/ENOSPC|No space left/.test(output)) return 'Raise sandbox.disk and sandbox.memory.';
  return 'Check setup.commands. They see only the files of setup.inputs, and do not run as root.';
}

function variablesFor({ source, spec, config, credentials }: SetupJob): Variables {
  const ca = [caVariables(CA_FILE), ...TRUST_STORES.map((store) => store.variables(store.file))];
  const added = [SETUP_VARIABLES, ...(credentials.certificates.length > 0 ? ca : [])];
  const own = { ...added.reduce((all, more) => extend(all, more), baseEnv(spec.image)), ...credentials.secrets };
  return extend(extend(own, source.spec.env), config.env);
}

async function writeCertificates(sandbox: Sandbox, certificates: readonly string[]): Promise<void> {
  await sandbox.writeFiles({ [CA_FILE]: `${certificates.join('\n')}\n` });
  for (const store of TRUST_STORES)
    await sandbox.exec({ argv: ['/bin/sh', '-c', `cat >${store.file}`], stdin: store.content(certificates) });
}

/** `end` is null if the time ran out. */
function explainEnd(end: CommandEnd | null, { timeout }: SetupSpec, usualCure: string): [ending: string, cure: string] {
  if (end === null) return [`did not finish in ${spellDuration(timeout)}`, 'Raise setup.timeout.'];
  if (end.oomKilled)
    return ['ran out of memory', 'Raise sandbox.memory, which files in the sandbox count against too.'];
  return [`ended with ${end.signal ?? `exit code ${end.exitCode}`}`, usualCure];
}

const linesOf = (output: string): string[] =>
  stripVTControlCharacters(output)
    .trim()
    .split(/[\r\n]/)
    .filter(Boolean);

/** Throws, with the end of the output, if a command fails. */
async function runCommands(job: SetupJob, sandbox: Sandbox, network: SetupNetwork, mask: SecretMask): Promise<void> {
  const { source, setup, signal } = job;
  const deadline = AbortSignal.timeout(setup.timeout);
  const kill = (): void => void sandbox.killAll(0);
  for (const stop of [signal, deadline]) stop.addEventListener('abort', kill);
  try {
    for (const [at, command] of setup.commands.entries()) {
      signal.throwIfAborted();
      let output = '';
      const masked = mask.stream();
      const keep = (chunk: Buffer | null): void => {
        output = (output + masked(chunk).toString()).slice(-OUTPUT_CHARS);
      };
      const argv = ['/bin/sh', '-c', `exec 2>&1; ${command}`];
      const tell = (text: string): void =>
        job.onStatus(`  ${at + 1}/${setup.commands.length}  ${clip(mask.text(text).replace(/\s+/g, ' '), 100)}`);
      const startedAt = now();
      tell(command);
      const timer = setInterval(
        () => tell(`${formatDuration(now() - startedAt)}: ${linesOf(output).at(-1) ?? 'no output yet'}`),
        PROGRESS_EVERY_MS,
      );
      const running = deadline.aborted ? Promise.resolve(null) : sandbox.exec({ argv, stdout: keep, stderr: keep });
      const end = await running.finally(() => clearInterval(timer));
      signal.throwIfAborted();
      if (end?.exitCode === 0 && !deadline.aborted) continue;
      keep(null);
      const [ending, cure] = explainEnd(deadline.aborted ? null : end, setup, cureFor(output, network));
      const lines = linesOf(output).slice(-OUTPUT_LINES);
      const problem = [`The setup of ${source.dir} failed: "${clip(command, 200)}" ${ending}.`, ...lines].join('\n  ');
      throw new InputError(mask.text(problem), mask.text(cure));
    }
  } finally {
    for (const stop of [signal, deadline]) stop.removeEventListener('abort', kill);
  }
}

async function collect({ setup }: SetupJob, sandbox: Sandbox, tree: KeptTree): Promise<Leftovers> {
  const sources = (globs: readonly string[]): string[] =>
    globs.map((glob) => picomatch.makeRe(glob, { dot: true }).source);
  const rules = { usual: sources(TOOLS.flatMap(({ kept = [] }) => kept)), asked: sources(patternsOf(setup.keep)) };
  const archive = new PassThrough().on('error', () => undefined);
  const sent = sandbox.collect(rules, (chunk) => writeWithBackpressure(archive, chunk));
  sent.then(
    () => archive.end(),
    (error: Error) => archive.destroy(error),
  );
  try {
    await tree.unpack(archive);
    return await sent;
  } finally {
    archive.destroy();
  }
}

/** Null if the commands may have read every file, as they can through a commit that holds them. */
async function readsOf({ source }: SetupJob, sandbox: Sandbox): Promise<Reads | null> {
  const reads = await sandbox.reads();
  const isOwn = (file: string): boolean => !/^\.git(\/|$)/.test(file);
  if (reads === null || (!source.spec.snapshot && reads.files.some((file) => /^\.git\/(index$|objects\/)/.test(file))))
    return null;
  return { files: reads.files.filter(isOwn), folders: reads.folders.filter(isOwn) };
}

export async function runSetup(job: SetupJob, tree: KeptTree): Promise<Leftovers & { reads: Reads | null }> {
  const { source, setup, inputs, config, credentials, modelUrls, signal } = job;
  const { secrets, certificates, proxy } = credentials;
  const mask = new SecretMask(Object.values(secrets).flatMap(spellingsOf));
  const own = ownHosts(setup, config);
  const network = new SetupNetwork({ granted: config.allow, own, modelUrls, proxy, noProxy: config.noProxy });
  const spec: SandboxSpec = {
    ...job.spec,
    env: variablesFor(job),
    dependencies: { id: null, mounts: job.spec.dependencies?.mounts ?? [], scratch: [GUEST.deps], seed: null },
    onGatewayConnection: (socket) => network.accept(socket),
  };
  const sandbox = await Sandbox.prepare(spec);
  try {
    assertBoundaries(await probeBoundaries(sandbox, spec), source.spec.classification, spec.engine);
    await sandbox.load(inputs.files, inputs.gitFolder);
    // Most tools trust only the file that they are given.
    if (certificates.length > 0) await writeCertificates(sandbox, [...certificates, ...rootCertificates]);
    await sandbox.watchReads();
    await runCommands(job, sandbox, network, mask).catch(async (error: unknown) => {
      const reads = error instanceof InputError ? await readsOf(job, sandbox).catch(() => null) : null;
      if (reads) job.onFailure?.(error, reads);
      throw error;
    });
    network.close();
    const reads = await readsOf(job, sandbox);
    const { kept, dropped, changed } = await collect(job, sandbox, tree);
    const masked = (files: string[]): string[] => files.map((file) => mask.text(file));
    // The sandbox's list is untrusted, so only the paths that arrived in the tree count.
    const hasCome = (file: string): boolean => tree.entries.has(inWorkspace(file));
    return { kept: kept.filter(hasCome), dropped: masked(dropped), changed: masked(changed), reads };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof InputError) throw error;
    const problem = mask.text(messageOf(error));
    if (error instanceof KeepError)
      throw new InputError(`What the setup of ${source.dir} left cannot be kept: ${problem}.`, error.cure);
    const cure = 'If that names no cause, raise sandbox.memory and sandbox.disk, and check the space in the cache.';
    throw new HostError(`The setup of ${source.dir} failed: ${problem}`, cure);
  } finally {
    network.close();
    await sandbox.destroy();
  }
}
