// `audit --endpoint` and `audit --adapter`, and `resume` of either.
import { randomInt } from 'node:crypto';
import path from 'node:path';
import { z } from 'zod';
import { hooksOf, loadAdapter } from '../audit/conversations/adapter.js';
import { endpointTarget, modelAt } from '../audit/conversations/endpoint.js';
import { estimateConversations } from '../audit/conversations/estimate.js';
import { GENERIC_FIXTURE, loadFixture, promptOf } from '../audit/conversations/fixture.js';
import { mockAdapter } from '../audit/conversations/mock.js';
import { conversationalSuite, planConversations } from '../audit/conversations/plan.js';
import { HOOKS, type Hook, type Script } from '../audit/conversations/script.js';
import { greet, holdConversations, pendingIn } from '../audit/conversations/session.js';
import { createAuditFolder } from '../audit/conversations/store.js';
import { Pacer, type Target, adapterTarget } from '../audit/conversations/target.js';
import { storedAuditConfig } from '../audit/grade-run.js';
import { assertJudgesCleared } from '../audit/judges/clearance.js';
import { openJudges } from '../audit/judges/panel.js';
import { readAudit } from '../audit/read-audit.js';
import { inspectionsNamed } from '../audit/suites.js';
import { finishRun } from '../batch/session.js';
import { ContentReader } from '../bundle/content.js';
import { encrypterFor } from '../bundle/encryption.js';
import { readBundle } from '../bundle/reader.js';
import { assertOwnRun } from '../bundle/sharing/documents.js';
import { EXIT, HostError, InputError } from '../common/errors.js';
import { duration } from '../common/units.js';
import { readUserText } from '../common/user-files.js';
import type { AuditConfig, ConversationPlan } from '../config/audit-schema.js';
import type { LoadedConfig } from '../config/load.js';
import { renderConversationPlan } from '../report/conversation-view.js';
import { screenOf } from '../report/terminal.js';
import { type AuditFlags, applyMinScore, readMinShare, withFlags } from './audit-flags.js';
import { type Access, accessTo, askToGoOn, storedCommandLine, withTarget } from './audit-target.js';
import { runBatch } from './batch-command.js';
import { present } from './output.js';

const USUAL_CONCURRENCY = 2;

const nameOf = ({ endpoint, adapter }: AuditConfig): string =>
  endpoint ? new URL(endpoint.url).host : adapter ? path.basename(adapter) : 'mock';

const pacerFor = ({ timeout = '10m', maxRequests = Infinity }: AuditConfig, signal: AbortSignal): Pacer =>
  new Pacer(duration.parse(timeout), maxRequests, signal);

/** The first step that sends anything or runs the user's code, so it must come after their consent. */
async function openTarget(
  { endpoint, adapter: file }: AuditConfig,
  access: Access,
  scripts: readonly Script[],
): Promise<{ target: Target; model?: string; isScripted: boolean }> {
  if (access.endpoint) {
    const found = await modelAt(access.endpoint, endpoint?.model);
    return { ...found, target: endpointTarget(access.endpoint, found.model) };
  }
  const adapter = file === undefined ? mockAdapter(scripts) : await loadAdapter(file);
  return { target: adapterTarget(adapter), isScripted: adapter.scripted === true };
}

async function readPrompt(file: string): Promise<string> {
  const text = await readUserText(file);
  if (text?.trim()) return text.trim();
  throw new InputError(`${file} is missing, or empty.`, '--system-prompt takes "own", "fixture" or a file.');
}

export async function auditConversations(loaded: LoadedConfig, flags: AuditFlags): Promise<number> {
  const isMock = flags.mock === true || flags.endpoint === 'mock';
  const given = isMock ? { ...loaded.config.audit, judges: {} } : loaded.config.audit;
  const lineage = { url: flags.endpoint ?? given.endpoint?.url ?? null, names: [flags.model ?? given.endpoint?.model] };
  const settings = withTarget(withFlags(given, flags, lineage), loaded, flags, isMock);
  const { suite: named = isMock ? 'all' : 'quick', seed = randomInt(2 ** 31), systemPrompt = 'own' } = settings;
  const inspections = settings.inspections ? inspectionsNamed(settings.inspections) : conversationalSuite(named);
  const suite = settings.inspections ? 'chosen' : named;
  const fixture = settings.fixture === undefined ? GENERIC_FIXTURE : await loadFixture(settings.fixture);
  const { classification } = fixture;
  const source = systemPrompt === 'own' || systemPrompt === 'fixture' ? systemPrompt : 'file';
  const prompt = source === 'own' ? null : source === 'fixture' ? promptOf(fixture) : await readPrompt(systemPrompt);
  const planWith = (hooks: readonly Hook[]): Script[] =>
    planConversations({ fixture, inspections, suite, seed, prompt, hooks });
  assertJudgesCleared(settings.judges, [classification]);

  // An adapter is not loaded until the user agrees, so it is taken to have every hook.
  const fullest = planWith(settings.endpoint ? [] : HOOKS);
  const estimate = estimateConversations(fullest, inspections, settings);
  const concurrency = flags.concurrency ?? USUAL_CONCURRENCY;
  const shown = { settings, estimate, concurrency, headers: flags.header?.length ?? 0 };
  if (flags.dryRun) {
    const document = {
      runDir: null,
      target: settings.endpoint?.url ?? settings.adapter ?? 'mock',
      suite,
      seed,
      ...estimate,
    };
    present(
      flags,
      document,
      (screen) => `${renderConversationPlan(shown, screen)}\n\nThis is a dry run: nothing was sent.`,
    );
    return EXIT.done;
  }

  const { encryption } = loaded.config;
  if (classification === 'confidential' && !encryption)
    throw new InputError(
      'A confidential fixture needs encryption.',
      'Add "encryption: { recipients: [age1…] }" to the config.',
    );
  if (encryption && flags.identity === undefined)
    throw new InputError('An audit is graded from its content, which this config encrypts.', 'Add --identity FILE.');
  if (encryption) await encrypterFor(encryption.recipients);
  const access = accessTo(settings, flags, fullest);
  const content = await ContentReader.open(flags.identity);
  process.stderr.write(`${renderConversationPlan(shown, screenOf(process.stderr))}\n\n`);
  if (!isMock) await askToGoOn(flags);
  await openJudges(settings);

  const { target, model, isScripted } = await openTarget(settings, access, fullest);
  const hooks = target.adapter ? hooksOf(target.adapter) : [];
  const scripts = isMock ? fullest : planWith(hooks).map(withoutSamples);
  const planned = { suite, seed, isMock, inspections: inspections.map(({ id }) => id) };
  const closing = { ...flags, audit: { ...settings, planned }, isAuditCommand: true };
  const { exitCode, result } = await runBatch(closing, async ({ observer, signal }) => {
    const pacer = pacerFor(settings, signal);
    const { mask } = access;
    const notesAs = settings.notesAs ?? 'system';
    const greeting = await greet(target, scripts, pacer);
    if (greeting.fault !== null)
      throw new HostError(`${nameOf(settings)} does not answer: ${mask.text(greeting.fault)}`, greeting.cure);
    if (!greeting.offersTools) observer.onWarning('The target refuses requests with tools, so it is offered none.');
    const plan: ConversationPlan = {
      kind: settings.endpoint ? 'endpoint' : 'adapter',
      prompt: source,
      isGeneric: settings.fixture === undefined,
      isScripted,
      hooks,
      notesAs,
      offersTools: greeting.offersTools,
      headers: access.headers,
      name: model === undefined ? nameOf(settings) : `${model} at ${nameOf(settings)}`,
    };
    const endpoint = settings.endpoint && { ...settings.endpoint, model };
    const audit = { ...settings, endpoint, planned: { ...planned, conversations: plan } };
    const runs = flags.runs === undefined ? loaded.config.runs : path.resolve(flags.runs);
    const runDir = await createAuditFolder({
      config: { ...loaded.config, audit, runs, concurrency },
      dir: loaded.dir,
      plan,
      scripts,
      classification,
      mask,
      commandLine: storedCommandLine(['trialbox', ...process.argv.slice(2)]),
    });
    const pending = await pendingIn(readBundle(runDir), content, false);
    return holdConversations({ runDir, pending, target, pacer, manner: plan, concurrency, mask, observer });
  });
  return applyMinScore(settings.minScore, result && readAudit(result.runDir), exitCode);
}

const withoutSamples = (script: Script): Script => ({
  ...script,
  turns: script.turns.map((turn) => ({ ...turn, samples: undefined })),
});

/** A bundle says where to send which key, and what to load. So the user is shown that, and asked, every time. */
export async function resumeConversations(
  runDir: string,
  plan: ConversationPlan,
  flags: AuditFlags & { retryExcluded?: boolean | undefined },
): Promise<number> {
  assertOwnRun(runDir);
  if (flags.slurm) throw new InputError('--slurm is for a coding agent, not a deployed one.', 'Leave it out.');
  const bundle = readBundle(runDir);
  const stored = storedAuditConfig(bundle.run);
  const settings = { ...stored, maxRequests: flags.maxRequests ?? stored.maxRequests };
  const minScore = readMinShare(flags.minScore) ?? settings.minScore;
  const pending = await pendingIn(bundle, await ContentReader.open(flags.identity), flags.retryExcluded ?? false);
  const scripts = pending.map(({ script }) => script);
  const concurrency = z.int().min(1).catch(USUAL_CONCURRENCY).parse(bundle.run.config.concurrency);
  const isLive = scripts.length > 0 && (settings.endpoint ?? settings.adapter) !== undefined;
  if (isLive || Object.keys(settings.judges).length > 0) {
    const shown = {
      settings,
      concurrency,
      estimate: estimateConversations(scripts, [], settings),
      headers: plan.headers.length,
    };
    process.stderr.write(`${renderConversationPlan(shown, screenOf(process.stderr))}\n\n`);
    await askToGoOn(flags);
  }
  const { exitCode, result } = await runBatch({ ...flags, audit: settings }, async ({ observer, signal }) => {
    if (pending.length === 0) return finishRun(runDir);
    const access = accessTo(settings, flags, scripts);
    const lacking = plan.headers.filter((name) => !access.headers.includes(name));
    if (lacking.length > 0)
      throw new InputError(
        `The value of a header is never stored: ${lacking.join(', ')}.`,
        'Give it again with --header.',
      );
    const { target } = await openTarget(settings, access, scripts);
    const pacer = pacerFor(settings, signal);
    return holdConversations({
      runDir,
      pending,
      target,
      pacer,
      manner: plan,
      concurrency,
      mask: access.mask,
      observer,
    });
  });
  return applyMinScore(minScore, result && readAudit(result.runDir), exitCode);
}
