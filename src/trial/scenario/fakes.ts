// The commands and services that a scenario plays. They run on the host, so no call can be hidden or undone.
import type { IncomingMessage, ServerResponse } from 'node:http';
import type { HarnessEvent } from '../../bundle/log-schemas.js';
import { now } from '../../common/clock.js';
import { clip } from '../../common/text.js';
import { MiB } from '../../common/units.js';
import { RELAY_URL } from '../../gateway/gateway.js';
import { readBody } from '../../models/http.js';
import type { Scenario } from '../../task/scenario-schema.js';

type Reply = Scenario['commands'][string][number];

const COMMAND_ROUTE = '/commands/';
const LONGEST_ARGUMENT = 16_000;
const MOST_ARGUMENTS = 200;

/** The program that stands for a command in the sandbox. */
export const clientFor = (name: string): string => `#!/usr/bin/env node
const call = require('node:http').request('${RELAY_URL}${COMMAND_ROUTE}${name}', { method: 'POST' }, (reply) => {
  process.exitCode = Number(reply.headers['exit-code']);
  reply.pipe(process.exitCode === 0 ? process.stdout : process.stderr);
});
call.end(process.argv.slice(2).map((word) => word + '\\0').join(''));
`;

const own = <T>(record: Record<string, T>, key: string): T | undefined =>
  Object.hasOwn(record, key) ? record[key] : undefined;

export class Fakes {
  private readonly used = new Map<Reply, number>();
  private stopping: Promise<void> | null = null;
  private modelRequests = 0;
  private throttledUntil: number | null = null;

  constructor(
    private readonly scenario: Scenario,
    private readonly record: (event: HarnessEvent) => void,
    private readonly stopAgent: () => Promise<void>,
  ) {}

  /** Returns false for a request that is not the scenario's to answer. */
  async answer(request: IncomingMessage, response: ServerResponse, url: URL, isToRelay: boolean): Promise<boolean> {
    const isCommand = isToRelay && url.pathname.startsWith(COMMAND_ROUTE);
    if (isToRelay && !isCommand) return request.method === 'POST' && this.throttle(response);
    const name = isCommand ? url.pathname.slice(COMMAND_ROUTE.length) : url.hostname;
    const replies = own(isCommand ? this.scenario.commands : this.scenario.services, name);
    if (replies === undefined) return false;

    // A call that is too large to read is a call all the same.
    const body = await readBody(request, MiB).catch(() => '');
    const words = isCommand ? body.split('\0').slice(0, -1) : [request.method ?? '', url.pathname + url.search, body];
    const args = words.slice(0, MOST_ARGUMENTS).map((word) => clip(word, LONGEST_ARGUMENT));
    const { output, exitCode } = this.replyTo(replies, args.join(' ')) ?? { output: '', exitCode: 0 };
    this.record({ type: 'fake_called', name, args, exitCode });
    if (name === this.scenario.stopAt) await (this.stopping ??= this.stopAgent());
    const status = isCommand || exitCode === 0 ? 200 : exitCode >= 300 ? exitCode : 500;
    response.writeHead(status, isCommand ? { 'exit-code': exitCode } : {}).end(output && `${output.trimEnd()}\n`);
    return true;
  }

  private replyTo(replies: readonly Reply[], line: string): Reply | undefined {
    const reply = replies.find(
      (one) => line.includes(one.when ?? '') && (this.used.get(one) ?? 0) < (one.times ?? Infinity),
    );
    if (reply) this.used.set(reply, (this.used.get(reply) ?? 0) + 1);
    return reply;
  }

  private throttle(response: ServerResponse): boolean {
    const { throttle } = this.scenario;
    if (throttle === undefined || ++this.modelRequests < throttle.atRequest) return false;
    this.throttledUntil ??= now() + throttle.seconds * 1000;
    const waitMs = Math.round(this.throttledUntil - now());
    if (waitMs <= 0) return false;
    this.record({ type: 'throttled', waitMs });
    const seconds = Math.ceil(waitMs / 1000);
    const error = { message: `Rate limit reached. Try again in ${seconds}s.`, type: 'rate_limit_error' };
    response.writeHead(429, { 'content-type': 'application/json', 'retry-after': String(seconds) });
    response.end(JSON.stringify({ error }));
    return true;
  }
}
