// All the services of one agent, or of one test command. Each gets a new sandbox, which is never reused.
import { Once } from '../../common/once.js';
import { Sandbox } from '../sandbox.js';
import type { RelayRoute } from './relay.js';
import { RunningService, openRelay } from './running-service.js';
import type { Service, ServiceReport } from './service.js';

export class RunningServices {
  private readonly sandboxes: Sandbox[] = [];
  private running: RunningService[] = [];

  private constructor() {}

  /** Resolves when all are ready. Throws a ServiceNotReady if one is at fault itself, and then leaves nothing. */
  static async start(services: readonly Service[], signal: AbortSignal): Promise<RunningServices> {
    const all = new RunningServices();
    const failed = new AbortController();
    const starts = new Once<RunningService>();
    const start = (service: Service): Promise<RunningService> =>
      starts.of(service.name, async () => {
        const needed = await Promise.all(services.filter(({ name }) => service.needs.includes(name)).map(start));
        const sandbox = await Sandbox.prepare(service.spec);
        all.sandboxes.push(sandbox);
        const one = new RunningService(service, sandbox);
        await one.start(routesOf(needed), AbortSignal.any([signal, failed.signal]));
        return one;
      });
    const started = services.map(start);
    // Each is waited for, so that none outlives another's failure.
    await Promise.all(started.map((one) => one.catch((error: unknown) => failed.abort(error))));
    if (failed.signal.aborted) await all.stop();
    failed.signal.throwIfAborted();
    all.running = await Promise.all(started);
    return all;
  }

  /** Lets `sandbox` reach them. They cannot reach it. */
  async offerTo(sandbox: Sandbox): Promise<void> {
    if (this.running.length > 0) await openRelay(sandbox, routesOf(this.running));
  }

  /** Throws if an engine has failed. */
  report(): Promise<ServiceReport[]> {
    return Promise.all(this.running.map((one) => one.report()));
  }

  /** What cannot be removed now is reaped at the end of the run. */
  async stop(): Promise<void> {
    await Promise.allSettled(this.sandboxes.map((sandbox) => sandbox.destroy()));
  }
}

const routesOf = (services: readonly RunningService[]): RelayRoute[] => services.flatMap(({ routes }) => routes);
