import http from 'node:http';
import type { Duplex } from 'node:stream';
import type { Remote } from '../engine.js';

/** An idle connection is closed after this long, so that SSH's can end too. */
const IDLE_MS = 15_000;

/** One way to reach a daemon's API. */
export interface DaemonRoute {
  /** As the user's address names it. Null for a socket of this machine. */
  host: string | null;
  /** Sets up what the connections share. `connect` does that too, if need be. */
  open?(): Promise<unknown>;
  connect(): Promise<Duplex>;
  /** Gives up whatever the connections shared. */
  reset?(): void;
  /** The cause and the cure of a first request that failed. */
  explain(error: unknown): string;
  login?: Remote['login'];
}

/** Reuses connections, since each new one costs round trips. */
export class Dialer extends http.Agent {
  constructor(readonly route: DaemonRoute) {
    super({ keepAlive: true, timeout: IDLE_MS, maxFreeSockets: 4 });
  }

  override createConnection(_options: unknown, done?: (error: Error | null, socket: Duplex) => void): undefined {
    this.route.connect().then(
      (socket) => done?.(null, socket),
      (error: Error) => done?.(error, undefined as never),
    );
  }

  /** Fails every request that is under way. Later ones connect anew. */
  reset(): void {
    this.destroy();
    this.route.reset?.();
  }

  /** Takes a connection over, as `attach` does. dockerode would send its options down the container's input. */
  upgrade(path: string): Promise<Duplex> {
    const headers = { Connection: 'Upgrade', Upgrade: 'tcp' };
    return new Promise((resolve, reject) => {
      http
        .request({ agent: this, method: 'POST', path, headers })
        .on('upgrade', (_response, socket, head) => {
          socket.setTimeout(0).unshift(head);
          resolve(socket);
        })
        .on('response', (response) => reject(new Error(`the daemon answered ${response.resume().statusCode}`)))
        .on('error', reject)
        .end();
    });
  }
}
