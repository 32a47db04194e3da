// A repo's files only suggest services. Its tasks get those that start here, and only if more tests pass with them.
import type { RunObserver } from '../../batch/observer.js';
import { ExplainedError } from '../../common/errors.js';
import { REPORT_PARSERS } from '../../ecosystems/reports/formats.js';
import { startServices } from '../../grading/services.js';
import { Verifier } from '../../grading/verifier.js';
import type { GitStore } from '../../repo/git-store.js';
import type { SandboxSpec } from '../../sandbox/sandbox.js';
import type { Task } from '../../task/task.js';
import type { TaskSettings } from '../write.js';
import { type FoundService, type ServiceOffer, withServices } from './detect.js';

const MOST_OFFERS = 3;
const LONGEST_RUN_MS = 30 * 60_000;

export interface Tryout {
  /** A task of the repo with these settings. */
  equip(settings: TaskSettings): Promise<{ task: Task; spec: SandboxSpec }>;
  store: GitStore;
  /** A commit whose tests ought to pass. */
  commit: string;
  signal: AbortSignal;
  observer: Pick<RunObserver, 'onStatus' | 'onWarning'>;
}

const namesOf = (services: readonly FoundService[]): string => services.map(({ name }) => name).join(', ');

async function runTests(
  settings: TaskSettings,
  tryout: Tryout,
  timeoutMs: number,
): Promise<{ passed: number; wallMs: number }> {
  const { task, spec } = await tryout.equip(settings);
  const { format, hidden, public: whole = hidden } = task.spec.tests;
  const verifier = new Verifier(spec, task, tryout.store, tryout.signal);
  const run = await verifier.run(whole, tryout.commit, timeoutMs).finally(() => verifier.close());
  const results = run.failure === null ? REPORT_PARSERS[format](run.report, run.exitCode) : null;
  return { passed: results?.filter(({ passed, skipped }) => passed && !skipped).length ?? 0, wallMs: run.wallMs };
}

/** Each is started with those before it, so that one failure costs only itself. */
async function thoseThatStart(
  { file, services }: ServiceOffer,
  settings: TaskSettings,
  tryout: Tryout,
): Promise<FoundService[]> {
  const working: FoundService[] = [];
  const needsOf = (one: FoundService): number => one.settings.needs?.length ?? 0;
  for (const service of services.toSorted((a, b) => needsOf(a) - needsOf(b))) {
    try {
      // Their variables are left out, since a change of variables would repeat the install.
      const tried = [...working, service].map((one) => ({ ...one, env: {} }));
      const { task, spec } = await tryout.equip(withServices(settings, tried));
      await (await startServices(task, spec, tryout.signal)).stop();
      working.push(service);
    } catch (error) {
      if (!(error instanceof ExplainedError)) throw error;
      const cause = error.message.replace(/^The task in .* is invalid: /, '');
      tryout.observer.onWarning(`The service "${service.name}" of ${file} is left out: ${cause}`);
    }
  }
  return working;
}

/** `settings` have no services. Throws if a task cannot be made ready even so. */
export async function chooseServices(
  offers: readonly ServiceOffer[],
  settings: TaskSettings,
  tryout: Tryout,
): Promise<FoundService[]> {
  const { observer } = tryout;
  await tryout.equip(settings);
  for (const offer of offers.slice(0, MOST_OFFERS)) {
    const services = await thoseThatStart(offer, settings, tryout);
    if (services.length === 0) continue;
    observer.onStatus(`Running the tests with and without ${namesOf(services)} of ${offer.file}`);
    const served = await runTests(withServices(settings, services), tryout, LONGEST_RUN_MS);
    // Tests may wait long for a server that is not there.
    const alone = await runTests(settings, tryout, 60_000 + 4 * served.wallMs);
    const helps = served.passed > alone.passed;
    observer.onStatus(
      `${helps ? 'Taking' : 'Leaving out'} ${namesOf(services)}: ${served.passed} tests pass with, and ${alone.passed} without`,
    );
    if (helps) return services;
  }
  return [];
}
