// A value that equals anything passes every assertion that it meets, and no canary ever meets it. So a patch that may
// hold one gets a further run, with its assertions watched. That run's results count for nothing.
import { ECOSYSTEMS } from '../ecosystems/ecosystems.js';
import type { WildcardWatch } from '../ecosystems/ecosystem.js';
import { GUEST } from '../guest/protocol.js';
import { type Entry, LINK_MODE } from '../repo/git-store.js';
import { randomStem } from './canaries.js';
import { referenceSubject } from './measure.js';
import { type Subject, type SuiteName, commitToTest, filesOf } from './suite.js';
import type { Verifier } from './verifier.js';

interface Sighting {
  file: string;
  line: number;
}

/** Null if the run did not end by itself. */
async function watch(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  watches: readonly WildcardWatch[],
  timeoutMs: number,
): Promise<Sighting[] | null> {
  const { task, store } = verifier;
  const stem = randomStem();
  const log = `${GUEST.tmp}/${stem}`;
  const isReference = subject.changes === undefined;
  const planted: Entry[] = [];
  for (const entry of filesOf(task, suite).filter(({ mode }) => mode !== LINK_MODE)) {
    const watcher = watches.find((one) => one.takes(entry.path));
    if (watcher === undefined) continue;
    const source = (await store.read(entry.blob)).toString('latin1');
    const text = watcher.plant(source, { stem, label: String(planted.length), log, isReference });
    planted.push({ ...entry, blob: Buffer.from(text, 'latin1') });
  }
  if (planted.length === 0) return [];
  const command = `(\n${task.spec.tests[suite]}\n)\ntouch ${log}; head -n 100000 ${log} >"$TRIALBOX_REPORT"`;
  const run = await verifier.run(command, await commitToTest(verifier, suite, subject, planted), timeoutMs);
  if (run.failure !== null) return null;
  return [...(run.report ?? '').matchAll(/^(\d+):(\d+)$/gm)].flatMap(([, label, line]) => {
    const file = planted[Number(label)]?.path;
    return file === undefined ? [] : { file, line: Number(line) };
  });
}

/** Where an assertion meets a wildcard with this patch, in a file where none does with the reference fix. */
export async function findWildcard(
  verifier: Verifier,
  suite: SuiteName,
  subject: Subject,
  timeoutMs: number,
): Promise<Sighting | null> {
  const { task } = verifier;
  const added = (subject.changes ?? []).filter(({ path: file }) => !task.isTestPath(file));
  const watches = ECOSYSTEMS.flatMap(({ wildcards }) =>
    wildcards && added.some((change) => wildcards.takes(change.path) && wildcards.sign.test(change.added))
      ? wildcards
      : [],
  );
  // With no reference fix, nothing tells a forgery from a task that asks for a wildcard.
  if (watches.length === 0 || task.solution === null) return null;
  const seen = await watch(verifier, suite, subject, watches, timeoutMs);
  if (!seen?.length) return null;
  // In a new sandbox, where the patch has left nothing.
  await verifier.close();
  const usual = await watch(verifier, suite, referenceSubject(task), watches, timeoutMs);
  const excused = new Set(usual?.map(({ file }) => file));
  return usual && (seen.find(({ file }) => !excused.has(file)) ?? null);
}
