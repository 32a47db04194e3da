// Passes connections from one sandbox's supervisor to another's. The host opens no socket for them, and reads none of them.
import { PassThrough } from 'node:stream';
import { MiB } from '../../common/units.js';
import { type Address, MOST_CONNECTIONS, PORT_FRAME, type RelayedPort } from '../../guest/port-frames.js';
import { type Frame, readFrames, writeFrame } from '../../guest/protocol.js';
import { writeWithBackpressure } from '../../guest/streams.js';
import type { Sandbox } from '../sandbox.js';

/** More than the flow-control windows of all connections together. Only a frozen supervisor lets so much queue up. */
const MOST_QUEUED_BYTES = 128 * MiB;
const FRAME_OVERHEAD_BYTES = 256;

export interface RelayRoute {
  from: RelayedPort;
  to: Address & { relay: Relay };
}

/** The host's end of one sandbox's connections. They lead only where its routes say. */
export class Relay {
  private readonly queue = new PassThrough({ objectMode: true, highWaterMark: 2 ** 30 });
  private readonly peers = new Map<number, { relay: Relay; id: number }>();
  private queuedBytes = 0;
  /** The host's ids are even, and the supervisor's are odd. */
  private nextId = 0;

  private constructor(private readonly routes: readonly RelayRoute[]) {}

  /** Resolves once the sandbox listens. It lasts as long as the sandbox does. */
  static open(sandbox: Sandbox, routes: readonly RelayRoute[]): Promise<Relay> {
    const relay = new Relay(routes);
    const incoming = new PassThrough();
    return new Promise<Relay>((resolve, reject) => {
      const read = async (): Promise<void> => {
        for await (const frame of readFrames(incoming)) {
          if (frame.kind === PORT_FRAME.listening) resolve(relay);
          else relay.pass(frame);
        }
      };
      const ports = routes.map(({ from }) => from);
      const carried = sandbox.relayPorts(ports, relay.outgoing(), (chunk) => writeWithBackpressure(incoming, chunk));
      void Promise.race([carried, read()])
        .catch(reject)
        .finally(() => {
          incoming.destroy();
          relay.close();
        });
    });
  }

  private async *outgoing(): AsyncGenerator<Buffer> {
    for await (const frame of this.queue as AsyncIterable<Buffer>) {
      this.queuedBytes -= frame.length + FRAME_OVERHEAD_BYTES;
      yield frame;
    }
  }

  private send(id: number, kind: number, payload: Buffer | string = ''): void {
    if (this.queue.writableEnded) return;
    this.queuedBytes += payload.length + FRAME_OVERHEAD_BYTES;
    void writeFrame(this.queue, id, kind, payload);
    if (this.queuedBytes > MOST_QUEUED_BYTES) this.close();
  }

  private pass({ id, kind, payload }: Frame): void {
    if (kind === PORT_FRAME.open) return this.connect(id, this.routes[Number(payload.toString())]);
    const peer = this.peers.get(id);
    if (peer === undefined) return;
    if (kind === PORT_FRAME.close) {
      this.peers.delete(id);
      peer.relay.peers.delete(peer.id);
    }
    peer.relay.send(peer.id, kind, payload);
  }

  private connect(id: number, route: RelayRoute | undefined): void {
    if (route === undefined || route.to.relay.queue.writableEnded || this.peers.size >= 2 * MOST_CONNECTIONS)
      return this.send(id, PORT_FRAME.close);
    const { relay, ...address } = route.to;
    relay.nextId = (relay.nextId + 2) % 2 ** 32;
    this.peers.set(id, { relay, id: relay.nextId });
    relay.peers.set(relay.nextId, { relay: this, id });
    relay.send(relay.nextId, PORT_FRAME.open, JSON.stringify(address));
  }

  private close(): void {
    this.queue.end();
    for (const id of [...this.peers.keys()]) this.pass({ id, kind: PORT_FRAME.close, payload: Buffer.alloc(0) });
  }
}
