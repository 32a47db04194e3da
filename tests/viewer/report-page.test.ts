import path from 'node:path';
import { expect, test } from 'vitest';
import { readBundle } from '../../src/bundle/reader.js';
import { writeReportPage } from '../../src/viewer/report-page.js';
import { writeBundle } from '../support/bundles.js';
import { readText, tempDir, writeFiles } from '../support/files.js';

/** The page, and the documents in it by address. */
async function pageOf(runDir, content = true) {
  await writeReportPage(readBundle(runDir), { content });
  const html = readText(runDir, 'report.html');
  const blocks = [...html.matchAll(/<script type="application\/json" id="(.*?)">(.*)<\/script>/g)];
  return { html, documents: new Map(blocks.map(([, id, json]) => [decodeURIComponent(id), JSON.parse(json)])) };
}

function makeRun(setups, options) {
  const runs = tempDir();
  return path.join(
    runs,
    writeBundle(runs, setups, { reason: 'CANARY', ...options, run: { id: 'run', ...options?.run } }),
  );
}

test('holds no content when told so, and never the place of its folder', async () => {
  const runDir = makeRun(
    { mine: ['00'] },
    { run: { warnings: ['CANARY'] }, trial: { reached: ['*.example.org:443'] } },
  );
  writeFiles(runDir, {
    'inputs/command.json': '["CANARY"]',
    'trials/t1__mine__1/stdout.log': 'CANARY',
    'trials/t1__mine__1/network.jsonl': '{"allowed":true,"host":"CANARY.example.org","port":443}\n',
    'trials/t1__mine__2/trial.json': 'damaged',
  });
  const [open, closed] = [await pageOf(runDir), await pageOf(runDir, false)];
  expect(open.documents.get('runs/run')).toMatchObject({
    sentTo: ['CANARY.example.org:443'],
    commandLine: { value: ['CANARY'] },
  });
  expect(open.html).not.toContain(runDir);
  expect(closed.html).not.toContain('CANARY');
  expect(closed.documents.get('runs/run').sentTo).toEqual(['*.example.org:443']);
});

test('says why trials failed, and gives the cure only with content', async () => {
  const trial = { outcome: 'timeout', fix: { loads: true, isInPlace: true } };
  const runDir = makeRun({ mine: ['00'] }, { trial });
  const causesIn = async (content) => (await pageOf(runDir, content)).documents.get('runs/run').causes;
  expect(await causesIn(true)).toMatchObject([
    { setup: 'mine', share: 1, cure: 'Raise budget.time.', example: 't1__mine__1' },
  ]);
  expect(await causesIn(false)).toMatchObject([{ text: expect.stringMatching(/^ran out of time/), cure: null }]);
});

test('stays small on a large run, with failures before the rest, and says what it left out', async () => {
  const runDir = makeRun({ mine: [`${'1'.repeat(300)}P0`] });
  const lines = Array.from({ length: 20_000 }, (_, at) => `line ${at}\n`).join('');
  writeFiles(path.join(runDir, 'trials/t1__mine__302'), { 'stdout.log': 'x'.repeat(3_000_000), 'stderr.log': lines });
  const { html, documents } = await pageOf(runDir);
  const held = [...documents.keys()].filter((address) => address.includes('/trials/'));
  expect(documents.get('runs/run').trials).toHaveLength(302);
  expect(held).toHaveLength(300);
  expect(held.slice(0, 2).map((address) => path.basename(address))).toEqual(['t1__mine__302', 't1__mine__301']);
  const [stdout, stderr] = documents.get(held[0]).output;
  expect(stdout.content).toEqual({ gap: 'too-large', detail: '2.9 MiB' });
  expect(stderr.content.value.text).toMatch(/^line 0\n[^]*characters left out[^]*line 19999\n$/);
  expect(html.length).toBeLessThan(1_500_000);
});

test('keeps the notices of the libraries in it', async () => {
  const { html } = await pageOf(makeRun({ mine: ['1'] }));
  for (const name of ['preact', 'uplot', 'highlight.js', 'parse-diff', '@tanstack/virtual-core'])
    expect(html).toMatch(new RegExp(`\n${name} [\\d.]+\n\n[^]{0,200}Copyright`));
});
