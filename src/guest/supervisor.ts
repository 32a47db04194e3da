// The one trialbox process inside a sandbox. It serves the host's requests, and ends the sandbox when the link closes.
import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import path from 'node:path';
import { PassThrough, type Readable } from 'node:stream';
import { plantCaches } from './build-caches.js';
import { plantSeed } from './dependencies.js';
import { openPlainFile } from './files.js';
import { connectToHost } from './host-connection.js';
import { readText } from './limits.js';
import { observeBoundaries } from './observe.js';
import { listeningPorts, relayPorts } from './port-relay.js';
import { cpuUse } from './process-table.js';
import { interrupt, killAll, runCommand } from './processes.js';
import { FRAME, GUEST, NEEDS_YAMA, type Request, readFrames, writeFrame } from './protocol.js';
import { spawnCommand } from './spawn.js';
import { writeWithBackpressure } from './streams.js';
import { Workspace } from './workspace.js';

type Forward = (kind: number, source: AsyncIterable<Buffer>) => Promise<void>;

async function serve(request: Request, input: Readable, forward: Forward, workspace: Workspace): Promise<unknown> {
  const forwardOutput = (stdout: Readable, stderr: Readable): Promise<unknown> =>
    Promise.all([forward(FRAME.stdout, stdout), forward(FRAME.stderr, stderr)]);
  switch (request.op) {
    case 'unpack':
      return workspace.unpack(input);
    case 'track':
      return workspace.start(request.seed, request.folders, await plantCaches(request.warm));
    case 'watchReads':
      return workspace.reads.start();
    case 'reads':
      return workspace.reads.end();
    case 'replant':
      return plantSeed(request.seed);
    case 'collect':
      return workspace.collect(request.rules, (archive) => forward(FRAME.stdout, archive));
    case 'reset':
      return workspace.reset(request.keep);
    case 'changed':
      return workspace.changedAmong(request.files);
    case 'fingerprint':
      return workspace.fingerprint();
    case 'cpu':
      return cpuUse();
    case 'survey':
      return workspace.survey(request.mostFiles, request.keep);
    case 'pack':
      return forward(FRAME.stdout, await workspace.pack(request.files));
    case 'write':
      for (const [file, text] of Object.entries(request.files)) {
        mkdirSync(path.dirname(file), { recursive: true });
        writeFileSync(file, text);
      }
      return null;
    case 'read': {
      const file = openPlainFile(request.file, request.limitBytes);
      if (file !== null) await forward(FRAME.stdout, file);
      return file !== null;
    }
    case 'exec':
      return runCommand(request.argv, request.env, input, forwardOutput);
    case 'spawn':
      return spawnCommand(request, input, forwardOutput);
    case 'listening':
      return listeningPorts();
    case 'relayPorts':
      return relayPorts(request.ports, input, (frames) => forward(FRAME.stdout, frames));
    case 'interrupt':
      return interrupt(request.graceMs);
    case 'killAll':
      return killAll(request.graceMs);
    case 'probe':
      return observeBoundaries(request.targets);
  }
}

async function main(): Promise<void> {
  // `killAll` signals every process that it can see.
  if (!existsSync(GUEST.code) || process.ppid !== 1) throw new Error('The supervisor runs only in a sandbox.');
  if (process.argv.includes(NEEDS_YAMA) && !(Number(readText('/proc/sys/kernel/yama/ptrace_scope')) >= 1)) {
    throw new Error('This runtime would let the agent trace the supervisor: kernel.yama.ptrace_scope is not set.');
  }
  // Above all SIGUSR1, which would open Node's debugger to the agent.
  for (const signal of ['SIGUSR1', 'SIGUSR2', 'SIGTERM', 'SIGINT', 'SIGHUP']) process.on(signal, () => undefined);
  // The same on every engine, whatever the host's is.
  process.umask(0o022);

  const link = await connectToHost();
  const workspace = new Workspace(GUEST.workspace);
  const inputs = new Map<number, PassThrough>();
  link.on('close', () => process.exit(0));

  const answer = async (id: number, request: Request): Promise<void> => {
    const input = new PassThrough().on('error', () => undefined);
    inputs.set(id, input);
    const forward: Forward = async (kind, source) => {
      for await (const chunk of source) await writeFrame(link, id, kind, chunk);
    };
    try {
      await writeFrame(
        link,
        id,
        FRAME.reply,
        JSON.stringify((await serve(request, input, forward, workspace)) ?? null),
      );
    } catch (error) {
      await writeFrame(link, id, FRAME.failure, error instanceof Error ? error.message : String(error));
    } finally {
      inputs.delete(id);
      input.destroy();
    }
  };

  for await (const { id, kind, payload } of readFrames(link)) {
    const input = inputs.get(id);
    if (kind === FRAME.request) void answer(id, JSON.parse(payload.toString()) as Request);
    else if (kind === FRAME.inputEnd) input?.end();
    else if (input !== undefined) await writeWithBackpressure(input, payload);
  }
}

// A failure is printed, and ends the sandbox.
void main();
