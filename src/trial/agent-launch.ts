// How an agent is put into a sandbox and started, alike in a trial and in the preflight.
import { type Launch, type LaunchContext, PLACEHOLDER_KEY } from '../agents/agent.js';
import { bytecodeMounts } from '../agents/bytecode.js';
import { extend } from '../config/variables.js';
import { type Gateway, RELAY_URL } from '../gateway/gateway.js';
import { GUEST } from '../guest/protocol.js';
import { type Sandbox, type SandboxSpec, baseEnv } from '../sandbox/sandbox.js';
import type { ReadyAgent } from './context.js';

/** A folder's contents join what is there already. */
const COPY = 'mkdir -p "${1%/*}" && if [ -d "$0" ]; then cp -R "$0/." "$1"; else cp "$0" "$1"; fi';

/** The variables that lead an agent to the gateway. */
function gatewayEnv({ services }: SandboxSpec, modelName: string = ''): Record<string, string> {
  const direct = [
    'localhost,127.0.0.1,::1',
    ...(services?.members.flatMap((one) => [...one.hostNames, one.address]) ?? []),
  ];
  const proxy = { http_proxy: RELAY_URL, https_proxy: RELAY_URL, no_proxy: direct.join() };
  return {
    ...proxy,
    ...Object.fromEntries(Object.entries(proxy).map(([name, value]) => [name.toUpperCase(), value])),
    OPENAI_BASE_URL: `${RELAY_URL}/v1`,
    OPENAI_API_KEY: PLACEHOLDER_KEY,
    OPENAI_MODEL: modelName,
    ANTHROPIC_BASE_URL: RELAY_URL,
    ANTHROPIC_API_KEY: PLACEHOLDER_KEY,
    ANTHROPIC_MODEL: modelName,
  };
}

/** An agent's sandbox is a verifier's with a kit and a gateway. */
export function withKit(spec: SandboxSpec, { kit, variant }: ReadyAgent, gateway?: Gateway): SandboxSpec {
  const mounts = [
    ...(kit ? [{ source: kit.dir, target: GUEST.kit }] : []),
    ...bytecodeMounts(kit, spec.image),
    ...(variant?.mounts ?? []),
  ];
  return { ...spec, mounts, ...(gateway && { onGatewayConnection: (socket) => gateway.accept(socket) }) };
}

/** The kind's own launch, with what the config adds. A kind with no file for instructions gets them in its prompt. */
export function launchOf(
  { agent, variant }: ReadyAgent,
  spec: SandboxSpec,
  given: Omit<LaunchContext, 'agent' | 'mcp'>,
): Launch {
  const { kind, config } = agent;
  const instructions = variant?.instructions ?? null;
  const inPrompt = instructions !== null && !kind.instructionsFile && !(given.isFollowUp && kind.resumes);
  const prompt = inPrompt ? `${instructions.trimEnd()}\n\n${given.prompt}` : given.prompt;
  const { argv, stdin, env, files } = kind.launch({ ...given, agent, prompt, mcp: variant?.mcp ?? {} });
  const ownFile = instructions !== null && kind.instructionsFile;
  return {
    argv: [...argv, ...(config.args ?? [])],
    stdin,
    env: extend({ ...baseEnv(spec.image), ...spec.env, ...gatewayEnv(spec, given.model?.name), ...env }, config.env),
    ...((files ?? ownFile) && { files: { ...files, ...(ownFile && { [`${GUEST.home}/${ownFile}`]: instructions }) } }),
  };
}

/** Fills the home folder. The config's files come last, so that they can take the place of the kind's. */
export async function fillHome(
  sandbox: Sandbox,
  { variant }: ReadyAgent,
  { files }: Pick<Launch, 'files'>,
): Promise<void> {
  if (files) await sandbox.writeFiles(files);
  for (const { from, to } of variant?.copies ?? []) {
    let said = '';
    const stderr = (chunk: Buffer): void => void (said = chunk.toString().trim());
    const { exitCode } = await sandbox.exec({ argv: ['/bin/sh', '-c', COPY, from, to], stderr });
    if (exitCode !== 0) throw new Error(`${to} cannot be written: ${said}`);
  }
}
