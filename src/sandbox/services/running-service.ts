// One service, from its start until it is ready, and what became of it.
import { afterRunningFor, pause, withDeadline } from '../../common/clock.js';
import { Excerpt } from '../../common/excerpt.js';
import { listSome } from '../../common/text.js';
import { formatSize, spellDuration } from '../../common/units.js';
import type { ListeningPort } from '../../guest/port-frames.js';
import type { CommandEnd, Sandbox } from '../sandbox.js';
import { Relay, type RelayRoute } from './relay.js';
import { type Service, ServiceNotReady, type ServiceReport } from './service.js';

const [FIRST_WAIT_MS, LONGEST_WAIT_MS] = [20, 500];
/** A check that hangs is ended and tried again, but never sooner than this. */
const LEAST_CHECK_MS = 30_000;
const LISTEN_DEADLINE_MS = 120_000;
const MOST_PORTS = 32;
const KEPT_OUTPUT_CHARS = 500;

export const openRelay = (sandbox: Sandbox, routes: readonly RelayRoute[]): Promise<Relay> =>
  withDeadline(Relay.open(sandbox, routes), LISTEN_DEADLINE_MS, 'Listening for the services');

export class RunningService {
  /** How other sandboxes reach it, once it is ready. */
  routes: RelayRoute[] = [];
  private readonly log = new Excerpt();
  /** Undefined while it runs, and null if its sandbox was lost. */
  private end: CommandEnd | null | undefined;

  constructor(
    private readonly service: Service,
    private readonly sandbox: Sandbox,
  ) {}

  /** `needed` leads to the services that it needs. */
  async start(needed: readonly RelayRoute[], signal: AbortSignal): Promise<void> {
    const { service, sandbox } = this;
    await service.putFiles(sandbox);
    const relay = await openRelay(sandbox, needed);
    const log = (chunk: Buffer): void => this.log.add(chunk);
    sandbox.spawn({ argv: ['/bin/sh', '-c', service.start], endsWith: 'last_process', stdout: log, stderr: log }).then(
      (end) => (this.end = end),
      () => (this.end = null),
    );
    this.routes = this.routesTo(relay, await this.untilReady(signal));
  }

  /** Throws if the engine has failed, which neither the service nor its users can cause. */
  async report(): Promise<ServiceReport> {
    const listening = await this.sandbox.listeningPorts().catch(() => null);
    const isGone = ({ to }: RelayRoute): boolean => !listening?.some(({ port }) => port === to.port);
    const hasStoppedListening = listening === null || (this.routes.length > 0 && this.routes.every(isGone));
    const stopped = (await this.howItEnded()) ?? (hasStoppedListening ? 'stopped listening' : null);
    return { name: this.service.name, log: this.log.toBuffer(), stopped };
  }

  private async howItEnded(): Promise<string | null> {
    const { end, service } = this;
    if (end === undefined) return null;
    const lost = end === null ? await this.sandbox.postmortem() : null;
    if (lost?.engineFailed) throw new Error(`the engine of the service "${service.name}" failed: ${lost.log}`);
    if ((end ?? lost)?.oomKilled) return `ran out of its ${formatSize(service.spec.limits.memoryBytes)} of memory`;
    if (end === null) return 'lost its sandbox';
    return end.signal === null ? `exited with code ${end.exitCode}` : `was killed by ${end.signal}`;
  }

  private async untilReady(signal: AbortSignal): Promise<ListeningPort[]> {
    const { name, timeoutMs } = this.service;
    const notReady = (what: string, cure: string): Error => new ServiceNotReady(name, what, cure, this.log.toBuffer());
    let isLate = false;
    const cancel = afterRunningFor(timeoutMs, () => (isLate = true));
    try {
      for (let waitMs = FIRST_WAIT_MS; ; waitMs = Math.min(1.2 * waitMs, LONGEST_WAIT_MS)) {
        const found = await this.checkReady().catch(() => 'its sandbox does not answer');
        signal.throwIfAborted();
        const ended = await this.howItEnded();
        if (ended !== null) throw notReady(`${ended} before it was ready`, this.cure());
        if (typeof found !== 'string') return found;
        if (isLate) {
          const cure = `Check services.${name} in task.yaml. If it is only slow, give it a longer timeout.`;
          throw notReady(`was not ready after ${spellDuration(timeoutMs)}: ${found}`, cure);
        }
        await pause(waitMs, signal);
      }
    } finally {
      cancel();
    }
  }

  private cure(): string {
    const key = `services.${this.service.name}`;
    if (this.end?.oomKilled) return `Raise ${key}.memory in task.yaml, up to sandbox.memory.`;
    return this.service.ignoresLoopback
      ? `It runs without root, on a read-only image: list any further folder that it writes to under ${key}.writable.`
      : `Check ${key} in task.yaml. It runs without root, and can write only to /workspace, /tmp and its home.`;
  }

  /** Its ports if it is ready, and else what is lacking. */
  private async checkReady(): Promise<ListeningPort[] | string> {
    const { ports, ready, ignoresLoopback, timeoutMs } = this.service;
    const all = await this.sandbox.listeningPorts();
    const open = all.filter(({ isLoopbackOnly }) => !(ignoresLoopback && isLoopbackOnly));
    const closed = (ports ?? []).map(({ port }) => port).filter((port) => !open.some((one) => one.port === port));
    if (ports === null ? open.length === 0 : closed.length > 0) {
      const where = ports === null ? 'any TCP port' : `port ${listSome(closed.map(String))}`;
      return `it does not listen on ${where}${all.length > open.length ? ', unless on its loopback alone' : ''}`;
    }
    if (ready === null) return open;
    let said = '';
    const note = (chunk: Buffer): void => void (said = (said + chunk.toString()).slice(-KEPT_OUTPUT_CHARS));
    const { exitCode } = await this.sandbox.spawn({
      argv: ['/bin/sh', '-c', ready],
      endsWith: 'own_group',
      timeoutMs: Math.max(LEAST_CHECK_MS, Math.round(timeoutMs / 4)),
      stdout: note,
      stderr: note,
    });
    // It may have opened more ports during the check.
    if (exitCode === 0) return this.sandbox.listeningPorts();
    const lastLine = said.trim().split('\n').at(-1) ?? '';
    return `"ready" ${exitCode === null ? 'does not end' : `exits with code ${exitCode}`}${lastLine && ` (${lastLine})`}`;
  }

  private routesTo(relay: Relay, listening: readonly ListeningPort[]): RelayRoute[] {
    const { ports, laterPorts, address } = this.service;
    const found = [...new Set([...listening.map(({ port }) => port), ...laterPorts])].sort((a, b) => a - b);
    return (ports ?? found.slice(0, MOST_PORTS).map((port) => ({ port, loopbackPort: port }))).flatMap(
      ({ port, loopbackPort }, at, all) => {
        const to = { relay, port, host: listening.find((one) => one.port === port)?.host ?? '127.0.0.1' };
        const isRepeat = all.findIndex((one) => one.port === port) < at;
        return [
          { from: { host: address, port, isOptional: isRepeat }, to },
          // Where two services have the same port, the first gets it here.
          ...['127.0.0.1', '::1'].map((host) => ({ from: { host, port: loopbackPort, isOptional: true }, to })),
        ];
      },
    );
  }
}
