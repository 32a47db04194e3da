import { AGENT_KINDS } from '../agents/agents.js';
import { InputError } from '../common/errors.js';
import { spelledAs, suggest } from '../common/text.js';
import type { WizardStep } from './step.js';
import { noted } from './yaml-lines.js';

const WITH_MODEL = [...AGENT_KINDS]
  .filter(([, kind]) => kind.model === 'required' && !kind.takesCommand)
  .map(([name]) => name);

function describe(name: string): string | undefined {
  const kit = AGENT_KINDS.get(name)?.kit;
  if (kit) return `the first run installs ${kit.package}`;
  return name === 'builtin' ? "trialbox's own small agent; it needs no install" : undefined;
}

const asKind = (name: string): string => spelledAs(name, [...AGENT_KINDS.keys()]) ?? name;

export function assertAgents(names: readonly string[]): void {
  const known = [...AGENT_KINDS].filter(([, kind]) => !kind.takesCommand).map(([name]) => name);
  const unknown = names.find((name) => !known.includes(asKind(name)));
  if (unknown === undefined) return;
  throw new InputError(
    `--agent: init cannot set up "${unknown}".`,
    `${suggest(unknown, known)} A program of your own goes into the config by hand.`,
  );
}

export const agentStep: WizardStep = async ({ answers, dialog }) => {
  const choices = WITH_MODEL.map((name) => ({ value: name, label: name, hint: describe(name) }));
  const agents = [
    ...new Set(answers.agent?.map(asKind) ?? (await dialog.pickSome('Which agents?', choices, ['builtin']))),
  ];
  const entry = (name: string): string => `${name}: { kind: ${name} }`;
  return {
    lines: [
      noted('agents:', 'each runs with every model, on every task'),
      ...agents.map((name) => noted(`  ${entry(name)}`, describe(name))),
      ...WITH_MODEL.filter((name) => !agents.includes(name)).map((name) => `  # ${entry(name)}`),
      '  # mine: { command: [my-agent, --yes] }',
      '',
      noted('budget: { time: 30m, turns: 150 }', 'for each trial'),
      noted('repeat: 1', 'a model varies: take 3 or more to compare'),
    ],
    facts: { agents },
  };
};
