// Finds out before the first trial that an agent cannot work here.
import path from 'node:path';
import { z } from 'zod';
import type { Agent } from '../agents/agent.js';
import { keepBytecode, lacksBytecode } from '../agents/bytecode.js';
import { withProgramsOf } from '../agents/packages.js';
import { cachedResult } from '../common/cache.js';
import { withDeadline } from '../common/clock.js';
import { HostError, InputError, messageOf } from '../common/errors.js';
import { VERSION } from '../common/package.js';
import { AllowList } from '../gateway/allow-list.js';
import { Gateway, RELAY_URL } from '../gateway/gateway.js';
import { CHARS_PER_TOKEN } from '../gateway/token-count.js';
import type { WireRequest } from '../gateway/wire.js';
import { GUEST } from '../guest/protocol.js';
import { SCRIPTED_MODEL, type Script, inOrder, startScriptedModel } from '../models/scripted.js';
import { curesFor } from '../models/servers/index.js';
import type { ShowStatus } from '../sandbox/engine.js';
import { Sandbox, type SandboxSpec } from '../sandbox/sandbox.js';
import { fillHome, launchOf, withKit } from '../trial/agent-launch.js';
import type { ReadyAgent, ReadyModel } from '../trial/context.js';
import { assertVariantArrives } from './variant-check.js';

const DEADLINE_MS = 120_000;
/** A kit's Python first compiles some thousands of files. */
const COMPILING_DEADLINE_MS = 600_000;
const MOST_REQUESTS = 10;
const PROOF = `${GUEST.tmp}/preflight`;
/** Enough to read a file or two. */
const LEAST_ROOM_TOKENS = 2000;

const resultSchema = z.object({ promptTokens: z.number() });
export type Preflight = z.output<typeof resultSchema>;

function scriptFor({ kind, tools }: Agent): { script: Script; hasCommand: boolean } {
  const command = `touch ${PROOF}`;
  const call = kind.kit?.shellCall(command);
  const calls = call && (tools?.includes(call.tool) ?? true) ? [call] : [];
  if (!kind.inText)
    return { script: inOrder([{ text: 'Checking.', calls }, { text: 'Done.' }]), hasCommand: calls.length > 0 };
  const texts = [kind.inText.shellReply(command)];
  return { script: () => ({ text: texts.shift() ?? 'Done.' }), hasCommand: calls.length > 0 };
}

/** Has the agent run one command at the scripted model's word, under the same flags as in a trial. */
async function exercise(ready: ReadyAgent, spec: SandboxSpec): Promise<Preflight> {
  const { agent, kit } = ready;
  const { script, hasCommand } = scriptFor(agent);
  const model = await startScriptedModel(script);
  const requests: WireRequest[] = [];
  const ignore = (): void => undefined;
  const policy = { model: SCRIPTED_MODEL, tools: agent.tools };
  const gateway = new Gateway({ url: model.url, apiKey: undefined, policy }, new AllowList([], []), {
    beforeRequest: (request) => {
      if (requests.length < MOST_REQUESTS) requests.push(request);
      return Promise.resolve();
    },
    duringReply: ignore,
    afterExchange: ignore,
    onNetworkAttempt: ignore,
  });
  let output = '';
  const keep = (chunk: Buffer): void => {
    output = (output + chunk.toString()).slice(-800);
  };
  let sandbox: Sandbox | undefined;
  try {
    sandbox = await Sandbox.prepare(withKit(spec, ready, gateway));
    const agentModel = { baseUrl: `${RELAY_URL}/v1`, name: SCRIPTED_MODEL, context: 131_072, reasoning: undefined };
    const launch = launchOf(ready, spec, {
      prompt: 'Check that you can run a command.',
      model: agentModel,
      solutionPatch: null,
    });
    await fillHome(sandbox, ready, launch);
    const command = { ...launch, stdout: keep, stderr: keep };
    const deadlineMs = lacksBytecode(kit, spec.image) ? COMPILING_DEADLINE_MS : DEADLINE_MS;
    const end = await withDeadline(sandbox.exec(command), deadlineMs, 'it');
    const ending = end.oomKilled ? 'ran out of memory' : `ended with ${end.signal ?? `exit code ${end.exitCode}`}`;
    if (requests.length === 0) throw new Error(`it ${ending} before it had asked the model anything`);
    if (hasCommand && (await sandbox.readFile(PROOF, 0)) === null) throw new Error(`it ${ending}, and ran no command`);
    assertVariantArrives(ready, requests);
    if (lacksBytecode(kit, spec.image)) await keepBytecode(kit, spec.image, sandbox);
    return { promptTokens: Math.ceil(Math.max(...requests.map(({ body }) => body.length)) / CHARS_PER_TOKEN) };
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new HostError(
      `The agent "${agent.name}" does not work in ${spec.image.name} on ${spec.engine.name}: ${messageOf(error)}.\n${output.trim()}`.trim(),
      'Check its version and tools, raise sandbox.memory or sandbox.processes, or use an image with glibc and bash.',
    );
  } finally {
    await Promise.allSettled([gateway.close(), model.close(), sandbox?.destroy()]);
  }
}

const isInRepo = (program: string): boolean =>
  program.includes('/') && (!path.isAbsolute(program) || program.startsWith(`${GUEST.workspace}/`));

async function assertProgramExists(ready: ReadyAgent, program: string, spec: SandboxSpec): Promise<void> {
  const { agent } = ready;
  const sandbox = await Sandbox.prepare(withKit(spec, ready));
  try {
    await fillHome(sandbox, ready, {});
    const argv = withProgramsOf(GUEST.kit, ['/bin/sh', '-c', 'command -v "$0"', program]);
    if ((await sandbox.exec({ argv })).exitCode === 0) return;
  } finally {
    await sandbox.destroy();
  }
  throw new InputError(
    `agents.${agent.name}.command: there is no program "${program}" in the sandbox (${spec.image.name}).`,
    `Put it in the image, or set agents.${agent.name}.kit to its folder, which then shows at ${GUEST.kit}.`,
  );
}

/** Null for an agent that is not tried out. A pass is cached, and a failure never. */
export async function preflight(ready: ReadyAgent, spec: SandboxSpec, onStatus: ShowStatus): Promise<Preflight | null> {
  const { agent, kit } = ready;
  const program = agent.config.command?.[0];
  // A program in the task's repo exists only in a trial.
  if (program !== undefined && isInRepo(program)) return null;
  // The supervisor itself was started by /bin/sh.
  if (program !== undefined && !/^(\/bin\/)?sh$/.test(program)) await assertProgramExists(ready, program, spec);
  // A plain command may never ask a model.
  if (!agent.kind.kit && !agent.kind.isDriven) return null;
  const facts = [
    VERSION,
    [kit?.digest, agent.config.command],
    agent.tools,
    agent.approval,
    [ready.variant?.digest, agent.config.mcp, agent.config.env, agent.config.args],
    spec.engine.name,
    spec.image.id,
    spec.runtime.id,
    spec.limits,
    spec.env,
  ];
  const check = (): Promise<Preflight> => {
    onStatus(`Checking that ${agent.name} works in the sandbox`);
    return exercise(ready, spec);
  };
  const result = await cachedResult('preflights', facts, resultSchema, check);
  // The check also caches the kit's bytecode, which may have been removed since it passed.
  return lacksBytecode(kit, spec.image) ? check() : result;
}

/** Throws if the window leaves the agent no room after its own prompt and reserve. */
export function assertRoom({ agent }: ReadyAgent, promptTokens: number, { server }: ReadyModel): void {
  const window = server.config.context ?? server.facts.servedContext;
  const usable = (tokens: number): number => agent.kind.usableContext?.(tokens) ?? tokens;
  const fits = (tokens: number): boolean => usable(tokens) >= promptTokens + LEAST_ROOM_TOKENS;
  if (window === null || fits(window)) return;
  let enough = 8192;
  while (enough <= window || !fits(enough)) enough *= 2;
  throw new InputError(
    `A context of ${window} tokens leaves "${agent.name}" no room: it uses only ${Math.max(0, Math.floor(usable(window)))} of them, and its prompt takes about ${promptTokens}.`,
    `${enough} works: set models.${server.key}.context to that. ${curesFor(server.facts.kind).context(enough)}`,
  );
}
