// Holds the README, docs/ and the skill to the product, without running a command.
import { existsSync, readdirSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { fixtureSchema } from '../src/audit/conversations/fixture-schema.js';
import { configSchema } from '../src/config/schema.js';
import { taskSchema } from '../src/task/schema.js';
import { allCommands, commandOf } from './support/command-lines.js';
import { ROOT, readText } from './support/files.js';

const DOCS = readdirSync(path.join(ROOT, 'docs'))
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const PAGES = ['README.md', ...DOCS, 'skill/SKILL.md'];
const BLOCK = /^```(\w*)\n([^]*?)^```$/gm;
const SPAN = /`([^`]+)`/g;

const captures = (text, pattern) => [...text.matchAll(pattern)].map(([, first]) => first);
const proseOf = (page) => readText(ROOT, page).replace(BLOCK, '');
const blocksOf = (page, language) =>
  [...readText(ROOT, page).matchAll(BLOCK)].flatMap(([, kind, text]) => (kind === language ? [text] : []));
const inEveryPage = (find) => PAGES.flatMap((page) => find(page).map((found) => ({ page, found })));

/** As GitHub spells them. */
const anchorsOf = (page) =>
  captures(proseOf(page), /^#+ (.+)$/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N} _-]/gu, '')
      .replaceAll(' ', '-'),
  );

const linksOf = (page) =>
  captures(proseOf(page).replace(SPAN, ''), /\]\((?!https?:)([^)]+)\)/g).map((link) => {
    const [file, anchor] = link.split('#');
    return { link, anchor, file: file ? path.join(path.dirname(page), file) : page };
  });

describe('links', () => {
  test('lead to files and headings that exist', () => {
    const links = inEveryPage(linksOf);
    const isBroken = ({ file, anchor }) =>
      !existsSync(path.join(ROOT, file)) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
    expect(links.length).toBeGreaterThan(DOCS.length);
    expect(links.filter(({ found }) => isBroken(found)).map(({ page, found }) => `${page}: ${found.link}`)).toEqual([]);
  });

  test('lead from the README to every page', () => {
    const linked = linksOf('README.md').map(({ file }) => file);
    expect(DOCS.filter((page) => !linked.includes(page))).toEqual([]);
  });
});

describe('commands', () => {
  /** Up to a comment, a pipe or a redirection. A substitution stands for one word. */
  const linesIn = (block) =>
    captures(block.replace(/"\$\(.*?\)"/g, 'WORD'), /^(?:npx | *(?:- )?run: )?(trialbox .*?)(?: +[#|>].*)?$/gm);
  const lines = inEveryPage((page) => [...blocksOf(page, 'sh'), ...blocksOf(page, 'yaml')].flatMap(linesIn));
  const spans = inEveryPage((page) => captures(proseOf(page), /`(?:npx )?(trialbox\s[^`]+)`/g));

  test('in code blocks parse', async () => {
    const problems = [];
    for (const { page, found } of lines) {
      // --help ends the parsing with an error whose exit code is 0.
      await commandOf(found).catch((error) => error.exitCode === 0 || problems.push(`${page}: ${found}: ${error}`));
    }
    expect(lines.length).toBeGreaterThan(50);
    expect(problems).toEqual([]);
  });

  test('in sentences, which may leave arguments out, name a real command and only its flags', () => {
    const commands = allCommands();
    const flagsOf = ({ command }) => command.options.map(({ long }) => long);
    const isReal = (span) => {
      const name = /^trialbox((?:\s+[a-z][a-z-]*)*)/.exec(span)[1].split(/\s+/).slice(1);
      const meant = commands.findLast(({ words }) => words.every((word, at) => word === name[at]));
      const known = [...flagsOf(meant), ...flagsOf(commands[0]), '--help'];
      const isNamed = meant.command.commands.length === 0 || name.length === meant.words.length;
      return isNamed && captures(span, /(--[a-z][a-z-]*)/g).every((flag) => known.includes(flag));
    };
    expect(['trialbox walk', 'trialbox task walk', 'trialbox list --port 1'].filter(isReal)).toEqual([]);
    expect(spans.length).toBeGreaterThan(10);
    expect(spans.filter(({ found }) => !isReal(found))).toEqual([]);
  });
});

test('each YAML example is a valid config, task or fixture', () => {
  const fits = (example) =>
    configSchema.safeParse(example).success ||
    taskSchema.safeParse({ tests: { hidden: 'true' }, ...example }).success ||
    fixtureSchema.safeParse(example).success;
  const examples = inEveryPage((page) =>
    blocksOf(page, 'yaml')
      .map((block) => parse(block.replaceAll('age1…', `age1${'q'.repeat(58)}`)))
      // One is a comment alone, and one is a workflow for GitHub Actions.
      .filter((example) => example !== null && !('jobs' in example)),
  );
  expect(examples.length).toBeGreaterThan(10);
  expect(examples.filter(({ found }) => !fits(found))).toEqual([]);
});
