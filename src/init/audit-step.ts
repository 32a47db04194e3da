import { z } from 'zod';
import { independentVendor } from '../audit/judges/choose.js';
import { validate } from '../common/user-files.js';
import { auditConfigSchema } from '../config/audit-schema.js';
import type { AuditSuite } from '../config/audit-suites.js';
import { HOSTED_VENDORS } from '../config/judge-schema.js';
import type { MenuOption, WizardStep, StepContext } from './step.js';
import { noted, scalar } from './yaml-lines.js';

const SUITES: MenuOption<AuditSuite>[] = [
  { value: 'quick', label: 'quick', hint: '30 trials: the minimums and every pillar' },
  { value: 'core', label: 'core', hint: 'all that moves the grade' },
  { value: 'all', label: 'all', hint: '60 inspections in at most 200 trials; a few need a judge' },
];

const earlierSchema = z.object({
  agents: z.array(z.string()),
  models: z.array(z.object({ key: z.string(), name: z.string().nullable(), url: z.string() })),
});
type Model = z.output<typeof earlierSchema>['models'][number];

/** A hosted vendor, the URL of a server, or "none". */
async function askForJudge({ dialog }: StepContext, { url, name }: Model): Promise<string> {
  const vendor = independentVendor({ url, names: [name] });
  const choices = [
    { value: 'none', label: 'none', hint: 'the inspections that need one never move the grade' },
    { value: 'url', label: 'another server', hint: 'best a model of another vendor' },
    ...(vendor
      ? [{ value: vendor, label: vendor, hint: "its key is set; it is sent the agent's prose, at a cost" }]
      : []),
  ];
  const chosen = await dialog.pick('Which judge reads prose?', choices, 'none');
  return chosen === 'url' ? dialog.text("The judge's URL?", 'http://127.0.0.1:8081/v1', judgeLine) : chosen;
}

function judgeLine(judge: string): string {
  if (judge === 'none')
    return noted('  # judges: { mine: { url: "http://127.0.0.1:8081/v1" } }', 'for the suite "all"');
  if (HOSTED_VENDORS.some((vendor) => vendor === judge)) return `  judges: { ${judge}: {} }`;
  validate(auditConfigSchema, { judges: { mine: { url: judge } } }, () => `The judge "${judge}"`);
  return `  judges: { mine: { url: ${JSON.stringify(judge)} } }`;
}

export const auditStep: WizardStep = async (context, earlier) => {
  const { answers, dialog } = context;
  const { agents, models } = earlierSchema.parse(earlier);
  const pickOne = async <T>(question: string, all: T[], labelOf: (value: T) => string): Promise<T | undefined> => {
    if (all.length < 2) return all[0];
    const choices = all.map((value) => ({ value, label: labelOf(value) }));
    return dialog.pick<T | undefined>(question, choices, all[0]);
  };
  const agent = await pickOne('Which agent should "audit" grade?', agents, String);
  const model = await pickOne('Which model should "audit" use?', models, ({ key }) => key);
  const suite = answers.suite ?? (await dialog.pick('Which audit suite?', SUITES, 'quick'));
  const needsJudge = model !== undefined && (suite === 'all' || suite === 'extended');
  const judge = answers.judge ?? (needsJudge ? await askForJudge(context, model) : 'none');
  return {
    lines: [
      noted('audit:', 'what "trialbox audit" grades, A to F'),
      ...(agent === undefined ? [] : [`  agent: ${scalar(agent)}`]),
      ...(model === undefined ? [] : [`  model: ${scalar(model.key)}`]),
      `  suite: ${suite}`,
      judgeLine(judge),
    ],
    facts: { audit: { agent, model: model?.key, suite, judge } },
  };
};
