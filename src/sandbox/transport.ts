// What carries a sandbox's link and its connections to the gateway.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { chmod, chown, mkdir, rm } from 'node:fs/promises';
import net from 'node:net';
import path from 'node:path';
import type { Duplex } from 'node:stream';
import { SOCKET_ROOT } from '../common/ownership.js';
import { BEAT_MS, Channels } from '../guest/channels.js';
import { GATEWAY_SOCKET, GUEST, LINK_SOCKET, OVER_STDIO, WITH_GATEWAY } from '../guest/protocol.js';
import type { Engine, Instance, Mount } from './engine.js';

export type OnConnection = (connection: Duplex) => void;

export interface Transport {
  /** What the sandbox needs for it. */
  mounts: Mount[];
  supervisorFlags: string[];
  /** Resolves with the link once the supervisor is up. */
  connect(instance: Instance): Promise<Duplex>;
  /** Throws if the agent has lost the gateway, though the link is open. */
  assertIntact(): void;
  close(): Promise<void>;
}

async function listen(server: net.Server, file: string): Promise<void> {
  await once(server.listen(file), 'listening');
  await chmod(file, 0o666);
}

async function overSockets(name: string, { mountsAsUid }: Engine, onGateway?: OnConnection): Promise<Transport> {
  // The outer folder keeps the host's other users away from sockets that the sandbox's user must be able to open.
  const dir = path.join(SOCKET_ROOT, name);
  const sockets = path.join(dir, 's');
  const linkServer = net.createServer();
  const gatewayServer = net.createServer({ allowHalfOpen: true }, onGateway);
  gatewayServer.maxConnections = 256;
  const connected = new Promise<Duplex>((resolve) =>
    linkServer.once('connection', (link) => {
      // Only the supervisor ever gets a link.
      linkServer.close();
      resolve(link);
    }),
  );
  const close = (): Promise<void> => {
    linkServer.close();
    gatewayServer.close();
    return rm(dir, { recursive: true, force: true });
  };
  try {
    await mkdir(dir, { mode: 0o700 });
    await mkdir(sockets);
    await chmod(sockets, 0o755);
    if (mountsAsUid !== undefined) await chown(dir, mountsAsUid, mountsAsUid);
    await listen(linkServer, path.join(sockets, LINK_SOCKET));
    if (onGateway) await listen(gatewayServer, path.join(sockets, GATEWAY_SOCKET));
  } catch (error) {
    await close().catch(() => undefined);
    throw error;
  }
  return {
    mounts: [{ source: sockets, target: GUEST.sockets }],
    supervisorFlags: [],
    connect: () => connected,
    assertIntact: () => {
      // This happens when someone empties /tmp during a trial.
      if (onGateway && !existsSync(path.join(sockets, GATEWAY_SOCKET)))
        throw new Error(`the gateway's socket was removed from ${SOCKET_ROOT}`);
    },
    close,
  };
}

function overStdio(onGateway?: OnConnection): Transport {
  let beats: NodeJS.Timeout | undefined;
  return {
    mounts: [],
    supervisorFlags: [OVER_STDIO, ...(onGateway ? [WITH_GATEWAY] : [])],
    connect: ({ stdio }) =>
      new Promise((resolve, reject) => {
        if (stdio === undefined) return reject(new Error('the engine gave no stream'));
        const channels: Channels = new Channels({
          input: stdio.stdout,
          output: stdio.stdin,
          onChannel: onGateway,
          onBeat: () => resolve(channels.link),
        });
        beats = setInterval(() => channels.beat(), BEAT_MS).unref();
      }),
    // The gateway shares the link's stream, so it cannot be lost by itself.
    assertIntact: () => undefined,
    close: () => Promise.resolve(clearInterval(beats)),
  };
}

/** Without `onGateway`, the sandbox has no way out at all. */
export async function openTransport(name: string, engine: Engine, onGateway?: OnConnection): Promise<Transport> {
  return engine.remote ? overStdio(onGateway) : await overSockets(name, engine, onGateway);
}
