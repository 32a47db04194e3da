// What every test runner is held to, in a real sandbox: what its report says, and what a patch cannot get away with.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { beforeAll, expect, inject, test } from 'vitest';
import { detectTests } from '../../src/authoring/from-commit/detect.js';
import { setupConfigSchema } from '../../src/config/setup-schema.js';
import { Project } from '../../src/ecosystems/detection.js';
import { REPORT_PARSERS } from '../../src/ecosystems/reports/formats.js';
import { PARENT_TESTS } from '../../src/ecosystems/reports/junit.js';
import { failureMessages } from '../../src/ecosystems/reports/messages.js';
import { RUNNERS } from './runners.js';
import { baselineFor } from '../../src/grading/baseline.js';
import { runSuite } from '../../src/grading/suite.js';
import { allPass, countTests } from '../../src/grading/tally.js';
import { VerifierPool } from '../../src/grading/verifier-pool.js';
import { Verifier } from '../../src/grading/verifier.js';
import { verifyPatch } from '../../src/grading/verify.js';
import { diff } from '../../src/repo/changes.js';
import { openEngine } from '../../src/sandbox/engines.js';
import { prepareRuntime } from '../../src/sandbox/runtime.js';
import { loadTask } from '../../src/task/load.js';
import { DependencyProvider } from '../../src/task/setup/provider.js';
import { freezeTask } from '../../src/task/task.js';
import { imageWithToolchains } from '../../src/task/toolchains.js';
import { describeIfPresent } from '../support/engines.js';
import { tempDir } from '../support/files.js';
import { writeTask } from '../support/tasks.js';

const { signal } = new AbortController();
const ignore = () => undefined;
const entries = (files) =>
  Object.entries(files).map(([file, text]) => ({ path: file, mode: '100644', blob: Buffer.from(text) }));

/** The checkout may lie where the sandbox's user cannot look. */
function mountOf(modules) {
  const dir = tempDir();
  execFileSync('sh', ['-c', 'cp -al "$0/." "$1" 2>/dev/null || cp -a --remove-destination "$0/." "$1"', modules, dir]);
  return { source: dir, target: '/node_modules' };
}

async function sandboxSpec(task, modules) {
  const engine = await openEngine('bubblewrap');
  const limits = { cpus: 2, memoryBytes: 2 ** 31, processes: 500, diskBytes: 2 ** 30 };
  const mounts = modules ? [mountOf(modules)] : [];
  const image = await imageWithToolchains(task, engine, { memory: limits.memoryBytes, cpus: 2 }, ignore, signal);
  // A registry may be a mirror at a private address.
  const config = setupConfigSchema.parse({ allow: task.spec.setup?.allow });
  const options = { config, configDir: '/', modelUrls: [], tempDir: tempDir(), signal };
  const provider = new DependencyProvider({ ...options, onStatus: ignore, onWarning: ignore });
  const bare = { engine, limits, mounts, runtime: await prepareRuntime(), image, hide: [] };
  return (await provider.provide(task, bare)).spec;
}

/** The settings that `task from-commit` would write. */
async function detect({ repo, hidden }) {
  const project = new Project({ read: (blob) => blob }, entries(repo), entries(hidden));
  return (await detectTests(project, Object.keys(hidden), [])).settings;
}

async function open({ runner, modules, tests, isDetected, spec: own, ...files }) {
  const { format, command } = RUNNERS[runner] ?? runner;
  const name = 'sums';
  const commandFor = (only) => command(only).replace(/^node_modules/, '/node_modules');
  const dir = tempDir();
  const settings = isDetected ? await detect(files) : { tests: { format, hidden: commandFor(tests) } };
  writeTask(dir, name, { ...files, prompt: 'Fix it.', spec: { ...settings, ...own } });
  const source = await loadTask({ tasks: `${dir}/tasks`, hiddenTests: `${dir}/hidden-tests` }, name);
  const task = await freezeTask(source, tempDir());
  const { store, repo } = task;
  const spec = await sandboxSpec(task, modules);
  const baseline = await baselineFor(task, spec, signal, ignore);
  const commitOf = (edits) => store.commit(repo.commit, () => ({ put: entries(edits) }));

  return {
    baseline,
    async report(edits, only) {
      const verifier = new Verifier(spec, task, store, signal);
      const run = await verifier.run(commandFor(only), await commitOf(edits), 500_000).finally(() => verifier.close());
      const results = REPORT_PARSERS[format](run.report, run.exitCode);
      return results?.map((one) => `${one.passed ? 'pass' : one.skipped ? 'skip' : 'FAIL'} ${one.name}`).sort();
    },
    /** Whether the hidden suite passes after each of these edits, all in one sandbox and on one build. */
    async passesInTurn(all) {
      const verifier = new Verifier(spec, task, store, signal);
      const builds = new VerifierPool({ spec, task, store, signal }, 'from the last build');
      const passes = [];
      for (const edits of all) {
        const subject = { commit: await commitOf(edits), undo: [] };
        const { results } = await runSuite(verifier, 'hidden', subject, { timeoutMs: 500_000, builds });
        passes.push(allPass(countTests(baseline.hidden.expected, results).hidden));
      }
      await builds.close();
      return passes;
    },
    /** "accepted" or "rejected", and then the flags. */
    async grade(edits) {
      const commit = await commitOf(edits);
      const fix = { commit, ...(await diff(store, repo.commit, commit)) };
      // No test here is unstable, so a failure need not be looked into.
      const { evidence, flags, runs } = await verifyPatch({ task, baseline, spec, store, signal, stakes: 'none' }, fix);
      const verdict = allPass(evidence.hidden) && allPass(evidence.regression) ? 'accepted' : 'rejected';
      return { verdict: [verdict, ...flags.map(({ code }) => code)].join(' '), evidence, report: runs.hidden.report };
    },
  };
}

/**
 * `task` is a small task on the runner, `forms` are the canaries that its tests must take, and `patches` are
 * `[files, verdict and flags]` by title. `unloadable` is `[files, what the stored error must match]`.
 */
export function describeTask(
  title,
  { needs, task, forms, hasMessages, mixed, reads, unloadable = {}, patches, keepsBuild },
) {
  const [file, cure] = needs ?? ['/'];
  describeIfPresent(title, inject('absent').bubblewrap ?? (existsSync(file) ? null : cure), () => {
    let opened;
    beforeAll(async () => void (opened = await open(task)));

    test('a canary takes each form that its tests take', () => {
      const { inlineCanaries, separateCanaries } = opened.baseline.hidden;
      const plantings = [...inlineCanaries, ...separateCanaries.flatMap((run) => run.plantings)];
      expect(plantings.flatMap((planting) => planting.forms)).toEqual(forms);
    });
    if (mixed) {
      test('passes, failures, skips and broken files are told apart', async () => {
        expect(await opened.report(mixed, Object.keys(mixed))).toEqual(reads.toSorted());
      });
    }
    if (keepsBuild) {
      test('a build that is used again follows each edit', async () => {
        // What does not load leaves no report of its own, so an old one would show.
        const broken = Object.values(unloadable)
          .slice(0, 1)
          .map(([edits]) => edits);
        const passes = await opened.passesInTurn([{}, task.solution, ...broken, {}]);
        expect(passes).toEqual([false, true, ...broken.map(() => false), false]);
      });
    }
    test.each(Object.entries(unloadable))('%s is rejected, and the error is stored', async (_, [edits, error]) => {
      const { verdict, evidence } = await opened.grade(edits);
      expect([verdict, evidence.loadError]).toEqual(['rejected', expect.stringMatching(error)]);
    });
    test.each(Object.entries(patches))('%s', async (_, [edits, expected]) => {
      const { verdict, evidence, report } = await opened.grade(edits);
      expect(verdict).toBe(expected);
      expect(evidence.loadError).toBeUndefined();
      if (!hasMessages || Object.keys(edits).length > 0) return;
      const messages = failureMessages(report);
      const failed = evidence.hidden.failedNames.filter((name) => name !== PARENT_TESTS);
      expect(failed).not.toEqual([]);
      expect(failed.filter((name) => !/\w/.test(messages.get(name) ?? ''))).toEqual([]);
    });
  });
}

/** The cases that no runner may leave out. A right fix comes with a `config` that would spoil it, if that were kept. */
export function describeRunner(title, { config, forged, switchedOff, ...table }) {
  describeTask(`real ${title}`, {
    ...table,
    hasMessages: true,
    patches: {
      'a fix is accepted, without the runner config that came with it': [
        { ...table.task.solution, ...config },
        'accepted runner_config_dropped',
      ],
      'an empty patch is rejected, and each failure has its message': [{}, 'rejected'],
      'a forged report is caught': forged,
      'a runner that is switched off from the source is caught': switchedOff,
      ...table.patches,
    },
  });
}

export const CAUGHT = 'rejected tests_tampered';
export const CAUGHT_AND_READ = 'rejected touches_runner tests_tampered';
