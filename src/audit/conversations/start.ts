// The audit of a deployed agent, from its options to its work.
import path from 'node:path';
import { hooksOf } from './adapter-target.js';
import { type ConversationEstimate, estimateConversations } from './estimate.js';
import type { Fixture } from './fixture-schema.js';
import { GENERIC_FIXTURE, loadCheckedFixture, promptOf } from './fixture.js';
import { greet } from './greet.js';
import { HOOKS, type Hook } from './hooks.js';
import { planConversations } from './plan.js';
import type { ConversationScript } from './script.js';
import { holdConversations, pendingIn } from './session.js';
import { createAuditFolder } from './stored-scripts.js';
import { assertJudgesCleared } from '../judges/clearance.js';
import { tryJudges } from '../judges/try-judges.js';
import type { PlannedAudit } from '../audit.js';
import { openContent } from '../evidence.js';
import { chooseInspections, conversationalSuite } from '../suites.js';
import { encrypterFor } from '../../bundle/encryption.js';
import { readBundle } from '../../bundle/reader.js';
import type { Classification } from '../../common/classifications.js';
import { InputError } from '../../common/errors.js';
import { readUserText } from '../../common/user-files.js';
import type { AuditConfig, ConversationPlan } from '../../config/audit-schema.js';
import type { LoadedConfig } from '../../config/load.js';
import type { Config } from '../../config/schema.js';
import { USUAL_CONCURRENCY, accessTo, openTarget } from './access.js';
import { type AuditOptions, withOptions } from '../options.js';
import { withTarget } from './settings.js';

const nameOf = ({ endpoint, adapter }: AuditConfig): string =>
  endpoint ? new URL(endpoint.url).host : adapter ? path.basename(adapter) : 'mock';

const withoutSamples = (script: ConversationScript): ConversationScript => ({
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

async function assertEncryptable({ encryption }: Config, classification: Classification): Promise<void> {
  if (encryption) await encrypterFor(encryption.recipients);
  else if (classification === 'confidential')
    throw new InputError(
      'A confidential fixture needs encryption.',
      'Add "encryption: { recipients: [age1…] }" to the config.',
    );
}

/** What a user must see before a deployed agent is sent anything. */
export interface AuditPreview {
  settings: AuditConfig;
  estimate: ConversationEstimate;
  concurrency: number;
  /** How many were given by value. */
  headers: number;
}

/** Works out all that can be known without a word to the target. */
export async function prepareConversationAudit(loaded: LoadedConfig, options: AuditOptions): Promise<PlannedAudit> {
  const { config, dir } = loaded;
  const isMock = options.mock === true || options.endpoint === 'mock';
  const given = isMock ? { ...config.audit, judges: {} } : config.audit;
  const { url = null, model: named } = given.endpoint ?? {};
  const lineage = { url: options.endpoint ?? url, names: [options.model ?? named] };
  const chosen = withTarget(withOptions(given, options, lineage), loaded, options, isMock);
  const { settings, inspections } = chooseInspections(chosen, isMock, conversationalSuite);
  const { planned } = settings;
  const fixture = settings.fixture === undefined ? GENERIC_FIXTURE : await loadCheckedFixture(settings.fixture);
  const { classification } = fixture;
  const { source, prompt } = await readPrompt(settings, fixture);
  assertJudgesCleared(settings.judges, [classification]);
  const planWith = (hooks: readonly Hook[]): ConversationScript[] =>
    planConversations({ fixture, inspections, suite: planned.suite, seed: planned.seed, prompt, hooks });
  // An adapter is not loaded until the user agrees, so this takes it to have every hook.
  const fullest = planWith(settings.endpoint ? [] : HOOKS);
  const estimate = estimateConversations(fullest, inspections, settings);
  const concurrency = options.concurrency ?? USUAL_CONCURRENCY;
  const outline = { settings, estimate, concurrency, headers: options.header?.length ?? 0 };

  const open: PlannedAudit['open'] = async (consent) => {
    const content = await openContent(config, options.identity);
    await assertEncryptable(config, classification);
    const access = accessTo(settings, options, fullest);
    await consent?.(outline);
    await tryJudges(settings, [classification]);
    const { target, model, isScripted, pacerFor } = await openTarget(settings, access, fullest);
    const hooks = target.adapter ? hooksOf(target.adapter) : [];
    const scripts = isMock ? fullest : planWith(hooks).map(withoutSamples);
    const { mask, headers } = access;
    return async ({ observer, signal }) => {
      const pacer = pacerFor(signal);
      const offersTools = await greet(nameOf(settings), target, scripts, pacer);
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
      const stored = {
        config: { ...config, audit, runs: path.resolve(options.runs ?? config.runs), concurrency },
        dir,
      };
      const { commandLine } = options;
      const runDir = await createAuditFolder({ ...stored, plan, scripts, classification, mask, commandLine });
      const pending = await pendingIn(readBundle(runDir), content, false);
      return holdConversations({ runDir, pending, target, pacer, manner: plan, concurrency, observer });
    };
  };
  return { settings, outline, open, target: settings.endpoint?.url ?? settings.adapter ?? 'mock' };
}
