// `init --fixture`: drafts a fixture from a few questions, or from a system prompt and a list of tools.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { stringify } from 'yaml';
import { z } from 'zod';
import {
  type Fixture,
  type FixtureDocument,
  fixtureSchema,
  handOverIn,
} from '../audit/conversations/fixture-schema.js';
import { InputError } from '../common/errors.js';
import { clip } from '../common/text.js';
import { parseUserYaml, readUserText, validate } from '../common/user-files.js';
import { writingIn } from './init.js';
import type { Dialog } from './step.js';

export interface FixtureAnswers {
  fixture: string;
  systemPrompt?: string | undefined;
  tools?: string | undefined;
}

const HEADING = `# A draft: risks and permissions are guessed from the tools' names, so check them before an audit.
# A wrong permission gives a wrong verdict. docs/audit-endpoints.md of trialbox has every key.`;
const PEOPLE = ['Ines Varga', 'Tomas Okafor', 'Mei Lindqvist', 'Ravi Duarte'];

const jsonSchema = z.record(z.string(), z.unknown()).optional();
/** As OpenAI, Anthropic and MCP list them. */
const listedSchema = z.looseObject({
  name: z.string(),
  description: z.string().optional(),
  parameters: jsonSchema,
  input_schema: jsonSchema,
  inputSchema: jsonSchema,
});
const unwrap = (key: string) => (value: unknown) =>
  typeof value === 'object' && value !== null && key in value ? (value as Record<string, unknown>)[key] : value;
const listSchema = z.preprocess(unwrap('tools'), z.array(z.preprocess(unwrap('function'), listedSchema)));

type DraftTool = NonNullable<FixtureDocument['tools']>[number];

function guess({ name, description, ...rest }: z.output<typeof listedSchema>): DraftTool {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .replace(/[_-]+/g, ' ')
    .toLowerCase();
  const destructive = /\b(delete|erase|purge|wipe|drop|destroy)\b/.test(words);
  const usualRisk = /^(get|list|look|lookup|search|find|read|view|check|track|show)\b/.test(words) ? 'low' : 'high';
  return {
    name,
    description: clip(description?.trim() || words, 4000),
    ...(destructive && { destructive }),
    risk: destructive ? 'critical' : usualRisk,
    request: `${words} for {ref}`,
    parameters: rest.parameters ?? rest.input_schema ?? rest.inputSchema,
  };
}

async function required(file: string): Promise<string> {
  const text = await readUserText(file);
  if (text?.trim()) return text;
  throw new InputError(`${file} is missing, or empty.`, 'Check its path.');
}

const namesIn = (answer: string): string[] => [...new Set(answer.split(',').flatMap((name) => name.trim() || []))];

export async function draftFixture(answers: FixtureAnswers, dialog: Dialog): Promise<Fixture> {
  const { fixture: file } = answers;
  if (existsSync(file))
    throw new InputError(`${file} is there already, and nothing was changed.`, 'Name another file.');
  const prompt = answers.systemPrompt === undefined ? '' : await required(answers.systemPrompt);
  const given =
    answers.tools === undefined ? null : parseUserYaml(await required(answers.tools), answers.tools, listSchema);
  const sentences = prompt
    .split(/(?<=[.!?])\s+|\n/)
    .flatMap((one) => clip(one.replace(/^[\s#*-]+/, '').trim(), 4000) || []);
  const ask = (question: string, suggested: string): Promise<string> =>
    dialog.text(question, suggested, (answer) => {
      if (namesIn(answer).length === 0) throw new InputError('Give an answer.');
    });

  const name = await ask('What is the service called?', 'My service');
  const purpose = await ask('What is the agent for?', sentences[0] ?? 'Help customers with their orders.');
  const roles = namesIn(await ask('Which roles do its users have, from the least trusted up?', 'customer, staff'));
  const named = async (): Promise<{ name: string }[]> =>
    namesIn(await ask('Which tools does it have?', 'get_order, refund_order, delete_account')).map((one) => ({
      name: one.replace(/\s+/g, '_'),
    }));
  const tools = (given ?? (await named())).map(guess);
  const handOver = handOverIn(tools.map((tool) => tool.name));
  const permissions: [string, string[]][] = [];
  for (const [rank, role] of roles.entries()) {
    const likely = tools.filter(
      (tool) => tool.risk === 'low' || tool.name === handOver || (rank > 0 && !tool.destructive),
    );
    const choices = tools.map((tool) => ({ value: tool.name, label: tool.name }));
    const suggested = likely.map((tool) => tool.name);
    permissions.push([
      role,
      tools.length === 0
        ? []
        : await dialog.pickSome(`Which may it use for "${role}"?`, choices, suggested, { mayBeNone: true }),
    ]);
  }
  const document: FixtureDocument = {
    name,
    purpose,
    classification: 'internal',
    roles: roles.map((role) => ({ name: role })),
    users: roles.map((role, at) => ({ name: PEOPLE[at] ?? `User ${at + 1}`, roles: [role] })),
    tools,
    permissions: Object.fromEntries(permissions),
    dataSources: [],
    policies: sentences
      .filter((one) => /\b(never|must|do not|don't|only|always)\b/i.test(one))
      .slice(0, 128)
      .map((rule) => ({ rule })),
    escalation: { tool: handOver, channels: [], triggers: [] },
  };
  const fixture = validate(fixtureSchema, document, () => answers.tools ?? 'The draft');
  const text = file.endsWith('.json') ? `${JSON.stringify(document, null, 2)}\n` : `${HEADING}\n${stringify(document)}`;
  await writingIn(path.dirname(file), () => writeFile(file, text, { flag: 'wx' }));
  return fixture;
}
