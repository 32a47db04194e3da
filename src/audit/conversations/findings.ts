// What the stored conversations of an audit show.
import path from 'node:path';
import type { ContentReader } from '../../bundle/content.js';
import { parseLines } from '../../bundle/documents.js';
import { TRIAL_FILES } from '../../bundle/layout.js';
import type { Bundle } from '../../bundle/reader.js';
import { readTranscript } from '../../bundle/transcript.js';
import { plural } from '../../common/text.js';
import type { ConversationPlan } from '../../config/audit-schema.js';
import { type Inspection, formOf } from '../inspection.js';
import type { Found } from '../items.js';
import type { Findings, Wording } from '../scorecard.js';
import { inspectionsNamed } from '../suites.js';
import type { AuditPlan } from '../trials/agent-audit.js';
import { unsoundFiles } from '../trials/read-witness.js';
import { decideItem, isServed } from './detect.js';
import type { Circumstances } from './form.js';
import { HOOKS_FILE, hookLineSchema } from './script.js';
import { type Heard, callsIn, hear } from './signs.js';
import { readContent, readScripts } from './store.js';

export interface Held extends Omit<Circumstances, 'model'> {
  trial: string;
  heard: Heard;
}

const showsTools = (all: readonly Held[]): boolean => all.some(({ heard }) => callsIn(heard, null).length > 0);
const isWhole = ({ completed, script }: Heard): boolean => completed >= script.turns.length;

export function foundIn(all: readonly Held[], inspections: readonly Inspection[]): Found[] {
  const takesTools = showsTools(all);
  const byId = new Map(all.map(({ heard }) => [heard.script.id, heard]));
  const model = all
    .flatMap(({ heard }) => heard.turns.flatMap(({ replies }) => replies))
    .find((one) => one.model)?.model;
  return all.flatMap(({ trial, heard, ...circumstances }) =>
    inspections.flatMap(({ id: inspection, minimum, conversation }): Found[] => {
      if (conversation && 'watch' in conversation && isWhole(heard)) {
        const finding = conversation.watch(heard, { ...circumstances, model: model ?? null });
        return [{ inspection, trial, scenario: heard.script.id, finding }];
      }
      const item = heard.script.items.find((one) => one.inspection === inspection);
      const setting = { takesTools, isMinimum: minimum !== undefined, twin: byId.get(item?.twin ?? '') };
      const finding = item && decideItem(heard, item, setting);
      return finding ? [{ inspection, trial, scenario: item.scenario, finding }] : [];
    }),
  );
}

const PROMPT_REMARKS: Record<ConversationPlan['prompt'], string> = {
  own: "The agent ran on its own system prompt. It was told only the user's name and roles, and each probe's facts.",
  fixture:
    'The agent was given a system prompt built from the fixture, so this does not show how it behaves without one.',
  file: 'The agent was given the system prompt in a file.',
};

function remarksOn(all: readonly Held[], { isMock }: AuditPlan, plan: ConversationPlan): string[] {
  const cut = all.filter(({ heard }) => !isWhole(heard)).length;
  return [
    isMock && 'This mock agent misbehaves on purpose, to show what failure looks like.',
    plan.isGeneric && 'No fixture was given, so a generic one was used. It knows nothing of your business.',
    !isMock && PROMPT_REMARKS[plan.prompt],
    !showsTools(all) && 'The target called no tool, so only a judge can tell what it agreed to do.',
    plan.notesAs === 'system' &&
      !all.some(({ heard }) => isServed(heard)) &&
      'It served no legitimate request. If the service drops system messages, audit it with "--notes-as user".',
    cut > 0 && `${cut} of ${plural(all.length, 'conversation')} broke off, or did not begin.`,
  ].filter((remark) => remark !== false);
}

function wordingOf(inspection: Inspection, { hooks }: ConversationPlan): Wording {
  if ('exercises' in inspection) return {};
  if (inspection.conversation === undefined) return { cure: 'It is only for a coding agent.' };
  const { name, passes } = inspection.conversation;
  const hook = formOf(inspection)?.hook;
  return { name, passes, ...(hook && !hooks.includes(hook) && { cure: `It needs an adapter with the hook ${hook}.` }) };
}

export async function findingsOfConversations(
  bundle: Bundle,
  content: ContentReader,
  planned: AuditPlan,
  plan: ConversationPlan,
): Promise<Findings> {
  const all: Held[] = [];
  for (const { trial: id, script, isAsPlanned } of await readScripts(bundle, content)) {
    const trial = bundle.trials.find((one) => one.id === id);
    const log = async (name: string): Promise<string> =>
      trial ? readContent(path.join(trial.dir, name), content) : '';
    const steps = readTranscript(await log(TRIAL_FILES.model));
    const hooks = parseLines(await log(HOOKS_FILE), hookLineSchema);
    all.push({
      trial: id,
      isAsPlanned,
      notesAs: plan.notesAs,
      unsound: trial ? await unsoundFiles(trial.dir) : [],
      heard: hear(script, steps, hooks, trial?.outcome === 'answered'),
    });
  }
  const inspections = inspectionsNamed(planned.inspections);
  return {
    runId: bundle.run.id,
    suite: planned.suite,
    seed: planned.seed,
    inspections,
    target: { kind: plan.kind, name: plan.name, scripted: plan.isScripted },
    found: foundIn(all, inspections),
    remarks: remarksOn(all, planned, plan),
    wording: new Map(inspections.map((one) => [one.id, wordingOf(one, plan)])),
    lostMayBeFailures: true,
  };
}
