import { existsSync, readdirSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { chooseAssistants, installSkillFor, sealed } from '../../src/skill/install.js';
import { allCommands, commandOf } from '../support/command-lines.js';
import { ROOT, readText, tempDir, writeFiles } from '../support/files.js';
import { makeProject } from '../support/project.js';

const SKILL = readText(ROOT, 'skill/SKILL.md');
const skillsIn = (dir) =>
  readdirSync(dir, { recursive: true })
    .filter((file) => file.endsWith('/trialbox/SKILL.md'))
    .map((file) => file.replace('/trialbox/SKILL.md', ''))
    .sort();

describe('the instructions', () => {
  const spans = [...SKILL.replace(/^```[^]*?^```/gm, '').matchAll(/`([^`]+)`/g)].map(([, span]) => span);
  const blocks = [...SKILL.matchAll(/^```sh\n([^]*?)\n```/gm)].flatMap(([, block]) => block.split('\n'));
  const lines = [...blocks, ...spans.filter((span) => span.startsWith('trialbox '))];

  test.each(lines)('"%s" is a real command line', (line) => expect(commandOf(line)).resolves.toBeTypeOf('string'));

  test('name no flag that does not exist', () => {
    const known = allCommands().flatMap(({ command }) => command.options.map(({ long }) => long));
    const named = SKILL.replace('npx --no-install', '').match(/--[a-z][a-z-]*/g);
    expect(named.filter((flag) => ![...known, '--help'].includes(flag))).toEqual([]);
  });

  test('have the front matter that every assistant takes, and stay short', () => {
    const { name, description, ...others } = parse(/^---\n([^]*?)\n---\n/.exec(SKILL)[1]);
    expect([name, others]).toEqual(['trialbox', {}]);
    expect(description.length).toBeLessThanOrEqual(1024);
    // Cline asks for under 5,000 tokens.
    expect(SKILL.length).toBeLessThan(15_000);
  });
});

describe('skill install', () => {
  test('writes to the documented places of all ten, in a project and in the home folder', async () => {
    const [{ dir, json }, home] = [makeProject({ tasks: {} }), tempDir()];
    const install = (...flags) => json(['skill', 'install', '--all', ...flags], { env: { HOME: home } });
    const { files, exitCode } = await install();
    expect([exitCode, files.flatMap(({ assistants }) => assistants).length]).toEqual([0, 10]);
    const both = ['.agents', '.claude', '.cline', '.cursor', '.gemini', '.qwen'];
    const places = (...others) => [...both, ...others].map((folder) => `${folder}/skills`).sort();
    expect([skillsIn(dir), skillsIn(home)]).toEqual([places('.github', '.opencode', '.windsurf'), []]);
    expect(readText(files[0].file).startsWith(SKILL)).toBe(true);

    writeFiles(home, { '.qwen/skills/trialbox/SKILL.md': 'Mine.' });
    expect((await install('--user')).exitCode).toBe(1);
    expect(skillsIn(home)).toEqual(places('.codeium/windsurf', '.config/opencode', '.copilot'));
  });

  test('finds the assistants in use, and explains a wrong name', () => {
    const places = { project: writeFiles(tempDir(), { 'CLAUDE.md': '' }), home: tempDir() };
    writeFiles(places.home, { '.config/zed/settings.json': '{}' });
    expect(chooseAssistants([], places).map(({ name }) => name)).toEqual(['claude-code', 'zed']);
    expect(() => chooseAssistants(['claude'], places)).toThrow('Did you mean "claude-code"?');
    expect(() => chooseAssistants([], { project: tempDir(), home: tempDir() })).toThrow('Add --all');
  });

  const FILE = '.cursor/skills/trialbox/SKILL.md';
  const older = sealed('An older skill.\n');
  const install = async (project, options = {}) => {
    const places = { project, home: project };
    return (await installSkillFor(chooseAssistants(['cursor'], places), places, options))[0].status;
  };

  test.each([
    ['its own older file', older, 'updated'],
    ['the same, after a checkout with a BOM and CRLF', `\ufeff${older.replaceAll('\n', '\r\n')}`, 'updated'],
    ['its own current file', sealed(SKILL), 'current'],
    ['its own file with a change', older.replace('older', 'better'), 'kept'],
    ['its own file with a line at the end', `${older}Our rule.\n`, 'kept'],
    ["the user's file", 'Mine.', 'kept'],
    ['a file that is no text', Buffer.from([0xff, 0xff, 1]), 'kept'],
  ])('meets %s', async (_title, content, status) => {
    const project = writeFiles(tempDir(), { [FILE]: content });
    expect(await install(project)).toBe(status);
    expect(readText(project, FILE)).toBe(status === 'updated' ? sealed(SKILL) : content.toString());
  });

  test('writes through no link, in no dry run, and says where it cannot write', async () => {
    for (const files of [{ 'theirs.md': older }, {}]) {
      const project = writeFiles(tempDir(), { ...files, [FILE]: null });
      symlinkSync(path.join(project, 'theirs.md'), path.join(project, FILE));
      expect(await install(project)).toBe('kept');
      expect(existsSync(path.join(project, 'theirs.md')) && readText(project, 'theirs.md')).toBe(
        files['theirs.md'] ?? false,
      );
    }
    const empty = tempDir();
    expect([await install(empty, { dryRun: true }), readdirSync(empty)]).toEqual(['written', []]);
    expect(await install(writeFiles(tempDir(), { '.cursor': 'a file' }))).toBe('failed');
  });
});
