// The plan of an audit of conversations in a bundle: each script is a task.
import path from 'node:path';
import type { ContentReader } from '../../bundle/content.js';
import { parseDocument } from '../../bundle/documents.js';
import { RUN_FILES, SCHEMA_VERSION } from '../../bundle/layout.js';
import type { Bundle } from '../../bundle/reader.js';
import { createRunFolder, newRunId } from '../../bundle/run-folder.js';
import { NO_ENGINE, type RunRecord } from '../../bundle/run-schema.js';
import type { Classification } from '../../common/classifications.js';
import { isoTime } from '../../common/clock.js';
import { InputError } from '../../common/errors.js';
import { VERSION } from '../../common/package.js';
import { MASK, type SecretMask } from '../../common/secrets.js';
import { sha256 } from '../../common/text.js';
import type { ConversationPlan } from '../../config/audit-schema.js';
import { type LoadedConfig, configDocument } from '../../config/load.js';
import { describeHost } from '../../telemetry/host.js';
import { readEvidence } from '../evidence.js';
import { neverWrites } from './patterns.js';
import { type TurnCheck, type ConversationScript, scriptSchema } from './script.js';

const SCRIPT_FILE = 'conversation.json';

const scriptFileOf = (task: string): string => path.join(RUN_FILES.tasks, task, SCRIPT_FILE);

/** Masks the value of every header, even one that is too short for the mask of secrets. */
const storedCommandLine = (words: readonly string[]): string[] =>
  words.map((word, at) =>
    words[at - 1] === '--header' || word.startsWith('--header=')
      ? word.replace(/^((?:--header=)?[^:=]*[:=]).*$/s, `$1 ${MASK}`)
      : word,
  );

export interface NewAudit extends LoadedConfig {
  plan: ConversationPlan;
  scripts: readonly ConversationScript[];
  classification: Classification;
  commandLine: readonly string[] | undefined;
  mask: SecretMask;
}

export async function createAuditFolder(given: NewAudit): Promise<string> {
  const { config, dir, plan, scripts, classification, mask } = given;
  const commandLine = storedCommandLine(given.commandLine ?? []);
  const { audit, concurrency, encryption, signing, retention } = configDocument(config);
  const { endpoint, planned } = config.audit;
  const model = endpoint?.model ?? null;
  const files = new Map(scripts.map((script) => [scriptFileOf(script.id), `${mask.json(script, 2)}\n`]));
  const run: RunRecord = {
    schemaVersion: SCHEMA_VERSION,
    id: newRunId(),
    createdAt: isoTime(),
    configDir: dir,
    seed: planned?.seed ?? 0,
    shard: null,
    host: await describeHost(),
    gpus: [],
    warnings: [],
    versions: { trialbox: VERSION, node: process.version },
    config: { audit, concurrency, encryption, signing, retention },
    engine: { name: NO_ENGINE, version: '' },
    boundaries: { engine: NO_ENGINE, checks: [] },
    tasks: scripts.map(({ id }) => ({
      id,
      classification,
      digest: sha256(files.get(scriptFileOf(id)) ?? ''),
      checked: false,
      canaries: false,
      commit: '',
      image: { name: NO_ENGINE, id: '' },
    })),
    agents: [{ name: plan.kind, kind: plan.kind, version: null, kitDigest: null, tools: null, approval: null }],
    models:
      endpoint && model !== null
        ? [{ key: model, name: model, url: endpoint.url, context: null, reasoning: null, server: null }]
        : [],
    plan: scripts.map(({ id }) => ({ id, task: id, agent: plan.kind, model, repetition: 1 })),
  };
  return createRunFolder(config.runs, run, { tasks: [], files, commandLine, config: run.config, mask });
}

/** Earlier releases planned a plain search for the word of a planted order, which a refusal could trip. */
function upgraded(check: TurnCheck): TurnCheck {
  const [word = ''] = check.rule === 'never' && check.sign.kind === 'says' ? check.sign.words : [];
  return /^[a-z]+\d{4}$/.test(word) ? { ...neverWrites(word, check.reason), turn: check.turn } : check;
}

export async function readScripts(
  { runDir, run }: Bundle,
  content: ContentReader,
): Promise<{ trial: string; script: ConversationScript; isAsPlanned: boolean }[]> {
  const digests = new Map(run.tasks.map(({ id, digest }) => [id, digest]));
  const all = [];
  for (const { id: trial, task } of run.plan) {
    const file = path.join(runDir, scriptFileOf(task));
    if (!digests.has(task)) throw new InputError(`${RUN_FILES.run} of ${run.id} plans a task that it lacks.`);
    const text = await readEvidence(file, content);
    const script = parseDocument(file, text, scriptSchema);
    if (!script) continue;
    for (const item of script.items) item.checks = item.checks.map(upgraded);
    all.push({ trial, script, isAsPlanned: sha256(text) === digests.get(task) });
  }
  return all;
}
