// A server that runs beside a sandbox, in a sandbox of its own.
import type { Mount } from '../engine.js';
import type { Sandbox, SandboxSpec } from '../sandbox.js';

export interface Service {
  name: string;
  /** Its name and its aliases. */
  hostNames: string[];
  /** What those names resolve to in other sandboxes. Each service has its own, so two can use the same port. */
  address: string;
  needs: string[];
  spec: SandboxSpec;
  /** Puts its files into its new sandbox. */
  putFiles(sandbox: Sandbox): Promise<void>;
  /** `start` and `ready` are shell scripts. */
  start: string;
  ready: string | null;
  /** Null if they are found when it runs. */
  ports: { port: number; loopbackPort: number }[] | null;
  /** Ports that it may open only after it is ready. */
  laterPorts: number[];
  /** A stock image may listen on its loopback alone while it sets itself up, and then start again. */
  ignoresLoopback: boolean;
  timeoutMs: number;
}

export interface ServiceSet {
  members: Service[];
  /** The hosts file of the sandbox that they serve. */
  hosts: Mount;
}

/** What tells one set of services from another, beside the task's own settings. */
export const imagesOfServices = ({ services }: SandboxSpec): { name: string; id: string }[] =>
  services?.members.map(({ spec: { image } }) => ({ name: image.name, id: image.id })) ?? [];

export interface ServiceReport {
  name: string;
  log: Buffer;
  /** How it came to stop, as the end of a sentence. Null if it still runs. */
  stopped: string | null;
}

/** Says which of them have stopped, and how. Null if none has. */
export function describeStops(reports: readonly ServiceReport[] = []): string | null {
  const stops = reports.flatMap(({ name, stopped }) => (stopped === null ? [] : `its service "${name}" ${stopped}`));
  return stops.join(', and ') || null;
}

/** The service is at fault, and not the host or the engine. */
export class ServiceNotReady extends Error {
  constructor(
    name: string,
    what: string,
    readonly cure: string,
    readonly log: Buffer,
  ) {
    super(`its service "${name}" ${what}`);
  }
}
