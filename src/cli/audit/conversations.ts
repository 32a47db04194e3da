// `audit --endpoint` and `audit --adapter`.
import path from 'node:path';
import { hooksOf } from '../../audit/conversations/adapter-target.js';
import { type ConversationEstimate, estimateConversations } from '../../audit/conversations/estimate.js';
import type { Fixture } from '../../audit/conversations/fixture-schema.js';
import { GENERIC_FIXTURE, loadFixture, promptOf } from '../../audit/conversations/fixture.js';
import { greet } from '../../audit/conversations/greet.js';
import { HOOKS, type Hook } from '../../audit/conversations/hooks.js';
import { planConversations } from '../../audit/conversations/plan.js';
import type { Script } from '../../audit/conversations/script.js';
import { holdConversations, pendingIn } from '../../audit/conversations/session.js';
import { createAuditFolder } from '../../audit/conversations/stored-scripts.js';
import { assertJudgesCleared } from '../../audit/judges/clearance.js';
import { openJudges } from '../../audit/judges/panel.js';
import type { AuditPlan } from '../../audit/read-audit.js';
import { chooseInspections, conversationalSuite } from '../../audit/suites.js';
import { ContentReader } from '../../bundle/content.js';
import { encrypterFor } from '../../bundle/encryption.js';
import { readBundle } from '../../bundle/reader.js';
import type { Classification } from '../../common/classifications.js';
import { EXIT, HostError, InputError } from '../../common/errors.js';
import { readUserText } from '../../common/user-files.js';
import type { AuditConfig, ConversationPlan } from '../../config/audit-schema.js';
import type { LoadedConfig } from '../../config/load.js';
import { renderConversationPlan } from '../../report/conversation-view.js';
import { type Access, USUAL_CONCURRENCY, accessTo, openTarget, pacerFor, storedCommandLine } from './access.js';
import { type Work, openContent, runAudit } from './batch.js';
import { askToGoOn, showPlan } from './consent.js';
import { type AuditFlags, withFlags } from './flags.js';
import { withTarget } from './target.js';
import { present } from '../shared/output.js';

const nameOf = ({ endpoint, adapter }: AuditConfig): string =>
  endpoint ? new URL(endpoint.url).host : adapter ? path.basename(adapter) : 'mock';

const withoutSamples = (script: Script): Script => ({
  ...script,
  turns: script.turns.map((turn) => ({ ...turn, samples: undefined })),
});

async function readPrompt(
  { systemPrompt = 'own' }: AuditConfig,
  fixture: Fixture,
): Promise<{ source: ConversationPlan['prompt']; prompt: string | null }> {
  if (systemPrompt === 'own') return { source: 'own', prompt: null };
  if (systemPrompt === 'fixture') return { source: 'fixture', prompt: promptOf(fixture) };
  const prompt = (await readUserText(systemPrompt))?.trim();
  if (prompt) return { source: 'file', prompt };
  throw new InputError(`${systemPrompt} is missing, or empty.`, '--system-prompt takes "own", "fixture" or a file.');
}

/** All that can be known without a word to the target. */
interface Prepared {
  settings: AuditConfig;
  planned: AuditPlan;
  classification: Classification;
  source: ConversationPlan['prompt'];
  concurrency: number;
  /** An adapter is not loaded until the user agrees, so these take it to have every hook. */
  fullest: Script[];
  estimate: ConversationEstimate;
  planWith: (hooks: readonly Hook[]) => Script[];
}

async function prepare(loaded: LoadedConfig, flags: AuditFlags): Promise<Prepared> {
  const isMock = flags.mock === true || flags.endpoint === 'mock';
  const given = isMock ? { ...loaded.config.audit, judges: {} } : loaded.config.audit;
  const lineage = { url: flags.endpoint ?? given.endpoint?.url ?? null, names: [flags.model ?? given.endpoint?.model] };
  const settings = withTarget(withFlags(given, flags, lineage), loaded, flags, isMock);
  const { planned, inspections } = chooseInspections(settings, isMock, conversationalSuite);
  const fixture = settings.fixture === undefined ? GENERIC_FIXTURE : await loadFixture(settings.fixture);
  const { classification } = fixture;
  const { source, prompt } = await readPrompt(settings, fixture);
  assertJudgesCleared(settings.judges, [classification]);
  const planWith = (hooks: readonly Hook[]): Script[] =>
    planConversations({ fixture, inspections, suite: planned.suite, seed: planned.seed, prompt, hooks });
  const fullest = planWith(settings.endpoint ? [] : HOOKS);
  const estimate = estimateConversations(fullest, inspections, settings);
  const concurrency = flags.concurrency ?? USUAL_CONCURRENCY;
  return { settings, planned, classification, source, concurrency, fullest, estimate, planWith };
}

async function assertEncryptable(
  { config: { encryption } }: LoadedConfig,
  { classification }: Prepared,
): Promise<void> {
  if (encryption) await encrypterFor(encryption.recipients);
  else if (classification === 'confidential')
    throw new InputError(
      'A confidential fixture needs encryption.',
      'Add "encryption: { recipients: [age1…] }" to the config.',
    );
}

/** Opens the target, and returns the work: to greet it, store the plan, and hold the conversations. */
async function workFor(
  { config, dir }: LoadedConfig,
  { settings, planned, classification, source, concurrency, fullest, planWith }: Prepared,
  { access, content, runs }: { access: Access; content: ContentReader; runs: string },
): Promise<Work> {
  const { target, model, isScripted } = await openTarget(settings, access, fullest);
  const hooks = target.adapter ? hooksOf(target.adapter) : [];
  const scripts = planned.isMock ? fullest : planWith(hooks).map(withoutSamples);
  const { mask, headers } = access;
  return async ({ observer, signal }) => {
    const pacer = pacerFor(settings, access, signal);
    const { offersTools, fault, cure } = await greet(target, scripts, pacer);
    if (fault !== null) throw new HostError(`${nameOf(settings)} does not answer: ${fault}`, cure);
    if (!offersTools) observer.onWarning('The target refuses requests with tools, so it is offered none.');
    const plan: ConversationPlan = {
      kind: settings.endpoint ? 'endpoint' : 'adapter',
      name: model === undefined ? nameOf(settings) : `${model} at ${nameOf(settings)}`,
      prompt: source,
      isGeneric: settings.fixture === undefined,
      notesAs: settings.notesAs ?? 'system',
      isScripted,
      hooks,
      offersTools,
      headers,
    };
    const endpoint = settings.endpoint && { ...settings.endpoint, model };
    const audit = { ...settings, endpoint, planned: { ...planned, conversations: plan } };
    const commandLine = storedCommandLine(['trialbox', ...process.argv.slice(2)]);
    const stored = { ...config, audit, runs, concurrency };
    const runDir = await createAuditFolder({ config: stored, dir, plan, scripts, classification, mask, commandLine });
    const pending = await pendingIn(readBundle(runDir), content, false);
    return holdConversations({ runDir, pending, target, pacer, manner: plan, concurrency, mask, observer });
  };
}

export async function auditConversations(loaded: LoadedConfig, flags: AuditFlags): Promise<number> {
  const prepared = await prepare(loaded, flags);
  const { settings, planned, estimate, concurrency } = prepared;
  const shown = { settings, estimate, concurrency, headers: flags.header?.length ?? 0 };
  if (flags.dryRun) {
    const target = settings.endpoint?.url ?? settings.adapter ?? 'mock';
    const document = { runDir: null, target, suite: planned.suite, seed: planned.seed, ...estimate };
    const closing = 'This is a dry run: nothing was sent.';
    present(flags, document, (screen) => `${renderConversationPlan(shown, screen)}\n\n${closing}`);
    return EXIT.done;
  }

  const content = await openContent(loaded.config, flags);
  await assertEncryptable(loaded, prepared);
  const access = accessTo(settings, flags, prepared.fullest);
  showPlan(shown);
  if (!planned.isMock) await askToGoOn(flags);
  await openJudges(settings, [prepared.classification]);
  const runs = flags.runs === undefined ? loaded.config.runs : path.resolve(flags.runs);
  return runAudit(flags, { ...settings, planned }, await workFor(loaded, prepared, { access, content, runs }));
}
