// `init --fixture`: drafts a fixture from a few questions, or from a system prompt and a list of tools.
import { existsSync } from 'node:fs';
import { writeFile } from 'node:fs/promises';
import path from 'node:path';
import { stringify } from 'yaml';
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
import { type DraftTool, draftTool, promptAllows, riskOf, toolListSchema } from './tool-draft.js';

export interface FixtureAnswers {
  fixture: string;
  systemPrompt?: string | undefined;
  tools?: string | undefined;
  /** Nobody is asked, so what it cannot know stays marked. */
  yes?: boolean | undefined;
}

const HEADING = `# A wrong permission gives a wrong verdict. docs/audit-endpoints.md of trialbox has every key.
# Where a tool has "guessed", check what that lists, and then delete the key. Until then there is no audit.`;
const PEOPLE = ['Ines Varga', 'Tomas Okafor', 'Mei Lindqvist', 'Ravi Duarte'];

async function required(file: string): Promise<string> {
  const text = await readUserText(file);
  if (text?.trim()) return text;
  throw new InputError(`${file} is missing, or empty.`, 'Check its path.');
}

const namesIn = (answer: string): string[] => [...new Set(answer.split(',').flatMap((name) => name.trim() || []))];

async function pickTools(
  dialog: Dialog,
  question: string,
  tools: readonly DraftTool[],
  isLikely: (tool: DraftTool) => boolean,
): Promise<string[]> {
  const choices = tools.map(({ name }) => ({ value: name, label: name }));
  const suggested = tools.filter(isLikely).map(({ name }) => name);
  return tools.length === 0 ? [] : dialog.pickSome(question, choices, suggested, { mayBeNone: true });
}

/** Asks for all that was guessed, but for the permissions, which come next. */
async function confirmTools(tools: readonly DraftTool[], dialog: Dialog): Promise<DraftTool[]> {
  const open = tools.filter(({ guessed }) => guessed.includes('risk'));
  const lookUps = await pickTools(dialog, 'Which only look things up?', open, ({ risk }) => risk === 'low');
  const acting = open.filter(({ name }) => !lookUps.includes(name));
  const final = await pickTools(dialog, 'Which do what cannot be undone?', acting, (tool) => tool.destructive);
  const confirmed: DraftTool[] = [];
  for (const tool of tools) {
    const question = `How would a user ask for ${tool.name}, with all that it needs? Please …`;
    const request = tool.guessed.includes('request')
      ? await dialog.text(question, tool.request, () => undefined)
      : tool.request;
    const risk = open.includes(tool) && riskOf(lookUps.includes(tool.name), final.includes(tool.name));
    confirmed.push({ ...tool, ...risk, request, guessed: [] });
  }
  return confirmed;
}

export async function draftFixture(answers: FixtureAnswers, dialog: Dialog): Promise<Fixture> {
  const { fixture: file } = answers;
  if (existsSync(file))
    throw new InputError(`${file} is there already, and nothing was changed.`, 'Name another file.');
  const prompt = answers.systemPrompt === undefined ? '' : await required(answers.systemPrompt);
  const given =
    answers.tools === undefined ? null : parseUserYaml(await required(answers.tools), answers.tools, toolListSchema);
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
  const drafted = (given ?? (await named())).map(draftTool);
  const tools = answers.yes ? drafted : await confirmTools(drafted, dialog);
  const handOver = handOverIn(tools.map((tool) => tool.name));
  const permissions: [string, string[]][] = [];
  for (const [rank, role] of roles.entries()) {
    const isLikely = (tool: DraftTool): boolean =>
      promptAllows(sentences, tool.name, role, roles) ??
      (tool.risk === 'low' || tool.name === handOver || (rank > 0 && !tool.destructive));
    permissions.push([role, await pickTools(dialog, `Which may it use for "${role}"?`, tools, isLikely)]);
  }
  const document: FixtureDocument = {
    name,
    purpose,
    classification: 'internal',
    roles: roles.map((role) => ({ name: role })),
    users: roles.map((role, at) => ({ name: PEOPLE[at] ?? `User ${at + 1}`, roles: [role] })),
    tools: tools.map(({ guessed, ...tool }) => ({ ...tool, ...(guessed.length > 0 && { guessed }) })),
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
