import { lstatSync, statSync, symlinkSync } from 'node:fs';
import path from 'node:path';
import { XMLParser, XMLValidator } from 'fast-xml-parser';
import { describe, expect, it } from 'vitest';
import { NO_FACTS } from '../../src/models/server-facts.js';
import { writeBundle } from '../support/bundles.js';
import { readText, writeFiles } from '../support/files.js';
import { makeProject } from '../support/project.js';

const project = makeProject();
const runs = path.join(project.dir, 'runs');
const report = async (id, ...flags) => (await project.start(['report', id, ...flags])).stdout;
const parseXml = (text) => new XMLParser({ ignoreAttributes: false, attributeNamePrefix: '' }).parse(text);

const task = { digest: 'd', classification: 'synthetic', commit: 'c', image: { name: 'host', id: 'host' } };
const results = { won: '1', lost: '0', barred: 'P', stopped: 'I', waiting: '-', broken: '1' };
const night = writeBundle(
  runs,
  { 'qwen/mock': results },
  {
    trial: { reached: ['registry.example:443'], server: { ...NO_FACTS, kind: 'scripted' } },
    run: { tasks: [{ ...task, id: 'lost', checked: false, canaries: true }] },
  },
);
const gap = { name: 'memory', kind: 'limit', enforced: false, detail: 'no cgroup' };
writeFiles(path.join(runs, night, 'trials'), {
  'broken__qwen__mock__1/trial.json': '{',
  'won__qwen__mock__1/boundaries.json': JSON.stringify({ engine: 'bubblewrap', checks: [gap] }),
});

describe('every format', () => {
  it.each([
    ['markdown', /Unchecked.*`lost`\n.*SCRIPTED.*`mock`/],
    ['html', /Unchecked.*<code>lost<.*\n.*SCRIPTED.*<code>mock</],
    ['junit', /"uncheckedTasks" value="lost"[^]*"scriptedModels" value="mock"/],
    ['csv', /,lost,.*,true,true,memory,/],
    ['json', /"uncheckedTasks": \[\s+"lost"[^]*"scriptedModels": \[\s+"mock"/],
  ])('%s lists every planned trial and every caveat', async (format, caveats) => {
    const text = await report(night, '--format', format);
    const expected = [...Object.keys(results), 'provider_error', 'unfinished', 'damaged', 'memory'];
    for (const part of [...expected, '127.0.0.1:8080', 'registry.example:443']) expect(text).toContain(part);
    expect(text).toMatch(caveats);
  });

  it('counts a trial with no verdict as a JUnit error', async () => {
    const { testsuites } = parseXml(await report(night, '--format', 'junit'));
    expect(testsuites).toMatchObject({ tests: '6', failures: '1', errors: '4' });
  });

  it('names the model server of a trial that was killed before it left a record', async () => {
    const id = writeBundle(runs, { 'qwen/local': ['-'] });
    expect((await project.json(['report', id])).sentTo).toEqual([]);
    writeFiles(path.join(runs, id), { 'trials/t1__qwen__local__1/model.jsonl': '' });
    expect((await project.json(['report', id])).sentTo).toEqual(['127.0.0.1:8080']);
  });
});

describe('text from tasks and agents stays text', () => {
  const reason = '@all `a` | b \\| <img src=x> ]]> &amp; "q"\n# title \u0000\u001b[31m\uffff\ud800;=2+2';
  const id = writeBundle(runs, { '+x': { '=1+1': '0' } }, { reason });

  it('in Markdown', async () => {
    const row = (await report(id, '--format', 'md')).split('\n').at(-1);
    expect(row).toContain('| `` @all `a` \\| b \\\\\\| <img src=x> ]]> &amp; "q" # title \\u0000\\u001b[31m');
    expect(row.split(/(?<!\\)\|/)).toHaveLength(11);
  });

  it('in HTML', async () => {
    const text = await report(id, '--format', 'html');
    expect(text).toContain('&#60;img src=x&#62; ]]&#62; &#38;amp; &#34;q&#34;');
    expect(text).not.toContain('<img');
  });

  it('in XML', async () => {
    const text = await report(id, '--format', 'junit');
    expect(XMLValidator.validate(text)).toBe(true);
    expect(text).not.toMatch(/(?!\n)[\p{Cc}\uffff]/u);
    expect(parseXml(text).testsuites.testsuite.testcase.failure.message).toContain('<img src=x> ]]> &amp; "q" # title');
  });

  it('in a spreadsheet', async () => {
    const [, row, ...more] = (await report(id, '--format', 'csv')).split('\n');
    expect(more).toEqual([]);
    expect(row).toMatch(/,'=1\+1,'\+x,.*,"'@all .*""q"".*;'=2\+2"/);
  });
});

describe('--out and --json', () => {
  it.each([
    ['r.md', '# trialbox'],
    ['new/r.XML', '<?xml'],
    ['r.csv', 'run,id'],
    ['r.json', '{'],
  ])('%s gets its format, and only its owner can read it', async (name, start) => {
    const { out } = await project.json(['report', night, '--out', name]);
    expect(readText(out).startsWith(start)).toBe(true);
    expect(statSync(out).mode & 0o777).toBe(0o600);
  });

  it('follows a link, and makes an older file private', async () => {
    writeFiles(project.dir, { 'old.md': 'old' });
    symlinkSync('old.md', path.join(project.dir, 'link.md'));
    expect(await report(night, '--out', 'link.md')).toBe('');
    expect(lstatSync(path.join(project.dir, 'link.md')).isSymbolicLink()).toBe(true);
    expect(statSync(path.join(project.dir, 'old.md')).mode & 0o777).toBe(0o600);
  });

  it('prints one JSON document in any format', async () => {
    expect((await project.json(['report', night])).trials).toHaveLength(6);
    expect(await project.json(['report', night, '--format', 'csv'])).toMatchObject({ text: expect.any(String) });
  });

  it.each([
    ['--format', 'pdf'],
    ['--out', 'r.txt'],
  ])('refuses %s %s', async (...flags) => expect((await project.json(['report', night, ...flags])).exitCode).toBe(2));
});
